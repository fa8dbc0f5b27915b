/* Memory, CPU and the kernel's tables. */
#include "host/health.h"
#include "host/kernel.h"
#include "host/memory.h"
#include "toolsets/linux/linux.h"

static bool judge_memory(struct health_run *k)
{
    struct arena *a = k->arena;
    struct memory m;

    if (!memory_seen(a, k->survey, &m))
        return health_unreadable(k, "/proc/meminfo");
    double used = (double)m.used_pct;
    health_report(
        k, (struct finding){
               "memory_pressure", "Memory", health_above(used, 85, 95), arena_printf(a, "%.0f%% used", used),
               "at most 85% used", "The kernel kills processes when memory runs out.",
               arena_printf(a, "%s of %s available; %s of swap in use", text_size(a, m.available_kb * 1024),
                            text_size(a, m.total_kb * 1024),
                            text_size(a, MAX(m.swap_total_kb - m.swap_free_kb, 0) * 1024)),
               "Find the largest processes.", call_line(k->c, "process_list", WORDS("sort", "memory"))});
    return true;
}

const struct health_family health_memory = {"memory_pressure",   "System", PROFILE_QUICK,
                                            WORDS(MEMORY_FILES), NULL,     judge_memory};

static bool judge_load(struct health_run *k)
{
    int cpus = count_cpus(survey_file(k->survey, "/proc/stat"));
    double load[3];

    if (!cpus || !parse_loadavg(k->arena, survey_file(k->survey, "/proc/loadavg"), load))
        return health_unreadable(k, "/proc/loadavg or /proc/stat");
    health_report(
        k, (struct finding){
               "cpu_load", "Load", health_above(load[1] / cpus, 2, 5),
               arena_printf(k->arena, "%.2f over 5 minutes, on %d CPU%s", load[1], cpus, plural((size_t)cpus)),
               "at most 2 for each CPU", "Work waits for a CPU or for a disk.",
               arena_printf(k->arena, "load averages %.2f, %.2f, %.2f", load[0], load[1], load[2]),
               "Find the busiest processes.", call_line(k->c, "process_list", NULL)});
    return true;
}

const struct health_family health_load = {
    "cpu_load", "System", PROFILE_QUICK, WORDS("/proc/loadavg", "/proc/stat"), NULL, judge_load};

static bool judge_pressure(struct health_run *k)
{
    static const struct {
        const char *resource, *line;
        double warn, crit;
    } kinds[] = {{"cpu", "some", 80, 101}, {"memory", "full", 5, 25}, {"io", "full", 25, 60}};

    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *resource = kinds[i].resource,
                   *line = text_value(k->arena, survey_file(k->survey, "/proc/pressure/%s", resource),
                                      kinds[i].line, ' ');
        const char *minute = line ? strstr(line, "avg60=") : NULL;

        if (!minute)
            return fail(k->c->w, ERR_UNSUPPORTED,
                        "The kernel does not report pressure in /proc/pressure." NEXT
                        "Boot it with psi=1 to have this check.");
        double stalled = strtod(minute + strlen("avg60="), NULL);
        health_report(k,
                      (struct finding){
                          arena_printf(k->arena, "stall_%s", resource),
                          arena_printf(k->arena, "Waiting for %s", resource),
                          health_above(stalled, kinds[i].warn, kinds[i].crit),
                          arena_printf(k->arena, "%.0f%% of the last minute", stalled),
                          arena_printf(k->arena, "at most %.0f%%", kinds[i].warn),
                          "Everything on the host is slow.", line, "Find what uses it.",
                          call_line(k->c, *resource == 'i' ? "system_get_performance" : "process_list", NULL)});
    }
    return true;
}

const struct health_family health_pressure = {
    "stalls", "System", PROFILE_STANDARD, WORDS("/proc/pressure/*"), NULL, judge_pressure};

static void report_processes(struct health_run *k, struct finding finding, struct words names, double warn)
{
    finding.status = health_above((double)names.count, warn, 1e9);
    finding.actual = arena_printf(k->arena, "%zu", names.count);
    finding.expected = arena_printf(k->arena, "at most %.0f", warn);
    names.count = MIN(names.count, 10);
    finding.evidence = words_join(k->arena, &names, ", ");
    finding.fix_hint = call_line(k->c, "process_list", WORDS("sort", "pid"));
    health_report(k, finding);
}

static bool judge_processes(struct health_run *k)
{
    struct words files = survey_paths(k->survey, "/proc/*/stat"), zombies = {0}, blocked = {0};
    struct process_stat stat;

    if (!files.count)
        return health_unreadable(k, "/proc");
    EACH (file, &files)
        if (parse_process_stat(k->arena, survey_file(k->survey, "%s", *file), &stat) &&
            (stat.state == 'Z' || stat.state == 'D'))
            words_addf(k->arena, stat.state == 'Z' ? &zombies : &blocked,
                       "%s (pid %" PRId64 ", parent %" PRId64 ")", stat.name, stat.pid, stat.parent);
    report_processes(k,
                     (struct finding){"zombie_processes", "Zombie processes",
                                      .impact = "They use up process ids.",
                                      .recommended_action = "Restart their parent."},
                     zombies, 50);
    report_processes(k,
                     (struct finding){"blocked_processes", "Processes stuck in I/O",
                                      .impact = "A disk or a network mount does not answer.",
                                      .recommended_action = "Find the device or mount that they wait for."},
                     blocked, 10);
    return true;
}

const struct health_family health_processes = {
    "processes", "System", PROFILE_DEEP, WORDS("/proc/[0-9]*/stat"), NULL, judge_processes};

static void judge_table(struct health_run *k, const char *id, const char *name, const char *used,
                        const char *limit_file)
{
    const char *limit = survey_file(k->survey, "%s", limit_file);

    if (used && text_int(limit) > 0)
        health_report(
            k, (struct finding){id, name,
                                health_above(100.0 * (double)text_int(used) / (double)text_int(limit), 80, 95),
                                arena_printf(k->arena, "%" PRId64 " of %s", text_int(used), limit),
                                "at most 80% used", "New ones are refused when the table is full.",
                                arena_printf(k->arena, "The limit is in %s.", limit_file),
                                "Find what holds so many, or raise the limit in /etc/sysctl.d.",
                                call_line(k->c, "process_list", NULL)});
}

#define CONNTRACK "/proc/sys/net/netfilter/nf_conntrack_"

static bool judge_kernel_tables(struct health_run *k)
{
    const char *load = survey_file(k->survey, "/proc/loadavg"), *tasks = load ? strchr(load, '/') : NULL;

    judge_table(k, "open_files", "Open files", survey_file(k->survey, "/proc/sys/fs/file-nr"),
                "/proc/sys/fs/file-max");
    judge_table(k, "process_ids", "Process ids", tasks ? tasks + 1 : NULL, "/proc/sys/kernel/pid_max");
    judge_table(k, "tracked_connections", "Tracked connections", survey_file(k->survey, CONNTRACK "count"),
                CONNTRACK "max");
    return k->findings.count || health_unreadable(k, "/proc/sys");
}

const struct health_family health_kernel_tables = {"kernel_tables",
                                                   "System",
                                                   PROFILE_DEEP,
                                                   WORDS("/proc/loadavg", "/proc/sys/fs/file-nr",
                                                         "/proc/sys/fs/file-max", "/proc/sys/kernel/pid_max",
                                                         CONNTRACK "count", CONNTRACK "max"),
                                                   NULL,
                                                   judge_kernel_tables};
