/* A read of many hosts. */
#include "gate/parts/fold.h"
#include "gate/parts/parts.h"

#define NEEDS_PLAN "\x01needs a plan"

static json_t *read_one(struct call_state *own, const struct call_state *whole, struct member *member)
{
    (void)whole;
    (void)member;
    if (own->work.failure.code || !pipeline_resolve(own))
        return pipeline_finish(own);
    if (call_needs_plan(own))
        return keep(own->work.arena, json_pack("{sb}", NEEDS_PLAN, true));
    pipeline_run(own);
    return pipeline_finish(own);
}

void group_put_answers(struct call_state *cs, const struct members *members)
{
    struct answers answers = {0};

    EACH (member, members)
        if ((*member)->report)
            *PUSH(cs->work.arena, &answers) = (struct host_answer){(*member)->host->name, (*member)->report};
    fold_answers(cs->work.arena, &answers, result_room(&cs->call), cs->call.result);
}

static bool fail_all(struct call_state *cs, const struct members *members)
{
    const json_t *first = members->items[0]->report;
    enum error code = envelope_error(first);

    EACH (member, members)
        if (envelope_error((*member)->report) != envelope_error(first))
            code = ERR_FAILED;
    cs->work.failure = (struct failure){
        code,
        arena_printf(cs->work.arena, "It succeeded on none of %zu host%s. On %s: %.1000s", members->count,
                     plural(members->count), members->items[0]->host->name, get_text(first, "error")),
        get_text(first, "hint"), code == ERR_PERMISSION_DENIED ? get_text(first, "rule") : NULL};
    return false;
}

bool group_answer_read(struct call_state *cs, const struct members *members)
{
    size_t failed = 0;

    EACH (member, members) {
        if (!(*member)->report)
            return work_fail_stopped(&cs->work);
        failed += envelope_error((*member)->report) != ERR_NONE;
    }
    say(&cs->call, "%zu of %zu host%s answered%s.", members->count - failed, members->count,
        plural(members->count), failed ? arena_printf(cs->work.arena, "; it failed on %zu", failed) : "");
    put_int(cs->call.result, "host_count", (int64_t)members->count);
    put_int(cs->call.result, "failed_count", (int64_t)failed);
    if (cs->group->beyond_reach)
        note(&cs->call, "%s The others are left out.", cs->group->beyond_reach);
    EACH (gap, &cs->group->gaps)
        note(&cs->call, "%s", *gap);
    group_put_answers(cs, members);
    return failed < members->count || fail_all(cs, members);
}

bool group_pass(struct call_state *cs)
{
    const struct members *members = &cs->group->members;

    if (cs->stored.id || cs->undo_of || (cs->action.tier != TIER_GREEN && !(cs->action.traits & TOOL_MAY_READ)))
        return change_pass(cs);
    group_sweep(cs, members, &(struct sweep){read_one, "Reading", .enough = NEEDS_PLAN});
    EACH (member, members)
        if (get((*member)->report, NEEDS_PLAN))
            return change_pass(cs);
    return group_answer_read(cs, members);
}
