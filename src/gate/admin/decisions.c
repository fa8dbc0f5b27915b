/* What only a person does: deciding on plans, and ending a pause. */
#include "base/clock.h"
#include "gate/admin/grants.h"
#include "gate/admin/pause.h"
#include "gate/admin/request.h"
#include "store/jobs.h"

static bool refuse_non_approver(struct admin_request *r, const char *operation)
{
    work_fail(r->w, ERR_PERMISSION_DENIED, "approver",
              "%s is not an approver, and cannot %s." NEXT
              "Ask a person who holds an approver's token. Do not look for another way.",
              r->caller->principal, operation);
    return admin_record_refusal(r, operation);
}

bool admin_admit_approver(struct admin_request *r, const char *operation)
{
    struct stored_plan plan;

    if (!r->caller->approver)
        return refuse_non_approver(r, operation);
    if (!plans_get(r->w, r->store, get_text(r->params, "plan_id"), &plan))
        return false;
    if (admin_reaches_plan(r, &plan))
        return true;
    work_fail(r->w, ERR_PERMISSION_DENIED, "hosts",
              "The token of %s is limited to %s, and plan %s reaches beyond." NEXT "Ask another approver.",
              r->caller->principal, words_join(r->arena, &r->caller->hosts, ", "), plan.id);
    return admin_record_refusal(r, operation);
}

bool admin_review(struct admin_request *r)
{
    struct question question;
    struct stored_plan plan;
    struct words terms;

    if (!admin_admit_approver(r, "approve") ||
        !review_question(r->w, r->gate, get_text(r->params, "plan_id"), &question))
        return false;
    if (get_bool(r->params, "preview") && !preview_question(r->w, r->gate, r->caller, &question))
        return false;
    put_text(r->result, "plan_id", question.plan_id);
    put(r->result, "plan", question.plan);
    put_text(r->result, "name_to_type", question.name_to_type);
    if (!plans_get(r->w, r->store, question.plan_id, &plan))
        return false;
    if (grant_terms(r->w, r->gate, &plan, &terms))
        put_words(r->result, "grant_terms", &terms);
    else
        put_text(r->result, "no_grant", work_clear_error(r->w));
    return true;
}

static bool decide(struct admin_request *r, bool approved)
{
    enum via via = via_named(get_text(r->params, "via"));
    struct decision decision = {approved,
                                r->caller->principal,
                                "user",
                                text_is(r->caller->transport, "console")     ? VIA_CONSOLE
                                : via == VIA_TERMINAL || via == VIA_YES_FLAG ? via
                                                                             : VIA_API,
                                get_text(r->params, "reason"),
                                r->caller->token};
    const char *span = get_text(r->params, "for");
    struct stored_plan plan;
    struct grant grant = {.id = NULL};
    int64_t span_ms = 0;

    if (span && (!clock_parse_duration(span, &span_ms) || span_ms < 1000 || span_ms > GRANT_LIMIT_MS))
        return fail(r->w, ERR_INVALID_ARGUMENT,
                    "A grant cannot last for %.100s." NEXT "Give a time such as 30m, of at most 8h.", span);
    grant.expires_ms = clock_now_ms() + span_ms;
    decision.grant = span ? &grant : NULL;
    if (!review_decide(r->w, r->gate, get_text(r->params, "plan_id"), &decision, &plan))
        return false;
    put_text(r->result, "message",
             !approved ? "Denied. It will never run."
             : plan.state == PLAN_PENDING
                 ? "Your approval is noted. The plan waits for a second person's."
                 : "Approved. It has not run yet: whoever asked runs it with plan_apply.");
    put_text(r->result, "grant_id", grant.id);
    put_text(r->result, "grant_expires_at",
             grant.id ? clock_iso_seconds(r->arena, grant.expires_ms / 1000) : NULL);
    put_text(r->result, "plan_id", plan.id);
    put_text(r->result, "state", plan_state_name(plan.state));
    put_text(r->result, "description", get_text(plan.view, "description"));
    return true;
}

bool admin_approve(struct admin_request *r)
{
    struct question question;

    if (!admin_admit_approver(r, "approve") ||
        !review_question(r->w, r->gate, get_text(r->params, "plan_id"), &question))
        return false;
    if (text_is(r->caller->transport, "console") && question.name_to_type &&
        !text_is(get_text(r->params, "confirm"), question.name_to_type))
        return fail(r->w, ERR_PRECONDITION_FAILED, "Plan %s cannot be undone." NEXT "To approve it, type %s.",
                    question.plan_id, question.name_to_type);
    return decide(r, true);
}

bool admin_deny(struct admin_request *r)
{
    return admin_admit_approver(r, "deny") && decide(r, false);
}

/* The grants that were given with an approval end with it. */
bool admin_withdraw(struct admin_request *r)
{
    SCOPED(transaction_done) struct transaction t = {0};
    struct stored_plan plan;

    if (!admin_admit_approver(r, "withdraw") || !transaction_begin(&t, r->w, r->store, SYNCED) ||
        !plans_get(r->w, r->store, get_text(r->params, "plan_id"), &plan))
        return false;
    if (!plan_has_approval(&plan))
        return fail(r->w, ERR_CONFLICT,
                    "Plan %s is %s, and has no approval that can be taken back." NEXT
                    "What has run is taken back with plan_undo.",
                    plan.id, plan_state_name(plan.state));
    put_text(r->result, "message", "The approval is withdrawn. The plan waits again.");
    return plans_unapprove(r->w, r->store, &plan) && grants_end_with_plan(r, plan.id) &&
           admin_record_act(r, "withdraw", &plan) && transaction_commit(&t);
}

static bool put_running_jobs(struct admin_request *r)
{
    struct jobs running;
    size_t firm = 0;

    if (!jobs_list(r->w, r->store, &(struct job){.state = "running"}, 1000, &running))
        return false;
    EACH (job, &running)
        firm += !job->cancellable;
    if (running.count > firm)
        push_text(put_array(r->result, "notes"),
                  arena_printf(r->arena, "Told to stop: %zu job%s.", running.count - firm,
                               plural(running.count - firm)));
    if (firm)
        push_text(put_array(r->result, "notes"),
                  arena_printf(r->arena, "Still running, since it is not safe to stop halfway: %zu job%s.",
                               firm, plural(firm)));
    return true;
}

/* Anyone who can change everything may pull the brake. Only a person releases it. */
bool admin_may_pause(const struct caller *caller)
{
    return caller->approver || (caller->role >= ROLE_OPERATOR && !caller->hosts.count);
}

bool admin_pause(struct admin_request *r)
{
    bool moved;

    if (!admin_may_pause(r->caller)) {
        work_fail(r->w, ERR_PERMISSION_DENIED, "role",
                  "%s cannot pause the gate." NEXT "Ask an approver, or an operator of all hosts.",
                  r->caller->principal);
        return admin_record_refusal(r, "pause");
    }
    if (!pause_set(r->w, r->gate, r->caller, true, get_text(r->params, "reason"), &moved))
        return false;
    put_text(r->result, "message",
             moved ? "Paused. No change starts until a person resumes." : "It was paused already.");
    put_bool(r->result, "paused", true);
    return put_running_jobs(r);
}

bool admin_resume(struct admin_request *r)
{
    bool moved;

    if (!r->caller->approver)
        return refuse_non_approver(r, "resume");
    if (r->caller->hosts.count) {
        work_fail(r->w, ERR_PERMISSION_DENIED, "hosts",
                  "The token of %s is limited to some hosts, and a pause covers all." NEXT
                  "Ask another approver.",
                  r->caller->principal);
        return admin_record_refusal(r, "resume");
    }
    if (!pause_set(r->w, r->gate, r->caller, false, NULL, &moved))
        return false;
    put_text(r->result, "message", moved ? "Resumed. Changes can run again." : "It was not paused.");
    put_bool(r->result, "paused", false);
    return true;
}
