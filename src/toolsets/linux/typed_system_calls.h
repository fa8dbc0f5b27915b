/* The part of typed_calls.h for firewalls, volumes, mounts and swap, whose programs go by the order of their
 * words. */
#pragma once

#include "base/json.h"

/* Adds to `calls`, or completes an earlier one. False when the command has no counterpart. */
bool typed_system_call(struct arena *a, const char *program, struct words words, json_t *calls);
/* Whether a call still waits for the command that tells what it is for, as fallocate does for mkswap. */
bool typed_calls_are_open(const json_t *calls);
