/* A host's configuration file, read whole so that a part of it can be changed and the change taken back. */
#pragma once

#include "host/files/in_place.h"

struct file_edit {
    const struct host *host;
    struct file_info file;
    const char *before, *after;  /* NULL: the file is absent */
    struct file_sharing sharing; /* after file_edit_admit() */
};

/* `after` starts as `before`. A new file gets the mode 0644 unless `file.mode` is changed. */
bool file_edit_load(struct work *w, const struct host *host, const char *path, struct file_edit *ret);
/* As file_edit_load(), through the path policy, so that the file is a target and its diff may be shown. */
bool file_edit_admit(struct call *c, const struct host *host, const char *path, struct file_edit *ret);
/* Fails with ERR_CONFLICT when the file has changed since it was read. */
bool file_edit_save(struct work *w, const struct file_edit *text);
/* Takes a save back. It leaves the work's failure as it is. */
bool file_edit_put_back(struct work *w, const struct file_edit *text);
void file_edit_plan(struct call *c, const struct file_edit *text);

/* `text` may be NULL, and may lack its last newline. */
const char *with_line_added(struct arena *a, const char *text, const char *line);
const char *with_part_replaced(struct arena *a, const char *text, size_t at, size_t length, const char *part);
