/* What an import has found. A source fills it by reading only; import.c plans it and takes it in. */
#pragma once

#include "toolsets/cloud/backups/backups.h"
#include "toolsets/cloud/registry.h"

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
    struct word_set known;             /* the names of those that are registered already */
    json_t *skipped;                   /* {what, reason} */
    json_t *labels;                    /* for a new name that differs, what the provider calls it */
    struct registry registered, added; /* before the import, and what `servers` holds */
};

void intake_skip(struct intake *in, const char *what, const char *reason);
/* Whether a registered or a new server has that name. */
bool intake_has_name(const struct intake *in, const char *name);
/* Files it as new, known or skipped. Gives the name that it goes by here, or NULL when it is skipped. */
const char *intake_offer(struct call *c, struct intake *in, const struct server *server, const char *what);

/* `path` is quicklify's folder, or a file that it exported. */
bool intake_from_quicklify(struct call *c, const char *path, struct intake *in);
bool intake_from_account(struct call *c, const char *provider, struct intake *in);

/* Reads one record of servers.json. Gives why it cannot be used, or NULL. */
const char *quicklify_record(struct arena *a, const json_t *record, struct server *ret);
/* A valid server name that is as close to the provider's label as can be. */
const char *name_from_label(struct arena *a, const char *label);
