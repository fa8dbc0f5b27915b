/* What became of each part, from its result or from the store, and how to undo those that made a change. */
#include "base/formats/ranges.h"
#include "gate/parts/rollout.h"
#include "gate/sequence/sequence.h"
#include "gate/tool/stored.h"

struct stored_part {
    const char *id, *name;
    enum part_outcome outcome;
    bool can_undo, undone, lasts;
};

struct stored_parts {
    struct stored_part *items;
    size_t count;
};

const char *const part_outcome_names[PART_OUTCOMES] = {"changed", "unchanged", "failed", "unknown",
                                                       "not_tried"};

enum part_outcome part_outcome_of_envelope(const json_t *envelope)
{
    enum error code = envelope_error(envelope);

    if (code)
        return code == ERR_OUTCOME_UNKNOWN ? PART_UNKNOWN : PART_FAILED;
    return get_bool(envelope, "changed") ? PART_CHANGED : PART_UNCHANGED;
}

enum part_outcome part_outcome_of_stored(const struct stored_plan *part)
{
    return plan_has_run(part)            ? part_outcome_of_envelope(part->result)
           : part->state == PLAN_RUNNING ? PART_UNKNOWN
                                         : PART_NOT_TRIED;
}

enum part_outcome part_outcome(const struct part *part)
{
    return part->plan.nothing_to_do ? PART_UNCHANGED
           : part->result           ? part_outcome_of_envelope(part->result)
                                    : PART_NOT_TRIED;
}

const char *parts_put_outcomes(struct call *c, const struct words by_outcome[PART_OUTCOMES])
{
    struct arena *a = c->arena;
    struct words counts = {0};

    for (size_t outcome = 0; outcome < PART_OUTCOMES; outcome++) {
        const struct words *names = &by_outcome[outcome];

        if (names->count)
            words_addf(a, &counts, "%zu %s", names->count, text_swap(a, part_outcome_names[outcome], "_", ' '));
        rollout_put_names(a, c->result, arena_printf(a, "%s_hosts", part_outcome_names[outcome]), names);
    }
    return words_join(a, &counts, ", ");
}

/* In an arena of its own, since a stored plan is large and there may be thousands. */
static bool load_part(struct call *c, const char *id, struct stored_part *ret)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct stored_plan part, undo;

    if (!plans_get(&w, c->store, id, &part) || !plans_can_undo(&w, c->store, id, &ret->can_undo) ||
        !plans_undo_of(&w, c->store, id, &undo))
        return work_adopt(c->w, &w.failure);
    ret->id = id;
    ret->name = arena_strdup(c->arena, part.host);
    ret->outcome = part_outcome_of_stored(&part);
    ret->undone = undo.id != NULL;
    ret->lasts = ret->outcome == PART_CHANGED && !part.undoable;
    return true;
}

/* One whose turn never came is not stored. */
static bool load_parts(struct call *c, const struct stored_plan *plan, struct stored_parts *ret)
{
    struct words ids;

    *ret = (struct stored_parts){0};
    if (!plans_part_ids(c->w, c->store, plan->id, &ids))
        return false;
    return ALL(id, &ids, load_part(c, *id, PUSH(c->arena, ret)));
}

bool plan_recall_parts(struct call *c, const struct stored_plan *plan)
{
    struct words by_outcome[PART_OUTCOMES] = {0};
    struct word_set stored = {0};
    struct stored_parts parts;

    if (get(plan->result, "host_count") || get(plan->result, "steps"))
        return true;
    if (plan_is_sequence(plan))
        return sequence_recall(c, plan);
    if (!load_parts(c, plan, &parts))
        return false;
    EACH (part, &parts) {
        words_add(c->arena, &by_outcome[part->outcome], part->name);
        set_add(c->arena, &stored, part->name);
    }
    struct words listed = rollout_listed_hosts(c->arena, plan->view);
    EACH (host, &listed)
        if (!set_has(&stored, *host))
            words_add(c->arena, &by_outcome[PART_NOT_TRIED], *host);
    say(c, "The process of plan %s died: %s.", plan->id, parts_put_outcomes(c, by_outcome));
    return true;
}

bool parts_undo_call(struct call *c, const struct stored_plan *plan, json_t **ret)
{
    json_t *ids = new_object(c->arena);
    struct words hosts = {0}, lasting = {0};
    struct stored_parts parts;
    bool undone = false;

    *ret = NULL;
    if (!load_parts(c, plan, &parts))
        return false;
    EACH (part, &parts) {
        undone |= part->undone;
        if (part->lasts)
            words_add(c->arena, &lasting, part->name);
        if (!part->can_undo)
            continue;
        words_add(c->arena, &hosts, part->name);
        put_text(ids, part->name, part->id);
    }
    if (!hosts.count && undone)
        return fail(c->w, ERR_CONFLICT,
                    "Plan %s has been undone already, on every host where it can be." NEXT
                    "A change is undone once. Make the change that you want as a new call.",
                    plan->id);
    if (hosts.count && !plans_secret(c->w, c->store, get_text(ids, hosts.items[0]), "undo", ret))
        return false;
    if (!*ret)
        return fail(c->w, ERR_UNSUPPORTED,
                    "Plan %s left no change that can still be undone.%s%s" NEXT
                    "Make the change that you want as a new call.",
                    plan->id, lasting.count ? " " : "", lasting.count ? get_text(plan->view, "undo") : "");
    if (lasting.count)
        note(c, "The change cannot be undone on %s, and stays there.", ranges_text(c->arena, &lasting));
    put_words(get(*ret, "arguments"), "host", &hosts);
    json_object_del(*ret, "restore");
    put(put_object(*ret, "restore"), "parts", ids);
    return true;
}
