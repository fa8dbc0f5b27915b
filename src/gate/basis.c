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
#include "gate/pipeline.h"
#include "gate/protect.h"

#define NAMED_AT_MOST 5

/* Keyed, since a fact may be a file's content, and a plain hash would let a weak secret in it be guessed. */
static const char *digest(const struct passage *p, const char *text)
{
    return digest_hmac(p->work.arena, p->plan.digest_key, text);
}

void basis_note_shown(struct passage *p, const char *identity, const char *text)
{
    put_text(p->plan.shown, DIGEST_OF(p->work.arena, identity), text);
}

static void note_affected_targets(struct passage *p)
{
    EACH (each, &p->plan.targets) {
        const struct target *target = *each;

        if (!target->bystander)
            continue;
        const char *text =
            arena_printf(p->work.arena, "It also affects the %s %s%s%s.", resource_name(target->kind),
                         target->name, target->host ? " on " : "", target->host ? target->host->name : "");
        basis_note_shown(p, text, text);
    }
}

static struct words shown_digests(const struct passage *p)
{
    struct arena *a = p->work.arena;
    struct words all = get_words(a, p->stored_basis, "shown");

    EACH_MEMBER (identity, text, p->plan.shown)
        words_add(a, &all, digest(p, identity));
    all = set_of(a, &all).words;
    words_sort(&all);
    return all;
}

bool basis_seal(struct passage *p)
{
    struct arena *a = p->work.arena;
    struct plan *plan = &p->plan;

    if (!(plan->digest_key = store_constant(&p->work, p->call.store, "secret")))
        return false;
    note_affected_targets(p);
    plan->fingerprint = plan->facts_digest = digest(p, json_canonical(a, plan->facts));
    struct words shown = shown_digests(p);
    EACH (one, &shown)
        plan->fingerprint = DIGEST_OF(a, plan->fingerprint, *one);
    return true;
}

json_t *basis_of(const struct passage *p)
{
    struct arena *a = p->work.arena;
    json_t *basis = new_object(a), *facts = put_object(basis, "facts");
    struct words shown = shown_digests(p);

    put(basis, "locks", locks_to_json(a, &p->plan.locks));
    put_words(basis, "shown", &shown);
    EACH_MEMBER (name, value, p->plan.facts)
        put_printf(facts, name, "%.16s", digest(p, json_canonical(a, value)));
    return basis;
}

bool basis_load(struct passage *p)
{
    return p->stored_basis || plans_secret(&p->work, p->call.store, p->stored.id, "basis", &p->stored_basis);
}

struct locks basis_locks(struct arena *a, const json_t *basis)
{
    return locks_from_json(a, get(basis, "locks"));
}

static const char *first_few(struct arena *a, struct words words, const char *between)
{
    size_t more = words.count - MIN(words.count, NAMED_AT_MOST);

    words.count -= more;
    if (more)
        words_add(a, &words, arena_printf(a, "and %zu more", more));
    return words_join(a, &words, between);
}

static struct words moved_facts(const struct passage *p)
{
    struct arena *a = p->work.arena;
    const json_t *then = get(p->stored_basis, "facts"), *now = get(basis_of(p), "facts");
    struct word_set names = {0};

    EACH_MEMBER (name, value, now)
        if (!json_equal(value, get(then, name)))
            set_add(a, &names, get(p->plan.gate_facts, name) ? get_text(p->plan.gate_facts, name) : name);
    EACH_MEMBER (name, value, names.words.count ? NULL : then)
        if (!get(now, name))
            set_add(a, &names, name);
    return names.words;
}

const char *basis_difference(const struct passage *p)
{
    struct arena *a = p->work.arena;
    struct words seen = get_words(a, p->stored_basis, "shown"), news = {0}, sentences = {0};
    struct word_set was_shown = set_of(a, &seen);

    if (!p->stored_basis)
        return NULL;
    struct words moved = moved_facts(p);
    EACH_MEMBER (identity, text, p->plan.shown)
        if (!set_has(&was_shown, digest(p, identity)))
            words_add(a, &news, json_string_value(text));
    if (moved.count)
        words_add(a, &sentences, arena_printf(a, "These are not as they were: %s.", first_few(a, moved, ", ")));
    if (news.count)
        words_add(a, &sentences, arena_printf(a, "The plan did not show this: %s", first_few(a, news, " ")));
    return sentences.count ? words_join(a, &sentences, " ") : NULL;
}
