/* All that scripts, clients and config files may rely on, as JSON. tests/compat holds each release to it. */
#include "cli/command.h"
#include "cli/render.h"
#include "config/table.h"
#include "gate/admin/api.h"
#include "gate/gate.h"
#include "http/serve.h"

static void put_list(struct arena *a, json_t *object, const char *key, const char *const list[])
{
    if (list)
        put_words(object, key, (struct words[]){words_of(a, list)});
}

static void put_bounds(json_t *object, int64_t min, int64_t max)
{
    if (min)
        put_int(object, "minimum", min);
    if (max)
        put_int(object, "maximum", max);
}

static void describe_flag(struct arena *a, json_t *owner, const struct param *flag)
{
    json_t *facts = put_object(put_object(owner, "members"), flag->name);

    put_text(facts, "type", param_type_name(flag));
    if (flag->required)
        put_bool(facts, "required", true);
    put_text(facts, "default", flag->preset);
    put_list(a, facts, "choices", flag->choices);
    put_list(a, facts, "aliases", flag->aliases);
    put_bounds(facts, flag->min, flag->max_bytes ? (int64_t)flag->max_bytes : flag->max);
    for (const struct param *member = flag->members; member && member->name; member++)
        describe_flag(a, facts, member);
}

static void describe_command(struct arena *a, json_t *commands, struct grammar grammar)
{
    json_t *facts = put_object(commands, grammar.name);

    put_words(facts, "operands", &grammar.operands);
    EACH (flag, &grammar.flags)
        describe_flag(a, facts, *flag);
}

static void describe_settings(struct arena *a, json_t *keys, const struct setting *table)
{
    for (const struct setting *setting = table; setting->key; setting++) {
        json_t *facts = put_object(keys, setting->key);

        put_text(facts, "type", setting_type_name(setting));
        if (setting->list)
            put_bool(facts, "list", true);
        if (setting->required)
            put_bool(facts, "required", true);
        put_list(a, facts, "choices", setting->choices);
        put_bounds(facts, setting->min, setting->max);
        if (setting->members)
            describe_settings(a, put_object(facts, "members"), setting->members);
    }
}

const char *setting_type_name(const struct setting *setting)
{
    static const char *const names[] = {
        [SET_TEXT] = "text",   [SET_PATH] = "path",   [SET_BOOL] = "boolean",
        [SET_INT] = "integer", [SET_REAL] = "number", [SET_DURATION] = "duration",
        [SET_MAP] = "map",     [SET_NAMED] = "names", [SET_DATA] = "any",
    };

    return names[setting->type];
}

static int interface(struct cli *cli, const json_t *flags)
{
    struct arena *a = cli->arena;
    json_t *all = new_object(a), *commands = put_object(all, "command");

    (void)flags;
    for (const struct subcommand *const *one = subcommands; *one; one++)
        if ((*one)->summary)
            describe_command(a, commands, grammar_of_subcommand(cli, *one));
    EACH (entry, &cli->catalogue->tools)
        describe_command(a, commands, grammar_of_tool(a, entry->tool));
    for (enum error code = ERR_NONE; code <= ERR_OUTCOME_UNKNOWN; code++)
        put_int(put_object(put_object(all, "code"), error_name(code)), "exit", error_exit_status(code));
    describe_settings(a, put_object(all, "config"), config_table(a, gate_settings(a, cli->toolsets)));
    routes_describe(a, put_object(all, "route"));
    admin_describe(put_object(all, "api"));
    render_json(a, all);
    return 0;
}

const struct subcommand command_interface = {"interface", NULL, .run = interface};
