#pragma once

#include "host/shell/grammar.h"

/* Judges the arguments of ps, which has three syntaxes at once. Returns NULL, or what is refused. */
const char *ps_fault(struct arena *a, struct word *words, size_t count);
