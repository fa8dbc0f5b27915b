/* /metrics, in Prometheus's text format. Label values are names from the config and fixed words only. */
#include "gate/admin/api.h"
#include "http/exchange.h"
#include "store/tallies.h"

struct metrics {
    _Atomic int64_t responses[600];
    atomic_bool reload_failed;
    pthread_mutex_t mutex; /* guards the rest */
    int64_t counted_seq;
    json_t *calls; /* by their labels: {calls, duration_ms} */
};

struct metrics *metrics_new(struct work *w, const struct gate *gate)
{
    struct metrics *metrics = NEW(w->arena, struct metrics);
    json_t *now;

    if (!tallies_now(w, gate->store, &now))
        return NULL;
    pthread_mutex_init(&metrics->mutex, NULL);
    metrics->counted_seq = get_int(now, "last_record");
    metrics->calls = new_object(w->arena);
    return metrics;
}

void metrics_count_response(struct metrics *metrics, int status)
{
    metrics->responses[status]++;
}

void metrics_count_reload(struct metrics *metrics, bool succeeded)
{
    metrics->reload_failed = !succeeded;
}

static void family(struct buf *out, const char *name, const char *help)
{
    buf_printf(out, "# HELP opsgate_%s %s\n# TYPE opsgate_%s %s\n", name, help, name,
               text_ends(name, "_total") ? "counter" : "gauge");
}

static void gauge(struct buf *out, const char *name, const char *help, int64_t value)
{
    family(out, name, help);
    buf_printf(out, "opsgate_%s %" PRId64 "\n", name, value);
}

/* From the record, so that jobs and the command line count too. Each scrape reads only what is new. */
static bool add_calls(struct exchange *x, struct buf *out, int64_t last_seq)
{
    struct metrics *m = x->server->metrics;

    pthread_mutex_lock(&m->mutex);
    json_t *rows = tallies_of_records(&x->work, x->generation->gate->store, m->counted_seq, last_seq);
    if (rows)
        m->counted_seq = MAX(m->counted_seq, last_seq);
    EACH_ITEM (row, rows) {
        json_t *sum = put_object(m->calls, arena_printf(&x->arena, "source=\"%s\",tier=\"%s\",outcome=\"%s\"",
                                                        get_text(row, "source"), get_text(row, "tier"),
                                                        get_text(row, "outcome")));

        put_int(sum, "calls", get_int(sum, "calls") + get_int(row, "calls"));
        put_int(sum, "duration_ms", get_int(sum, "duration_ms") + get_int(row, "duration_ms"));
    }
    family(out, "calls_total", "Recorded calls since the gate started.");
    EACH_MEMBER (labels, sum, m->calls)
        buf_printf(out, "opsgate_calls_total{%s} %" PRId64 "\n", labels, get_int(sum, "calls"));
    family(out, "call_seconds_total", "The time that those calls took.");
    EACH_MEMBER (labels, sum, m->calls)
        buf_printf(out, "opsgate_call_seconds_total{%s} %.3f\n", labels,
                   (double)get_int(sum, "duration_ms") / 1000);
    pthread_mutex_unlock(&m->mutex);
    return rows != NULL;
}

static void add_server(struct exchange *x, struct buf *out, const json_t *status)
{
    struct metrics *m = x->server->metrics;

    family(out, "build_info", "The version that runs.");
    buf_add(out, "opsgate_build_info{version=\"" OPSGATE_VERSION "\"} 1\n");
    gauge(out, "paused", "1 while all changes are paused.", get(status, "paused") != NULL);
    gauge(out, "plans_pending", "Plans that wait for approval.", get_int(status, "pending_plans"));
    gauge(out, "jobs_running", "Jobs that run now.", get_int(status, "running_jobs"));
    gauge(out, "config_reload_failed", "1 when the last reload was refused.", m->reload_failed);
    gauge(out, "http_connections", "Open connections.", connections_count(x->server->connections));
    family(out, "http_responses_total", "Responses, by their status.");
    for (size_t code = 0; code < COUNT(m->responses); code++)
        if (m->responses[code])
            buf_printf(out, "opsgate_http_responses_total{code=\"%zu\"} %" PRId64 "\n", code,
                       (int64_t)m->responses[code]);
}

static void add_samples(struct buf *out, const json_t *hosts)
{
    static const struct {
        const char *name, *key, *help;
        double scale;
    } kinds[] = {
        {"host_checked_timestamp_seconds", "time", "When the monitor last looked.", 1000},
        {"host_load1", "load", "The load average over a minute.", 1},
        {"host_memory_used_ratio", "memory_pct", "The share of memory in use.", 100},
        {"host_disk_used_ratio", "disk_pct", "The share in use of the fullest filesystem.", 100},
    };

    for (size_t i = 0; i < COUNT(kinds); i++) {
        family(out, kinds[i].name, kinds[i].help);
        EACH_ITEM (host, hosts)
            if (get(get(host, "latest"), kinds[i].key))
                buf_printf(out, "opsgate_%s{host=\"%s\"} %.13g\n", kinds[i].name, get_text(host, "name"),
                           json_number_value(get(get(host, "latest"), kinds[i].key)) / kinds[i].scale);
    }
}

static void add_health(struct buf *out, const json_t *hosts)
{
    family(out, "host_up", "1 when the monitor's last check reached the host.");
    EACH_ITEM (host, hosts)
        if (get(host, "latest"))
            buf_printf(out, "opsgate_host_up{host=\"%s\"} %d\n", get_text(host, "name"),
                       !text_is(get_text(get(host, "latest"), "status"), "UNREACHABLE"));
    family(out, "alerts", "Alerts that stand.");
    EACH_ITEM (host, hosts)
        for (const char *const *severity = WORDS("warn", "crit"); *severity; severity++) {
            int count = 0;

            EACH_ITEM (alert, get(host, "alerts"))
                count += text_is(get_text(alert, "severity"), *severity);
            buf_printf(out, "opsgate_alerts{host=\"%s\",severity=\"%s\"} %d\n", get_text(host, "name"),
                       *severity, count);
        }
}

void serve_metrics(struct exchange *x)
{
    struct arena *a = &x->arena;
    struct caller counter = x->caller;
    struct buf out = {a};

    /* Counts give away no plan, so a scraper needs no more than a viewer's token. Its hosts still apply. */
    counter.role = ROLE_OPERATOR;
    const json_t *status = admin_serve(a, x->generation->gate, &counter, "status", NULL),
                 *fleet = admin_serve(a, x->generation->gate, &counter, "fleet", NULL);
    if (envelope_error(status) || envelope_error(fleet)) {
        respond_json(x, 503, envelope_error(status) ? status : fleet);
        return;
    }
    add_server(x, &out, status);
    add_health(&out, get(fleet, "hosts"));
    add_samples(&out, get(fleet, "hosts"));
    if (add_calls(x, &out, get_int(status, "last_record")))
        respond(x, 200, "text/plain; version=0.0.4; charset=utf-8", buf_bytes(&out));
    else
        respond_failure(x, 503);
}
