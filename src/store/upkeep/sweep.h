#pragma once

#include "store/store.h"

/*
 * Settles what dead processes left: an intent without an outcome becomes "unknown", their locks are freed and
 * their jobs end. Also expires plans and erases secrets that are no longer needed. Cheap when there is nothing.
 */
bool store_sweep(struct work *w, struct store *s);
/* For a plan whose end could not be written. This process's next sweep that can write settles it. */
void store_abandon(int64_t owner, const char *plan_id);
