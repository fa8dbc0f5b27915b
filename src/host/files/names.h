/*
 * Making and removing names in a host's folders. Each step works from inside the folder that was looked at, and
 * only while the name is still what was seen there, so a link that was swapped in leads it nowhere else.
 */
#pragma once

#include "gate/tool/call.h"
#include "transport/files/files.h"

/* `id` is the device and inode of what has the name now, or NULL. name_change.sh has the actions. */
bool name_change(struct work *w, const struct host *host, const char *action, const char *path, const char *id,
                 const char *const more[]);

/* Those of a resolved folder and the folders above it that are not there, the topmost first. */
bool folders_missing(struct work *w, const struct host *host, const char *folder, struct words *ret);
/* With the mode 0755. */
bool folders_make(struct work *w, const struct host *host, const struct words *folders);
/* Takes folders_make() back. One that is not empty stays, and gets a note. */
bool folders_unmake(struct call *c, const struct host *host, const struct words *folders);
