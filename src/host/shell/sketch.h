/*
 * A forgiving reading of any shell text, for finding reasons to refuse it. It looks into substitutions and
 * `sh -c`, and through wrappers. Nothing is ever allowed on its word.
 */
#pragma once

#include "base/text.h"

struct sketched {
    struct words words; /* from the program on */
    bool is_fed;        /* by a pipe from the one before */
};

struct sketch {
    struct sketched *items;
    size_t count;
    struct words words;   /* every one, without quotes; a variable or a brace list has become `*` */
    struct words written; /* the targets of redirections */
    bool too_tangled;
};

struct sketch sketch_of(struct arena *a, const char *text);
/* Where relative paths may start: the root, and wherever a cd leads. */
struct words sketch_folders(struct arena *a, const struct sketch *sketch);
bool is_shell(const char *program);
