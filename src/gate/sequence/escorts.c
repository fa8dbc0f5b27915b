/* When the toolsets' escorts begin and end on each host. What they do is in gate/tool/escort.h. */
#include "gate/sequence/state.h"
#include "gate/tool/escort.h"

struct escorted_host {
    const char *name;
    const struct escort *escort;
    void *state;
    size_t guarded_until, watched_until; /* counts of rounds; the first is 0 once its revert is settled */
};

static const struct part *part_on(const struct round *round, const char *host)
{
    struct part *const *part = FIND(one, &round->parts, text_is((*one)->step->host, host));

    return part ? *part : NULL;
}

/* A revert does not outlast a reboot. A single change needs none beside its own, unless it has none. */
size_t escort_guarded_until(const struct sequence *sequence, const char *host)
{
    size_t until = 0, changes = 0;

    EACH (round, &sequence->rounds) {
        const struct part *part = part_on(round, host);

        if (!part || !part->plan.changes_host)
            continue;
        if (part->step->ends_uptime)
            break;
        if (part->step->is_free_form || (part->step->risks_lockout && changes))
            until = (size_t)(round - sequence->rounds.items) + 1;
        changes++;
    }
    return until;
}

/* The first cause is the one that counts, but for a lock-out, which explains whatever came with it. */
static bool note_failure(struct call_state *cs)
{
    struct sequence *sequence = sequence_of(cs);

    sequence->failure.is_unknown |= cs->work.failure.code == ERR_OUTCOME_UNKNOWN;
    const char *cause = work_clear_error(&cs->work);
    sequence->failure.cause =
        sequence->failure.cause ? arena_printf(cs->work.arena, "%s %s", sequence->failure.cause, cause) : cause;
    return false;
}

static bool begin(struct call_state *cs, const struct escort *escort, const struct host *host)
{
    struct arena *a = cs->work.arena;
    struct sequence *sequence = sequence_of(cs);
    struct escorted_host *one = NEW(a, struct escorted_host);
    json_t *plans = new_array(a);
    struct escorted_steps steps = {host, plans};

    *one = (struct escorted_host){host->name, escort,
                                  .guarded_until = host->ssh ? escort_guarded_until(sequence, host->name) : 0};
    for (size_t at = 0; at < sequence->rounds.count; at++) {
        const struct part *part = part_on(&sequence->rounds.items[at], host->name);

        if (part)
            one->watched_until = at + 1;
        if (!part || !part->plan.changes_host)
            continue;
        json_array_append(plans, part->plan.view);
        steps.guarded += at < one->guarded_until;
        steps.free_form |= at < one->guarded_until && part->step->is_free_form;
    }
    if (!(one->state = escort->begin(&cs->call, &steps)))
        return note_failure(cs);
    *PUSH(a, &sequence->escorts) = one;
    return true;
}

bool escorts_begin_round(struct call_state *cs, const struct round *round)
{
    EACH (part, &round->parts) {
        const char *name = (*part)->step->host;
        const struct host *host =
            name && (*part)->plan.changes_host ? config_host(cs->call.config, name) : NULL;

        if (!host || ANY(one, &sequence_of(cs)->escorts, text_is((*one)->name, name)))
            continue;
        for (const struct toolset *const *toolset = cs->call.gate->toolsets; *toolset; toolset++)
            if ((*toolset)->escort && !begin(cs, (*toolset)->escort, host))
                return false;
        escorts_tick(cs);
    }
    return true;
}

void escorts_tick(struct call_state *cs)
{
    EACH (one, &sequence_of(cs)->escorts)
        if ((*one)->guarded_until)
            (*one)->escort->hold_revert((*one)->state);
}

static bool settle(struct call_state *cs, struct escorted_host *one)
{
    one->guarded_until = 0;
    bool kept = one->escort->settle_revert(one->state) || note_failure(cs);
    escorts_tick(cs);
    return kept;
}

void escorts_settle(struct call_state *cs)
{
    EACH (one, &sequence_of(cs)->escorts)
        if ((*one)->guarded_until)
            settle(cs, *one);
}

static bool finds_all_running(struct call_state *cs, const struct escorted_host *one)
{
    json_t *casualties = new_array(cs->work.arena);
    struct words names = {0};

    if (!one->escort->find_casualties(one->state, casualties)) {
        note(&cs->call, "Whether the services of %s still run was not seen. %s", one->name,
             work_clear_error(&cs->work));
        return true;
    }
    EACH_ITEM (casualty, casualties)
        words_add(cs->work.arena, &names, get_text(casualty, "name"));
    if (names.count)
        sequence_of(cs)->failure.cause =
            arena_printf(cs->work.arena, "On %s, %s ran before the plan and has failed.", one->name,
                         words_join(cs->work.arena, &names, ", "));
    return !names.count;
}

bool escorts_end_round(struct call_state *cs, const struct round *round)
{
    size_t done = (size_t)(round - sequence_of(cs)->rounds.items) + 1;

    EACH (one, &sequence_of(cs)->escorts)
        if (((*one)->guarded_until == done && !settle(cs, *one)) ||
            ((*one)->watched_until == done && !finds_all_running(cs, *one)))
            return false;
    return true;
}

json_t *escorts_find_casualties(struct call_state *cs, struct words *ret_unseen)
{
    json_t *casualties = new_array(cs->work.arena);

    *ret_unseen = (struct words){0};
    EACH (one, &sequence_of(cs)->escorts)
        if (!(*one)->escort->find_casualties((*one)->state, casualties))
            words_addf(cs->work.arena, ret_unseen, "Whether the services of %s run was not seen. %s",
                       (*one)->name, work_clear_error(&cs->work));
    return casualties;
}
