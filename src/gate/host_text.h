/* A host's configuration file, read whole so that a part of it can be changed and the change taken back. */
#pragma once

#include "gate/in_place.h"

struct host_text {
    const struct host *host;
    struct file_info file;
    const char *before, *after;  /* NULL: the file is absent */
    struct file_sharing sharing; /* after host_text_admit() */
};

/* `after` starts as `before`. A new file gets the mode 0644 unless `file.mode` is changed. */
bool host_text_load(struct work *w, const struct host *host, const char *path, struct host_text *ret);
/* As host_text_load(), through the path policy, so that the file is a target and its diff may be shown. */
bool host_text_admit(struct call *c, const struct host *host, const char *path, struct host_text *ret);
/* Fails with ERR_CONFLICT when the file has changed since it was read. */
bool host_text_save(struct work *w, const struct host_text *text);
/* Takes a save back. It leaves the work's failure as it is. */
bool host_text_put_back(struct work *w, const struct host_text *text);
void host_text_plan(struct call *c, const struct host_text *text);

/* `text` may be NULL, and may lack its last newline. */
const char *with_line_added(struct arena *a, const char *text, const char *line);
const char *with_part_replaced(struct arena *a, const char *text, size_t at, size_t length, const char *part);
