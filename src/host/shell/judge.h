/* Whether a parsed line only reads, and what it reads. Nothing here touches a host. */
#pragma once

#include "gate/tool/paths.h"
#include "host/shell/grammar.h"
#include "host/shell/probes.h"

/* What a stage does with text, which decides how secrets are kept from it. */
struct handling {
    struct path_read *reads; /* among those of the findings */
    size_t read_count;
    size_t program; /* where its name is among the words, after any wrappers */
    struct {
        size_t *items;
        size_t count;
    } operands;       /* where its files are */
    unsigned manners; /* of the program that reads or prints, from the table */
    bool inspects;    /* what it prints can depend on a secret in its files */
    bool reshapes;    /* it takes lines apart */
    bool names_files; /* it tells its files apart */
    bool keeps_files; /* nothing can stand in for them */
    bool takes_input;
    bool sends;           /* to the network */
    bool may_guess;       /* what it looks for is computed */
    struct words filters; /* that it tests against text which is not masked */
    bool by_admin;
};

struct findings {
    struct handling *stages; /* one for each of the line's, once it has been parsed */
    struct path_reads reads;
    struct sent_probes probes;
    const char *folder;    /* where it runs; NULL for the root */
    const char *fault;     /* why the line is not listed, with the word that caused it */
    const char *intrusion; /* why a person is asked, though it only reads */
    bool elevated;         /* it runs through sudo */
    bool wrapped;          /* a part of it runs under another program, which may leave the process group */
    bool by_admin;         /* only commands.allow admits it, so it may change things */
};

/*
 * `allowed` is commands.allow. Marks the globs that name files. Abbreviated options are written out, so that
 * the program takes them as they were judged.
 */
bool line_judge(struct arena *a, struct line *line, const struct words *allowed, struct findings *ret);
/* NULL when NAME=value is a setting that any program may be given. */
const char *setting_fault(struct arena *a, const char *setting);
/* Whether the table admits this one invocation, whatever files it names. */
bool invocation_only_reads(struct arena *a, const struct words *words);
