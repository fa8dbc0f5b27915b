/* What an import has found. A source fills it by reading only; import.c plans it and takes it in. */
#pragma once

#include "toolsets/cloud/backups.h"
#include "toolsets/cloud/servers.h"

struct old_backup {
    const char *server;
    struct backup backup;
};

struct intake {
    struct servers servers; /* new ones; a NULL `mode` is detected once the import is approved */
    struct {
        struct old_backup *items;
        size_t count;
    } backups;
    struct words known;              /* the names of those that are registered already */
    json_t *skipped;                 /* {what, reason} */
    json_t *labels;                  /* for a new name that differs, what the provider calls it */
    struct servers listed, unlisted; /* the registry, before the import */
};

void intake_skip(struct intake *in, const char *what, const char *reason);
/* The registered or new server of that name, or NULL. */
const struct server *intake_named(const struct intake *in, const char *name);
/* Files it as new, known or skipped. `*ret_name` is what it goes by here; NULL when it is skipped. */
bool intake_offer(struct call *c, struct intake *in, const struct server *server, const char *what,
                  const char **ret_name);

/* `path` is quicklify's folder, or a file that it exported. */
bool intake_from_quicklify(struct call *c, const char *path, struct intake *in);
bool intake_from_account(struct call *c, const char *provider, struct intake *in);

/* Reads one record of servers.json. Gives why it cannot be used, or NULL. */
const char *quicklify_record(struct arena *a, const json_t *record, struct server *ret);
/* A valid server name that is as close to the provider's label as can be. */
const char *name_from_label(struct arena *a, const char *label);
