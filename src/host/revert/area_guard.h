/* The revert around work whose effect is not known: it saves and restores whole areas of lockout.h. */
#pragma once

#include "host/revert/guard.h"
#include "host/revert/lockout.h"

struct area_guard {
    struct call *c;
    struct guard revert;
    unsigned areas; /* a bit for each that is guarded */
    bool armed;
    int64_t tried_ms, heard_ms;
};

unsigned area_bit(const struct lockout_area *area);
/* The globs of the files in those areas that a revert puts back, but for the optional ones. */
struct words area_globs(struct arena *a, unsigned areas);
/* Adds the files of those areas to the revert's. `*ret_is_root` is whether the account may put them back. */
bool area_guard_find_files(struct area_guard *guard, unsigned areas, bool *ret_is_root);
MUST_CHECK bool area_guard_arm(struct area_guard *guard);
/* Holds the revert off while the work runs. False once it may have fired, so that the work must stop. */
bool area_guard_postpone(void *guard);
/* Keeps the change if a new login gets in. Else it fails, as guard_settle() does. True for one never armed. */
MUST_CHECK bool area_guard_settle(struct area_guard *guard);
