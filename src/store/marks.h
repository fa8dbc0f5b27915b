/* Small facts that every process of one state must agree on. */
#pragma once

#include "store/store.h"

/* `*ret` is NULL when it is not set. */
bool marks_get(struct work *w, struct store *s, const char *name, json_t **ret);
/* NULL removes it. */
bool marks_set(struct work *w, struct store *s, const char *name, const json_t *value);

struct console {
    const char *url;
    bool shared; /* `serve --http`, and not `opsgate console` */
};

/* It counts for as long as this store is open. */
bool consoles_announce(struct work *w, struct store *s, const struct console *console);
/* One that runs now, a shared one first. No url when none does. */
bool consoles_find(struct work *w, struct store *s, struct console *ret);
