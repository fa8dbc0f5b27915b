/* The health of the hosts that a caller may see: as a list in pages, and one by one. */
#include "base/clock.h"
#include "base/lookup.h"
#include "gate/admin/fleet.h"
#include "gate/admin/request.h"
#include "gate/tool/inventory.h"
#include "store/alerts.h"
#include "store/checks.h"
#include "store/machine.h"
#include "store/samples.h"

#define PLOT_POINTS 120
#define HOSTS_A_PAGE 50
#define GROUPS_SHOWN 200

static const char *const worst_first[] = {"UNREACHABLE", "CRIT",      "WARN", "STALE",
                                          "UNKNOWN",     "UNCHECKED", "OK",   NULL};

/* What is known of all hosts, each by its stored name. */
struct knowledge {
    const json_t *checks, *alerts;
};

static bool load_knowledge(struct admin_request *r, struct knowledge *ret)
{
    return (ret->checks = checks_by_host(r->w, r->store)) && (ret->alerts = alerts_by_host(r->w, r->store));
}

/* An alert stands until its own check passes, so it outweighs a lighter check. An old "OK" is no answer. */
static const char *health_of(const struct admin_request *r, const struct knowledge *known,
                             const struct host *host)
{
    const char *name = machine_host(r->store, host->name), *worst = get_text(get(known->alerts, name), "worst");
    const json_t *check = get(known->checks, name);
    int64_t fresh_ms = fleet_period_ms(&r->gate->config) * 2 + 120000;

    if (text_is(get_text(check, "status"), "UNREACHABLE"))
        return "UNREACHABLE";
    if (worst)
        return text_is(worst, "crit") ? "CRIT" : "WARN";
    if (!check)
        return "UNCHECKED";
    return clock_now_ms() - get_int(check, "time") > fresh_ms ? "STALE" : get_text(check, "status");
}

static struct hosts visible_hosts(struct admin_request *r)
{
    struct inventory all = inventory_list(r->w, r->gate, INVENTORY_KNOWN);
    struct hosts visible = {0};

    EACH (host, &all.hosts)
        if (fleet_shows(r->arena, r->gate, r->caller, host))
            hosts_add(r->arena, &visible, host);
    return visible;
}

bool admin_count_alerts(struct admin_request *r, int64_t *ret)
{
    const json_t *alerts = alerts_by_host(r->w, r->store);
    struct hosts hosts = json_object_size(alerts) ? visible_hosts(r) : (struct hosts){0};

    *ret = 0;
    EACH (host, &hosts)
        *ret += get_int(get(alerts, machine_host(r->store, host->name)), "unseen");
    return alerts != NULL;
}

static void put_schedule(struct admin_request *r)
{
    put_int(r->result, "now", clock_now_ms());
    put_int(r->result, "every_ms", fleet_period_ms(&r->gate->config));
    put_bool(r->result, "monitored", fleet_is_monitored(&r->gate->config));
}

static bool put_host(struct admin_request *r, json_t *row, const struct host *host)
{
    json_t *latest;

    put_text(row, "name", host->name);
    put_words(row, "groups", &host->groups);
    put_bool(row, "watched", fleet_watches(r->arena, &r->gate->config, host));
    put(row, "alerts", alerts_find(r->w, r->store, host->name, 0, false));
    if (r->w->failure.code || !samples_latest(r->w, r->store, host->name, &latest))
        return false;
    put(row, "latest", latest);
    return true;
}

static bool put_samples(struct admin_request *r, json_t *row, const struct host *host)
{
    int64_t asked = get_int(r->params, "span_ms"), span = asked ? MIN(asked, DAY_MS * 366) : HOUR_MS;
    int64_t step_ms = MAX(span / PLOT_POINTS, 1);

    put_int(r->result, "step_ms", MAX(step_ms, fleet_period_ms(&r->gate->config)));
    put(row, "samples", samples_series(r->w, r->store, host->name, clock_now_ms() - span, step_ms));
    return !r->w->failure.code;
}

bool admin_fleet(struct admin_request *r)
{
    json_t *rows = put_array(r->result, "hosts");
    struct hosts hosts = visible_hosts(r);

    put_schedule(r);
    put_int(r->result, "step_ms", fleet_period_ms(&r->gate->config));
    EACH (host, &hosts) {
        json_t *row = push_object(rows);

        if (!put_host(r, row, host) || !put_samples(r, row, host))
            return false;
    }
    return true;
}

/* A row has the worst alert only, so that a page stays small. */
static bool add_row(struct admin_request *r, const struct knowledge *known, const struct host *host,
                    json_t *rows)
{
    json_t *row = push_object(rows);
    const json_t *worst = NULL;

    if (!put_host(r, row, host))
        return false;
    EACH_ITEM (alert, get(row, "alerts"))
        if (!worst || strcmp(get_text(alert, "severity"), get_text(worst, "severity")) < 0)
            worst = alert;
    put_text(row, "health", health_of(r, known, host));
    put_text(row, "worst_alert", get_text(worst, "message"));
    put_int(row, "alert_count", (int64_t)json_array_size(get(row, "alerts")));
    put(row, "checked", get(get(known->checks, machine_host(r->store, host->name)), "time"));
    json_object_del(row, "alerts");
    return true;
}

static bool is_sought(const struct admin_request *r, const struct host *host)
{
    const char *text = get_text(r->params, "text"), *group = get_text(r->params, "group");

    return (!group || words_have(&host->groups, group)) &&
           (!text || strcasestr(host->name, text) || ANY(one, &host->groups, strcasestr(*one, text)));
}

static void put_groups(struct admin_request *r, const struct hosts *hosts)
{
    struct word_set groups = {0};

    EACH (host, hosts)
        EACH (group, &host->groups)
            set_add(r->arena, &groups, *group);
    words_sort(&groups.words);
    groups.words.count = MIN(groups.words.count, GROUPS_SHOWN);
    put_words(r->result, "groups", &groups.words);
}

bool admin_hosts(struct admin_request *r)
{
    json_t *rows = put_array(r->result, "hosts"), *counts = put_object(r->result, "counts");
    int64_t offset = get_int(r->params, "offset"), total = 0;
    struct hosts hosts = visible_hosts(r);
    struct knowledge known;

    if (!load_knowledge(r, &known))
        return false;
    for (const char *const *health = worst_first; *health; health++)
        EACH (host, &hosts) {
            if (!is_sought(r, host) || !text_is(health_of(r, &known, host), *health))
                continue;
            put_int(counts, *health, get_int(counts, *health) + 1);
            if (total++ >= offset && json_array_size(rows) < HOSTS_A_PAGE && !add_row(r, &known, host, rows))
                return false;
        }
    put_schedule(r);
    put_groups(r, &hosts);
    put_int(r->result, "total", total);
    put_int(r->result, "page_size", HOSTS_A_PAGE);
    return true;
}

bool admin_host(struct admin_request *r)
{
    const struct host *host = inventory_host(r->w, r->gate, get_text(r->params, "host"));
    struct knowledge known;
    json_t *check;

    if (!fleet_shows(r->arena, r->gate, r->caller, host))
        return fail(r->w, ERR_NOT_FOUND, "There is no host %.100s that %s may see." NEXT "Check its name.",
                    get_text(r->params, "host"), r->caller->principal);
    if (!load_knowledge(r, &known) || !put_host(r, r->result, host) || !put_samples(r, r->result, host) ||
        !checks_last(r->w, r->store, host->name, &check))
        return false;
    put_schedule(r);
    put_text(r->result, "health", health_of(r, &known, host));
    put(r->result, "check", check);
    put(r->result, "past_alerts", alerts_past(r->w, r->store, host->name));
    return !r->w->failure.code;
}
