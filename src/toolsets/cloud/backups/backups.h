/*
 * Backups on this machine: STATE/backups/SERVER/ID/ with a manifest.json. The layout is quicklify's, whose
 * backups are read too; ours add sizes and checksums.
 */
#pragma once

#include "config/config.h"

#define BACKUP_DUMP "coolify-backup.sql.gz"
#define BACKUP_COOLIFY_CONFIG "coolify-config.tar.gz"
#define BACKUP_BARE_CONFIG "bare-config.tar.gz"

struct backup {
    const char *id, *folder;
    json_t *manifest;
    bool is_bare;
    struct words members; /* of its archive; set by backup_check() */
};

/* What a bare backup may hold, relative to /, and what a Coolify one may, relative to its source folder. */
extern const char *const backup_bare_paths[];
extern const char *const backup_coolify_files[];

const char *syntax_backup_id(const char *text);
const char *backups_folder(struct arena *a, const struct config *config, const char *server_name);
/* The folders in `folder` that hold a manifest, newest first. A missing folder has none. */
bool backup_ids(struct work *w, const char *folder, struct words *ret);
/* Reads the manifest only. ERR_NOT_FOUND names the choices; a bad manifest is ERR_PRECONDITION_FAILED. */
bool backup_read(struct work *w, const char *folder, const char *id, struct backup *ret);
/* Reads every byte: checksums, gzip streams, the dump's end, and that the archive holds only what it may. */
bool backup_check(struct work *w, struct backup *backup);
/* A descriptor to read one of its files, or -1 with a failure. */
int backup_open(struct work *w, const struct backup *backup, const char *name);

/* A draft is no backup until backup_finish() has checked it and written its manifest. */
bool backup_begin(struct work *w, const char *folder, const char *id, bool is_bare, struct backup *ret);
int backup_add_file(struct work *w, const struct backup *draft, const char *name);
bool backup_finish(struct work *w, struct backup *draft);
/* For SCOPED: removes a draft that was not finished. */
void backup_draft_done(struct backup *draft);
/* Removes what a killed process left. Only under the server's lock. */
void backups_drop_drafts(struct arena *a, const char *folder);

/* Checks `from` and copies it into `folder`, with checksums. ERR_CONFLICT when that id is there already. */
bool backup_copy(struct work *w, struct backup *from, const char *folder);
