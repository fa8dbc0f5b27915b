/* Looking at the state. The console asks every second, so none of this is itself recorded. */
#include "config/running.h"
#include "gate/admin/pause.h"
#include "gate/admin/request.h"
#include "gate/describe.h"
#include "store/audit/audit.h"
#include "store/plans.h"
#include "store/tallies.h"

static bool put_counts(struct admin_request *r, const json_t *tallies)
{
    int64_t waiting = get_int(tallies, "pending_plans"), running, open_alerts;

    if (!admin_count_alerts(r, &open_alerts) || !admin_count_running(r, &running) ||
        (waiting && !caller_sees_all(r->caller) && !admin_count_waiting(r, &waiting)))
        return false;
    put_int(r->result, "pending_plans", waiting);
    put_int(r->result, "running_jobs", running);
    put_int(r->result, "open_alerts", open_alerts);
    return true;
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
    put_bool(r->result, "sees_all", caller_sees_all(r->caller));
    put_bool(r->result, "may_pause", admin_may_pause(r->caller));
    put_bool(r->result, "may_resume", r->caller->approver && !r->caller->hosts.count);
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
