/* Variables against a role's argument spec, so that what Ansible would reject is refused before approval. */
#pragma once

#include "base/json.h"
#include "base/work.h"

/*
 * Ansible lets "5" pass as a number and "false" as a switch, and then leaves them texts, of which "false" is
 * true. So this converts them, in place; without a spec, a switch is known by its default.
 */
bool spec_apply(struct work *w, const json_t *options, const json_t *defaults, json_t *variables);
