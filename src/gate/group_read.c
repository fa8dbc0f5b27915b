/* A read of many hosts. */
#include "gate/fold.h"
#include "gate/group.h"

#define NEEDS_PLAN "\x01needs a plan"

static json_t *read_one(struct passage *own, const struct passage *whole, struct member *member)
{
    (void)whole;
    (void)member;
    if (own->work.failure.code || !passage_resolve(own))
        return passage_end(own);
    if (passage_needs_plan(own))
        return keep(own->work.arena, json_pack("{sb}", NEEDS_PLAN, true));
    passage_run(own);
    return passage_end(own);
}

void group_put_answers(struct passage *p, const struct members *members)
{
    struct answers answers = {0};

    EACH (member, members)
        if ((*member)->report)
            *PUSH(p->work.arena, &answers) = (struct host_answer){(*member)->host->name, (*member)->report};
    fold_answers(p->work.arena, &answers, result_room(&p->call), p->call.result);
}

static bool fail_all(struct passage *p, const struct members *members)
{
    const json_t *first = members->items[0]->report;
    enum error code = envelope_error(first);

    EACH (member, members)
        if (envelope_error((*member)->report) != envelope_error(first))
            code = ERR_FAILED;
    p->work.failure = (struct failure){
        code,
        arena_printf(p->work.arena, "It succeeded on none of %zu host%s. On %s: %.1000s", members->count,
                     plural(members->count), members->items[0]->host->name, get_text(first, "error")),
        get_text(first, "hint"), code == ERR_PERMISSION_DENIED ? get_text(first, "rule") : NULL};
    return false;
}

bool group_answer_read(struct passage *p, const struct members *members)
{
    size_t failed = 0;

    EACH (member, members) {
        if (!(*member)->report)
            return work_fail_stopped(&p->work);
        failed += envelope_error((*member)->report) != ERR_NONE;
    }
    say(&p->call, "%zu of %zu host%s answered%s.", members->count - failed, members->count,
        plural(members->count), failed ? arena_printf(p->work.arena, "; it failed on %zu", failed) : "");
    put_int(p->call.result, "host_count", (int64_t)members->count);
    put_int(p->call.result, "failed_count", (int64_t)failed);
    if (p->group->beyond_reach)
        note(&p->call, "%s The others are left out.", p->group->beyond_reach);
    EACH (gap, &p->group->gaps)
        note(&p->call, "%s", *gap);
    group_put_answers(p, members);
    return failed < members->count || fail_all(p, members);
}

bool group_pass(struct passage *p)
{
    const struct members *members = &p->group->members;

    if (p->stored.id || p->undo_of || (p->action.tier != TIER_GREEN && !(p->action.traits & TOOL_MAY_READ)))
        return change_pass(p);
    group_sweep(p, members, &(struct sweep){read_one, "Reading", .enough = NEEDS_PLAN});
    EACH (member, members)
        if (get((*member)->report, NEEDS_PLAN))
            return change_pass(p);
    return group_answer_read(p, members);
}
