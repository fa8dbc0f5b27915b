/* Masks values that are known to be secret wherever they turn up, whatever name they stand under. */
#pragma once

#include "base/json.h"

/* With more than this, searching for each would take too long, and every value is masked. */
#define KNOWN_SECRETS_LIMIT 5000

/* Adds the value in each form in which it gets printed: whole, escaped for JSON, and line by line. */
void known_secrets_add(struct arena *a, struct words *secrets, const char *value);
/*
 * Whether a secret that was found beside its name could also be an ordinary word or number, as "postgres" and
 * "5432" can. To mask such a one elsewhere would give it away.
 */
bool known_secret_is_ordinary(struct bytes value);
/* One of under four bytes is masked only where it is the whole text. */
const char *known_secrets_mask(struct arena *a, const char *text, const struct words *secrets);
/* In place, at any depth. `value` may be NULL. */
void known_secrets_mask_json(json_t *value, const struct words *secrets);
