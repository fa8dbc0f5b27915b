#include "base/formats/path.h"
#include "base/formats/utf8.h"
#include "gate/tool/protection.h"
#include "host/kernel.h"
#include "redact/redact.h"
#include "toolsets/linux/linux.h"
#include "transport/files/files.h"
#include "transport/shell/survey.h"

#define SAMPLE_MS 400
#define FILES_SHOWN 5

struct process_args {
    const struct host *host;
    const char *sort, *text, *user, *path;
    int64_t limit, offset;
    const char *real_path;
    json_t *held; /* by pid, what it holds at or below the path */
};

struct ranked {
    double weight;
    int64_t pid;
    json_t *row;
};

struct samples {
    const struct survey *first, *second;
    double uptime, interval;
    json_t *users;
};

static json_t *parse_users(struct arena *a, const char *passwd)
{
    struct words lines = text_split(a, passwd, "\n");
    json_t *users = new_object(a);

    EACH (line, &lines) {
        struct words f = bytes_split(a, bytes_of(*line), ':');

        if (f.count >= 3 && !get(users, f.items[2]))
            put_text(users, f.items[2], f.items[0]);
    }
    return users;
}

/* Since the first sample if it was there, else over its life. */
static double cpu_percent(struct arena *a, const struct samples *samples, const struct process_stat *now,
                          double age)
{
    struct process_stat before;

    if (samples->interval > 0 &&
        parse_process_stat(a, survey_file(samples->first, "/proc/%" PRId64 "/stat", now->pid), &before) &&
        before.start_ticks == now->start_ticks)
        return 100.0 * (double)(now->cpu_ticks - before.cpu_ticks) / TICKS_PER_SECOND / samples->interval;
    return age >= 1 ? 100.0 * (double)now->cpu_ticks / TICKS_PER_SECOND / age : 0;
}

static struct ranked describe(struct call *c, const struct process_args *a, const struct samples *samples,
                              const struct process_stat *stat)
{
    struct arena *arena = c->arena;
    const char *status = survey_file(samples->second, "/proc/%" PRId64 "/status", stat->pid);
    const char *line = survey_file(samples->second, "/proc/%" PRId64 "/cmdline", stat->pid);
    struct words units =
        parse_cgroup_services(arena, survey_file(samples->second, "/proc/%" PRId64 "/cgroup", stat->pid));
    const char *unit = units.count ? units.items[units.count - 1] : NULL;
    const char *ids = text_value(arena, status, "Uid", ':'),
               *uid = ids ? arena_printf(arena, "%" PRId64, text_int(ids)) : "?";
    const char *user = get(samples->users, uid) ? get_text(samples->users, uid) : uid;
    struct words words = text_split(arena, line, " ");
    struct bytes command = redact(arena, bytes_of(words_join(arena, &words, " ")));

    const json_t *held = get(a->held, arena_printf(arena, "%" PRId64, stat->pid));

    if (name_is_hidden(c, RESOURCE_SERVICE, unit) || (a->path && !held) ||
        (a->user && !text_is(a->user, user) && !text_is(a->user, uid)) ||
        (a->text && !strcasestr(command.data, a->text) && !strcasestr(stat->name, a->text) &&
         !(unit && strcasestr(unit, a->text))))
        return (struct ranked){0};
    double age = samples->uptime - (double)stat->start_ticks / TICKS_PER_SECOND,
           cpu = cpu_percent(arena, samples, stat, age);
    int64_t rss_kb = text_int(text_value(arena, status, "VmRSS", ':'));
    json_t *row = new_object(arena);
    put_int(row, "pid", stat->pid);
    put_int(row, "ppid", stat->parent);
    put_text(row, "user", user);
    put_text(row, "name", stat->name);
    put_printf(row, "state", "%c", stat->state);
    put_real(row, "cpu_pct", cpu);
    put_int(row, "rss_kb", rss_kb);
    put_int(row, "threads", stat->threads);
    put_int(row, "age_seconds", age > 0 && age < 1e12 ? (int64_t)age : 0);
    put_text(row, "unit", unit);
    put(row, "open_files", held);
    if (command.length)
        put_printf(row, "command", "%.*s%s", (int)utf8_fit(command, 300), command.data,
                   command.length > 300 ? "..." : "");
    return (struct ranked){*a->sort == 'c'   ? cpu + (double)rss_kb / 1e12
                           : *a->sort == 'm' ? (double)rss_kb
                                             : 0,
                           stat->pid, row};
}

static int by_weight(const void *one, const void *other)
{
    const struct ranked *a = one, *b = other;

    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : (a->pid > b->pid) - (a->pid < b->pid);
}

static bool take_samples(struct call *c, const struct host *host, struct samples *ret)
{
    struct survey *first = survey_new(c->w, host), *second = survey_new(c->w, host);

    survey_want_files(first, WORDS("/proc/uptime", "/proc/[0-9]*/stat", "/etc/passwd"));
    survey_want_files(second, WORDS("/proc/uptime", "/proc/[0-9]*/stat", "/proc/[0-9]*/status",
                                    "/proc/[0-9]*/cgroup", "/proc/[0-9]*/cmdline"));
    if (!survey_take(first, 0) || !work_sleep(c->w, SAMPLE_MS) || !survey_take(second, 0))
        return false;
    double uptime = parse_uptime(survey_file(second, "/proc/uptime"));
    *ret = (struct samples){first, second, uptime, uptime - parse_uptime(survey_file(first, "/proc/uptime")),
                            parse_users(c->arena, survey_file(first, "/etc/passwd"))};
    return true;
}

static bool list_resolve(struct call *c, void *args)
{
    struct process_args *a = args;
    struct file_info file;

    if (!a->path)
        return true;
    return file_inspect(c->w, a->host, a->path, &file) &&
           target_add(c, RESOURCE_PATH, a->host, a->real_path = file.path);
}

/* `line` is a link in /proc as `ls -l` shows it. A descriptor's link has the mode in which it was opened. */
static void take_link(struct arena *arena, struct process_args *a, const char *line, int64_t pid)
{
    const char *arrow = strstr(line, " -> /"), *named = strstr(line, " /proc/");

    if (!arrow || *line != 'l')
        return;
    const char *shown = arrow + strlen(" -> "),
               *path = arena_strndup(
                   arena, shown, strlen(shown) - (text_ends(shown, " (deleted)") ? strlen(" (deleted)") : 0));
    bool is_descriptor = !named || named > arrow;
    if (!path_within(path, a->real_path))
        return;
    json_t *files = put_array(
        a->held, arena_printf(arena, "%" PRId64, is_descriptor ? pid : text_int(named + strlen(" /proc/"))));
    if (json_array_size(files) < FILES_SHOWN)
        push_text(files, arena_printf(arena, "%s: %s",
                                      !is_descriptor ? (strncmp(arrow - 3, "cwd", 3) == 0 ? "works in" : "runs")
                                      : line[2] == 'w' ? "writes"
                                                       : "reads",
                                      shown));
}

static bool find_holders(struct call *c, struct process_args *a)
{
    struct output said;
    int64_t pid = 0;

    if (!host_must(c->w, a->host,
                   &(struct command){
                       .script = process_links_sh, .limit = 64 * MIB, .name = "The listing of open files"},
                   &said))
        return false;
    if (!text_starts(said.out.data, "0\n"))
        note(c, "Without root, only this account's processes can be seen to hold it.");
    struct words lines = text_split(c->arena, said.out.data, "\n");
    a->held = new_object(c->arena);
    EACH (line, &lines)
        if (text_starts(*line, "/proc/"))
            pid = text_int(*line + strlen("/proc/"));
        else
            take_link(c->arena, a, *line, pid);
    return true;
}

static bool list_run(struct call *c, void *args)
{
    struct process_args *a = args;
    struct {
        struct ranked *items;
        size_t count;
    } ranking = {0};
    json_t *rows = new_array(c->arena);
    struct samples samples;
    struct process_stat stat;

    if ((a->path && !find_holders(c, a)) || !take_samples(c, a->host, &samples))
        return false;
    struct words files = survey_paths(samples.second, "/proc/*/stat");
    if (!files.count)
        return fail(c->w, ERR_UNSUPPORTED, "/proc shows no process on %s." NEXT "Mount /proc there.",
                    a->host->name);
    EACH (file, &files) {
        struct ranked one = parse_process_stat(c->arena, survey_file(samples.second, "%s", *file), &stat)
                                ? describe(c, a, &samples, &stat)
                                : (struct ranked){0};

        if (one.row)
            *PUSH(c->arena, &ranking) = one;
    }
    SORT(&ranking, by_weight);
    EACH (one, &ranking)
        json_array_append(rows, one->row);
    say(c, "%zu process%s on %s, by %s.", ranking.count, ranking.count == 1 ? "" : "es", a->host->name,
        a->sort);
    result_page(c, "processes", rows, a->offset, a->limit);
    return true;
}

const struct tool tool_process_list = {
    .name = "process_list",
    .summary = "List processes with their current CPU use, memory and unit.",
    .example = "{\"host\":\"local\",\"sort\":\"memory\",\"limit\":10}",
    .tier = TIER_GREEN,
    PARAMS(
        struct process_args, {HOST_FIELD(struct process_args)},
        {FIELD(struct process_args, sort), .choices = WORDS("cpu", "memory", "pid"), .preset = "cpu",
         .help = "The order."},
        {FIELD(struct process_args, text), .aliases = WORDS("name"), .help = "In the name, command or unit."},
        {FIELD(struct process_args, user), .help = "Name or id."},
        {FIELD(struct process_args, path), .syntax = syntax_path, .names = RESOURCE_PATH,
         .help = "Who has it open, or a file below."},
        {FIELD(struct process_args, limit), .min = 1, .max = 1000, .preset = "25", .help = "At most 1000."},
        {OFFSET_FIELD(struct process_args)}),
    .resolve = list_resolve,
    .run = list_run,
};
