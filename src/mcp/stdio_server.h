#pragma once

#include "gate/gate.h"

/* Serves one client on standard input and output, until its input ends or SIGINT, SIGTERM or SIGHUP arrives. */
void mcp_serve_stdio(const struct gate *gate, const struct caller *caller, bool compact);
