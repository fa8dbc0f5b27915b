/* The state database, shared by every opsgate process of one user. It opens on first use. */
#pragma once

#include "base/json.h"
#include "base/work.h"

struct store;

struct store *store_new(struct arena *a, const char *folder);
/* Checks that the database opens and takes a write. */
bool store_check(struct work *w, struct store *s);
/* A random value that is made once for each name and then kept. NULL on failure. */
const char *store_constant(struct work *w, struct store *s, const char *name);

enum durability {
    WRITTEN, /* survives the death of the process */
    SYNCED,  /* survives a power cut */
};

/* Rolls back unless committed. One begun inside another is part of the outer one. */
struct transaction {
    struct work *w;
    struct store *store;
};

bool transaction_begin(struct transaction *t, struct work *w, struct store *s, enum durability durability);
bool transaction_commit(struct transaction *t);
void transaction_done(struct transaction *t);
