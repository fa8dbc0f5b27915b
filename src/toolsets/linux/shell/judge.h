/* Whether a parsed line only reads, and what it reads. Nothing here touches a host. */
#pragma once

#include "gate/paths.h"
#include "toolsets/linux/shell/grammar.h"

struct findings {
    struct path_reads reads;
    const char *folder; /* where it runs; NULL for the root */
    const char *fault;  /* why the line is not listed, with the word that caused it */
    bool elevated;      /* it runs through sudo */
    bool wrapped;       /* a part of it runs under another program, which may leave the process group */
    bool by_admin;      /* only commands.allow admits it, so it may change things */
};

/*
 * `allowed` is commands.allow. Marks the globs that name files. Abbreviated options are written out, so that
 * the program takes them as they were judged.
 */
bool line_judge(struct arena *a, struct line *line, const struct words *allowed, struct findings *ret);
/* Whether the table admits this one invocation, whatever files it names. */
bool invocation_only_reads(struct arena *a, const struct words *words);
