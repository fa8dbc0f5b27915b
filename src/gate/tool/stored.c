#include "gate/tool/stored.h"

#include "base/clock.h"
#include "base/system/fs.h"
#include "gate/steps.h"
#include "store/marks.h"

static bool is_repeat(struct call *c, const struct stored_plan *plan, bool *ret)
{
    const char *key = call_state_of(c)->options.idempotency_key, *id = NULL, *request;

    if (key && !plans_key_lookup(c->w, c->store, plan->principal, plan->token, key, &id, &request))
        return false;
    *ret = plan->result && text_is(id, plan->id);
    return true;
}

bool plan_forward_apply(struct call *c, const struct stored_plan *plan)
{
    struct call_state *outer = call_state_of(c), *inner;
    bool repeat;

    if (!is_repeat(c, plan, &repeat))
        return false;
    outer->stored.id = plan->id;
    if (!caller_owns(c->caller, plan->principal, plan->token))
        return deny(c->w, "owner",
                    "Plan %s belongs to %s%s." NEXT "Make the call yourself, for a plan of your own.", plan->id,
                    text_is(plan->principal, c->caller->principal) ? "another holder of the name " : "",
                    plan->principal);
    if (plan->state == PLAN_DENIED)
        return change_fail_denied(outer, plan);
    if (repeat) {
        put_bool(c->result, "replayed", true);
        return result_adopt(outer, plan->result);
    }
    /* The asker has not heard what came of a plan that an approver started. */
    if (plan->started_by && (plan_has_run(plan) || plan->state == PLAN_RUNNING))
        return idempotency_replay(outer, plan);
    return (inner = call_for_plan(c->w, c->gate, c->caller, plan)) && pipeline_forward(outer, inner);
}

const char *plan_approve_url(struct arena *a, struct store *store, const char *plan_id)
{
    struct console console;

    consoles_find(&(struct work){a}, store, &console);
    return console.url ? arena_printf(a, "%s/#/approvals/%s", console.url, plan_id) : NULL;
}

const char *plan_approve_command(const struct call *c, const char *plan_id)
{
    struct arena *a = c->arena;
    const struct config *config = c->config;
    struct console console;

    if (text_is(c->caller->transport, "http") && consoles_find(&(struct work){a}, c->store, &console) &&
        console.url)
        return arena_printf(a, "OPSGATE_URL=%s opsgate approve %s", shell_word(a, console.url), plan_id);
    if (text_is(config->state_dir, fs_absolute(a, "~/.local/state/opsgate", NULL)))
        return arena_printf(a, "opsgate approve %s", plan_id);
    return arena_printf(a, "OPSGATE_STATE_DIR=%s opsgate approve %s", shell_word(a, config->state_dir),
                        plan_id);
}

json_t *plan_summary(struct arena *a, const struct stored_plan *plan)
{
    json_t *summary = new_object(a);

    put_text(summary, "plan_id", plan->id);
    put_text(summary, "state", plan_state_name(plan->state));
    put_text(summary, "tool", plan->tool);
    put_text(summary, "host", plan->host);
    put_text(summary, "tier", plan->tier);
    put_text(summary, "principal", plan->principal);
    put_text(summary, "source", plan->source);
    put_text(summary, "description", get_text(plan->view, "description"));
    put_text(summary, "created_at", clock_iso(a, plan->created_ms));
    put_text(summary, "expires_at", plan_is_open(plan) ? clock_iso(a, plan->expires_ms) : NULL);
    put_text(summary, plan->state == PLAN_DENIED ? "denied_by" : "approved_by", plan->decided_by);
    put_text(summary, "first_approver", plan->state == PLAN_PENDING ? plan->first_approver : NULL);
    put_text(summary, "started_by", plan_is_open(plan) ? NULL : plan->started_by);
    put_text(summary, "via", via_name(plan->decided_via));
    put_text(summary, "reason", plan->reason);
    put_text(summary, "job_id", plan->job_id);
    return summary;
}
