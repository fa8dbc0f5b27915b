/* From a wish to the steps that fulfil it in one firewall, live and saved. Nothing here touches a host. */
#pragma once

#include "base/json.h"
#include "host/firewall/firewalls.h"

/*
 * A rule with this effect in the chain, and in its saved twin. It replaces one for the same traffic with the
 * other effect. No step is added where the rule is in its place already.
 */
void steps_add_rule(struct arena *a, const struct firewall *f, const struct chain *chain,
                    const struct traffic *traffic, enum effect effect, struct rule_steps *steps);
/* Every rule with this id. */
void steps_delete_rule(struct arena *a, const struct firewall *f, const char *id, struct rule_steps *steps);
/* The chain's rules once the steps are made. */
struct filter_rules steps_outcome(struct arena *a, const struct rule_steps *steps, const struct chain *chain);
/* The saved file's text with the steps for it made. */
const char *steps_edit_file(struct arena *a, const struct firewall *f, const struct rule_steps *steps,
                            const char *file, const char *text);
/* NULL for a step that no file holds. */
const char *step_file(const struct rule_step *one);

/* Steps that are made in a file are left out, since its undo is the old text. */
void steps_save(const struct firewall *f, const struct rule_steps *steps, json_t *array);
/* Takes saved steps back, as far as they are in effect. Gives the name of a chain that is gone, or NULL. */
const char *steps_invert(struct arena *a, const struct firewall *f, const json_t *array,
                         struct rule_steps *steps);
