/* A caller's variables are data. These checks keep them so, and see that the role will read each. */
#pragma once

#include "toolsets/roles/catalog/source.h"

/* One value that is no list and no map, wherever it lies. */
struct leaf {
    const char *where; /* firewall[0].zone */
    const char *key;   /* the nearest one above it */
    const json_t *value;
};

struct leaves {
    struct leaf *items;
    size_t count;
};

struct leaves variables_leaves(struct arena *a, const json_t *variables);
/* What holds for any role: size, names and no templates. `braces_pass` lets those in values be text. */
bool variables_are_data(struct work *w, const json_t *variables, bool braces_pass);
/* Refuses a name that the role would ignore. `ret_undocumented` gets those that only its code mentions. */
bool variables_are_known(struct work *w, const struct system_role *role, const struct interface *interface,
                         const char *entry_point, const struct source *source, const json_t *variables,
                         struct words *ret_undocumented);
/* The values under a name that looks secret, or under a `no_log` option. `options` may be NULL. */
struct words variables_secrets(struct arena *a, const json_t *variables, const json_t *options);
