/*
 * A command, run on the host in a throwaway view of its files, so that the approver sees what it would change.
 * The command is not approved yet: it gets no network, no device, no other process and no way to the real
 * files.
 */
#pragma once

#include "gate/tool/plan.h"
#include "host/rehearsal/states.h"

#define REHEARSED_FILES_LIMIT 20000

struct file_effect {
    const char *path;
    const struct path_state *before, *after; /* NULL where it is absent */
};

struct effects {
    struct file_effect *items;
    size_t count;
};

struct rehearsal {
    const char *cannot;    /* why the host cannot do it; nothing ran then */
    const char *cut_short; /* why what it found is only a part */
    int status;
    const char *output;
    struct words called;    /* what would act beyond the files, and was only noted */
    struct words unseen;    /* mount points that were left out */
    struct effects effects; /* by path */
};

/* rehearsal.c */
bool rehearsal_run(struct call *c, const struct host *host, const char *command, int64_t timeout_ms,
                   struct rehearsal *ret);
/* Whether that program is only noted in a rehearsal. */
bool rehearsal_stands_in_for(const char *program);
/* Makes targets of those paths that are protected or configure a unit, for the gate to judge. */
bool rehearsal_name_targets(struct call *c, const struct host *host, const struct words *paths);

/* showing.c: adds the findings to the plan, and how it went to `change`. */
void rehearsal_show(struct call *c, const struct rehearsal *rehearsal, json_t *change);

/* undoing.c */
/* What is kept from the rehearsal for the real run: {files: {PATH: its state_key() afterwards}, complete}. */
json_t *rehearsal_notes(struct arena *a, const struct rehearsal *rehearsal);
struct words rehearsal_paths(struct arena *a, const json_t *notes);
/* Tells the approver what an undo would do. */
void rehearsal_promise_undo(struct call *c, const struct rehearsal *rehearsal, const char *command);
/* For the plan under the lock: saves the files, and sets the undo. */
bool rehearsal_save(struct call *c, const struct host *host, const json_t *notes, const char *command);
/* After the real run: notes where its effect differs. It never fails the call. */
void rehearsal_compare(struct call *c, const struct host *host, const json_t *notes);

struct putting_back {
    const struct host *host;
    struct words differing, to_remove;
};

bool put_back_plan(struct call *c, struct putting_back *p);
bool put_back_run(struct call *c, const struct putting_back *p);
bool put_back_verify(struct call *c, const struct putting_back *p);
