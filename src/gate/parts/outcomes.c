/* What the stored parts of a roll-out tell: the fate of each host, and how to undo it there. */
#include "base/formats/ranges.h"
#include "gate/parts/parts.h"

const char *rollout_part_id(struct arena *a, const char *plan_id, size_t position)
{
    return arena_printf(a, "%s-%zu", plan_id, position + 1);
}

const char *rollout_put_fates(struct call *c, const struct words by_fate[FATES])
{
    static const char *const words[FATES] = {"changed", "unchanged", "failed", "unknown", "not tried"};
    struct arena *a = c->arena;
    struct words counts = {0};

    for (size_t fate = 0; fate < FATES; fate++) {
        struct words names = by_fate[fate];

        if (names.count)
            words_add(a, &counts, arena_printf(a, "%zu %s", names.count, words[fate]));
        group_put_names(a, c->result, arena_printf(a, "%s_hosts", text_swap(a, words[fate], " ", '_')), &names);
    }
    return words_join(a, &counts, ", ");
}

static enum fate fate_of(const struct stored_plan *part)
{
    if (text_is(part->state, "applied"))
        return get_bool(part->result, "changed") ? FATE_CHANGED : FATE_UNCHANGED;
    if (text_is(part->state, "failed"))
        return FATE_FAILED;
    return text_in(part->state, WORDS("unknown", "running")) ? FATE_UNKNOWN : FATE_NOT_TRIED;
}

/* A host whose turn never came has no part. */
static bool load_part(struct call *c, const char *id, json_t *parts)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct stored_plan part, undo;
    bool can_undo = false;

    if (!plans_get(&w, c->store, id, &part) || !plans_can_undo(&w, c->store, id, &can_undo) ||
        !plans_undo_of(&w, c->store, id, &undo))
        return w.failure.code == ERR_NOT_FOUND || work_adopt(c->w, &w.failure);
    json_t *row = put_object(parts, part.host);
    put_text(row, "id", id);
    put_int(row, "fate", fate_of(&part));
    put_bool(row, "can_undo", can_undo);
    put_bool(row, "undone", undo.id != NULL);
    put_bool(row, "lasts", fate_of(&part) == FATE_CHANGED && !get_bool(part.view, "undoable"));
    return true;
}

/* By host. NULL on failure. */
static json_t *load_parts(struct call *c, const struct stored_plan *plan)
{
    json_t *parts = new_object(c->arena);

    for (size_t at = 0; at < (size_t)get_int(plan->view, "host_count"); at++)
        if (!load_part(c, rollout_part_id(c->arena, plan->id, at), parts))
            return NULL;
    return parts;
}

bool rollout_recall_fates(struct call *c, const struct stored_plan *plan)
{
    const json_t *parts = load_parts(c, plan);
    struct words by_fate[FATES] = {0}, hosts = group_listed_hosts(c->arena, plan->view);

    if (!parts)
        return false;
    EACH_MEMBER (host, part, parts)
        words_add(c->arena, &by_fate[get_int(part, "fate")], host);
    EACH (host, &hosts)
        if (!get(parts, *host) && !get(get(plan->view, "same_machine"), *host))
            words_add(c->arena, &by_fate[FATE_NOT_TRIED], *host);
    say(c, "The process of plan %s died: %s.", plan->id, rollout_put_fates(c, by_fate));
    return true;
}

static bool compose_undo(struct call *c, const struct stored_plan *plan, const json_t *parts, json_t **ret)
{
    json_t *ids = new_object(c->arena);
    struct words hosts = {0}, lasting = {0};
    bool undone = false;

    EACH_MEMBER (host, part, parts) {
        undone |= get_bool(part, "undone");
        if (get_bool(part, "lasts"))
            words_add(c->arena, &lasting, host);
        if (!get_bool(part, "can_undo"))
            continue;
        words_add(c->arena, &hosts, host);
        put(ids, host, get(part, "id"));
    }
    *ret = NULL;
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

bool rollout_undo(struct call *c, const struct stored_plan *plan, json_t **ret)
{
    const json_t *parts = load_parts(c, plan);

    return parts && compose_undo(c, plan, parts, ret);
}
