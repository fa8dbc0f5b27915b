#include "host/causes/unit_cause.h"

#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/causes/path_cause.h"
#include "host/kernel.h"
#include "host/ports.h"
#include "host/units/journal.h"
#include "host/units/unit_risks.h"

#define LINES_READ 60
#define PATHS_OF_A_LINE 3
/* The statuses of systemd.exec(5) for a start that never reached the program. */
#define STATUS_CHDIR 200
#define STATUS_GROUP 216
#define STATUS_USER 217

struct inquiry {
    struct call *c;
    struct arena *arena;
    struct unit_cause *cause;
    const struct unit *unit;
    enum symptom symptom;
    struct {
        struct path_question *items;
        size_t count;
    } paths;
};

static const char *property(const struct inquiry *q, const char *name)
{
    return unit_property(q->arena, q->unit, name);
}

static const char *stem_of(const struct inquiry *q)
{
    return arena_strndup(q->arena, q->unit->id, MIN(strcspn(q->unit->id, "@"), strcspn(q->unit->id, ".")));
}

/* Back from the newest entry, past the latest start, to the end of the run before it. */
static const char *line_of_latest_run(struct arena *a, const json_t *entries)
{
    struct words own = {0}, systemds = {0};
    size_t from = json_array_size(entries);

    for (bool started = false; from; from--) {
        const json_t *entry = json_array_get(entries, from - 1);
        const char *message = get_text(entry, "message");

        if (!text_is(get_text(entry, "source"), "systemd"))
            continue;
        if (started && text_matches_any(message, WORDS("Stopped *", "*: Failed with result*", "*: Deactivated*",
                                                       "*: Succeeded*", "*: Scheduled restart*")))
            break;
        started |= text_matches_any(message, WORDS("Started *", "Starting *", "Mounting *"));
    }
    for (; from < json_array_size(entries); from++) {
        const json_t *entry = json_array_get(entries, from);
        const char *message = get_text(entry, "message");

        if (!text_is(get_text(entry, "source"), "systemd"))
            words_add(a, &own, message);
        else if (!journal_is_routine(entry))
            words_add(a, &systemds, message);
    }
    const char *line = decisive_line(&own), *theirs = decisive_line(&systemds);
    return line && (symptom_of(line) || !symptom_of(theirs)) ? line : theirs;
}

static void ask_about(struct inquiry *q, const char *path, int use, enum symptom symptom)
{
    bool has_more_rights = text_is(property(q, "DynamicUser"), "yes") || *property(q, "SupplementaryGroups");
    const char *user = has_more_rights ? "" : *property(q, "User") ? property(q, "User") : "root";

    if (*path == '/' && !name_is_hidden(q->c, RESOURCE_PATH, path))
        *PUSH(q->arena, &q->paths) =
            (struct path_question){path_clean(q->arena, path),
                                   use,
                                   symptom,
                                   user,
                                   property(q, "Group"),
                                   words_of(q->arena, WORDS(stem_of(q), text_is(user, "root") ? "" : user))};
}

/* What it cannot start without comes first, and then what its log names. */
static void choose_paths(struct inquiry *q)
{
    struct words lines = text_split(q->arena, q->unit->properties, "\n");
    const char *folder = property(q, "WorkingDirectory");
    int64_t status = text_int(property(q, "ExecMainStatus"));
    bool never_ran = status >= STATUS_CHDIR;

    if (*property(q, "RootDirectory") || *property(q, "RootImage"))
        return;
    EACH (line, &lines) {
        const char *program = text_starts(*line, "ExecStart") ? strstr(*line, "={ path=") : NULL,
                   *file = text_after(*line, "EnvironmentFiles=");

        if (!strstr(*line, "ignore_errors=no"))
            continue;
        if (program && strstr(program, " ; ")) {
            program += strlen("={ path=");
            ask_about(q, arena_strndup(q->arena, program, (size_t)(strstr(program, " ; ") - program)),
                      PATH_TO_RUN, never_ran ? SYMPTOM_DENIED : SYMPTOM_NONE);
        } else if (file && strrchr(file, ' ') && !strpbrk(file, "*?[")) {
            ask_about(q, arena_strndup(q->arena, file, (size_t)(strrchr(file, ' ') - file)), PATH_TO_USE,
                      SYMPTOM_MISSING);
        }
    }
    if (status == STATUS_CHDIR)
        ask_about(q, folder, PATH_TO_ENTER, SYMPTOM_DENIED);
    if (!q->cause->line || never_ran)
        return;
    struct words named = paths_in_line(q->arena, q->cause->line, *folder == '/' ? folder : NULL);
    /* A shell gives these for a program that it cannot run or find, and names that program last. */
    if ((status == 126 || status == 127) && named.count && q->symptom)
        ask_about(q, named.items[named.count - 1], PATH_TO_RUN, q->symptom);
    for (size_t i = 0; i < MIN(named.count, PATHS_OF_A_LINE); i++)
        ask_about(q, named.items[named.count - 1 - i], PATH_TO_USE, q->symptom);
}

static const char *ports_key(const struct inquiry *q)
{
    return arena_printf(q->arena, "ports of %s", q->unit->id);
}

static const char *command_line(const struct inquiry *q)
{
    struct words commands = unit_commands(q->arena, q->unit->properties, "ExecStart=");

    return words_join(q->arena, &commands, " ");
}

static void want_ports(const struct inquiry *q, struct survey *s)
{
    struct words places = paths_in_line(
        q->arena, arena_printf(q->arena, "%s %s", command_line(q), property(q, "EnvironmentFiles")), NULL);

    places.count = MIN(places.count, 8);
    places = words_of(q->arena, words_argv(q->arena, &places));
    words_addf(q->arena, &places, "/etc/%s", stem_of(q));
    words_addf(q->arena, &places, "/etc/%s.conf", stem_of(q));
    sockets_want(s);
    survey_want(s, ports_key(q), &(struct command){words_argv(q->arena, &places), ports_named_sh});
}

/* Many programs do not say which port was taken, so their command and their settings are looked at next. */
static struct words ports_wanted(const struct inquiry *q, const struct survey *s, bool *ret_is_sure)
{
    struct words ports = ports_in_line(q->arena, q->cause->line);
    const struct output *said = survey_output(s, ports_key(q));

    if ((*ret_is_sure = ports.count))
        return ports;
    return text_split(q->arena,
                      arena_printf(q->arena, "%s %s %s", command_line(q), property(q, "Environment"),
                                   said ? said->out.data : ""),
                      " :=\n\"");
}

static struct diagnosis port_holder(const struct inquiry *q, const struct survey *s)
{
    struct sockets all = sockets_seen(q->arena, s);
    bool is_sure;
    struct words ports = ports_wanted(q, s, &is_sure);

    EACH (port, &ports) {
        const struct socket *held =
            FIND(one, &all,
                 text_is_digits(*port) && one->port == text_int(*port) && text_is(one->state, "listening") &&
                     !name_is_hidden(q->c, RESOURCE_SERVICE, one->unit));

        if (!held)
            continue;
        const char *pid = arena_printf(q->arena, "%" PRId64, held->pid),
                   *holder = held->pid > 0 ? process_label(q->arena, held->process, held->pid, held->unit)
                                           : "a process that this account cannot see";
        /* Whether the holder or the unit should have the port is for a person to say. */
        const char *call =
            held->pid <= 1 || !is_sure ? NULL
            : held->unit && !text_matches_any(held->unit, WORDS("ssh*", "cron*", "user@*", "docker*"))
                ? call_line(q->c, "service_status", WORDS("service", held->unit))
                : offered_call(q->c, "process_signal", WORDS("pid", pid));
        return (struct diagnosis){
            arena_printf(q->arena, "Port %s%s is held by %s.", *port,
                         is_sure ? "" : ", which its settings name,", holder),
            "Stop the holder if it should not be there, or give one of them another port.",
            call ? call : call_line(q->c, "network_sockets", WORDS("port", *port))};
    }
    return (struct diagnosis){0};
}

static struct diagnosis in_its_settings(const struct inquiry *q, const char *advice, const char *seen)
{
    return (struct diagnosis){
        seen, advice,
        offered_call(q->c, "execute_ssh",
                     WORDS("command", shell_line(q->arena, WORDS("systemctl", "cat", q->unit->id))))};
}

static struct diagnosis limit_reached(const struct inquiry *q)
{
    static const struct {
        enum symptom symptom;
        const char *result, *property, *setting;
    } limits[] = {
        {SYMPTOM_MEMORY, "oom-kill", "MemoryMax", "MemoryMax"},
        {SYMPTOM_MEMORY, NULL, "LimitAS", "LimitAS"},
        {SYMPTOM_OPEN_FILES, NULL, "LimitNOFILESoft", "LimitNOFILE"},
        {SYMPTOM_TASKS, NULL, "TasksMax", "TasksMax"},
        {SYMPTOM_FILE_SIZE, NULL, "LimitFSIZE", "LimitFSIZE"},
    };

    for (size_t i = 0; i < COUNT(limits); i++) {
        const char *value = property(q, limits[i].property);
        bool is_size = !text_in(limits[i].setting, WORDS("LimitNOFILE", "TasksMax"));

        if ((q->symptom == limits[i].symptom || text_is(property(q, "Result"), limits[i].result)) &&
            text_is_digits(value))
            return in_its_settings(q, "Raise the limit in a drop-in, unless the program leaks.",
                                   arena_printf(q->arena, "Its limit %s is %s.", limits[i].setting,
                                                is_size ? text_size(q->arena, text_int(value)) : value));
    }
    return (struct diagnosis){0};
}

static struct diagnosis fault_in_settings(const struct inquiry *q)
{
    struct arena *a = q->arena;
    int64_t status = text_int(property(q, "ExecMainStatus"));
    const char *protection = property(q, "ProtectSystem");

    if (text_in(property(q, "LoadState"), WORDS("bad-setting", "error")))
        return in_its_settings(q, "Correct its unit file.", "systemd cannot load its unit file.");
    if (status == STATUS_USER || status == STATUS_GROUP)
        return in_its_settings(q, "Add the account, or correct the unit.",
                               arena_printf(a, "systemd cannot switch to its %s %s.",
                                            status == STATUS_USER ? "user" : "group",
                                            property(q, status == STATUS_USER ? "User" : "Group")));
    if (q->symptom == SYMPTOM_READ_ONLY && !text_in(protection, WORDS("", "no")))
        return in_its_settings(q, "Add the folder to ReadWritePaths in a drop-in.",
                               arena_printf(a, "It runs under ProtectSystem=%s.", protection));
    if (text_is(property(q, "Result"), "timeout") && text_is(property(q, "ActiveState"), "failed"))
        return in_its_settings(q, "Check that its Type fits the program, and what it waits for.",
                               arena_printf(a, "It timed out, with Type=%s and TimeoutStartSec=%s.",
                                            property(q, "Type"), property(q, "TimeoutStartUSec")));
    return limit_reached(q);
}

static struct diagnosis diagnose(const struct inquiry *q, const struct survey *s)
{
    struct diagnosis found = {0};

    if (q->symptom == SYMPTOM_PORT_TAKEN)
        found = port_holder(q, s);
    EACH (path, &q->paths)
        if (!found.seen)
            found = path_cause_seen(q->c, s, path);
    if (!found.seen)
        found = fault_in_settings(q);
    if (!found.seen && text_is(property(q, "NeedDaemonReload"), "yes"))
        return (struct diagnosis){"Its unit file has changed since systemd loaded it.",
                                  "Reload systemd, then start it again.",
                                  offered_call(q->c, "service_control", WORDS("action", "daemon_reload"))};
    return found;
}

static bool inquire(struct call *c, const struct host *host, struct unit_causes *causes)
{
    struct survey *first = survey_new(c->w, host), *second = survey_new(c->w, host);
    struct inquiry *all = arena_alloc(c->arena, causes->count * sizeof *all);
    struct words names = {0};
    struct units units;

    EACH (cause, causes) {
        words_add(c->arena, &names, cause->name);
        journal_want_tail(c->arena, first, cause->name, LINES_READ);
    }
    units_want_shown(c->arena, first, &names);
    if (!survey_take(first, 0) || !units_shown(c, host, first, names.count, &units))
        return false;
    for (size_t i = 0; i < causes->count; i++) {
        struct unit_cause *cause = &causes->items[i];
        const char *line = line_of_latest_run(c->arena, journal_tail_seen(c, first, cause->name)),
                   *rest = line ? text_after(line, arena_printf(c->arena, "%s: ", cause->name)) : NULL;

        cause->line = line ? line_shortened(c->arena, rest ? rest : line) : NULL;
        all[i] = (struct inquiry){c, c->arena, cause, &units.items[i], symptom_of(line)};
        choose_paths(&all[i]);
        EACH (path, &all[i].paths)
            path_cause_want(c->arena, second, path);
        if (all[i].symptom == SYMPTOM_PORT_TAKEN)
            want_ports(&all[i], second);
    }
    if (!survey_take(second, 0))
        return false;
    for (size_t i = 0; i < causes->count; i++)
        causes->items[i].diagnosis = diagnose(&all[i], second);
    return true;
}

void unit_causes_find(struct call *c, const struct host *host, struct unit_causes *causes)
{
    if (causes->count && !inquire(c, host, causes))
        note(c, "The causes could not be looked for. %s", work_clear_error(c->w));
}
