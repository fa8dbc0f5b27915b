#include "host/causes/unit_cause.h"
#include "host/units/journal.h"
#include "host/units/unit_files.h"
#include "host/units/unit_risks.h"
#include "toolsets/linux/linux.h"

struct list_args {
    const struct host *host;
    const char *state, *text;
    int64_t offset;
};

static bool is_wanted(const struct list_args *a, const struct unit_row *unit)
{
    if (!text_ends(unit->name, ".service") ||
        (text_is(unit->load, "not-found") && text_is(unit->active, "inactive")) ||
        (a->text && !strcasestr(unit->name, a->text) && !strcasestr(unit->description, a->text)))
        return false;
    if (!a->state)
        return a->text || !text_is(unit->active, "inactive");
    return text_in(a->state, WORDS("all", unit->active, unit->sub));
}

static bool list_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    struct survey *s = survey_new(c->w, a->host);
    json_t *rows = new_array(c->arena);
    struct unit_rows units;
    size_t failed = 0;

    units_want_list(s);
    if (!survey_take(s, 0) || !units_listed(c, a->host, s, &units))
        return false;
    for (int failed_ones = 1; failed_ones >= 0; failed_ones--)
        EACH (unit, &units) {
            if (text_is(unit->active, "failed") != failed_ones || !is_wanted(a, unit))
                continue;
            json_t *row = push_object(rows);
            put_text(row, "name", unit->name);
            put_text(row, "state", unit->active);
            put_text(row, "sub_state", unit->sub);
            put_text(row, "description", unit->description);
            failed += (size_t)failed_ones;
        }
    say(c, "%zu service%s on %s, of which %zu failed.", json_array_size(rows), plural(json_array_size(rows)),
        a->host->name, failed);
    result_page(c, "services", rows, a->offset, 0);
    return true;
}

const struct tool tool_service_list = {
    .name = "service_list",
    .summary = "List services, failed ones first.",
    .example = "{\"host\":\"local\",\"state\":\"failed\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)},
           {FIELD(struct list_args, state), .choices = WORDS("failed", "running", "active", "inactive", "all"),
            .help = "Default: all but inactive."},
           {FIELD(struct list_args, text), .help = "In the name or description."},
           {OFFSET_FIELD(struct list_args)}),
    .run = list_run,
};

struct status_args {
    const struct host *host;
    const char *service;
    struct unit unit;
};

static bool status_resolve(struct call *c, void *args)
{
    struct status_args *a = args;

    return unit_find(c, a->host, a->service, &a->unit) && unit_target(c, a->host, &a->unit);
}

static void put_properties(struct call *c, const struct unit *unit)
{
    static const char *const texts[][2] = {
        {"description", "Description"},
        {"state", "ActiveState"},
        {"sub_state", "SubState"},
        {"load_state", "LoadState"},
        {"enabled", "UnitFileState"},
        {"result", "Result"},
        {"since", "StateChangeTimestamp"},
        {"type", "Type"},
        {"unit_file", "FragmentPath"},
        {"drop_ins", "DropInPaths"},
        {"environment_files", "EnvironmentFiles"},
        {"triggered_by", "TriggeredBy"},
    };
    static const char *const numbers[][2] = {{"main_pid", "MainPID"},
                                             {"exit_status", "ExecMainStatus"},
                                             {"restarts", "NRestarts"},
                                             {"memory_bytes", "MemoryCurrent"}};
    int64_t number;

    for (size_t i = 0; i < COUNT(texts); i++)
        if (*unit_property(c->arena, unit, texts[i][1]))
            put_text(c->result, texts[i][0], unit_property(c->arena, unit, texts[i][1]));
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (text_to_int(unit_property(c->arena, unit, numbers[i][1]), &number) && number)
            put_int(c->result, numbers[i][0], number);
}

/* One that is not set is left out. */
static void put_account_and_limits(struct call *c, const struct unit *unit)
{
    static const char *const limits[][2] = {{"open_files", "LimitNOFILESoft"},
                                            {"tasks", "TasksMax"},
                                            {"memory_bytes", "MemoryMax"},
                                            {"address_space_bytes", "LimitAS"},
                                            {"file_size_bytes", "LimitFSIZE"}};
    const char *user = unit_property(c->arena, unit, "User"), *group = unit_property(c->arena, unit, "Group"),
               *cpu = unit_property(c->arena, unit, "CPUQuotaPerSecUSec");
    int64_t number;

    put_text(c->result, "user", *user ? user : "root");
    put_text(c->result, "group", *group ? group : NULL);
    for (size_t i = 0; i < COUNT(limits); i++)
        if (text_to_int(unit_property(c->arena, unit, limits[i][1]), &number))
            put_int(put_object(c->result, "limits"), limits[i][0], number);
    if (isdigit((unsigned char)*cpu))
        put_text(put_object(c->result, "limits"), "cpu_per_second", cpu);
}

static void put_cause(struct call *c, const struct status_args *a)
{
    struct unit_cause cause = {a->unit.id};

    unit_causes_find(c, a->host, &(struct unit_causes){&cause, 1});
    put_text(c->result, "cause", cause.diagnosis.seen);
    if (!cause.diagnosis.call)
        return;
    json_t *action = push_object(put_array(c->result, "suggested_actions"));
    put_text(action, "command", cause.diagnosis.call);
    put_text(action, "reason", cause.diagnosis.advice);
}

/* systemd gives up on such a unit without marking it as failed, and often without a line in its log. */
static bool put_missing_requirement(struct call *c, const struct status_args *a)
{
    struct words names = unit_relatives(c->arena, &a->unit, WORDS("Requires", "Requisite", "BindsTo"));
    struct units required;

    if (!units_among(c, a->host, &names, &required))
        return false;
    EACH (unit, &required) {
        const char *load = unit_property(c->arena, unit, "LoadState");
        bool has_failed = text_is(unit_property(c->arena, unit, "ActiveState"), "failed");

        if (text_is(load, "loaded") && !has_failed)
            continue;
        put_printf(c->result, "cause", "It requires %s, whose state is %s.", unit->id,
                   has_failed ? "failed" : load);
        if (text_is(load, "masked"))
            suggest(c, "Unless the mask is meant.", "service_control",
                    WORDS("service", unit->id, "action", "unmask"));
        else if (has_failed)
            suggest(c, "Shows why that failed.", "service_status", WORDS("service", unit->id));
        break;
    }
    return true;
}

static bool status_run(struct call *c, void *args)
{
    const struct status_args *a = args;
    const char *state = unit_property(c->arena, &a->unit, "ActiveState");
    struct words commands = unit_commands(c->arena, a->unit.properties, "ExecStart=");
    struct unit_files files;

    if (!unit_files_read(c, a->host, &a->unit, &files))
        return false;
    say(c, "%s is %s (%s) on %s.", a->unit.id, state, unit_property(c->arena, &a->unit, "SubState"),
        a->host->name);
    put_text(c->result, "service", a->unit.id);
    put_bool(c->result, "active", text_is(state, "active"));
    put_properties(c, &a->unit);
    put_words(c->result, "commands", &commands);
    if (text_ends(a->unit.id, ".service"))
        put_account_and_limits(c, &a->unit);
    if (text_is(state, "failed") || text_is(unit_property(c->arena, &a->unit, "SubState"), "auto-restart"))
        put_cause(c, a);
    if (text_is(state, "inactive") && !put_missing_requirement(c, a))
        return false;
    if (files.changed)
        note(c, "Its unit file has changed since systemd loaded it.");
    if (text_is(state, "failed"))
        suggest(c, "Shows more of its log.", "log_read", WORDS("unit", a->unit.id));
    journal_put_tail(c, a->host, a->unit.id, 10);
    return true;
}

const struct tool tool_service_status = {
    .name = "service_status",
    .summary = "Show a unit's state, files, command and last log lines.",
    .example = "{\"host\":\"local\",\"service\":\"nginx\"}",
    .tier = TIER_GREEN,
    PARAMS(struct status_args, {HOST_FIELD(struct status_args)}, {SERVICE_FIELD(struct status_args)}),
    .resolve = status_resolve,
    .run = status_run,
};
