/* Files as find(1) describes them, in the one form that a rehearsal and a look at the host share. */
#pragma once

#include "base/lookup.h"
#include "transport/shell/host.h"

struct path_state {
    const char *path;
    char type; /* f, d, l and so on */
    mode_t mode;
    const char *ids, *owner; /* user:group, in numbers and in names */
    int64_t size;
    const char *target, *sum; /* of a link; of a file of up to 64 MiB */
    const char *text;         /* of a small file, in a rehearsal */
};

struct path_states {
    struct path_state **items;
    size_t count;
    struct lookup by_path;
};

/* Takes one record at `fields[*at]`, whose paths start at `folder`. False when none of these begins there. */
bool states_take(struct arena *a, const struct words *fields, size_t *at, const char *folder,
                 struct path_states *states);
bool states_look(struct work *w, const struct host *host, const struct words *paths, struct path_states *ret);
/* With each path ended by a NUL. */
struct bytes paths_as_input(struct arena *a, const struct words *paths);

/* Equal for files that are alike. `state` is NULL for one that is absent. */
const char *state_key(struct arena *a, const struct path_state *state);
/* "file 0644 root:root, 1.2 KiB" */
const char *state_text(struct arena *a, const struct path_state *state);
