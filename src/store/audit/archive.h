/*
 * Old records, moved to files. An archive has a line of JSON that says which part of the chain it holds,
 * {"opsgate_archive":1,"after":N,"link":HASH,"through":M}, and then a line for each row as it was stored.
 */
#pragma once

#include "store/audit/audit.h"

struct pruning {
    const char *principal, *source;
    int64_t before_ms;
    const char *folder; /* NULL: `archive` in the state folder */

    /* Set by archive_prune(). No file when no record was old enough. */
    const char *file;
    struct chain archived;
};

/* Records leave the store only once they have verified, and their file is synced and reads back. */
bool archive_prune(struct work *w, struct store *s, struct pruning *pruning);
/* One archive by itself. `ret->pruned` is the number of the record before its first. */
bool archive_verify_file(struct work *w, const char *file, const char *known_head, struct chain *ret);
/* The archives in a folder and then the store, as one chain. */
bool archive_verify_all(struct work *w, struct store *s, const char *folder, const char *known_head,
                        struct chain *ret);
