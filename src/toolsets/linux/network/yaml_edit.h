/* Small changes to somebody's YAML that leave its comments and layout alone. */
#pragma once

#include "base/json.h"
#include "base/work.h"

/* With every scalar as a text; an empty object for an empty file. NULL on failure. */
json_t *yaml_to_json(struct work *w, const char *file, const char *text);
/* The text with the value under these keys replaced, in flow style. As it was when there is no such key, and
 * NULL when anything else would then read otherwise. */
const char *yaml_with_value(struct arena *a, const char *text, const char *const keys[], const json_t *value);
/* Block style, for a file of our own. */
const char *yaml_from_json(struct arena *a, const json_t *object);
