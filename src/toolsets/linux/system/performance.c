#include "base/clock.h"
#include "gate/tool/call.h"
#include "host/kernel.h"
#include "host/memory.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/system/prometheus.h"
#include "transport/shell/survey.h"

struct performance_args {
    const struct host *host;
    const char *target, *source;
    struct words metrics;
    int64_t offset;
};

static bool from_exporter(struct call *c, const struct host *host, const char *url, json_t *samples)
{
    struct output said;

    if (!host_must(c->w, host, &(struct command){WORDS(url), performance_fetch_sh}, &said))
        return c->w->failure.code == ERR_FAILED &&
               fail(c->w, ERR_UNAVAILABLE,
                    "The exporter %s did not answer. %s" NEXT "Start it, or ask for source: kernel.", url,
                    c->w->failure.message);
    size_t bad = prometheus_parse(c->arena, said.out.data, samples);
    if (!json_array_size(samples))
        return fail(c->w, ERR_FAILED,
                    "%s gave no Prometheus metrics." NEXT
                    "Check exporter in this host's settings; it usually ends in /metrics.",
                    url);
    if (bad)
        note(c, "%zu line%s of the exporter could not be read.", bad, plural(bad));
    return true;
}

static void add_sample(json_t *samples, const char *name, const char *device, double value)
{
    json_t *sample = push_object(samples);

    put_text(sample, "name", name);
    put_text(put_object(sample, "labels"), "device", device);
    put_real(sample, "value", value);
}

#define COLUMNS 16

/* Each line's counters under its name, which is the field at `name_at`. */
static json_t *counters_in(struct arena *a, const char *text, size_t name_at)
{
    struct words lines = text_split(a, text, "\n");
    json_t *table = new_object(a);

    EACH (line, &lines) {
        struct words fields = text_split(a, *line, " :");

        for (size_t i = name_at + 1; i < MIN(fields.count, name_at + 1 + COLUMNS); i++)
            json_array_append_new(put_array(table, fields.items[name_at]),
                                  json_real((double)text_int(fields.items[i])));
    }
    return table;
}

/* False for what is new, was reset, or has never been used. */
static bool growth(const json_t *before, const json_t *after, double ret[COLUMNS])
{
    bool used = false;

    for (size_t i = 0; i < COLUMNS; i++) {
        ret[i] = json_number_value(json_array_get(after, i)) - json_number_value(json_array_get(before, i));
        used |= json_number_value(json_array_get(after, i)) > 0;
    }
    return before && used && ret[0] >= 0;
}

static void add_cpu(json_t *samples, const json_t *before, const json_t *after)
{
    double d[COLUMNS], all = 0;

    growth(get(before, "cpu"), get(after, "cpu"), d);
    for (size_t i = 0; i < 8; i++)
        all += d[i];
    if (all <= 0)
        return;
    add_sample(samples, "cpu_busy_pct", NULL, 100 * (all - d[3] - d[4]) / all);
    add_sample(samples, "cpu_system_pct", NULL, 100 * (d[2] + d[5] + d[6]) / all);
    add_sample(samples, "cpu_iowait_pct", NULL, 100 * d[4] / all);
    add_sample(samples, "cpu_steal_pct", NULL, 100 * d[7] / all);
}

static void add_disks(json_t *samples, const json_t *before, const json_t *after, const struct survey *s,
                      double seconds)
{
    double d[COLUMNS];

    EACH_MEMBER (disk, counters, after) {
        if (!survey_has(s, "/sys/block/%s", disk) || text_matches_any(disk, WORDS("loop*", "ram*")) ||
            !growth(get(before, disk), counters, d))
            continue;
        add_sample(samples, "disk_read_iops", disk, d[0] / seconds);
        add_sample(samples, "disk_write_iops", disk, d[4] / seconds);
        add_sample(samples, "disk_read_bytes_per_second", disk, d[2] * 512 / seconds);
        add_sample(samples, "disk_write_bytes_per_second", disk, d[6] * 512 / seconds);
        add_sample(samples, "disk_busy_pct", disk, MIN(d[9] / 10 / seconds, 100));
        if (d[0] > 0)
            add_sample(samples, "disk_read_latency_ms", disk, d[3] / d[0]);
        if (d[4] > 0)
            add_sample(samples, "disk_write_latency_ms", disk, d[7] / d[4]);
    }
}

static void add_links(json_t *samples, const json_t *before, const json_t *after, double seconds)
{
    double d[COLUMNS];

    EACH_MEMBER (link, counters, after) {
        if (text_is(link, "lo") || !growth(get(before, link), counters, d))
            continue;
        add_sample(samples, "network_receive_bytes_per_second", link, d[0] / seconds);
        add_sample(samples, "network_transmit_bytes_per_second", link, d[8] / seconds);
        add_sample(samples, "network_errors_per_second", link, (d[2] + d[10]) / seconds);
    }
}

static void add_levels(struct call *c, json_t *samples, const struct survey *s)
{
    struct memory memory;
    double load[3];

    if (parse_loadavg(c->arena, survey_file(s, "/proc/loadavg"), load))
        add_sample(samples, "load_1m", NULL, load[0]);
    if (memory_seen(c->arena, s, &memory))
        add_sample(samples, "memory_used_pct", NULL, (double)memory.used_pct);
}

static bool from_kernel(struct call *c, const struct host *host, json_t *samples)
{
    struct survey *s[2] = {survey_new(c->w, host), survey_new(c->w, host)};
    json_t *cpus[2], *disks[2], *links[2];
    double uptime[2];

    for (int i = 0; i < 2; i++) {
        survey_want_files(s[i], WORDS("/proc/uptime", "/proc/stat", "/proc/diskstats", "/proc/net/dev",
                                      "/proc/loadavg", MEMORY_FILES));
        survey_want_names(s[i], WORDS("/sys/block/*"));
        if ((i && !work_sleep(c->w, 1000)) || !survey_take(s[i], 0))
            return false;
        uptime[i] = parse_uptime(survey_file(s[i], "/proc/uptime"));
        cpus[i] = counters_in(c->arena, survey_file(s[i], "/proc/stat"), 0);
        disks[i] = counters_in(c->arena, survey_file(s[i], "/proc/diskstats"), 2);
        links[i] = counters_in(c->arena, survey_file(s[i], "/proc/net/dev"), 0);
    }
    double seconds = uptime[1] - uptime[0];
    add_levels(c, samples, s[1]);
    if (!(seconds > 0)) {
        note(c, "The kernel's counters on %s do not move, so there are no rates.", host->name);
        return true;
    }
    put_real(c->result, "interval_seconds", seconds);
    add_cpu(samples, cpus[0], cpus[1]);
    add_disks(samples, disks[0], disks[1], s[1], seconds);
    add_links(samples, links[0], links[1], seconds);
    return true;
}

static bool has_label(const json_t *sample, const char *target)
{
    EACH_MEMBER (label, value, get(sample, "labels"))
        if (text_is(json_string_value(value), target) ||
            text_is(json_string_value(value), text_after(target, "/dev/")))
            return true;
    return text_is(target, "*");
}

static json_t *select_samples(struct call *c, const struct performance_args *a, const json_t *all)
{
    json_t *chosen = new_array(c->arena);
    struct word_set names = {0}, wanted = set_of(c->arena, &a->metrics);

    EACH_ITEM (sample, all) {
        const char *name = get_text(sample, "name");

        set_add(c->arena, &names, name);
        if ((!a->metrics.count || set_has(&wanted, name)) && has_label(sample, a->target))
            json_array_append(chosen, sample);
    }
    EACH (metric, &a->metrics)
        if (!set_has(&names, *metric))
            note(c, "There is no metric %s. %s", *metric, text_suggest(c->arena, *metric, &names.words));
    return chosen;
}

static bool performance_run(struct call *c, void *args)
{
    const struct performance_args *a = args;
    const char *url = text_is(a->source, "kernel") ? NULL : get_text(a->host->settings, "exporter");
    json_t *all = new_array(c->arena);

    if (!url && text_is(a->source, "exporter"))
        return fail(c->w, ERR_UNSUPPORTED, "%s has no exporter." NEXT "The admin sets it as hosts.%s.exporter.",
                    a->host->name, a->host->name);
    if (!(url ? from_exporter(c, a->host, url, all) : from_kernel(c, a->host, all)))
        return false;
    json_t *chosen = select_samples(c, a, all);
    say(c, "%zu of %zu samples from %s.", json_array_size(chosen), json_array_size(all), a->host->name);
    put_text(c->result, "target", a->target);
    if (a->metrics.count)
        put_words(c->result, "metrics", &a->metrics);
    put_text(c->result, "source", url ? "exporter" : "kernel");
    put_text(c->result, "fetched_at", clock_iso(c->arena, clock_now_ms()));
    result_page(c, "samples", chosen, a->offset, 500);
    return true;
}

const struct tool tool_system_get_performance = {
    .name = "system_get_performance",
    .summary = "Sample CPU, disk and network rates, or read an exporter.",
    .example = "{\"host\":\"local\",\"metrics\":[\"cpu_busy_pct\"]}",
    .tier = TIER_GREEN,
    PARAMS(struct performance_args, {HOST_FIELD(struct performance_args)},
           {FIELD(struct performance_args, target), .preset = "*", .help = "A label's value, such as sda."},
           {FIELD(struct performance_args, metrics), .help = "Exact names."},
           {FIELD(struct performance_args, source), .choices = WORDS("exporter", "kernel"),
            .help = "Default: exporter, if set."},
           {OFFSET_FIELD(struct performance_args)}),
    .run = performance_run,
};
