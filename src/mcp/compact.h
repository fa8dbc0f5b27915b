/*
 * The compact list, for clients that take few tools: the everyday ones, with tool_search and tool_call for the
 * rest. tool_call is only another spelling of a call. The gate gets the inner one, and judges and records it as
 * ever.
 */
#pragma once

#include "gate/gate.h"

/* A client of the shared gate asks for it with this header and the value "compact". */
#define COMPACT_HEADER "Opsgate-Tools"

/* For their names and schemas. They have no steps. */
extern const struct tool compact_search, compact_call;

struct words compact_everyday(struct arena *a, const struct gate *gate, enum role role);
/* The envelope of tool_search. */
json_t *compact_find(struct arena *a, const struct gate *gate, enum role role, const json_t *arguments);

struct named_call {
    const char *tool;
    const json_t *arguments;
};

/* Replaces a tool_call by the call that it holds, and leaves any other. False after fail(). */
MUST_CHECK bool compact_unwrap(struct work *w, struct named_call *call);
