/* What store.c needs of a database. It calls one function at a time, under its mutex. */
#pragma once

#include "store/engine/sql.h"

/* The first member of each engine's own struct. */
struct database {
    const struct engine *engine;
    _Atomic int64_t owner, process; /* see store_owner() and store_process() */
};

struct engine {
    /* Connects if need be. Never called in a transaction. */
    bool (*reach)(struct work *w, struct database *d);
    /* `rows` may be NULL. */
    bool (*query)(struct work *w, struct database *d, const char *sql, const struct value *values,
                  json_t *rows);
    /* One transaction runs at a time, among all who use the database. */
    bool (*begin)(struct work *w, struct database *d, enum durability durability);
    bool (*commit)(struct work *w, struct database *d);
    /* Does nothing when no transaction is open. */
    void (*roll_back)(struct database *d);
    /* True when in doubt. */
    bool (*lives)(struct database *d, int64_t owner);
    void (*close)(struct database *d);
};

int64_t database_new_owner(struct arena *a);
/* For a format that is newer than ours. Always false. */
bool database_fail_newer(struct work *w, const char *place, size_t version);

struct database *sqlite_new(struct arena *a, const char *folder);
void sqlite_scrub(struct database *d);
/* See store_claim(). */
bool sqlite_claim(struct work *w, struct database *d, const char *duty);
void sqlite_release_claims(struct database *d);
/* Opens it, turns away every process that comes later, and fails when another has it open. */
bool sqlite_retire(struct work *w, struct database *d);
/* Lets processes in again, unless it was retired before. */
void sqlite_reinstate(struct arena *a, struct database *d);

struct database *postgres_new(struct arena *a, const json_t *settings);
const char *postgres_place(const struct database *d);
int64_t postgres_timeout_ms(const struct database *d);
/* Takes or gives up the lead. True while this connection has it. */
bool postgres_lead(struct work *w, struct database *d, bool wanted);

/* A store on the SQLite file in `folder`, whatever the config says. */
struct store *store_of_folder(struct arena *a, const char *folder);
struct database *store_database(struct store *s);
