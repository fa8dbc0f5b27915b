/* From each entry of `runbooks` to a tool. A mistake in one stops the start. */
#include "toolsets/builtin/runbooks.h"

#include "gate/tool/inventory.h"
#include "toolsets/builtin/builtin.h"

#define NAME_BYTES 40
#define VALUE_BYTES 1000

static const char *const runbook_fields[] = {"exitCode", "stdout", "stderr", NULL};

static const struct param host_param = {HOST_FIELD(struct runbook_args)};

static const char *check_argv(struct arena *a, const json_t *argv)
{
    (void)a;
    EACH_ITEM (word, argv)
        if (json_is_array(word) || json_is_object(word) || json_is_null(word))
            return "must be a list of words. Put quotes around one with braces, as in \"{{version}}\"";
    return json_array_size(argv)
               ? NULL
               : "must be a list of a program and its arguments, as in [/opt/app/deploy, --now]";
}

static const char *check_map(struct arena *a, const json_t *value)
{
    (void)a;
    return json_is_object(value) ? NULL : "must be a map of `key: value` lines";
}

static const char *preset_of(struct arena *a, const json_t *param)
{
    return get(param, "default") ? json_as_text(a, get(param, "default")) : NULL;
}

static const char *check_param(struct arena *a, const json_t *param)
{
    const char *type = get_text(param, "type"), *preset = preset_of(a, param);
    struct words choices = get_words(a, param, "choices");
    int64_t number;
    bool yes;

    if (text_in(type, WORDS("integer", "boolean"))) {
        if (get(param, "choices") || get(param, "pattern"))
            return "has choices or a pattern, which are for a string";
        return !preset || (text_is(type, "integer")
                               ? text_to_int(preset, &number) && number >= get_int(param, "min") &&
                                     (!get(param, "max") || number <= get_int(param, "max"))
                               : text_to_bool(preset, &yes))
                   ? NULL
                   : "has a default that it would refuse";
    }
    if (get(param, "min") || get(param, "max"))
        return "has min or max, which are for an integer";
    if (!choices.count == !get(param, "pattern"))
        return "needs either choices or a pattern";
    if (choices.count)
        return !preset || words_have(&choices, preset) ? NULL : "has a default that is none of its choices";
    return runbook_pattern_problem(a, get_text(param, "pattern"), preset);
}

static bool is_tool_name(const char *name)
{
    return islower((unsigned char)*name) && strlen(name) <= NAME_BYTES &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz" DIGITS "_")];
}

static const char *check_runbook(struct arena *a, const json_t *runbook)
{
    bool only_reads = text_is(get_text(runbook, "tier"), "green");
    size_t steps = json_array_size(get(runbook, "steps"));

    EACH_MEMBER (name, param, get(runbook, "params"))
        if (!is_tool_name(name) ||
            text_in(name, WORDS("host", "node", "controller_id", "steps", "reason", "dry_run", "confirmed",
                                "idempotency_key", "wait_seconds")))
            return arena_printf(a,
                                "cannot have a parameter %s: use small letters, digits and _, and no name that "
                                "every change has",
                                name);
    if (!get(runbook, "run") == !get(runbook, "steps"))
        return "needs either steps or run";
    if (get(runbook, "steps") && (!steps || steps > STEPS_LIMIT))
        return "needs from 1 to 20 steps";
    if (steps && (get(runbook, "check") || get(runbook, "undo") || get(runbook, "timeout") ||
                  get(runbook, "within") || only_reads))
        return "has steps, so it cannot be green, or have check, undo, within or timeout";
    if (only_reads && (get(runbook, "check") || get(runbook, "undo")))
        return "is green and so changes nothing, but has a check or an undo";
    if (!steps && !only_reads && !get(runbook, "check"))
        return "needs a check: a program that exits with 0 once the work is done";
    return runbook_placeholder_problem(a, runbook);
}

static const struct setting param_settings[] = {
    {"type", SET_TEXT, .choices = WORDS("string", "integer", "boolean")},
    {"description", SET_TEXT},
    {"choices", SET_TEXT, .list = true},
    {"pattern", SET_TEXT},
    {"min", SET_INT, .min = INT32_MIN, .max = INT32_MAX},
    {"max", SET_INT, .min = 1, .max = INT32_MAX},
    {"default", SET_TEXT},
    {0},
};

static const struct setting step_settings[] = {
    {"tool", SET_TEXT, .required = true},
    {"arguments", SET_DATA, .check = check_map},
    {"expect", SET_DATA, .check = check_map},
    {"within", SET_DURATION, .min = 1000, .max = WITHIN_LIMIT * INT64_C(1000)},
    {0},
};

static const struct setting own_settings[] = {
    {"description", SET_TEXT, .required = true},
    {"tier", SET_TEXT, .choices = WORDS("green", "yellow", "red")},
    {"host", SET_TEXT},
    {"params", SET_NAMED, .members = param_settings, .check = check_param},
    {"steps", SET_MAP, .list = true, .members = step_settings},
    {"run", SET_DATA, .check = check_argv},
    {"check", SET_DATA, .check = check_argv},
    {"undo", SET_DATA, .check = check_argv},
    {"within", SET_DURATION, .max = WITHIN_LIMIT * INT64_C(1000)},
    {"timeout", SET_DURATION, .max = 86400000},
    {"on_failure", SET_TEXT, .choices = WORDS("rollback", "stop")},
    {0},
};

const struct setting runbook_settings[] = {
    {"runbooks", SET_NAMED, .keeps_line = true, .members = own_settings, .check = check_runbook},
    {0},
};

static const json_t *runbook_steps(struct call *c)
{
    json_t *filled = (json_t *)runbook_filled(c);

    EACH_ITEM (one, get(filled, "steps"))
        put_int(one, "within", get_int(one, "within") / 1000);
    put(filled, "host", get(call_arguments(c), "host"));
    return filled;
}

static struct param param_of(struct arena *a, const char *name, const json_t *spelt)
{
    const char *type = get_text(spelt, "type"), *told = get_text(spelt, "description"),
               *pattern = get_text(spelt, "pattern");
    struct words choices = get_words(a, spelt, "choices");
    const char *preset = preset_of(a, spelt);
    bool yes;

    if (text_is(type, "boolean") && preset && text_to_bool(preset, &yes))
        preset = yes ? "true" : "false";
    return (struct param){
        name,
        text_is(type, "integer")   ? PARAM_INT
        : text_is(type, "boolean") ? PARAM_BOOL
                                   : PARAM_TEXT,
        offsetof(struct runbook_args, unused),
        pattern ? arena_printf(a, "%s%sMatches %s", told ? told : "", told ? " " : "", pattern)
        : told  ? told
                : arena_printf(a, "The %s.", text_swap(a, name, "_", ' ')),
        .required = !preset,
        .preset = preset,
        .choices = choices.count ? words_argv(a, &choices) : NULL,
        .min = get_int(spelt, "min"),
        .max = get_int(spelt, "max"),
        .max_bytes = VALUE_BYTES,
    };
}

static const struct param *params_of(struct arena *a, const json_t *definition, json_t *example)
{
    const char *host = get_text(definition, "host");
    struct {
        struct param *items;
        size_t count;
    } params = {0};

    if (get(definition, "run")) {
        *PUSH(a, &params) = host_param;
        params.items->preset = host;
    } else if (!host) {
        *PUSH(a, &params) =
            (struct param){"host", PARAM_TEXT, offsetof(struct runbook_args, unused), "Or a group."};
    }
    EACH_MEMBER (name, spelt, get(definition, "params")) {
        struct param param = *PUSH(a, &params) = param_of(a, name, spelt);

        if (param.required)
            put_text(example, name, param.choices ? *param.choices : "...");
    }
    *PUSH(a, &params) = (struct param){0};
    return params.items;
}

/* Without its lines, so that an edit elsewhere in the file voids no approval. */
static json_t *definition_of(struct arena *a, const json_t *entry)
{
    json_t *definition = keep(a, json_deep_copy(entry));

    json_object_del(definition, "line");
    EACH_ITEM (one, get(definition, "steps"))
        json_object_del(one, "line");
    return definition;
}

static const struct tool *tool_of(struct arena *a, const char *name, const json_t *entry)
{
    json_t *definition = definition_of(a, entry), *example = new_object(a);
    const char *tier = get_text(definition, "tier");
    struct tool *tool = NEW(a, struct tool);

    *tool = (struct tool){
        .name = name,
        .summary = get_text(definition, "description"),
        .tier = text_is(tier, "green")    ? TIER_GREEN
                : text_is(tier, "yellow") ? TIER_YELLOW
                                          : TIER_RED,
        .args_size = sizeof(struct runbook_args),
        .params = params_of(a, definition, example),
        .definition = definition,
    };
    tool->example = json_compact(a, example);
    if (get(definition, "steps")) {
        tool->traits = TOOL_JOB | TOOL_CANCELLABLE;
        tool->steps = runbook_steps;
        return tool;
    }
    tool->traits = tool->tier == TIER_GREEN ? 0 : TOOL_JOB | TOOL_RUN_VERIFIES;
    tool->fields = runbook_fields;
    tool->resolve = runbook_resolve;
    tool->plan = runbook_plan;
    tool->run = runbook_run;
    return tool;
}

static bool refuse(struct work *w, const struct gate *gate, const json_t *at, const char *name,
                   const char *problem)
{
    return fail(w, ERR_INVALID_ARGUMENT, "%s, line %" PRId64 ": the runbook %s: %s" NEXT "Correct that line.",
                gate->config.file, get_int(at, "line"), name, problem);
}

static bool check_steps(struct work *w, const struct gate *gate, const char *name, const json_t *entry)
{
    EACH_ITEM (one, get(entry, "steps")) {
        const char *problem = step_problem(w->arena, gate, one);

        if (problem || (problem = step_misspelling(w->arena, gate, one)))
            return refuse(w, gate, one, name, problem);
    }
    const char *doubt = get(entry, "host") ? inventory_doubt(w->arena, gate, get_text(entry, "host")) : NULL;
    return !doubt ||
           refuse(w, gate, entry, name,
                  arena_printf(w->arena, "%s is no host and no group. %s", get_text(entry, "host"), doubt));
}

bool runbooks_add(struct work *w, struct gate *gate)
{
    const json_t *entries = get(gate->config.settings, "runbooks");

    EACH_MEMBER (key, entry, entries) {
        const char *name = text_swap(w->arena, text_lower(w->arena, key), "-.", '_');

        if (!is_tool_name(name) || gate_find(gate, name))
            return refuse(w, gate, entry, key,
                          is_tool_name(name) ? "There is a tool of that name already."
                                             : "A name starts with a letter, and has at most 40.");
        const struct tool *tool = tool_of(w->arena, name, entry);
        *PUSH(w->arena, &gate->tools) = (struct registered_tool){tool, &builtin_toolset, true};
    }
    EACH_MEMBER (key, entry, entries)
        if (!check_steps(w, gate, key, entry))
            return false;
    return true;
}
