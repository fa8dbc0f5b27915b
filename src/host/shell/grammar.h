/* The part of the shell's language that opsgate understands in full. */
#pragma once

#include "base/text.h"

struct word {
    const char *text; /* without its quotes */
    const char *glob; /* as a pattern, when it has an unquoted wildcard */
    bool expands;     /* the judge found that it names files, so the host must expand its glob */
};

struct phrase {
    struct word *items;
    size_t count;
};

/* One program with its arguments. */
struct stage {
    struct words settings; /* NAME=value before the program */
    struct phrase words;
    struct words redirections;
    const char *joint; /* to the next stage: | && || ; */
    bool builtin;      /* only the shell itself has it */
    bool homeless;     /* it would make a folder for its settings */
    bool interprets;   /* it runs a script of the caller's, so its memory is capped */
};

struct line {
    const char *folder; /* of a leading cd */
    struct stage *items;
    size_t count;
};

/* Returns NULL, or what is outside the grammar. */
const char *line_parse(struct arena *a, const char *text, struct line *ret);
/* Shell text that gives each program exactly its words. No glob is left active. */
const char *line_rebuild(struct arena *a, const struct line *line);
/* The length of NAME in NAME=value, else 0. */
size_t setting_name_length(const char *word);
struct words phrase_texts(struct arena *a, const struct word *words, size_t count);
