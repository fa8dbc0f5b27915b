/*
 * opsgate is the shell of a script. It keeps the variables, takes the branches and counts the loops, and a host
 * is given nothing but lines of plain words, each judged just before it runs. What comes back is masked before
 * it becomes a value. So a script can do and learn only what its lines could, had they been typed one by one.
 *
 * The same walk, with `foresees`, runs nothing: it enters every branch, and leaves open what a host would have
 * said. That gives the verdict beforehand. Safety does not rest on it, since each line is judged again.
 */
#pragma once

#include "host/shell/script/syntax.h"

/* One pipeline of programs. */
struct script_step {
    struct line line;
    struct bytes input; /* with line.is_fed */

    struct bytes out, err; /* masked */
    int status;
    bool took_input;
};

/* When a function gives false, the script stops there. */
struct script_host {
    void *context;
    bool foresees;
    size_t shown_bytes; /* so much of the script's own output is kept */
    /* What it prints may be in `scratch`. */
    bool (*run)(void *context, struct arena *scratch, struct script_step *one);
    /* Not asked while foreseeing. */
    bool (*match)(void *context, const char *folder, const char *glob, struct words *ret);
    /* A variable of the session, or ~USER. NULL when it is not set. */
    bool (*look_up)(void *context, const char *name, const char **ret);
};

struct ending {
    int status;        /* -1 when it was stopped */
    const char *fault; /* why, unless the host did that */
    struct bytes out, err;
    size_t printed;
    bool saw_masks; /* in text that it went on to use */
};

struct ending script_run(struct arena *a, const struct script *script, const struct script_host *host);
/* Whether it is a command of the shell itself, such as cd or read. */
bool is_builtin(const char *name);
/* For echo, test, true and false, where no host is needed to answer. False when one is. */
bool step_answer(struct arena *a, struct script_step *one);
