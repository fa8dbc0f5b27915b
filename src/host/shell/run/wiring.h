/*
 * Masking knows a secret by what stands around it. A program can take that away (cut, tail), or answer a guess
 * (grep -c). So programs are given text that is masked already:
 *
 * - After a stage that can print a secret, the pipe leads through opsgate.
 * - A program that would open a file with a secret gets the masked file on its standard input instead.
 * - Where neither can be done, the command is refused.
 *
 * A pipeline thus becomes chains of scripts, with masking between one script and the next.
 */
#pragma once

#include "host/shell/judge.h"
#include "host/shell/run/secrets.h"

struct segment {
    const char *script;
    struct masking out, err; /* for what it prints */
    bool lends_status;       /* it opens files for the last stage, so its failure is that one's */
};

struct chain {
    struct segment *items;
    size_t count;
};

struct pipeline {
    struct {
        struct chain *items;
        size_t count;
    } sources; /* a search of several files, each part by itself; their output is the input of `chain` */
    struct chain chain;
    const char *joint; /* to the next: && || ; */
    bool changes;
    bool reshapes;
    bool pipefail;
    struct words passed_over; /* secret files */
    bool is_narrowed;         /* a search leaves files out, so it must never run as it was written */
    struct segment as_written;
};

struct wiring {
    struct pipeline *items;
    size_t count;
};

/* Takes admitted reads. `script` is the whole line, which is all there is to run when no masks are needed
 * within. */
bool wiring_make(struct call *c, const struct file_view *file_view, const struct line *line,
                 const struct findings *findings, const char *script, struct wiring *ret);
