/* Looking at the state. The console asks every second, so none of this is itself recorded. */
#include "base/clock.h"
#include "config/running.h"
#include "gate/admin/fleet.h"
#include "gate/admin/pause.h"
#include "gate/admin/request.h"
#include "gate/describe.h"
#include "gate/tool/inventory.h"
#include "store/alerts.h"
#include "store/audit/audit.h"
#include "store/jobs.h"
#include "store/plans.h"
#include "store/samples.h"
#include "store/tallies.h"

#define PLOT_POINTS 120

static bool list_visible_jobs(struct admin_request *r, const char *state, int64_t limit, struct jobs *ret)
{
    struct job like = {.state = state,
                       .principal = caller_sees_all(r->caller) ? NULL : r->caller->principal,
                       .token = r->caller->token};

    return jobs_list(r->w, r->store, &like, limit, ret);
}

static bool put_counts(struct admin_request *r, const json_t *tallies)
{
    json_t *alerts = alerts_find(r->w, r->store, NULL, 0, false);
    int64_t waiting = get_int(tallies, "pending_plans"), open_alerts = 0;
    struct jobs running;

    if (!alerts || !list_visible_jobs(r, "running", 1000, &running) ||
        (waiting && !caller_sees_all(r->caller) && !admin_count_waiting(r, &waiting)))
        return false;
    struct inventory all = inventory_list(r->w, r->gate, INVENTORY_KNOWN);
    EACH_ITEM (alert, alerts)
        open_alerts +=
            !get_bool(alert, "acknowledged") &&
            fleet_shows(r->arena, r->gate, r->caller, hosts_find(&all.hosts, get_text(alert, "host")));
    put_int(r->result, "pending_plans", waiting);
    put_int(r->result, "running_jobs", (int64_t)running.count);
    put_int(r->result, "open_alerts", open_alerts);
    return !r->w->failure.code;
}

bool admin_status(struct admin_request *r)
{
    json_t *paused, *tallies;

    if (!pause_state(r->w, r->store, &paused) || !tallies_now(r->w, r->store, &tallies))
        return false;
    put_text(r->result, "version", OPSGATE_VERSION);
    put_text(r->result, "principal", r->caller->principal);
    put_text(r->result, "role", role_name(r->caller->role));
    put_bool(r->result, "approver", r->caller->approver);
    put_words(r->result, "hosts", &r->caller->hosts);
    put(r->result, "paused", paused);
    put(r->result, "last_record", get(tallies, "last_record"));
    put(r->result, "last_sample", get(tallies, "last_sample"));
    return put_counts(r, tallies);
}

bool admin_config(struct admin_request *r)
{
    struct outdated_gates outdated = running_outdated(r->arena, &r->gate->config);
    json_t *rows = put_array(r->result, "outdated");

    EACH (gate, &outdated) {
        json_t *row = push_object(rows);

        put_text(row, "problem", gate->problem);
        put_text(row, "fix", gate->fix);
    }
    return true;
}

bool admin_tools(struct admin_request *r)
{
    json_t *rows = new_array(r->arena);

    EACH (entry, &r->gate->tools) {
        if (!entry->on)
            continue;
        json_t *row = push_object(rows);
        put_text(row, "name", entry->tool->name);
        put_text(row, "toolset", entry->toolset->name);
        put_text(row, "tier", tier_name(tool_tier(entry->tool)));
        put_text(row, "role", role_name(tool_role(entry->tool)));
        put_bool(row, "usable", gate_offers(r->gate, entry, r->caller->role));
        put_text(row, "summary", entry->tool->summary);
    }
    put_printf(r->result, "message", "%zu tools.", json_array_size(rows));
    put(r->result, "tools", rows);
    return true;
}

/* The plans among the records whose undo data is still there. */
static bool put_undoable(struct admin_request *r, const json_t *records)
{
    struct words ids = {0};

    EACH_ITEM (record, records) {
        const char *id = get_text(record, "plan_id");
        bool can;

        if (!id || words_have(&ids, id))
            continue;
        if (!plans_can_undo(r->w, r->store, id, &can))
            return false;
        if (can)
            words_add(r->arena, &ids, id);
    }
    put_words(r->result, "undoable", &ids);
    return true;
}

bool admin_records(struct admin_request *r)
{
    const json_t *cs = r->params;
    struct audit_filter filter = {get_text(cs, "tool"),
                                  get_text(cs, "host"),
                                  get_text(cs, "principal"),
                                  get_text(cs, "outcome"),
                                  get_text(cs, "plan_id"),
                                  get_text(cs, "text"),
                                  get_int(cs, "since_ms"),
                                  get_int(cs, "until_ms"),
                                  get_int(cs, "after"),
                                  get_int(cs, "before"),
                                  get_int(cs, "limit") ? MIN(get_int(cs, "limit"), 500) : 100,
                                  get_bool(cs, "oldest_first"),
                                  get_bool(cs, "without_reads")};

    if (!caller_confine_search(r->w, r->caller, &filter))
        return false;
    json_t *records = audit_find(r->w, r->store, &filter);
    put(r->result, "records", records);
    return records && put_undoable(r, records);
}

bool admin_verify(struct admin_request *r)
{
    struct chain chain;

    if (!caller_sees_all(r->caller))
        return deny(r->w, "role",
                    "%s sees only its own records, and so cannot verify all." NEXT "Ask an operator.",
                    r->caller->principal);
    if (!audit_verify(r->w, r->store, get_text(r->params, "head"), &chain))
        return false;
    put_text(
        r->result, "message",
        "The record is intact. Keep its head elsewhere: with --head, a later check finds a cut-off end too.");
    put_int(r->result, "records", chain.records);
    if (chain.pruned)
        put_int(r->result, "archived", chain.pruned);
    put_text(r->result, "head", chain.head);
    return true;
}

bool admin_jobs(struct admin_request *r)
{
    json_t *rows = put_array(r->result, "jobs");
    struct jobs jobs;

    if (!list_visible_jobs(r, NULL, 100, &jobs))
        return false;
    EACH (job, &jobs) {
        json_t *row = push_object(rows);
        struct stored_plan plan;

        if (!plans_get(r->w, r->store, job->plan_id, &plan))
            return false;
        put_text(row, "job_id", job->id);
        put_text(row, "plan_id", job->plan_id);
        put_text(row, "description", get_text(plan.view, "description"));
        put_text(row, "tool", job->tool);
        put_text(row, "host", job->host);
        put_text(row, "principal", job->principal);
        put_text(row, "state", job->state);
        put_bool(row, "cancellable", job->cancellable);
        put_text(row, "started_at", clock_iso(r->arena, job->started_ms));
        put_text(row, "finished_at", job->finished_ms ? clock_iso(r->arena, job->finished_ms) : NULL);
        put_int(row, "percent", job->percent);
        put_text(row, "message",
                 job_is_active(job) ? job->message
                                    : get_text(job->result, get(job->result, "error") ? "error" : "message"));
    }
    return true;
}

bool admin_fleet(struct admin_request *r)
{
    int64_t span =
        get_int(r->params, "span_ms") ? MIN(get_int(r->params, "span_ms"), HOUR_MS * 24 * 366) : HOUR_MS;
    int64_t now = clock_now_ms(), step_ms = MAX(span / PLOT_POINTS, 1);
    json_t *rows = put_array(r->result, "hosts");

    put_int(r->result, "now", now);
    put_int(r->result, "step_ms", MAX(step_ms, fleet_period_ms(&r->gate->config)));
    put_int(r->result, "every_ms", fleet_period_ms(&r->gate->config));
    struct inventory all = inventory_list(r->w, r->gate, INVENTORY_KNOWN);
    EACH (host, &all.hosts) {
        if (!fleet_shows(r->arena, r->gate, r->caller, host))
            continue;
        json_t *row = push_object(rows), *latest;
        put_text(row, "name", host->name);
        put_words(row, "groups", &host->groups);
        put_bool(row, "watched", fleet_watches(r->arena, &r->gate->config, host));
        put(row, "alerts", alerts_find(r->w, r->store, host->name, 0, false));
        put(row, "samples", samples_series(r->w, r->store, host->name, now - span, step_ms));
        if (r->w->failure.code || !samples_latest(r->w, r->store, host->name, &latest))
            return false;
        put(row, "latest", latest);
    }
    return true;
}
