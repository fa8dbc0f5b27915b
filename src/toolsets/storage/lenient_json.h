/* Numbers in JSON from programs that write them differently from one release to the next. */
#pragma once

#include "base/json.h"

/* A number, a text of digits, or an object's `value`. Anything else is false, never 0. */
bool lenient_int(const json_t *value, int64_t *ret);
int64_t lenient_int_or(const json_t *value, int64_t otherwise);
/* Null when it is not a number. */
void put_lenient_int(json_t *object, const char *key, const json_t *value);
