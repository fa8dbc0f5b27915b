/*
 * The host keys that are pinned in the state folder's `servers`. ssh reads and writes them as files, so on a
 * shared store each gate keeps its files equal to a table. On SQLite these do nothing.
 */
#pragma once

#include "store/store.h"

/* Both ways. Where two gates pinned different keys, the one that was stored first stands. */
bool pins_share(struct work *w, struct store *s);
/* The same, but without asking the database unless a file has changed here. */
bool pins_publish(struct work *w, struct store *s);
