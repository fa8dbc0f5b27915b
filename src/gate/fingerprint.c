/*
 * What a plan rests on: the tool's facts, the locks, and the warnings and affected targets that were shown.
 * Its fingerprint is a digest of these, and the basis is stored with the plan so that a later planning can be
 * compared with it.
 *
 * A warning that has gone takes nothing from an approval, and people often remove its cause before they
 * approve. So a later fingerprint also counts in what was shown the first time, and only something new moves
 * it.
 */
#include "base/digest.h"
#include "gate/protect/protect.h"
#include "gate/state.h"

#define NAMED_AT_MOST 5

/* Keyed, since a fact may be a file's content, and a plain hash would let a weak secret in it be guessed. */
static const char *digest(const struct call_state *cs, const char *text)
{
    return digest_hmac(cs->work.arena, cs->plan.digest_key, text);
}

void fingerprint_note_shown(struct call_state *cs, const char *identity, const char *text)
{
    put_text(cs->plan.shown, DIGEST_OF(cs->work.arena, identity), text);
}

static void note_affected_targets(struct call_state *cs)
{
    EACH (each, &cs->plan.targets) {
        const struct target *target = *each;

        if (!target->affected_only)
            continue;
        const char *text =
            arena_printf(cs->work.arena, "It also affects the %s %s%s%s.", resource_name(target->kind),
                         target->name, target->host ? " on " : "", target->host ? target->host->name : "");
        fingerprint_note_shown(cs, text, text);
    }
}

static struct words shown_digests(const struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct words all = get_words(a, cs->stored_basis, "shown");

    EACH_MEMBER (identity, text, cs->plan.shown)
        words_add(a, &all, digest(cs, identity));
    all = set_of(a, &all).words;
    words_sort(&all);
    return all;
}

bool fingerprint_take(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct plan *plan = &cs->plan;

    if (!(plan->digest_key = store_constant(&cs->work, cs->call.store, "secret")))
        return false;
    note_affected_targets(cs);
    plan->fingerprint = plan->facts_digest = digest(cs, json_canonical(a, plan->facts));
    struct words shown = shown_digests(cs);
    EACH (one, &shown)
        plan->fingerprint = DIGEST_OF(a, plan->fingerprint, *one);
    return true;
}

json_t *basis_of(const struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    json_t *basis = new_object(a), *facts = put_object(basis, "facts");
    struct words shown = shown_digests(cs);

    put(basis, "locks", locks_to_json(a, &cs->plan.locks));
    put_words(basis, "shown", &shown);
    put(basis, "reach", cs->is_part ? NULL : grant_reach_to_json(a, &cs->plan.reach));
    EACH_MEMBER (name, value, cs->plan.facts)
        put_printf(facts, name, "%.16s", digest(cs, json_canonical(a, value)));
    return basis;
}

bool basis_load(struct call_state *cs)
{
    return cs->stored_basis ||
           plans_secret(&cs->work, cs->call.store, cs->stored.id, "basis", &cs->stored_basis);
}

static const char *first_few(struct arena *a, struct words words, const char *between)
{
    size_t more = words.count - MIN(words.count, NAMED_AT_MOST);

    words.count -= more;
    if (more)
        words_addf(a, &words, "and %zu more", more);
    return words_join(a, &words, between);
}

static struct words moved_facts(const struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    const json_t *then = get(cs->stored_basis, "facts"), *now = get(basis_of(cs), "facts");
    struct word_set names = {0};

    EACH_MEMBER (name, value, now)
        if (!json_equal(value, get(then, name)))
            set_add(a, &names, get(cs->plan.gate_facts, name) ? get_text(cs->plan.gate_facts, name) : name);
    EACH_MEMBER (name, value, names.words.count ? NULL : then)
        if (!get(now, name))
            set_add(a, &names, name);
    return names.words;
}

const char *basis_difference(const struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct words seen = get_words(a, cs->stored_basis, "shown"), news = {0}, sentences = {0};
    struct word_set was_shown = set_of(a, &seen);

    if (!cs->stored_basis)
        return NULL;
    struct words moved = moved_facts(cs);
    EACH_MEMBER (identity, text, cs->plan.shown)
        if (!set_has(&was_shown, digest(cs, identity)))
            words_add(a, &news, json_string_value(text));
    if (moved.count)
        words_addf(a, &sentences, "These are not as they were: %s.", first_few(a, moved, ", "));
    if (news.count)
        words_addf(a, &sentences, "The plan did not show this: %s", first_few(a, news, " "));
    return sentences.count ? words_join(a, &sentences, " ") : NULL;
}
