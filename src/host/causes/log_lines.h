/* What a line of a log says about a failure. Pure functions of text. */
#pragma once

#include "base/text.h"

/* The system's errors, in the words of the C library and of the usual runtimes. */
enum symptom {
    SYMPTOM_NONE,
    SYMPTOM_PORT_TAKEN,
    SYMPTOM_OPEN_FILES,
    SYMPTOM_TASKS,
    SYMPTOM_MEMORY,
    SYMPTOM_FILE_SIZE,
    SYMPTOM_NO_SPACE,
    SYMPTOM_READ_ONLY,
    SYMPTOM_DENIED,
    SYMPTOM_MISSING,
    SYMPTOM_LOCKED,
    SYMPTOM_REFUSED,
    SYMPTOM_NO_NAME,
};

enum symptom symptom_of(const char *line);
/* The one that most likely names the cause, and of equals the last. NULL for no lines. */
const char *decisive_line(const struct words *lines);
/* Masked text, cut to what a finding can carry. */
const char *line_shortened(struct arena *a, const char *line);
/* The files that it names. A quoted relative name is taken to be in `folder`, unless that is NULL. */
struct words paths_in_line(struct arena *a, const char *line, const char *folder);
/* The numbers that follow a colon or the word "port". */
struct words ports_in_line(struct arena *a, const char *line);
