/* process_signal. A process is known by its id, its start and the host's boot, so a reused id is another
 * process. */
#include "base/formats/utf8.h"
#include "gate/tool/protection.h"
#include "host/containers/containers.h"
#include "host/kernel.h"
#include "host/revert/lockout.h"
#include "host/units/unit_reach.h"
#include "host/units/unit_risks.h"
#include "host/wait.h"
#include "redact/redact.h"
#include "toolsets/linux/linux.h"
#include "transport/files/files.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
#define KERNEL_THREADS 2 /* their parent */
#define END_MS 10000
#define SETTLE_MS 1000
#define CONTAINER_ID_LENGTH 64
#define COMMAND_SHOWN 300

struct signal_args {
    const struct host *host;
    int64_t pid;
    const char *signal;

    const struct survey *seen;
    struct process_stat stat;
    const char *label;
    struct units units;   /* that it runs in */
    struct units reached; /* by the end of a unit's main process */
};

static bool ends_it(const struct signal_args *a)
{
    return text_in(a->signal, WORDS("TERM", "KILL", "INT", "QUIT"));
}

static const char *own_file(const struct signal_args *a, const char *name)
{
    return survey_file(a->seen, "/proc/%" PRId64 "/%s", a->pid, name);
}

static bool look(struct call *c, struct signal_args *a)
{
    struct survey *s = survey_new(c->w, a->host);

    for (const char *const *name = WORDS("stat", "status", "cgroup", "cmdline"); *name; name++)
        survey_want_files(s, WORDS(arena_printf(c->arena, "/proc/%" PRId64 "/%s", a->pid, *name)));
    survey_want_files(s, WORDS("/proc/uptime", BOOT_ID));
    survey_want(s, "way in", &(struct command){.script = process_way_in_sh});
    survey_want(s, "user",
                &(struct command){WORDS("stat", "-c", "%U", arena_printf(c->arena, "/proc/%" PRId64, a->pid))});
    if (!survey_take(s, 0))
        return false;
    a->seen = s;
    if (!parse_process_stat(c->arena, own_file(a, "stat"), &a->stat))
        return fail(c->w, ERR_NOT_FOUND,
                    "There is no process %" PRId64 " on %s." NEXT "process_list shows the processes.", a->pid,
                    a->host->name);
    a->label = arena_printf(c->arena, "%s (pid %" PRId64 ")", utf8_visible(c->arena, a->stat.name, ""), a->pid);
    int64_t process = text_int(text_value(c->arena, own_file(a, "status"), "Tgid", ':'));
    return process == a->pid || fail(c->w, ERR_INVALID_ARGUMENT,
                                     "%" PRId64 " is a thread, and a signal would reach its whole process." NEXT
                                     "That process has the pid %" PRId64 ".",
                                     a->pid, process);
}

static bool refuse(struct call *c, const struct signal_args *a, const char *what, const char *next)
{
    return deny(c->w, "vital_process", "%s %s, so it gets no signal." NEXT "No approval changes that. %s",
                a->label, what, next);
}

static bool admit_kind(struct call *c, const struct signal_args *a, const struct words *services)
{
    const char *way_in = survey_text(a->seen, "way in"), *cgroup = own_file(a, "cgroup");
    struct words carriers = text_split(c->arena, way_in, "\n");

    if (!way_in)
        return false;
    if (a->pid <= KERNEL_THREADS || a->stat.parent == KERNEL_THREADS)
        return refuse(c, a, a->pid == 1 ? "is the host's first process" : "is a part of the kernel",
                      "Look for what keeps it busy.");
    if (words_have(&carriers, arena_printf(c->arena, "%" PRId64, a->pid)))
        return refuse(c, a, "carries opsgate's own connection",
                      "If its service is stuck, use restart_service.");
    if (text_starts(a->stat.name, "opsgate") || ANY(unit, services, text_starts(*unit, "opsgate")))
        return refuse(c, a, "belongs to opsgate", "job_cancel stops a job.");
    if (text_matches_any(cgroup, WORDS("*/qemu.slice/*", "*/lxc/*", "*/lxc.payload*", "*/lxc.monitor*",
                                       "*/machine.slice/machine-*")))
        return refuse(c, a, "belongs to a guest", "Use the tools for guests.");
    const char **carrier = FIND(unit, services, lockout_of_unit(*unit));
    return !carrier ||
           refuse(c, a,
                  arena_printf(c->arena, "belongs to %s, which carries SSH, the network or the firewall",
                               *carrier),
                  "restart_service and service_control change that unit under the revert.");
}

static bool is_main_of(struct call *c, const struct signal_args *a, const struct unit *unit)
{
    return text_int(unit_property(c->arena, unit, "MainPID")) == a->pid;
}

/* Both runtimes put a container's id into the name of its cgroup. */
static bool add_container(struct call *c, const struct signal_args *a, const char *cgroup)
{
    struct words parts = text_split(c->arena, cgroup, "/-.\n");
    const char **id = FIND(part, &parts, strlen(*part) == CONTAINER_ID_LENGTH);

    if (id)
        plan_warn(c, "It runs in the container %.12s, which ends if this is its first process.", *id);
    return !id || protected_containers_among(c, a->host, &(struct words){id, 1});
}

static bool resolve(struct call *c, void *args)
{
    struct signal_args *a = args;

    if (!look(c, a))
        return false;
    const char *cgroup = own_file(a, "cgroup");
    struct words services = parse_cgroup_services(c->arena, cgroup);
    if (!admit_kind(c, a, &services) || !units_among(c, a->host, &services, &a->units))
        return false;
    target_add(c, RESOURCE_OTHER, a->host, arena_printf(c->arena, "process %" PRId64, a->pid));
    /* Without systemd, or started by hand, a protected service is known only by its program's name. */
    words_add(c->arena, &services, a->stat.name);
    if (!add_container(c, a, cgroup))
        return false;
    EACH (name, &services)
        target_add_candidate(c, (struct target){RESOURCE_SERVICE, a->host, *name});
    EACH (unit, &a->units) {
        a->reached = (struct units){0};
        if (is_main_of(c, a, unit) && !units_reached(c, a->host, unit, "stop", &a->reached))
            return false;
        if (is_main_of(c, a, unit))
            unit_target_with(c, a->host, unit, &a->reached);
        else
            unit_target(c, a->host, unit)->affected_only = true;
        const struct unit *carrier = FIND(other, &a->reached, lockout_of_unit(other->id));
        if (carrier)
            return refuse(c, a, arena_printf(c->arena, "would take %s down with it", carrier->id),
                          "service_control stops its unit under the revert.");
    }
    return true;
}

/* systemd.service(5): a daemon that HUP, INT or TERM has ended has not failed. */
static bool is_restarted(struct call *c, const struct signal_args *a, const struct unit *unit)
{
    bool is_clean = text_in(a->signal, WORDS("TERM", "INT", "HUP"));

    return text_in(unit_property(c->arena, unit, "Restart"),
                   is_clean ? WORDS("always", "on-success")
                            : WORDS("always", "on-failure", "on-abnormal", "on-abort"));
}

static void describe_unit(struct call *c, const struct signal_args *a, const struct unit *unit, json_t *change)
{
    put_text(change, "unit", unit->id);
    if (unit_carries_cluster(unit->id))
        plan_warn(c, "%s carries a cluster, shared storage or the host's logins.", unit->id);
    if (!is_main_of(c, a, unit) || !ends_it(a))
        return;
    put_bool(change, "systemd_restarts_it", is_restarted(c, a, unit));
    plan_warn(
        c,
        is_restarted(c, a, unit)
            ? "It is the main process of %s, so systemd starts it again. service_control stops it for good."
            : "It is the main process of %s, which stays down afterwards.",
        unit->id);
    EACH (other, &a->reached)
        plan_warn(c, "%s may stop with it.", other->id);
}

static void describe(struct call *c, const struct signal_args *a, const char *after)
{
    const struct output *user = survey_output(a->seen, "user");
    struct words words = text_split(c->arena, own_file(a, "cmdline"), " ");
    struct bytes command = redact(c->arena, bytes_of(words_join(c->arena, &words, " ")));
    double age =
        parse_uptime(survey_file(a->seen, "/proc/uptime")) - (double)a->stat.start_ticks / TICKS_PER_SECOND;
    json_t *change = plan_change(c, ends_it(a) ? "delete" : "modify", "process", a->label);

    plan_describe(c, "Send %s to %s on %s.", a->signal, a->label, a->host->name);
    put_text(change, "before", a->stat.state == 'T' ? "stopped" : "running");
    put_text(change, "after", after);
    put_printf(change, "command", "%.*s", (int)utf8_fit(command, COMMAND_SHOWN), command.data);
    put_text(change, "user", user && !user->status ? text_trim(c->arena, user->out.data) : NULL);
    put_int(change, "age_seconds", age > 0 && age < 1e12 ? (int64_t)age : 0);
    EACH (unit, &a->units)
        describe_unit(c, a, unit, change);
}

static bool plan(struct call *c, void *args)
{
    const struct signal_args *a = args;
    bool stops = text_is(a->signal, "STOP"), resumes = text_is(a->signal, "CONT"),
         is_stopped = a->stat.state == 'T';
    const char *identity = arena_printf(c->arena, "%s %" PRId64 " %s", survey_file(a->seen, BOOT_ID) ?: "",
                                        a->stat.start_ticks, a->stat.name);

    if (c->restore && !text_is(identity, get_text(c->restore, "process")))
        return fail(c->w, ERR_CONFLICT,
                    "The pid %" PRId64 " is another process by now." NEXT "There is nothing to undo.", a->pid);
    describe(c, a,
             ends_it(a) ? "ended"
             : stops    ? "stopped"
             : resumes  ? "running"
                        : "as its program decides; it ends if it does not expect this signal");
    plan_rests_on(c, "process", identity);
    if (a->stat.state == 'Z')
        plan_block(c,
                   "%s has ended already. It is listed until its parent, pid %" PRId64 ", collects it or ends.",
                   a->label, a->stat.parent);
    if (is_stopped && !stops && !resumes && !text_is(a->signal, "KILL"))
        plan_block(c, "%s is stopped, and would not see %s. Send CONT first, or KILL.", a->label, a->signal);
    if (text_is(a->signal, "KILL"))
        plan_warn(c, "KILL gives it no chance to save its work.");
    if (text_in(a->stat.name,
                WORDS("dpkg", "apt", "apt-get", "unattended-upgr", "rpm", "dnf", "yum", "zypper")))
        plan_warn(c, "A package manager that is cut short leaves packages half installed.");
    if (!stops && !resumes) {
        plan_no_undo(c, "A signal cannot be taken back.");
    } else if (stops == is_stopped) {
        plan_nothing_to_do(c, "%s on %s is %s already.", a->label, a->host->name,
                           stops ? "stopped" : "running");
    } else {
        json_t *undo =
            plan_undo(c, "process_signal", stops ? "plan_undo lets it go on." : "plan_undo stops it again.");

        put_int(undo, "pid", a->pid);
        put_text(undo, "signal", stops ? "CONT" : "STOP");
        put_text(plan_save(c), "process", identity);
    }
    return true;
}

static bool run(struct call *c, void *args)
{
    const struct signal_args *a = args;
    struct output said;

    put_int(c->result, "pid", a->pid);
    put_text(c->result, "signal", a->signal);
    if (!host_run(c->w, a->host,
                  &(struct command){WORDS(arena_printf(c->arena, "%" PRId64, a->pid),
                                          arena_printf(c->arena, "%" PRId64, a->stat.start_ticks), a->signal),
                                    process_kill_sh, .changes = true},
                  &said))
        return false;
    if (said.status == FILE_MOVED_STATUS)
        return fail(c->w, ERR_CONFLICT,
                    "%s has ended by itself, so no signal was sent." NEXT "process_list shows what runs now.",
                    a->label);
    return said.status == 0 || host_fail(c->w, a->host, "kill", &said);
}

/* `*ret` is 0 once it has ended. */
static bool state_now(struct call *c, const struct signal_args *a, char *ret)
{
    const char *file = arena_printf(c->arena, "/proc/%" PRId64 "/stat", a->pid);
    struct survey *s = survey_new(c->w, a->host);
    struct process_stat now;

    survey_want_files(s, WORDS(file));
    if (!survey_take(s, 0))
        return false;
    *ret = '\0';
    /* A process whose first thread has ended looks like a zombie while the others run. */
    if (parse_process_stat(c->arena, survey_file(s, "%s", file), &now) &&
        now.start_ticks == a->stat.start_ticks && (!strchr("ZX", now.state) || now.threads > 1))
        *ret = now.state;
    return true;
}

static bool is_as_asked(const struct signal_args *a, char state)
{
    if (ends_it(a))
        return !state;
    return text_is(a->signal, "STOP") ? state == 'T' : state != 'T';
}

static bool verify(struct call *c, void *args)
{
    const struct signal_args *a = args;
    bool is_its_choice = text_in(a->signal, WORDS("HUP", "USR1", "USR2"));
    char state = a->stat.state;

    if (is_its_choice && !work_sleep(c->w, SETTLE_MS))
        return false;
    for (struct wait wait = wait_for(END_MS, 50, 1000); wait_next(c->w, &wait);) {
        if (!state_now(c, a, &state))
            return false;
        const char *status = !state ? "ended" : state == 'T' ? "stopped" : "running";
        put_text(c->result, "status", status);
        if (is_its_choice || is_as_asked(a, state)) {
            say(c, "%s on %s %s %s after %s.", a->label, a->host->name, state ? "is" : "has", status,
                a->signal);
            return true;
        }
        if (!state)
            return fail(c->w, ERR_FAILED,
                        "%s on %s got %s, but has ended instead." NEXT "process_list shows what runs now.",
                        a->label, a->host->name, a->signal);
    }
    if (c->w->failure.code)
        return false;
    if (ends_it(a) && !text_is(a->signal, "KILL"))
        suggest(c, "Ends it without its consent.", "process_signal",
                WORDS("pid", arena_printf(c->arena, "%" PRId64, a->pid), "signal", "KILL"));
    return fail(c->w, ERR_FAILED, "%s on %s got %s, and 10 s later it is still in the state %c." NEXT "%s",
                a->label, a->host->name, a->signal, state,
                state == 'D' ? "It waits for a disk or a mount, and takes the signal when that answers."
                             : "It may still be cleaning up, or it ignores this signal.");
}

const struct tool tool_process_signal = {
    .name = "process_signal",
    .summary = "Signal one process, and check that it ended.",
    .example = "{\"host\":\"local\",\"pid\":4321,\"signal\":\"TERM\"}",
    .tier = TIER_RED,
    PARAMS(struct signal_args, {HOST_FIELD(struct signal_args)},
           {FIELD(struct signal_args, pid), .required = true, .min = 1, .max = 4194304,
            .help = "From process_list."},
           {FIELD(struct signal_args, signal), .preset = "TERM", .help = "Without SIG.",
            .choices = WORDS("TERM", "KILL", "HUP", "INT", "QUIT", "USR1", "USR2", "STOP", "CONT")}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
