/* The providers, their settings and their tokens. */
#include "base/clock.h"
#include "base/system/fs.h"
#include "config/secret.h"
#include "gate/tool/doctor.h"
#include "redact/known_secrets.h"
#include "redact/own_secrets.h"
#include "toolsets/cloud/providers/client.h"

const char *const provider_names[] = {PROVIDER_NAMES, NULL};

const struct setting account_settings[] = {
    SECRET_SETTINGS("token"),
    {"url", SET_TEXT, .check = rest_check_url},
    {"ca_file", SET_PATH, .trusted = true},
    {"poll_interval", SET_DURATION, .min = 1, .max = MINUTE_MS},
    {"retry_timeout", SET_DURATION, .min = 1, .max = 60 * MINUTE_MS},
    {"job_timeout", SET_DURATION, .min = 1, .max = 1440 * MINUTE_MS},
    {0},
};

const struct provider *provider_named(const char *name)
{
    static const struct provider *const all[] = {&hetzner_provider, &digitalocean_provider, &vultr_provider,
                                                 &linode_provider};

    for (size_t i = 0; i < COUNT(all); i++)
        if (text_is(all[i]->name, name))
            return all[i];
    return NULL;
}

static int token_sources(const json_t *settings)
{
    return !!get(settings, "token_env") + !!get(settings, "token_file") + !!get(settings, "token_command");
}

const char *account_check_settings(struct arena *a, const json_t *settings)
{
    (void)a;
    return token_sources(settings) > 1 ? "takes only one of token_env, token_file and token_command" : NULL;
}

static const json_t *settings_of(const struct config *config, const char *provider)
{
    return get(get(config->settings, "cloud"), provider);
}

static bool is_blank(const char *variable)
{
    const char *value = env_value(variable);

    return !value || !value[strspn(value, " \t\r\n")];
}

bool account_is_set(const struct config *config, const char *provider)
{
    const struct provider *known = provider_named(provider);

    return known && (token_sources(settings_of(config, provider)) || !is_blank(known->variable));
}

static bool take_token(struct account *account, const json_t *settings)
{
    const struct provider *provider = account->provider;
    json_t *usual = new_object(account->arena);
    const char *token;

    put_text(usual, "token_env", provider->variable);
    const json_t *source = token_sources(settings) ? settings : usual;
    const char *variable = get_text(source, "token_env");
    if (variable && is_blank(variable))
        return fail(account->w, ERR_PRECONDITION_FAILED,
                    "There is no token for %s: %s is not set." NEXT
                    "The admin sets that variable where opsgate runs, or cloud.%s.token_file in the config.",
                    provider->title, variable, provider->name);
    if (!secret_read(account->w, source, "token", &token))
        return false;
    known_secrets_add(account->arena, &account->secrets, token);
    own_secrets_add(token);
    account->authorization = arena_printf(account->arena, "Authorization: Bearer %s", token);
    return true;
}

static int64_t duration_or(const json_t *settings, const char *key, int64_t usual_ms)
{
    return get(settings, key) ? get_int(settings, key) : usual_ms;
}

struct account *account_open(struct work *w, const struct config *config, const char *provider)
{
    const struct provider *known = provider_named(provider);
    struct words names = words_of(w->arena, provider_names);

    if (!known) {
        work_fail(w, ERR_INVALID_ARGUMENT, NULL, "There is no provider %s." NEXT "Give one of %s.",
                  provider ? provider : "without a name", words_join(w->arena, &names, ", "));
        return NULL;
    }
    const json_t *settings = settings_of(config, provider);
    const char *given = get(settings, "url") ? get_text(settings, "url") : known->driver->url;
    char *url = arena_strndup(w->arena, given, strlen(given));
    while (text_ends(url, "/"))
        url[strlen(url) - 1] = '\0';
    struct account *account = NEW(w->arena, struct account);
    *account = (struct account){
        .w = w,
        .arena = w->arena,
        .provider = known,
        .driver = known->driver,
        .rest =
            rest_open(w->arena, &(struct rest_server){url, get_text(settings, "ca_file"), .use_proxy = true}),
        .poll_ms = duration_or(settings, "poll_interval", 2000),
        .retry_ms = duration_or(settings, "retry_timeout", MINUTE_MS),
        .job_ms = duration_or(settings, "job_timeout", 40 * MINUTE_MS),
    };
    return take_token(account, settings) ? account : NULL;
}

const struct provider *account_provider(const struct account *account)
{
    return account->provider;
}

/* Not the account's own page, which a token with just the scopes for servers may not read. */
static bool lists_servers(struct account *account)
{
    const struct collection *machines = &account->driver->machines;
    const json_t *reply;

    return client_get(account, machines->path, NULL, &reply) &&
           (json_is_array(get(reply, machines->many)) || client_fail_shape(account, "the list of servers"));
}

void accounts_doctor(struct work *w, const struct config *config, bool on, json_t *checks)
{
    for (const char *const *name = provider_names; on && *name; name++) {
        if (!account_is_set(config, *name))
            continue;
        const char *check = arena_printf(w->arena, "cloud %s", *name);
        struct account *account = account_open(w, config, *name);
        if (account)
            account->retry_ms = MIN(account->retry_ms, 3000);
        if (account && lists_servers(account))
            doctor_report(checks, check, DIAGNOSIS_OK,
                          "The token can list servers. Only a change shows whether it may make one.", NULL);
        else
            doctor_report_failure(checks, check, w);
    }
}
