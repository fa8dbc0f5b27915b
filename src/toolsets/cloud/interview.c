/* What `opsgate init` asks about cloud accounts. */
#include "gate/tool/interview.h"

#include "base/system/fs.h"
#include "config/secret.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/providers/provider.h"

static const char *check_provider(struct arena *a, const json_t *value)
{
    struct words names = words_of(a, provider_names);

    return provider_named(text_lower(a, json_string_value(value)))
               ? NULL
               : arena_printf(a, "must be among %s", words_join(a, &names, ", "));
}

/* MCP clients do not pass the shell's variables on, so a token that is in one is saved too. */
static bool take_token(struct interview *i, const struct provider *provider, const char **ret)
{
    bool from_variable = env_value(provider->variable) && !get(i->flags, "cloud_token_file");
    json_t *source = new_object(i->arena);

    if (from_variable &&
        !interview_yes(i, arena_printf(i->arena, "Save the token that is in %s?", provider->variable),
                       &from_variable))
        return false;
    put_text(source, "token_env", provider->variable);
    return from_variable ? secret_read(i->w, source, "token", ret)
                         : interview_secret(i, "cloud_token_file",
                                            arena_printf(i->arena, "API token for %s", provider->title), ret);
}

static bool add_account(struct interview *i, const struct provider *provider)
{
    const char *token;

    if (!take_token(i, provider, &token))
        return false;
    json_t *account = put_object(
        interview_section(i, "cloud", "Cloud accounts. max_monthly, beside them, caps what servers may cost."),
        provider->name);
    put_text(account, "token_file",
             interview_save(i, arena_printf(i->arena, "%s.token", provider->name),
                            arena_printf(i->arena, "%s\n", token)));
    put(account, "url", interview_flag(i, "cloud_url"));
    return true;
}

static bool ask(struct interview *i)
{
    struct words all = words_of(i->arena, provider_names), chosen;
    const char *prompt = arena_printf(i->arena, "\nCloud accounts (%s)", words_join(i->arena, &all, ", "));

    if (!interview_list(i, (struct query){"cloud", prompt, .check = check_provider}, &chosen))
        return false;
    chosen = text_split(i->arena, text_lower(i->arena, words_join(i->arena, &chosen, ",")), ",");
    if (chosen.count > 1 && (get(i->flags, "cloud_token_file") || get(i->flags, "cloud_url")))
        return fail(i->w, ERR_INVALID_ARGUMENT,
                    "--cloud-token-file and --cloud-url are for one provider." NEXT
                    "For several, set each one's variable, such as HETZNER_TOKEN.");
    for (const char *const *name = provider_names; *name; name++)
        if (words_have(&chosen, *name) && !add_account(i, provider_named(*name)))
            return false;
    return !chosen.count ||
           interview_protect(i, "servers", (struct query){.prompt = "Cloud servers never to change"});
}

const struct interviewer cloud_interviewer = {
    (const struct param[]){
        {"cloud", PARAM_WORDS, .help = "Providers: hetzner, digitalocean, vultr, linode."},
        {"cloud_token_file", PARAM_TEXT, .help = "Holds the token, which is copied; else its variable does."},
        {"cloud_url", PARAM_TEXT, .help = "Its API, when a gateway stands before it."},
        {"protect_servers", PARAM_WORDS, .help = "Cloud servers that are never changed."},
        {0}},
    ask};
