/*
 * opsgate with one more toolset, for the gate's features that no small real tool has: jobs that can be
 * cancelled, actions, plan mode, the black tier and safe mode. Each change appends a line to a real file on a
 * real host.
 */
#include "cli/cli.h"
#include "gate/tool/plan.h"
#include "toolsets/builtin/builtin.h"
#include "toolsets/linux/linux.h"
#include "transport/shell/host.h"

struct mark_args {
    const struct host *host;
    const char *path, *action;
    int64_t seconds, timeout_ms;
    bool harmless;
    struct words tags;
    const json_t *clients;
};

static bool mark_resolve(struct call *c, void *args)
{
    const struct mark_args *a = args;

    if (a->harmless)
        call_only_reads(c);
    return target_add(c, RESOURCE_PATH, a->host, a->path);
}

/* Each line of PATH.remarks is `warn TEXT`, `mention COUNT` or `affects SERVICE`. */
static bool plan_remarks(struct call *c, const struct mark_args *a)
{
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){WORDS(a->path), "cat \"$1.remarks\""}, &said))
        return false;
    struct words lines = text_split(c->arena, said.out.data, "\n");
    EACH (line, &lines) {
        const char *rest = strchr(*line, ' ') + 1;

        if (text_starts(*line, "warn"))
            plan_warn(c, "%s", rest);
        else if (text_starts(*line, "mention"))
            plan_mention(c, "%s users are logged in.", rest);
        else
            target_add(c, RESOURCE_SERVICE, a->host, rest)->affected_only = true;
    }
    return true;
}

static bool mark_plan(struct call *c, void *args)
{
    const struct mark_args *a = args;

    plan_describe(c, "Mark %s.", a->path);
    plan_change(c, "modify", "file", a->path);
    if (words_have(&a->tags, "whole host"))
        target_add(c, RESOURCE_HOST, a->host, a->host->name);
    if (words_have(&a->tags, "blocked"))
        plan_block(c, "The tag blocks it.");
    return !words_have(&a->tags, "remarks") || plan_remarks(c, a);
}

static bool mark_run(struct call *c, void *args)
{
    const struct mark_args *a = args;

    put_words(c->result, "tags", &a->tags);
    put(c->result, "clients", a->clients);
    if (a->harmless || text_is(a->action, "look"))
        return true;
    progress(c, 50, "Marking");
    return host_must(
        c->w, a->host,
        &(struct command){WORDS(a->path, arena_printf(c->arena, "%" PRId64, a->seconds)),
                          "echo began >>\"$1\"; sleep \"$2\" & echo $! >\"$1.pid\"; wait; echo ended >>\"$1\"",
                          .timeout_ms = a->timeout_ms, .changes = true},
        NULL);
}

static const struct param client_members[] = {
    {"host", PARAM_TEXT, .required = true, .help = "A name."},
    {"port", PARAM_INT, .preset = "2049", .help = "A port."},
    {0},
};

#define MARK_FIELDS \
    {HOST_FIELD(struct mark_args)}, {PATH_FIELD(struct mark_args)}, \
        {FIELD(struct mark_args, seconds), .help = "How long it takes."}, \
        {FIELD(struct mark_args, timeout_ms), .help = "Its deadline."}, \
        {FIELD(struct mark_args, tags), .help = "Echoed."}, \
    { \
        FIELD(struct mark_args, clients), .list = true, .members = client_members, .help = "Echoed." \
    }

#define MARK_STEPS .summary = "Mark a file.", .resolve = mark_resolve, .plan = mark_plan, .run = mark_run
#define MARK_TOOL(tool_name, its_tier, its_traits, ...) \
    &(const struct tool) \
    { \
        .name = tool_name, .example = "{\"host\":\"local\",\"path\":\"/tmp/mark\"}", \
        PARAMS(struct mark_args, MARK_FIELDS), MARK_STEPS, .tier = its_tier, \
        .traits = TOOL_FREE_FORM | (its_traits), __VA_ARGS__ \
    }

static const struct tool with_actions = {
    .name = "probe_actions",
    .example = "{\"host\":\"local\",\"path\":\"/tmp/mark\",\"action\":\"wipe\"}",
    .traits = TOOL_FREE_FORM,
    .actions =
        (const struct action[]){
            {"look", TIER_GREEN}, {"touch", TIER_YELLOW}, {"wipe", TIER_RED, ROLE_ADMIN, TOOL_DESTROYS}, {0}},
    PARAMS(struct mark_args, MARK_FIELDS,
           {FIELD(struct mark_args, action), .required = true, .help = "What to do."}),
    MARK_STEPS,
};

static const struct tool that_may_read = {
    .name = "probe_either",
    .example = "{\"host\":\"local\",\"path\":\"/tmp/mark\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_MAY_READ | TOOL_FREE_FORM,
    PARAMS(struct mark_args, MARK_FIELDS, {FIELD(struct mark_args, harmless), .help = "Only read."}),
    MARK_STEPS,
};

static void fill_rows(struct call *c)
{
    json_t *rows = put_array(c->result, "rows");

    for (int i = 0; i < 100000; i++)
        put_printf(push_object(rows), "name", "row %d", i);
}

static bool greedy_plan(struct call *c, void *args)
{
    if (text_is(((const struct mark_args *)args)->action, "plan"))
        fill_rows(c);
    return mark_plan(c, args);
}

static bool greedy_run(struct call *c, void *args)
{
    const struct mark_args *a = args;
    const char *script = text_is(a->action, "print") ? "yes" : "echo [; yes {}, | head -n 200000; echo {}]";
    struct output said;

    if (text_in(a->action, WORDS("print", "parse")))
        return host_must(c->w, a->host, &(struct command){.script = script, .limit = 256 * MIB}, &said) &&
               (json_parse(c->arena, said.out, NULL) || fail(c->w, ERR_FAILED, "No JSON." NEXT "Look."));
    fill_rows(c);
    json_object_del(c->result, "rows");
    return text_is(a->action, "list") || mark_run(c, args);
}

static const struct tool that_is_greedy = {
    .name = "probe_greedy",
    .summary = "Use much memory.",
    .traits = TOOL_FREE_FORM,
    .example = "{\"host\":\"local\",\"path\":\"/tmp/mark\",\"action\":\"plan\"}",
    .actions = (const struct action[]){{"print", TIER_GREEN},
                                       {"parse", TIER_GREEN},
                                       {"list", TIER_GREEN},
                                       {"plan", TIER_RED},
                                       {"change", TIER_RED},
                                       {0}},
    PARAMS(struct mark_args, MARK_FIELDS,
           {FIELD(struct mark_args, action), .required = true, .help = "Where it needs it."}),
    .resolve = mark_resolve,
    .plan = greedy_plan,
    .run = greedy_run,
};

static const struct toolset probe_toolset = {
    "probe",
    (const struct tool *const[]){
        MARK_TOOL("probe_mark", TIER_YELLOW, 0),
        MARK_TOOL("probe_job", TIER_YELLOW, TOOL_JOB | TOOL_CANCELLABLE),
        MARK_TOOL("probe_firm_job", TIER_RED, TOOL_JOB),
        MARK_TOOL("probe_planned", TIER_YELLOW, 0, .mode_param = "mode"),
        MARK_TOOL("probe_in_turn", TIER_YELLOW, TOOL_ONE_AT_A_TIME),
        MARK_TOOL("probe_black", TIER_BLACK, 0),
        &with_actions,
        &that_may_read,
        &that_is_greedy,
        NULL,
    },
};

int main(int argc, char **argv)
{
    return cli_main(argc, argv,
                    (const struct toolset *const[]){&linux_toolset, &probe_toolset, &builtin_toolset, NULL});
}
