/* Who says yes: nobody (yellow), the hook, the chat, or a person. */
#include "base/clock.h"
#include "base/system/fs.h"
#include "base/system/process.h"
#include "base/formats/utf8.h"
#include "gate/parts/parts.h"
#include "gate/admin/review.h"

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

static enum hook_verdict consult_hook(struct call_state *cs, const char **ret_reason)
{
    struct arena *a = cs->work.arena;
    const struct config *config = cs->call.config;
    int64_t timeout_ms = config_number(config, "approval", "hook_timeout", 45000);
    json_t *input = new_object(a), *plan = plan_view(cs, true), *noted = put_object(cs->detail, "hook");
    struct finished done;

    put_text(plan, "id", cs->stored.id);
    put_text(plan, "principal", cs->stored.principal);
    put_text(plan, "part_of", cs->is_part ? cs->stored.id : NULL);
    put_text(input, "tool_name", cs->tool->name);
    put(input, "tool_input",
        cs->action.traits & TOOL_HOOK_TEXT ? keep(a, json_text(json_compact(a, cs->arguments))) : cs->arguments);
    put(input, "plan", plan);
    if (!process_run(&cs->work, &(struct launch){WORDS(config->approval.hook), .keep_terminal = true},
                     bytes_of(arena_printf(a, "%s\n", json_compact(a, input))), timeout_ms, &done)) {
        *ret_reason = work_clear_error(&cs->work);
        return HOOK_BLOCKS;
    }
    enum hook_verdict verdict = read_hook_verdict(a, &done, ret_reason);
    put_text(noted, "decision", verdict == HOOK_APPROVES ? "approve" : verdict == HOOK_ASKS ? "ask" : "block");
    put_text(noted, "reason", *ret_reason);
    if (done.errors.length)
        put_bytes(noted, "stderr", done.errors);
    return verdict;
}

static json_t *consult_hook_on_one(struct call_state *own, const struct call_state *whole, struct member *member)
{
    json_t *report = new_object(own->work.arena);
    bool planned = !own->work.failure.code && pipeline_resolve(own) && pipeline_plan(own);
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
static enum hook_verdict consult_hook_on_all(struct call_state *cs, const char **ret_reason)
{
    enum hook_verdict strictest = HOOK_NONE;

    if (cs->group && !json_is_false(get(get(cs->call.config->settings, "fleet"), "hook_each"))) {
        group_sweep(cs, &cs->group->members,
                    &(struct sweep){consult_hook_on_one, "Asking the hook", .enough = "block"});
        EACH (member, &cs->group->members) {
            const json_t *report = (*member)->report;
            enum hook_verdict one = report ? (enum hook_verdict)get_int(report, "verdict") : HOOK_BLOCKS;

            strictest = MAX(strictest, one);
            if (get(report, "block")) {
                *ret_reason = get_text(report, "block");
                put(cs->detail, "hook", get(report, "noted"));
            }
        }
    }
    enum hook_verdict whole = strictest == HOOK_BLOCKS ? strictest : consult_hook(cs, ret_reason);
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
bool approval_stands(const struct call_state *cs)
{
    if (cs->verdict.tier < TIER_RED)
        return text_is(cs->stored.state, "approved");
    return a_person_approved(&cs->stored) || approved_by(&cs->stored, cs->verdict.approval);
}

static bool fail_pending(struct call_state *cs, bool chat_may)
{
    struct arena *a = cs->work.arena;
    const char *id = cs->stored.id, *command = plan_approve_command(&cs->call, id),
               *url = plan_approve_url(a, cs->call.store, id);

    if (!text_is(cs->stored.state, "pending") && !plans_move(&cs->work, cs->call.store, &cs->stored, "pending"))
        return false;
    put_text(cs->call.result, "plan_id", id);
    put(cs->call.result, "plan", plan_view(cs, false));
    put_text(cs->call.result, "approve_command", command);
    put_text(cs->call.result, "approve_url", url);
    put_text(cs->call.result, "expires_at", clock_iso(a, cs->stored.expires_ms));
    suggest(&cs->call, "Runs the plan once it is approved.", "plan_apply", WORDS("plan_id", id));
    if (chat_may)
        return fail(&cs->work, ERR_APPROVAL_REQUIRED,
                    "Plan %s needs approval. Nothing was changed." NEXT
                    "Show the user the plan. If they agree, repeat the call with confirmed: true.",
                    id);
    return fail(&cs->work, ERR_APPROVAL_REQUIRED,
                "Plan %s needs a person's approval. Nothing was changed." NEXT
                "Ask the user to review it %sby running `%s` themselves, and then call plan_apply. You cannot "
                "approve it.",
                id, url ? arena_printf(a, "at %s or ", url) : "", command);
}

static bool ask_person(struct call_state *cs, bool chat_may)
{
    const struct caller *caller = cs->call.caller;
    struct question question;

    if (!caller->ask)
        return fail_pending(cs, chat_may);
    if (!plans_move(&cs->work, cs->call.store, &cs->stored, "pending") ||
        !review_question(&cs->work, cs->call.gate, cs->stored.id, &question))
        return false;
    struct answer answer = caller->ask(caller->context, cs->work.arena, &question);
    if (answer.kind == ANSWER_NONE) {
        /* Someone may have decided elsewhere while the question was up. */
        if (!plans_get(&cs->work, cs->call.store, cs->stored.id, &cs->stored))
            return false;
        return a_person_approved(&cs->stored) || fail_pending(cs, chat_may);
    }
    struct decision decision = {answer.kind == ANSWER_YES, caller->principal, "user", answer.via};
    if (!review_decide(&cs->work, cs->call.gate, cs->stored.id, &decision, &cs->stored))
        return false;
    return decision.approved ||
           (plans_mark_told(&cs->work, cs->call.store, cs->stored.id) &&
            deny(&cs->work, "denied",
                 "The user denied plan %s." NEXT "Do not ask for the same again unless the user wants it.",
                 cs->stored.id));
}

static bool approve_by(struct call_state *cs, const char *by, enum via via)
{
    return plans_decide(&cs->work, cs->call.store, &cs->stored, true, by, via, NULL);
}

bool approval_obtain(struct call_state *cs)
{
    const char *reason = NULL;

    if (!pause_admits(cs))
        return false;
    enum hook_verdict hook = cs->call.config->approval.hook ? consult_hook_on_all(cs, &reason) : HOOK_NONE;
    bool chat_may = cs->verdict.approval == APPROVAL_CHAT && hook != HOOK_ASKS;

    if (hook == HOOK_BLOCKS)
        return plans_decide(&cs->work, cs->call.store, &cs->stored, false, "hook", VIA_HOOK, NULL) &&
               plans_mark_told(&cs->work, cs->call.store, cs->stored.id) &&
               deny(&cs->work, "hook",
                    "The approval hook blocked this: %.1000s" NEXT "No approval changes that. Tell the user.",
                    reason ? reason : "it gave no reason");
    if (hook == HOOK_ASKS ? a_person_approved(&cs->stored) : approval_stands(cs))
        return true;
    if (cs->verdict.tier < TIER_RED && hook != HOOK_ASKS)
        return plans_move(&cs->work, cs->call.store, &cs->stored, "approved");
    if (cs->verdict.approval == APPROVAL_HOOK && hook == HOOK_APPROVES)
        return approve_by(cs, "hook", VIA_HOOK);
    if (chat_may && cs->options.confirmed)
        return approve_by(cs, cs->call.caller->principal, VIA_CHAT);
    return ask_person(cs, chat_may);
}
