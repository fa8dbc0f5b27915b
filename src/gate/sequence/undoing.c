/* What the store knows of a plan's steps: which ran, and how to take them back. */
#include "base/formats/ranges.h"
#include "gate/sequence/state.h"

struct stored_step {
    const char *id, *host, *tool;
    int64_t number;
    enum part_outcome outcome;
    bool follows_undo, rolls_back, can_undo, undone, lasts;
};

struct stored_steps {
    struct stored_step *items;
    size_t count;
};

/* In an arena of its own, since a stored plan is large and there may be thousands. */
static bool load_step(struct call *c, const char *id, struct stored_step *ret)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct stored_plan part, undo;
    bool can_undo;

    if (!plans_get(&w, c->store, id, &part) || !plans_can_undo(&w, c->store, id, &can_undo) ||
        !plans_undo_of(&w, c->store, id, &undo))
        return work_adopt(c->w, &w.failure);
    *ret = (struct stored_step){
        .id = id,
        .host = arena_strdup(c->arena, part.host),
        .tool = arena_strdup(c->arena, part.tool),
        .number = get_int(part.view, "step"),
        .outcome = part_outcome_of_stored(&part),
        .follows_undo = get_bool(part.view, "follows_undo"),
        .rolls_back = get_bool(part.view, "rolls_back"),
        .can_undo = can_undo,
        .undone = undo.id != NULL,
    };
    ret->lasts = ret->outcome == PART_CHANGED && !part.undoable;
    return true;
}

static bool load_steps(struct call *c, const char *plan_id, struct stored_steps *ret)
{
    struct words ids;

    *ret = (struct stored_steps){0};
    return plans_part_ids(c->w, c->store, plan_id, &ids) &&
           ALL(id, &ids, load_step(c, *id, PUSH(c->arena, ret)));
}

static void add_undo_step(json_t *steps, const struct stored_steps *all, int64_t number, bool follows_undo)
{
    json_t *parts = NULL;

    EACH (one, all) {
        if (one->number != number || one->follows_undo != follows_undo || one->rolls_back || !one->can_undo)
            continue;
        if (!parts) {
            json_t *added = push_object(steps);

            put_int(added, "step", number);
            parts = put_object(added, "parts");
        }
        put_text(parts, one->host ? one->host : "", one->id);
    }
}

/* The last step is undone first. What had read the files then reads them again, in the first order. */
bool undo_steps_of(struct call *c, const char *plan_id, json_t **ret, struct words *ret_lasting)
{
    struct stored_steps all;
    int64_t last = 0;

    *ret = new_array(c->arena);
    *ret_lasting = (struct words){0};
    if (!load_steps(c, plan_id, &all))
        return false;
    EACH (one, &all) {
        last = MAX(last, one->number);
        if (one->lasts && !one->rolls_back)
            words_add_once(c->arena, ret_lasting, arena_printf(c->arena, "%" PRId64, one->number));
    }
    for (int64_t number = last; number > 0; number--)
        add_undo_step(*ret, &all, number, false);
    for (int64_t number = 1; number <= last; number++)
        add_undo_step(*ret, &all, number, true);
    return true;
}

void undo_steps_add(struct call_state *cs, const json_t *spelt, struct sequence_steps *steps, bool rolls_back)
{
    struct arena *a = cs->work.arena;

    EACH_ITEM (one, spelt) {
        struct sequence_step *added =
            sequence_add_step(a, steps, rolls_back ? (size_t)get_int(one, "step") : one_at + 1);
        struct words hosts = {0};

        EACH_MEMBER (host, id, get(one, "parts")) {
            struct part *part = sequence_add_part(cs, added, *host ? host : NULL, "plan_undo", NULL);

            part->undo_of = json_string_value(id);
            part->step->rolls_back = rolls_back;
            words_add(a, &hosts, host);
        }
        added->group = hosts.count > 1 ? ranges_text(a, &hosts) : NULL;
    }
}

bool sequence_undo_call(struct call *c, const struct stored_plan *plan, json_t **ret)
{
    struct stored_steps all;
    struct words lasting;
    json_t *steps;

    if (!undo_steps_of(c, plan->id, &steps, &lasting) || !load_steps(c, plan->id, &all))
        return false;
    const char *stays = arena_printf(c->arena, "Step%s %s of plan %s cannot be undone.", plural(lasting.count),
                                     words_join(c->arena, &lasting, ", "), plan->id);
    if (!json_array_size(steps) && ANY(one, &all, one->undone))
        return fail(c->w, ERR_CONFLICT,
                    "Plan %s has been undone or rolled back already, as far as it can be." NEXT
                    "A change is undone once. Make the change that you want as a new call.",
                    plan->id);
    if (!json_array_size(steps))
        return fail(c->w, ERR_UNSUPPORTED,
                    "Plan %s left no change that can still be undone.%s%s" NEXT
                    "Make the change that you want as a new call.",
                    plan->id, lasting.count ? " " : "", lasting.count ? stays : "");
    *ret = keep(c->arena,
                json_pack("{s:s, s:{s:[{s:s, s:{s:s}}]}, s:{s:O}}", "tool", "plan_create", "arguments", "steps",
                          "tool", "plan_undo", "arguments", "plan_id", plan->id, "restore", "steps", steps));
    put_text(get(*ret, "restore"), "stays", lasting.count ? stays : NULL);
    return true;
}

bool sequence_recall(struct call *c, const struct stored_plan *plan)
{
    json_t *rows = put_array(c->result, "steps");
    struct stored_steps all;

    if (!load_steps(c, plan->id, &all))
        return false;
    EACH (one, &all) {
        if (one->rolls_back)
            continue;
        json_t *row = push_object(rows);
        put_int(row, "step", one->number);
        put_text(row, "tool", one->tool);
        put_text(row, "host", one->host);
        put_text(row, "outcome", part_outcome_names[one->outcome]);
        if (one->undone)
            put_bool(row, "undone", true);
    }
    say(c, "The process of plan %s died. `steps` has the changes that it had begun; no other was made.",
        plan->id);
    return true;
}
