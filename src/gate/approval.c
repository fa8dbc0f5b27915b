/* Who says yes: nobody (yellow), the hook, the chat, or a person. */
#include "base/clock.h"
#include "base/fs.h"
#include "base/process.h"
#include "base/utf8.h"
#include "gate/group.h"
#include "gate/review.h"

enum hook_verdict { HOOK_NONE, HOOK_APPROVES, HOOK_ASKS, HOOK_BLOCKS };

static enum hook_verdict read_hook_verdict(struct arena *a, const struct finished *done,
                                           const char **ret_reason)
{
    const json_t *said = json_parse(a, done->output, NULL);
    const char *decision = get_text(said, "decision");

    *ret_reason = get_text(said, "reason");
    if (done->timed_out)
        *ret_reason = "it did not answer in time";
    else if (done->status != 0)
        *ret_reason = arena_printf(a, "it ended with status %d", done->status);
    else if (!text_in(decision, WORDS("approve", "ask", "block")))
        *ret_reason = "it printed no decision of approve, block or ask";
    else if (!text_is(decision, "block"))
        return text_is(decision, "ask") ? HOOK_ASKS : HOOK_APPROVES;
    return HOOK_BLOCKS;
}

static enum hook_verdict consult_hook(struct passage *p, const char **ret_reason)
{
    struct arena *a = p->work.arena;
    const struct config *config = p->call.config;
    int64_t timeout_ms = config_number(config, "approval", "hook_timeout", 45000);
    json_t *input = new_object(a), *plan = plan_view(p, true), *noted = put_object(p->detail, "hook");
    struct finished done;

    put_text(plan, "id", p->stored.id);
    put_text(plan, "principal", p->stored.principal);
    put_text(plan, "part_of", p->is_part ? p->stored.id : NULL);
    put_text(input, "tool_name", p->tool->name);
    put(input, "tool_input",
        p->action.traits & TOOL_HOOK_TEXT ? keep(a, json_text(json_compact(a, p->arguments))) : p->arguments);
    put(input, "plan", plan);
    if (!process_run(&p->work, &(struct launch){WORDS(config->approval.hook), .keep_terminal = true},
                     bytes_of(arena_printf(a, "%s\n", json_compact(a, input))), timeout_ms, &done)) {
        *ret_reason = work_forgive(&p->work);
        return HOOK_BLOCKS;
    }
    enum hook_verdict verdict = read_hook_verdict(a, &done, ret_reason);
    put_text(noted, "decision", verdict == HOOK_APPROVES ? "approve" : verdict == HOOK_ASKS ? "ask" : "block");
    put_text(noted, "reason", *ret_reason);
    if (done.errors.length)
        put_bytes(noted, "stderr", done.errors);
    return verdict;
}

static json_t *consult_hook_on_one(struct passage *own, const struct passage *whole, struct member *member)
{
    json_t *report = new_object(own->work.arena);
    bool planned = !own->work.failure.code && passage_resolve(own) && passage_plan(own);
    const char *reason = own->work.failure.message;

    own->stored = whole->stored;
    enum hook_verdict verdict = planned ? consult_hook(own, &reason) : HOOK_BLOCKS;
    put_int(report, "verdict", verdict);
    put(report, "noted", get(own->detail, "hook"));
    if (verdict == HOOK_BLOCKS)
        put_printf(report, "block", "on %s: %s", member->host->name, reason ? reason : "it gave no reason");
    return report;
}

/* A hook that guards a host by `tool_input.host` must not be passed by naming that host's group. */
static enum hook_verdict consult_hook_on_all(struct passage *p, const char **ret_reason)
{
    enum hook_verdict strictest = HOOK_NONE;

    if (p->group && !json_is_false(get(get(p->call.config->settings, "fleet"), "hook_each"))) {
        group_sweep(p, &p->group->members,
                    &(struct sweep){consult_hook_on_one, "Asking the hook", .enough = "block"});
        EACH (member, &p->group->members) {
            const json_t *report = (*member)->report;
            enum hook_verdict one = report ? (enum hook_verdict)get_int(report, "verdict") : HOOK_BLOCKS;

            strictest = MAX(strictest, one);
            if (get(report, "block")) {
                *ret_reason = get_text(report, "block");
                put(p->detail, "hook", get(report, "noted"));
            }
        }
    }
    enum hook_verdict whole = strictest == HOOK_BLOCKS ? strictest : consult_hook(p, ret_reason);
    return MAX(strictest, whole);
}

/* An allow-list: a way that is not named here carries nobody's yes. */
static bool approved_by(const struct stored_plan *plan, enum approval whom)
{
    if (!text_is(plan->state, "approved"))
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
    case VIA_NONE:
        break;
    }
    return false;
}

static bool a_person_approved(const struct stored_plan *plan)
{
    return approved_by(plan, APPROVAL_HUMAN);
}

/* A lenient yes holds only while the policy still allows that way. */
bool approval_stands(const struct passage *p)
{
    if (p->verdict.tier < TIER_RED)
        return text_is(p->stored.state, "approved");
    return a_person_approved(&p->stored) || approved_by(&p->stored, p->verdict.approval);
}

static bool fail_pending(struct passage *p, bool chat_may)
{
    struct arena *a = p->work.arena;
    const char *id = p->stored.id, *command = review_command(&p->call, id),
               *url = review_url(a, p->call.store, id);

    if (!text_is(p->stored.state, "pending") && !plans_move(&p->work, p->call.store, &p->stored, "pending"))
        return false;
    put_text(p->call.result, "plan_id", id);
    put(p->call.result, "plan", plan_view(p, false));
    put_text(p->call.result, "approve_command", command);
    put_text(p->call.result, "approve_url", url);
    put_text(p->call.result, "expires_at", clock_iso(a, p->stored.expires_ms));
    suggest(&p->call, "Runs the plan once it is approved.", "plan_apply", WORDS("plan_id", id));
    if (chat_may)
        return fail(&p->work, ERR_APPROVAL_REQUIRED,
                    "Plan %s needs approval. Nothing was changed." NEXT
                    "Show the user the plan. If they agree, repeat the call with confirmed: true.",
                    id);
    return fail(&p->work, ERR_APPROVAL_REQUIRED,
                "Plan %s needs a person's approval. Nothing was changed." NEXT
                "Ask the user to review it %sby running `%s` themselves, and then call plan_apply. You cannot "
                "approve it.",
                id, url ? arena_printf(a, "at %s or ", url) : "", command);
}

static bool ask_person(struct passage *p, bool chat_may)
{
    const struct caller *caller = p->call.caller;
    struct question question;

    if (!caller->ask)
        return fail_pending(p, chat_may);
    if (!plans_move(&p->work, p->call.store, &p->stored, "pending") ||
        !review_question(&p->work, p->call.gate, p->stored.id, &question))
        return false;
    struct answer answer = caller->ask(caller->context, p->work.arena, &question);
    if (answer.kind == ANSWER_NONE) {
        /* Someone may have decided elsewhere while the question was up. */
        if (!plans_get(&p->work, p->call.store, p->stored.id, &p->stored))
            return false;
        return a_person_approved(&p->stored) || fail_pending(p, chat_may);
    }
    struct decision decision = {answer.kind == ANSWER_YES, caller->principal, "user", answer.via};
    if (!review_decide(&p->work, p->call.gate, p->stored.id, &decision, &p->stored))
        return false;
    return decision.approved ||
           (plans_mark_told(&p->work, p->call.store, p->stored.id) &&
            deny(&p->work, "denied",
                 "The user denied plan %s." NEXT "Do not ask for the same again unless the user wants it.",
                 p->stored.id));
}

static bool approve_by(struct passage *p, const char *by, enum via via)
{
    return plans_decide(&p->work, p->call.store, &p->stored, true, by, via, NULL);
}

bool approval_obtain(struct passage *p)
{
    const char *reason = NULL;

    if (!pause_admits(p))
        return false;
    enum hook_verdict hook = p->call.config->approval.hook ? consult_hook_on_all(p, &reason) : HOOK_NONE;
    bool chat_may = p->verdict.approval == APPROVAL_CHAT && hook != HOOK_ASKS;

    if (hook == HOOK_BLOCKS)
        return plans_decide(&p->work, p->call.store, &p->stored, false, "hook", VIA_HOOK, NULL) &&
               plans_mark_told(&p->work, p->call.store, p->stored.id) &&
               deny(&p->work, "hook",
                    "The approval hook blocked this: %.1000s" NEXT "No approval changes that. Tell the user.",
                    reason ? reason : "it gave no reason");
    if (hook == HOOK_ASKS ? a_person_approved(&p->stored) : approval_stands(p))
        return true;
    if (p->verdict.tier < TIER_RED && hook != HOOK_ASKS)
        return plans_move(&p->work, p->call.store, &p->stored, "approved");
    if (p->verdict.approval == APPROVAL_HOOK && hook == HOOK_APPROVES)
        return approve_by(p, "hook", VIA_HOOK);
    if (chat_may && p->steering.confirmed)
        return approve_by(p, p->call.caller->principal, VIA_CHAT);
    return ask_person(p, chat_may);
}
