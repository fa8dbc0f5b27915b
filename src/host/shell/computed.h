/*
 * What a computed word may be: an operand or an option's value, and nothing that decides what a program does.
 * Each function that gives a text gives NULL, or the fault.
 */
#pragma once

#include "host/shell/invocation.h"

/* `place` is what it would have been: "a program", "an option". */
const char *computed_as(struct arena *a, const struct word *word, const char *place);
/* For an invocation that was sorted, where no computed word has been taken for an option. */
const char *computed_fault(struct arena *a, const struct invocation *invocation);
/*
 * Whether the program tests the value against text that is not masked. A script that could compute it would
 * spell out a secret, letter by letter.
 */
bool is_unmasked_filter(const struct invocation *invocation, const struct value *value);
/* Whether the program sends its words or its input to a server. These take only what the caller typed. */
bool sends_to_network(const struct invocation *invocation);
