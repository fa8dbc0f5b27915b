/* Programs with their plain words: what is judged, and all that a host's shell is given. */
#pragma once

#include "base/text.h"

/* Where a word comes from, from the most trusted to the least. */
enum origin {
    ORIGIN_TYPED,
    ORIGIN_VARIABLE, /* typed elsewhere in the script */
    ORIGIN_HOST,
    ORIGIN_UNKNOWN, /* the host's, and yet to come */
};

struct word {
    const char *text; /* without its quotes */
    const char *glob; /* as a pattern, when it has an unquoted wildcard */
    bool expands;     /* the judge found that it names files, so the host must expand its glob */
    enum origin origin;
    size_t typed;      /* so many of its first bytes are, when not all */
    const char *guard; /* a script that the judge has put in charge of starting this program */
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
    bool computed;     /* a value from the host went into it */
};

struct line {
    const char *folder; /* of a leading cd */
    struct stage *items;
    size_t count;
    bool is_fed;   /* there is input for its first stage */
    bool pipefail; /* it is one pipeline, which fails when any stage does */
};

/* Returns NULL, or what is outside the grammar or makes it more than a line. */
const char *line_parse(struct arena *a, const char *text, struct line *ret);
/* Shell text that gives each program exactly its words. No glob is left active. */
const char *line_rebuild(struct arena *a, const struct line *line);
/* The length of NAME in NAME=value, else 0. */
size_t setting_name_length(const char *word);
struct words phrase_texts(struct arena *a, const struct word *words, size_t count);
