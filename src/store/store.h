/*
 * The state database: SQLite, for every opsgate process of one user, or PostgreSQL, which gates on several
 * machines share. It opens on first use.
 */
#pragma once

#include "config/config.h"

struct store;

/* The key `store` of the config. */
extern const struct setting store_settings[];
/* NULL when the config leaves the store in SQLite. */
const json_t *store_postgres_settings(const struct config *config);

struct store *store_new(struct arena *a, const struct config *config);
/* Whether gates on other machines may use it too. */
bool store_is_shared(const struct store *s);
/* Where it is, for messages. */
const char *store_place(const struct store *s);

/*
 * Names this process in the rows of work that it must finish. Valid once the store is open. A lost connection
 * ends an owner as death does, and the next connection is a new one.
 */
int64_t store_owner(const struct store *s);
/* Asks a shared store whether this process is still `owner`, and so holds the locks taken under that name. */
bool store_still_owns(struct store *s, int64_t owner);
/* Ends that owner of a shared store if it has not ended, so that what it leaves is settled as unknown. */
void store_disown(struct store *s, int64_t owner);
/* Takes the lead among the gates of a shared store if it is free, or gives it up. True while we have it. */
bool store_lead(struct store *s, bool wanted);
/*
 * Whether this process is the one to do that duty, such as serving one webhook. On a shared store the lead has
 * them all. On SQLite, where configs may differ, each goes to the first that asks, until it gives up the lead.
 */
bool store_claim(struct store *s, const char *duty);

/* Checks that the database opens and takes a write. */
bool store_check(struct work *w, struct store *s);
/* A random value that is made once for each name and then kept. NULL on failure. */
const char *store_constant(struct work *w, struct store *s, const char *name);
/* Removes traces of erased secrets from the database's files. */
void store_scrub(struct store *s);

enum durability {
    WRITTEN, /* survives the death of the process */
    SYNCED,  /* survives a power cut */
};

/* Rolls back unless committed. One begun inside another is part of the outer one. */
struct transaction {
    struct work *w;
    struct store *store;
    bool syncs; /* its own commit survives a power cut */
};

MUST_CHECK bool transaction_begin(struct transaction *t, struct work *w, struct store *s,
                                  enum durability durability);
MUST_CHECK bool transaction_commit(struct transaction *t);
void transaction_done(struct transaction *t);
