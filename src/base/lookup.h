/* Lookup by name in constant time, for lists whose length a host, API or user decides. Both start as {0}. */
#pragma once

#include "base/text.h"

struct lookup {
    struct json_t *places;
};

/* `thing` must stay where it is, so fill a lookup after its list has stopped growing. The first of a name
 * stays, and a NULL name is passed over: both give false. */
bool lookup_add(struct arena *a, struct lookup *l, const char *name, const void *thing);
/* NULL when there is none. */
void *lookup_find(const struct lookup *l, const char *name);

/* A lookup of the items of a list by one of their fields. */
#define LOOKUP_BY(a, list, field) \
    ({ \
        struct lookup lookup_made = {0}; \
        EACH (lookup_item, list) \
            lookup_add(a, &lookup_made, lookup_item->field, lookup_item); \
        lookup_made; \
    })

/* Each word once, in the order of arrival. */
struct word_set {
    struct words words;
    struct lookup seen;
};

/* Whether it was new. */
bool set_add(struct arena *a, struct word_set *set, const char *word);
bool set_has(const struct word_set *set, const char *word);
struct word_set set_of(struct arena *a, const struct words *list);
