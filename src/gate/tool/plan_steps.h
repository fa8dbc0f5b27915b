/* For a tool that is a plan of steps. */
#pragma once

#include "gate/tool/registry.h"

#define STEPS_LIMIT 20
#define WITHIN_LIMIT 3600

/* What is wrong with a step's form, as a sentence, or NULL. Its arguments' values are not looked at. */
const char *step_problem(struct arena *a, const struct gate *gate, const json_t *spelt);
/* The same for the names of its tool and its arguments, which a call would have checked with their values. */
const char *step_misspelling(struct arena *a, const struct gate *gate, const json_t *spelt);
