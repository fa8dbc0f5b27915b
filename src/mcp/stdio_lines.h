/* Messages on standard input and output, one a line: the part that serving them and relaying them share. */
#pragma once

#include "base/json.h"
#include "base/workers.h"

struct line_handler {
    /* Gets each line, in order, and holds up the next until it returns. Long work goes to `workers`. */
    void (*take)(void *context, struct bytes line, struct workers *workers);
    /* Tells the work that is left to stop. */
    void (*close)(void *context);
    void *context;
};

/* Returns at the end of input or on a signal, once all work has ended. */
void stdio_read_lines(const struct line_handler *handler);
/* Safe from any thread. */
void stdio_send(const json_t *message);
