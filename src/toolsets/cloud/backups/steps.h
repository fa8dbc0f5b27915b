/* The steps of server_backup's backup-create and backup-restore. */
#pragma once

#include "toolsets/cloud/backups/backups.h"
#include "toolsets/cloud/servers.h"

bool backup_create_plan(struct call *c, const struct server *server);
bool backup_create_run(struct call *c, const struct server *server);
/* `reason` goes into the manifest, and may be NULL. */
bool backup_take(struct call *c, const struct server *server, const char *reason, struct backup *ret);

struct restore {
    const struct server *server;
    struct backup backup;
    struct words parts;  /* what is replaced: a bare server's paths, or Coolify's files */
    const char *version; /* the tag of the installed Coolify */
    bool may_authorize;  /* Coolify's key on its own host */
    const char *name;    /* unique, for what this restore keeps on the server while it runs */
    const char *staging; /* a private folder there, with the unpacked archive in new/ */
    json_t *undo;        /* the arguments of the undo */
    json_t *saved;       /* and what else it needs */
};

bool restore_resolve(struct call *c, struct restore *r, const char *id);
bool restore_plan(struct call *c, struct restore *r);
bool restore_run(struct call *c, struct restore *r);

/* For the two modes. */

/* Adds to the result's `steps`, with the work's failure unless it went `well`, which it returns. */
bool restore_step(struct call *c, const char *name, bool well);
bool restore_upload(struct call *c, const struct restore *r, const char *archive);
bool restore_take_safety_copy(struct call *c, const struct restore *r);
/* Adds to the work's failure that the server is as it was. Always false. */
bool restore_fail_untouched(struct call *c);

void restore_bare_resolve(struct call *c, const struct restore *r);
bool restore_bare_plan(struct call *c, struct restore *r);
bool restore_bare_run(struct call *c, struct restore *r);
void restore_coolify_resolve(struct call *c, struct restore *r);
bool restore_coolify_plan(struct call *c, struct restore *r);
bool restore_coolify_run(struct call *c, struct restore *r);
