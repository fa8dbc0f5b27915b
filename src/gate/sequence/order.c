/*
 * The order in which parts run. Steps in a row on the same group are one stretch, which goes whole to one host,
 * and then to the others in batches. A read in or after it belongs to it, wherever it looks.
 */
#include "gate/parts/rollout.h"
#include "gate/sequence/state.h"

static bool has_work(const struct part *part)
{
    return !part->plan.nothing_to_do && !part->same_as;
}

struct stretch {
    struct sequence_steps steps;
    const char *group;
    struct word_set hosts;
};

/* With a `wave`, a part for another host of the stretch waits for the wave of that host. */
static void add_round(struct call_state *cs, const struct sequence_step *one, const struct stretch *stretch,
                      const struct word_set *wave)
{
    struct round round = {one};

    EACH (part, &one->parts)
        if (has_work(*part) &&
            (!wave || set_has(wave, (*part)->name) || !set_has(&stretch->hosts, (*part)->name)))
            *PUSH(cs->work.arena, &round.parts) = *part;
    if (round.parts.count)
        *PUSH(cs->work.arena, &sequence_of(cs)->rounds) = round;
}

static void add_wave(struct call_state *cs, const struct stretch *stretch, const struct words *hosts)
{
    struct word_set wave = set_of(cs->work.arena, hosts);

    EACH (one, &stretch->steps)
        add_round(cs, *one, stretch, &wave);
}

/* A host that is as asked already would prove nothing. */
static const char *canary_of(const struct stretch *stretch)
{
    EACH (one, &stretch->steps)
        EACH (part, &(*one)->parts)
            if (has_work(*part) && (*part)->plan.changes_host)
                return (*part)->name;
    return NULL;
}

static void add_stretch(struct call_state *cs, struct stretch *stretch)
{
    struct arena *a = cs->work.arena;
    struct sequence *sequence = sequence_of(cs);
    const char *canary = canary_of(stretch);
    struct words others = {0};
    unsigned traits = 0;

    EACH (part, &stretch->steps.items[0]->parts)
        if (set_add(a, &stretch->hosts, (*part)->name) && !text_is((*part)->name, canary))
            words_add(a, &others, (*part)->name);
    EACH (one, &stretch->steps)
        traits |= (*one)->traits;
    size_t batch = canary ? rollout_batch(cs->call.config, traits, stretch->hosts.words.count) : others.count;
    if (canary)
        add_wave(cs, stretch, &(struct words){&canary, 1});
    for (size_t from = 0; from < others.count; from += batch)
        add_wave(cs, stretch, &(struct words){others.items + from, MIN(batch, others.count - from)});
    if (!canary || !others.count)
        return;
    size_t first = stretch->steps.items[0]->number, last = first + stretch->steps.count - 1;
    sequence->order = arena_printf(a, "%s%s%s to %s first, then to %s at a time.",
                                   sequence->order ? sequence->order : "", sequence->order ? " " : "",
                                   first == last ? arena_printf(a, "Step %zu goes", first)
                                                 : arena_printf(a, "Steps %zu to %zu go", first, last),
                                   canary, batch > 1 ? arena_printf(a, "up to %zu", batch) : "one");
}

void sequence_order(struct call_state *cs)
{
    struct sequence *sequence = sequence_of(cs);
    const struct sequence_steps *all = &sequence->steps;

    sequence->rounds = (struct rounds){0};
    sequence->order = NULL;
    for (size_t at = 0; at < all->count;) {
        struct stretch stretch = {{all->items + at, 1}, all->items[at]->group};

        for (at++; stretch.group && at < all->count &&
                   (!all->items[at]->changes || text_is(all->items[at]->group, stretch.group));
             at++)
            stretch.steps.count++;
        if (stretch.group)
            add_stretch(cs, &stretch);
        else
            add_round(cs, stretch.steps.items[0], NULL, NULL);
    }
}
