/* The lines that a script can come to, judged by their words. Nothing is run. */
#pragma once

#include "host/shell/judge.h"
#include "host/shell/script/interpreter.h"

struct foresight {
    struct {
        struct line *items;
        size_t count;
    } lines;               /* each once, with its words as they were given */
    struct word_set sends; /* the stages that send to the network, by stage_text() */
    const char *fault;     /* why the script is not listed */
};

/* Of `host` only `look_up` is used. False when that fails. */
bool script_foresee(struct arena *a, const struct script *script, const struct words *allowed,
                    const struct script_host *host, struct foresight *ret);
/* Whether it has a value that is yet to come. */
bool line_is_open(const struct line *line);
const char *stage_text(struct arena *a, const struct stage *stage);
