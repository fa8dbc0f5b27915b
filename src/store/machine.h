/* On a shared store, `local` is another machine for each gate. These name it, and change nothing on SQLite. */
#pragma once

#include "store/store.h"

struct machine_name {
    const char *name;  /* the host name and a digest of the machine id: "gate1-3fa2c91b" */
    const char *local; /* "local@" and the name */
    const char *boot;
};

const struct machine_name *machine_name_read(struct arena *a);
/* NULL unless the store is shared. */
const struct machine_name *store_machine(const struct store *s);

/* A host's name as it is stored. NULL stays NULL. */
const char *machine_host(const struct store *s, const char *host);
/* Whether a lock's scope means something else on another machine: itself, a folder, or a port of loopback. */
bool machine_owns_scope(const char *scope);
/* A lock's scope as it is stored. */
const char *machine_scope(struct arena *a, const struct store *s, const char *scope);
