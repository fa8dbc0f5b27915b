#include "base/lookup.h"

#include "base/json.h"

/* jansson's tables are seeded at random, so no sender can pick names that collide. */
bool lookup_add(struct arena *a, struct lookup *l, const char *name, const void *thing)
{
    if (!name || json_object_get(l->places, name))
        return false;
    if (!l->places)
        l->places = new_object(a);
    return json_object_set_new_nocheck(l->places, name, json_integer((intptr_t)thing)) == 0;
}

void *lookup_find(const struct lookup *l, const char *name)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)(intptr_t)json_integer_value(json_object_get(l->places, name));
}

bool set_add(struct arena *a, struct word_set *set, const char *word)
{
    bool is_new = lookup_add(a, &set->seen, word, word);

    if (is_new)
        words_add(a, &set->words, word);
    return is_new;
}

bool set_has(const struct word_set *set, const char *word)
{
    return lookup_find(&set->seen, word) != NULL;
}

struct word_set set_of(struct arena *a, const struct words *list)
{
    struct word_set set = {0};

    EACH (word, list)
        set_add(a, &set, *word);
    return set;
}
