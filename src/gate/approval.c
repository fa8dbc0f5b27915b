/* Who says yes: nobody (yellow), the hook, the chat, or a person. */
#include "base/clock.h"
#include "gate/admin/review.h"
#include "gate/sequence/sequence.h"
#include "gate/steps.h"

/* An allow-list: a way that is not named here carries nobody's yes. */
static bool approved_by(const struct stored_plan *plan, enum approval whom)
{
    if (plan->state != PLAN_APPROVED)
        return false;
    switch (plan->decided_via) {
    case VIA_TERMINAL:
    case VIA_YES_FLAG:
    case VIA_DIALOG:
    case VIA_CONSOLE:
    case VIA_API:
        return whom == APPROVAL_HUMAN;
    case VIA_CHAT:
        return whom == APPROVAL_CHAT;
    case VIA_HOOK:
        return whom == APPROVAL_HOOK;
    case VIA_GRANT:
    case VIA_NONE:
        break;
    }
    return false;
}

bool approved_by_person(const struct stored_plan *plan)
{
    return approved_by(plan, APPROVAL_HUMAN);
}

/* A lenient yes holds only while the policy still allows that way, and a grant's only while it stands. */
bool approval_stands(const struct call_state *cs)
{
    if (cs->verdict.tier < TIER_RED)
        return cs->stored.state == PLAN_APPROVED;
    if (cs->verdict.approvers > 1)
        return approved_by_person(&cs->stored) && cs->stored.first_approver;
    if (cs->stored.decided_via == VIA_GRANT)
        return cs->stored.state == PLAN_APPROVED && cs->grant;
    return approved_by_person(&cs->stored) || approved_by(&cs->stored, cs->verdict.approval);
}

/* Without what the asker has just sent, or has no use for. plan_get has all. */
static json_t *view_for_asker(struct call_state *cs, bool chat_may)
{
    json_t *view = plan_view(cs, false);

    json_object_del(view, "arguments");
    json_object_del(view, "fingerprint");
    /* Where the yes is given in the chat, the asker is who shows the plan. */
    return plan_is_sequence(&cs->stored) && !chat_may ? sequence_outline(cs, view) : view;
}

static bool fail_pending(struct call_state *cs, bool chat_may)
{
    struct arena *a = cs->work.arena;
    const char *id = cs->stored.id, *command = plan_approve_command(&cs->call, id),
               *url = plan_approve_url(a, cs->call.store, id);

    if (cs->stored.state != PLAN_PENDING && !plans_move(&cs->work, cs->call.store, &cs->stored, PLAN_PENDING))
        return false;
    put_text(cs->call.result, "plan_id", id);
    put(cs->call.result, "plan", view_for_asker(cs, chat_may));
    put_text(cs->call.result, "approve_command", command);
    put_text(cs->call.result, "approve_url", url);
    put_text(cs->call.result, "expires_at", clock_iso_seconds(a, cs->stored.expires_ms / 1000));
    if (chat_may)
        return fail(&cs->work, ERR_APPROVAL_REQUIRED,
                    "Plan %s needs approval. Nothing was changed." NEXT
                    "Show the user the plan. If they agree, repeat the call with confirmed: true.",
                    id);
    if (cs->verdict.approvers > 1)
        return fail(
            &cs->work, ERR_APPROVAL_REQUIRED,
            "Plan %s needs the approval of two people other than %s%s. Nothing was changed." NEXT
            "Each of them reviews it %sby running `%s`. Then call plan_apply.",
            id, cs->stored.principal,
            cs->stored.first_approver ? arena_printf(a, ", and has that of %s", cs->stored.first_approver) : "",
            url ? arena_printf(a, "at %s or ", url) : "", command);
    return fail(&cs->work, ERR_APPROVAL_REQUIRED,
                "Plan %s needs a person's approval. Nothing was changed." NEXT
                "Ask the user to %srun `%s` themselves, then call plan_apply. You cannot approve it.",
                id, url ? arena_printf(a, "open %s or ", url) : "", command);
}

static bool ask_person(struct call_state *cs, bool chat_may)
{
    const struct caller *caller = cs->call.caller;
    struct question question;

    /* Whoever could be asked here is the asker, and so not one of two approvers. */
    if (!caller->ask || cs->verdict.approvers > 1)
        return fail_pending(cs, chat_may);
    if (!plans_move(&cs->work, cs->call.store, &cs->stored, PLAN_PENDING) ||
        !review_question(&cs->work, cs->call.gate, cs->stored.id, &question))
        return false;
    struct answer answer = caller->ask(caller->context, cs->work.arena, &question);
    /* Someone may have decided elsewhere while the question was up. */
    if (answer.kind == ANSWER_NONE)
        return plans_get(&cs->work, cs->call.store, cs->stored.id, &cs->stored) &&
               (approved_by_person(&cs->stored) || fail_pending(cs, chat_may));
    struct decision decision = {
        .approved = answer.kind == ANSWER_YES, .by = caller->principal, .source = "user", .via = answer.via};
    if (!review_decide(&cs->work, cs->call.gate, cs->stored.id, &decision, &cs->stored))
        return false;
    return decision.approved ||
           (plans_mark_told(&cs->work, cs->call.store, cs->stored.id) &&
            deny(&cs->work, "denied",
                 "The user denied plan %s." NEXT "Do not ask for the same again unless the user wants it.",
                 cs->stored.id));
}

/* It sees each part of a call, and then the whole. The strictest answer counts. */
static struct hook_answer consult_hook(struct call_state *cs)
{
    struct hook_answer answer = cs->kind->ask_hook ? cs->kind->ask_hook(cs) : (struct hook_answer){HOOK_NONE};
    enum hook_verdict on_parts = answer.verdict;

    if (on_parts != HOOK_BLOCKS)
        answer = hook_ask(&cs->work, cs->call.config, &cs->stored, hook_input(cs));
    answer.verdict = MAX(answer.verdict, on_parts);
    put(cs->detail, "hook", answer.for_record);
    return answer;
}

bool approval_obtain(struct call_state *cs)
{
    struct work *w = &cs->work;
    struct store *store = cs->call.store;
    struct hook_answer hook =
        cs->call.config->approval.hook ? consult_hook(cs) : (struct hook_answer){HOOK_NONE};
    bool hook_asks = hook.verdict == HOOK_ASKS, chat_may = cs->verdict.approval == APPROVAL_CHAT && !hook_asks;

    if (hook.verdict == HOOK_BLOCKS)
        return plans_decide(w, store, &cs->stored, false, "hook", VIA_HOOK, NULL) &&
               plans_mark_told(w, store, cs->stored.id) &&
               deny(w, "hook",
                    "The approval hook blocked this: %.1000s" NEXT "No approval changes that. Tell the user.",
                    hook.reason ? hook.reason : "it gave no reason");
    if (hook_asks ? approved_by_person(&cs->stored) : approval_stands(cs))
        return true;
    if (cs->verdict.tier < TIER_RED && !hook_asks)
        return plans_move(w, store, &cs->stored, PLAN_APPROVED);
    if (cs->verdict.approval == APPROVAL_HOOK && hook.verdict == HOOK_APPROVES)
        return plans_decide(w, store, &cs->stored, true, "hook", VIA_HOOK, NULL);
    if (!hook_asks && !grant_find(cs))
        return false;
    if (cs->grant)
        return plans_decide(w, store, &cs->stored, true, arena_printf(w->arena, "grant %s", cs->grant),
                            VIA_GRANT, NULL);
    if (chat_may && cs->options.confirmed)
        return plans_decide(w, store, &cs->stored, true, cs->call.caller->principal, VIA_CHAT, NULL);
    return ask_person(cs, chat_may);
}
