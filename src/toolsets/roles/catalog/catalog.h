/* The installed roles, each once, under all its names. */
#pragma once

#include "toolsets/roles/catalog/places.h"

struct system_role {
    const char *name;       /* namespace.collection.role, or the name of its folder */
    const char *short_name; /* what follows the last dot */
    struct words aliases;
    const char *folder;     /* with links resolved */
    const char *collection; /* its collection's folder, or NULL */
    bool is_private;        /* a part of other roles, and not for running alone */
};

struct catalog {
    struct system_role *items;
    size_t count;
};

/* Those that came with Ansible's own Python packages are last, if `with_bundled`. */
struct catalog catalog_read(struct arena *a, const struct places *places, bool with_bundled);
/* By its name or an alias; NULL when there is none. */
const struct system_role *catalog_exact(const struct catalog *catalog, const char *name);
/* Also by a short name that means one role. NULL on failure. */
const struct system_role *catalog_find(struct work *w, const struct catalog *catalog, const char *name);
/* Whether one of the globs in a setting covers the role. Aliases do not count: a link must not gain rights. */
bool role_is_listed(const struct system_role *role, const json_t *globs);
bool role_is_allowed(const struct config *config, const struct system_role *role);
/* For a parameter's `syntax`. */
const char *syntax_role_name(const char *text);
