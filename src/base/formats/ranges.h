/* Names with ranges, as Ansible writes them: web[01:20], db-[a:f], node[0:30:10]. */
#pragma once

#include "base/text.h"

/* Adds the names until `names` holds `limit`. Returns what is wrong with the pattern, or NULL. */
const char *ranges_expand(struct arena *a, const char *pattern, size_t limit, struct words *names);
/* The same names in the same order, with each run of three or more as a range. */
struct words ranges_of(struct arena *a, const struct words *names);
/* Those ranges, with commas between. */
const char *ranges_text(struct arena *a, const struct words *names);
