/* The lines that a script can come to, judged by their words. Nothing is run. */
#pragma once

#include "host/shell/judge.h"
#include "host/shell/script/interpreter.h"

struct foresight {
    struct {
        struct line *items;
        size_t count;
    } lines;               /* each once, with its words as they were given */
    struct word_set fixed; /* by line_fixed_parts() */
    const char *fault;     /* why the script is not listed */
};

/* Of `host` only `look_up` is used. False when that fails. */
bool script_foresee(struct arena *a, const struct script *script, const struct words *allowed,
                    const struct script_host *host, struct foresight *ret);
/* Whether it has a value that is yet to come. */
bool line_is_open(const struct line *line);
/* What of a judged line may run only if it was foreseen: a stage that sends, and an unmasked filter. */
struct words line_fixed_parts(struct arena *a, const struct line *line, const struct findings *findings);
