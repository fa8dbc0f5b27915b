/*
 * A forgiving reading of any shell text, for finding reasons to refuse it. It looks into substitutions and
 * `sh -c`, and through wrappers. Nothing is ever allowed on its word.
 */
#pragma once

#include "host/shell/grammar.h"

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
    bool skips_comments; /* while it is made */
};

struct sketch sketch_of(struct arena *a, const char *text);
/* Of a line that has not been judged yet, and so has the words as they were given. */
struct sketch sketch_of_line(struct arena *a, const struct line *line);
/* Where relative paths may start: the root, and wherever a cd leads. */
struct words sketch_folders(struct arena *a, const struct sketch *sketch);
bool is_shell(const char *program);
