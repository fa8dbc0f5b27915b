/* Logs that grow fast, and who writes them. */
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "host/health.h"
#include "host/kernel.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/space/open_files.h"

#define SAMPLES 3
/* In bytes a second. Between the two, it depends on how soon the filesystem would be full. */
#define SLOW (4.0 * 1024)
#define FAST (256.0 * 1024)
#define SOON_HOURS 72

struct growth {
    double times[SAMPLES];
    json_t *sizes[SAMPLES], *free_bytes, *writers; /* all by path */
    size_t count;
};

static void want_logs(struct survey *s)
{
    survey_want_last(s, "growing logs", &(struct command){.script = logs_growth_sh});
}

static struct growth parse_growth(struct arena *a, const char *printed)
{
    struct growth g = {.free_bytes = new_object(a), .writers = new_object(a)};
    struct words lines = text_split(a, printed, "\n");

    EACH (line, &lines) {
        const char *path = strstr(*line, " /"), *time = text_after(*line, "time "),
                   *free = text_after(*line, "free "), *writer = text_after(*line, "writer ");

        if (time && g.count < SAMPLES) {
            g.times[g.count] = parse_uptime(time);
            g.sizes[g.count++] = new_object(a);
        } else if (path && free && strchr(free, ' ')) {
            put_int(g.free_bytes, path + 1, amount_in(free, 40) * amount_in(strchr(free, ' ') + 1, 22));
        } else if (path && writer) {
            put_int(g.writers, path + 1, text_int(writer));
        } else if (path && g.count) {
            put_int(g.sizes[g.count - 1], path + 1, amount_in(*line, 62));
        }
    }
    return g;
}

/* The lower of two, so that one burst does not count. */
static double rate_of(const struct growth *g, const char *path)
{
    double lowest = 0;

    for (size_t i = 1; i < SAMPLES; i++) {
        double rate = (double)(get_int(g->sizes[i], path) - get_int(g->sizes[i - 1], path)) /
                      MAX(g->times[i] - g->times[i - 1], 0.5);

        lowest = i == 1 ? rate : MIN(lowest, rate);
    }
    return lowest;
}

static void report(struct health_run *k, const struct growth *g, const char *path, struct holder writer)
{
    struct arena *a = k->arena;
    double rate = rate_of(g, path), hours = (double)get_int(g->free_bytes, path) / rate / 3600;

    health_report(
        k,
        (struct finding){
            arena_printf(a, "log_growth:%s", path), arena_printf(a, "Log %s", path), HEALTH_WARN,
            arena_printf(a, "%s, and grows by %s a second", text_size(a, get_int(g->sizes[SAMPLES - 1], path)),
                         text_size(a, (int64_t)MIN(rate, 1e15))),
            "grows slowly", arena_printf(a, "At this rate its filesystem is full in %.1f hours.", hours),
            writer.label ? arena_printf(a, "%s writes it.", writer.label)
                         : "No process that this account sees holds it open.",
            "Find out why it logs so much, before you free the space.",
            path_refusal(a, k->c->config, path)
                ? call_line(k->c, "process_list", WORDS("path", path))
                : call_line(k->c, "log_read", WORDS("path", path, "limit", "5"))});
}

static bool judge_logs(struct health_run *k)
{
    const char *printed = survey_text(k->survey, "growing logs");
    struct growth g = parse_growth(k->arena, printed);
    const struct survey *holders = NULL;

    EACH_MEMBER (path, size, g.count == SAMPLES ? g.sizes[0] : NULL) {
        double rate = rate_of(&g, path);
        struct holder writer = {0};

        if (rate < SLOW || !get(g.free_bytes, path) || name_is_hidden(k->c, RESOURCE_PATH, path) ||
            (rate < FAST && (double)get_int(g.free_bytes, path) / rate > SOON_HOURS * 3600))
            continue;
        if (get(g.writers, path) && !holders && !(holders = holders_look(k->c, k->host)))
            return false;
        if (get(g.writers, path))
            writer = process_holder(k->arena, holders, get_int(g.writers, path));
        if (!name_is_hidden(k->c, RESOURCE_SERVICE, writer.unit))
            report(k, &g, path, writer);
    }
    return printed != NULL;
}

const struct health_family health_logs = {"log_growth", "Filesystems", PROFILE_STANDARD,    NULL,
                                          want_logs,    judge_logs,    health_runs_programs};
