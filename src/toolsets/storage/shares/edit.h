/* A change to one share's lines in the exports files: planned, made live, confirmed, put back on failure. */
#pragma once

#include "host/files/file_edit.h"
#include "toolsets/storage/shares/shares.h"

struct share_edit {
    struct share share;
    struct {
        struct file_edit *items;
        size_t count;
    } files;
    struct words names; /* of `files`, before their links were resolved */
    bool starts_server;
};

/* Loads the share, and the files that name it or will. */
bool share_edit_resolve(struct call *c, const struct host *host, const char *path, struct share_edit *edit);
/* The share gets these clients, on its first line or on a new one. None removes it. */
void share_edit_set(struct arena *a, struct share_edit *edit, const struct export_clients *clients);
/* Each of its lines stays where it is, and each client goes through `revise`. */
void share_edit_revise(struct arena *a, struct share_edit *edit,
                       void (*revise)(struct arena *, struct export_client *, const void *),
                       const void *context);
/* In an undo: its lines as they were. */
void share_edit_restore(struct call *c, struct share_edit *edit);
/* The clients that the edited files give it. */
struct export_clients share_edit_outcome(struct arena *a, const struct share_edit *edit);

void share_edit_plan(struct call *c, struct share_edit *edit);
bool share_edit_run(struct call *c, const struct share_edit *edit);
