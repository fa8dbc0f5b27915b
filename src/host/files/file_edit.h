/* A host's configuration file, read whole so that a part of it can be changed and the change taken back. */
#pragma once

#include "host/files/in_place.h"

#define WRITTEN_BY "# Written by opsgate (server_secure). Its next run replaces this file.\n"

struct file_edit {
    const struct host *host;
    const char *path; /* as it was spelt */
    struct file_info file;
    const char *before, *after;  /* NULL: the file is absent */
    const char *meanwhile;       /* for a change that takes two steps */
    struct file_sharing sharing; /* after file_edit_admit() */
};

/* `after` starts as `before`. A new file gets the mode 0644 unless `file.mode` is changed. */
bool file_edit_load(struct work *w, const struct host *host, const char *path, struct file_edit *ret);
/* As file_edit_load(), through the path policy, so that the file is a target and its diff may be shown. */
bool file_edit_admit(struct call *c, const struct host *host, const char *path, struct file_edit *ret);
/* Fails with ERR_CONFLICT when the file has changed since it was read. */
bool file_edit_save(struct work *w, const struct file_edit *edit);
/* Takes a save back. It leaves the work's failure as it is. */
bool file_edit_put_back(struct work *w, const struct file_edit *edit);
/* For one that was admitted, in a change whose undo is a call of its own. */
void file_edit_plan(struct call *c, const struct file_edit *edit);
/* For one that was only loaded, after plan_undo(): also saves its text for file_edit_take_undo(). */
MUST_CHECK bool file_edit_plan_with_undo(struct call *c, const struct file_edit *edit);
/* In an undo: `after` becomes what the original plan found. False when the file has changed since. */
bool file_edit_take_undo(const json_t *restore, struct file_edit *edit);
/* One step, which also makes the folder. Of a file that is not ours, it keeps a copy as PATH.before-opsgate. */
bool file_edit_write(struct work *w, const struct file_edit *edit, const char *from, const char *to);
/* Writes `to` only over `from`, and fails with ERR_CONFLICT otherwise. NULL is an absent file. */
bool file_swap(struct work *w, const struct host *host, const struct file_info *file, const struct bytes *from,
               const struct bytes *to);

/* `text` may be NULL, and may lack its last newline. */
const char *with_line_added(struct arena *a, const char *text, const char *line);
