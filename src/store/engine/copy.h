#pragma once

#include "store/audit/audit.h"

/*
 * Copies the SQLite database of the state folder into `target`, a shared store that is still empty: all of it
 * or nothing. The file is kept, and no longer opens. `*ret` is the record as it verified in the target.
 */
bool store_copy(struct work *w, struct store *target, struct chain *ret);
