#include "gate/parts/progress.h"

#include "base/formats/ranges.h"
#include "gate/parts/fold.h"
#include "gate/parts/rollout.h"
#include "gate/sequence/sequence.h"

/* Beyond so many rows, hosts with the same outcome share one without a message. */
#define ROWS_WITH_MESSAGE 50

struct progress {
    struct arena *arena;
    json_t *rows; /* by all that they say */
    struct word_set seen;
};

static void add(struct progress *p, int64_t number, const char *outcome, const char *host, const char *message)
{
    if (json_object_size(p->rows) >= ROWS_WITH_MESSAGE)
        message = NULL;
    const char *folded = message && host ? fold_without_name(p->arena, message, host) : message;
    json_t *row =
        put_object(p->rows, arena_printf(p->arena, "%" PRId64 " %s %s", number, outcome, folded ? folded : ""));

    if (number)
        put_int(row, "step", number);
    put_text(row, "outcome", outcome);
    put_text(row, "message", get(row, "hosts") ? folded : message);
    if (host) {
        push_text(put_array(row, "hosts"), host);
        set_add(p->arena, &p->seen, arena_strdup(p->arena, host));
    }
}

static bool add_stored_part(struct work *w, struct store *store, struct progress *p, const char *id)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work aside = {&scratch};
    struct stored_plan part, undo;

    if (!plans_get(&aside, store, id, &part) || !plans_undo_of(&aside, store, id, &undo))
        return work_adopt(w, &aside.failure);
    const char *refusal = part.state == PLAN_STALE ? part.reason : NULL;
    enum part_outcome outcome = refusal ? PART_FAILED : part_outcome_of_stored(&part);
    if (outcome != PART_NOT_TRIED && !get_bool(part.view, "rolls_back"))
        add(p, get_int(part.view, "step"),
            part.state == PLAN_RUNNING   ? "running"
            : undo.state == PLAN_APPLIED ? "undone"
                                         : part_outcome_names[outcome],
            part.host, refusal ? refusal : get_text(part.result, "error"));
    return true;
}

static struct word_set expanded(struct arena *a, struct words ranges)
{
    struct words names = {0};

    EACH (range, &ranges)
        ranges_expand(a, *range, HOSTS_LIMIT, &names);
    return set_of(a, &names);
}

/* A host on which nothing began has no part that ran. */
static void add_untouched_hosts(struct progress *p, const struct stored_plan *plan)
{
    struct arena *a = p->arena;
    struct words listed = rollout_listed_hosts(a, plan->view);
    struct word_set failed = expanded(a, get_words(a, plan->result, "failed_hosts")),
                    idle = expanded(a, text_split(a, get_text(plan->view, "nothing_to_do_on"), ", "));

    EACH (host, &listed)
        if (set_has(&p->seen, *host))
            continue;
        else if (set_has(&failed, *host))
            add(p, 0, "failed", *host, NULL);
        else
            add(p, 0,
                set_has(&idle, *host) ? "unchanged"
                : plan_has_run(plan)  ? "not_tried"
                                      : "waiting",
                *host, NULL);
}

/* Only the result knows of checks, which are no stored parts. */
static json_t *reported_steps(struct arena *a, const struct stored_plan *plan)
{
    json_t *rows = keep(a, json_deep_copy(get(plan->result, "steps")));

    EACH_ITEM (row, rows)
        json_object_del(row, "result");
    return rows;
}

json_t *parts_progress(struct work *w, struct store *store, const struct stored_plan *plan)
{
    struct progress p = {w->arena, new_object(w->arena)};
    json_t *rows = new_array(w->arena);
    struct words ids;

    if (get(plan->result, "steps"))
        return reported_steps(w->arena, plan);
    if (!plans_part_ids(w, store, plan->id, &ids) || !ALL(id, &ids, add_stored_part(w, store, &p, *id)))
        return NULL;
    if (!plan_is_sequence(plan))
        add_untouched_hosts(&p, plan);
    EACH_MEMBER (key, row, p.rows) {
        struct words hosts = get_words(w->arena, row, "hosts");

        put_text(row, "hosts", hosts.count ? ranges_text(w->arena, &hosts) : NULL);
        json_array_append(rows, row);
    }
    return rows;
}
