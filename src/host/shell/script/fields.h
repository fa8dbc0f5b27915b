/* Words in the making: text is added, and what an expansion gave is split as the shell splits it. */
#pragma once

#include "host/shell/grammar.h"

struct fields {
    struct arena *arena;
    struct phrase done;
    const char *fault;

    struct field {
        struct buf text, glob;
        enum origin origin;
        size_t typed;
        bool exists, wild, in_bracket, odd_glob;
    } open;
    bool follows_blank;
};

/* Wildcards count unless it is `quoted`, or came from the host. */
void fields_add(struct fields *f, const char *text, bool quoted, enum origin origin);
/* `separators` is IFS. */
void fields_add_split(struct fields *f, const char *text, enum origin origin, const char *separators);
void fields_end(struct fields *f);
/* As `read` parts a line: `count` pieces, of which the last has all the rest. */
struct words fields_of_line(struct arena *a, const char *line, size_t count, const char *separators);
