/* Looking at the state. The console asks every second, so none of this is itself recorded. */
#include "base/clock.h"
#include "config/running.h"
#include "gate/describe.h"
#include "gate/desk_request.h"
#include "gate/fleet.h"
#include "gate/inventory.h"
#include "gate/pause.h"
#include "store/alerts.h"
#include "store/audit.h"
#include "store/jobs.h"
#include "store/plans.h"
#include "store/samples.h"
#include "store/tallies.h"

#define PLOT_POINTS 120

static bool list_visible_jobs(struct desk *d, const char *state, int64_t limit, struct jobs *ret)
{
    struct job like = {.state = state,
                       .principal = caller_sees_all(d->caller) ? NULL : d->caller->principal,
                       .token = d->caller->token};

    return jobs_list(d->w, d->store, &like, limit, ret);
}

static bool put_counts(struct desk *d, const json_t *tallies)
{
    json_t *alerts = alerts_find(d->w, d->store, NULL, 0, false);
    int64_t waiting = get_int(tallies, "pending_plans"), open_alerts = 0;
    struct jobs running;

    if (!alerts || !list_visible_jobs(d, "running", 1000, &running) ||
        (waiting && !caller_sees_all(d->caller) && !desk_count_waiting(d, &waiting)))
        return false;
    struct inventory all = inventory_list(d->w, d->gate, INVENTORY_KNOWN);
    EACH_ITEM (alert, alerts)
        open_alerts +=
            !get_bool(alert, "acknowledged") &&
            fleet_shows(d->arena, d->gate, d->caller, hosts_find(&all.hosts, get_text(alert, "host")));
    put_int(d->result, "pending_plans", waiting);
    put_int(d->result, "running_jobs", (int64_t)running.count);
    put_int(d->result, "open_alerts", open_alerts);
    return !d->w->failure.code;
}

bool desk_status(struct desk *d)
{
    json_t *paused, *tallies;

    if (!pause_state(d->w, d->store, &paused) || !tallies_now(d->w, d->store, &tallies))
        return false;
    put_text(d->result, "version", OPSGATE_VERSION);
    put_text(d->result, "principal", d->caller->principal);
    put_text(d->result, "role", role_name(d->caller->role));
    put_bool(d->result, "approver", d->caller->approver);
    put_words(d->result, "hosts", &d->caller->hosts);
    put(d->result, "paused", paused);
    put(d->result, "last_record", get(tallies, "last_record"));
    put(d->result, "last_sample", get(tallies, "last_sample"));
    return put_counts(d, tallies);
}

bool desk_config(struct desk *d)
{
    struct outdated_gates outdated = running_outdated(d->arena, &d->gate->config);
    json_t *rows = put_array(d->result, "outdated");

    EACH (gate, &outdated) {
        json_t *row = push_object(rows);

        put_text(row, "problem", gate->problem);
        put_text(row, "fix", gate->fix);
    }
    return true;
}

bool desk_tools(struct desk *d)
{
    json_t *rows = new_array(d->arena);

    EACH (offer, &d->gate->offers) {
        if (!offer->on)
            continue;
        json_t *row = push_object(rows);
        put_text(row, "name", offer->tool->name);
        put_text(row, "toolset", offer->toolset->name);
        put_text(row, "tier", tier_name(tool_tier(offer->tool)));
        put_text(row, "role", role_name(tool_role(offer->tool)));
        put_bool(row, "usable", gate_offers(d->gate, offer, d->caller->role));
        put_text(row, "summary", offer->tool->summary);
    }
    put_printf(d->result, "message", "%zu tools.", json_array_size(rows));
    put(d->result, "tools", rows);
    return true;
}

/* The plans among the records whose undo data is still there. */
static bool put_undoable(struct desk *d, const json_t *records)
{
    struct words ids = {0};

    EACH_ITEM (record, records) {
        const char *id = get_text(record, "plan_id");
        bool can;

        if (!id || words_have(&ids, id))
            continue;
        if (!plans_can_undo(d->w, d->store, id, &can))
            return false;
        if (can)
            words_add(d->arena, &ids, id);
    }
    put_words(d->result, "undoable", &ids);
    return true;
}

bool desk_records(struct desk *d)
{
    const json_t *p = d->params;
    struct audit_filter filter = {get_text(p, "tool"),
                                  get_text(p, "host"),
                                  get_text(p, "principal"),
                                  get_text(p, "outcome"),
                                  get_text(p, "plan_id"),
                                  get_text(p, "text"),
                                  get_int(p, "since_ms"),
                                  get_int(p, "until_ms"),
                                  get_int(p, "after"),
                                  get_int(p, "before"),
                                  get_int(p, "limit") ? MIN(get_int(p, "limit"), 500) : 100,
                                  get_bool(p, "oldest_first"),
                                  get_bool(p, "without_reads")};

    if (!caller_confine_search(d->w, d->caller, &filter))
        return false;
    json_t *records = audit_find(d->w, d->store, &filter);
    put(d->result, "records", records);
    return records && put_undoable(d, records);
}

bool desk_verify(struct desk *d)
{
    struct chain chain;

    if (!caller_sees_all(d->caller))
        return deny(d->w, "role",
                    "%s sees only its own records, and so cannot verify all." NEXT "Ask an operator.",
                    d->caller->principal);
    if (!audit_verify(d->w, d->store, get_text(d->params, "head"), &chain))
        return false;
    put_text(
        d->result, "message",
        "The record is intact. Keep its head elsewhere: with --head, a later check finds a cut-off end too.");
    put_int(d->result, "records", chain.records);
    if (chain.pruned)
        put_int(d->result, "archived", chain.pruned);
    put_text(d->result, "head", chain.head);
    return true;
}

bool desk_jobs(struct desk *d)
{
    json_t *rows = put_array(d->result, "jobs");
    struct jobs jobs;

    if (!list_visible_jobs(d, NULL, 100, &jobs))
        return false;
    EACH (job, &jobs) {
        json_t *row = push_object(rows);
        struct stored_plan plan;

        if (!plans_get(d->w, d->store, job->plan_id, &plan))
            return false;
        put_text(row, "job_id", job->id);
        put_text(row, "plan_id", job->plan_id);
        put_text(row, "description", get_text(plan.view, "description"));
        put_text(row, "tool", job->tool);
        put_text(row, "host", job->host);
        put_text(row, "principal", job->principal);
        put_text(row, "state", job->state);
        put_bool(row, "cancellable", job->cancellable);
        put_text(row, "started_at", clock_iso(d->arena, job->started_ms));
        put_text(row, "finished_at", job->finished_ms ? clock_iso(d->arena, job->finished_ms) : NULL);
        put_int(row, "percent", job->percent);
        put_text(row, "message",
                 job_is_active(job) ? job->message
                                    : get_text(job->result, get(job->result, "error") ? "error" : "message"));
    }
    return true;
}

bool desk_fleet(struct desk *d)
{
    int64_t span =
        get_int(d->params, "span_ms") ? MIN(get_int(d->params, "span_ms"), HOUR_MS * 24 * 366) : HOUR_MS;
    int64_t now = clock_now_ms(), step_ms = MAX(span / PLOT_POINTS, 1);
    json_t *rows = put_array(d->result, "hosts");

    put_int(d->result, "now", now);
    put_int(d->result, "step_ms", MAX(step_ms, fleet_period_ms(&d->gate->config)));
    put_int(d->result, "every_ms", fleet_period_ms(&d->gate->config));
    struct inventory all = inventory_list(d->w, d->gate, INVENTORY_KNOWN);
    EACH (host, &all.hosts) {
        if (!fleet_shows(d->arena, d->gate, d->caller, host))
            continue;
        json_t *row = push_object(rows), *latest;
        put_text(row, "name", host->name);
        put_words(row, "groups", &host->groups);
        put_bool(row, "watched", fleet_watches(d->arena, &d->gate->config, host));
        put(row, "alerts", alerts_find(d->w, d->store, host->name, 0, false));
        put(row, "samples", samples_series(d->w, d->store, host->name, now - span, step_ms));
        if (d->w->failure.code || !samples_latest(d->w, d->store, host->name, &latest))
            return false;
        put(row, "latest", latest);
    }
    return true;
}
