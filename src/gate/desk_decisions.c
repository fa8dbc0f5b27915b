/* What only a person does: deciding on plans, and ending a pause. */
#include "gate/desk_request.h"
#include "gate/pause.h"
#include "gate/preview.h"
#include "gate/review.h"
#include "store/jobs.h"

static bool refuse_non_approver(struct desk *d, const char *operation)
{
    work_fail(d->w, ERR_PERMISSION_DENIED, "approver",
              "%s is not an approver, and cannot %s." NEXT
              "Ask a person who holds an approver's token. Do not look for another way.",
              d->caller->principal, operation);
    return desk_record_refusal(d, operation);
}

static bool admit_approver(struct desk *d, const char *operation)
{
    struct stored_plan plan;

    if (!d->caller->approver)
        return refuse_non_approver(d, operation);
    if (!plans_get(d->w, d->store, get_text(d->params, "plan_id"), &plan))
        return false;
    if (desk_reaches_plan(d, &plan))
        return true;
    work_fail(d->w, ERR_PERMISSION_DENIED, "hosts",
              "The token of %s is limited to %s, and plan %s reaches beyond." NEXT "Ask another approver.",
              d->caller->principal, words_join(d->arena, &d->caller->hosts, ", "), plan.id);
    return desk_record_refusal(d, operation);
}

bool desk_review(struct desk *d)
{
    struct question question;

    if (!admit_approver(d, "approve") ||
        !review_question(d->w, d->gate, get_text(d->params, "plan_id"), &question))
        return false;
    if (get_bool(d->params, "preview") && !preview_question(d->w, d->gate, d->caller, &question))
        return false;
    put_text(d->result, "plan_id", question.plan_id);
    put(d->result, "plan", question.plan);
    put_text(d->result, "name_to_type", question.name_to_type);
    return true;
}

static bool decide(struct desk *d, bool approved)
{
    enum via via = via_named(get_text(d->params, "via"));
    struct decision decision = {approved,
                                d->caller->principal,
                                "user",
                                text_is(d->caller->transport, "console")     ? VIA_CONSOLE
                                : via == VIA_TERMINAL || via == VIA_YES_FLAG ? via
                                                                             : VIA_API,
                                get_text(d->params, "reason"),
                                d->caller->token};
    struct stored_plan plan;

    if (!review_decide(d->w, d->gate, get_text(d->params, "plan_id"), &decision, &plan))
        return false;
    put_text(d->result, "message",
             approved ? "Approved. It has not run yet: whoever asked runs it with plan_apply."
                      : "Denied. It will never run.");
    put_text(d->result, "plan_id", plan.id);
    put_text(d->result, "state", plan.state);
    put_text(d->result, "description", get_text(plan.view, "description"));
    return true;
}

bool desk_approve(struct desk *d)
{
    struct question question;

    if (!admit_approver(d, "approve") ||
        !review_question(d->w, d->gate, get_text(d->params, "plan_id"), &question))
        return false;
    if (text_is(d->caller->transport, "console") && question.name_to_type &&
        !text_is(get_text(d->params, "confirm"), question.name_to_type))
        return fail(d->w, ERR_PRECONDITION_FAILED, "Plan %s cannot be undone." NEXT "To approve it, type %s.",
                    question.plan_id, question.name_to_type);
    return decide(d, true);
}

bool desk_deny(struct desk *d)
{
    return admit_approver(d, "deny") && decide(d, false);
}

static bool put_running_jobs(struct desk *d)
{
    struct jobs running;
    size_t firm = 0;

    if (!jobs_list(d->w, d->store, &(struct job){.state = "running"}, 1000, &running))
        return false;
    EACH (job, &running)
        firm += !job->cancellable;
    if (running.count > firm)
        push_text(put_array(d->result, "notes"),
                  arena_printf(d->arena, "Told to stop: %zu job%s.", running.count - firm,
                               plural(running.count - firm)));
    if (firm)
        push_text(put_array(d->result, "notes"),
                  arena_printf(d->arena, "Still running, since it is not safe to stop halfway: %zu job%s.",
                               firm, plural(firm)));
    return true;
}

/* Anyone who can change everything may pull the brake. Only a person releases it. */
bool desk_pause(struct desk *d)
{
    bool moved;

    if (!d->caller->approver && (d->caller->role < ROLE_OPERATOR || d->caller->hosts.count)) {
        work_fail(d->w, ERR_PERMISSION_DENIED, "role",
                  "%s cannot pause the gate." NEXT "Ask an approver, or an operator of all hosts.",
                  d->caller->principal);
        return desk_record_refusal(d, "pause");
    }
    if (!pause_set(d->w, d->gate, d->caller, true, get_text(d->params, "reason"), &moved))
        return false;
    put_text(d->result, "message",
             moved ? "Paused. No change starts until a person resumes." : "It was paused already.");
    put_bool(d->result, "paused", true);
    return put_running_jobs(d);
}

bool desk_resume(struct desk *d)
{
    bool moved;

    if (!d->caller->approver)
        return refuse_non_approver(d, "resume");
    if (d->caller->hosts.count) {
        work_fail(d->w, ERR_PERMISSION_DENIED, "hosts",
                  "The token of %s is limited to some hosts, and a pause covers all." NEXT
                  "Ask another approver.",
                  d->caller->principal);
        return desk_record_refusal(d, "resume");
    }
    if (!pause_set(d->w, d->gate, d->caller, false, NULL, &moved))
        return false;
    put_text(d->result, "message", moved ? "Resumed. Changes can run again." : "It was not paused.");
    put_bool(d->result, "paused", false);
    return true;
}
