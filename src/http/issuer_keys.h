/* An issuer's public keys: fetched when first needed, again as they age, and when a JWT names a new one. */
#pragma once

#include "base/json.h"
#include "base/work.h"

struct issuer_keys;

struct issuer_keys *issuer_keys_new(struct arena *a, const json_t *settings);
/* A list of JWKs in the work's arena. `wanted_id` may be NULL. NULL on failure. */
json_t *issuer_keys_get(struct work *w, struct issuer_keys *keys, const char *wanted_id);
