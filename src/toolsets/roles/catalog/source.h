/* The code that a role's run executes: its files, its collection's plugins and the roles that it calls. */
#pragma once

#include "toolsets/roles/catalog/interface.h"

struct source {
    const char *digest;
    const char *code;       /* tasks, handlers, variables and templates, without comment lines */
    struct words includes;  /* the other roles */
    struct words untracked; /* roles that it names by a variable, or that were not found */
    json_t *inherited;      /* the defaults of the roles that it depends on */
};

bool source_read(struct work *w, const struct catalog *catalog, const struct system_role *role,
                 struct source *ret);
