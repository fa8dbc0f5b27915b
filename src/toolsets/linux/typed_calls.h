/* From a shell line that opsgate does not run to the calls of its own tools that do the same. */
#pragma once

#include "base/json.h"

/*
 * A list of {tool, arguments}, in order. It is empty unless every command of the line has an exact counterpart,
 * so that it never sends a model to do half of what it meant.
 */
json_t *typed_calls_for(struct arena *a, const char *text);
