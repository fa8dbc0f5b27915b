/* Signed JWTs, through cjose, which is loaded on first use. */
#pragma once

#include "base/json.h"
#include "base/work.h"

bool jose_load(struct work *w);
/* Not verified. NULL unless it names an algorithm that we take: never "none", never a shared secret. */
json_t *jose_header(struct arena *a, const char *jwt);
/* NULL unless `key`, a JWK, is meant for this signature and proves it. */
json_t *jose_verified_claims(struct arena *a, const char *jwt, const json_t *header, const json_t *key);
