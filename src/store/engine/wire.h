/* One connection to PostgreSQL, on which every wait has a deadline. A fault of the connection closes it. */
#pragma once

#include "store/engine/libpq.h"
#include "store/engine/sql.h"

struct wire {
    const json_t *settings;
    const char *place; /* for messages */
    int64_t timeout_ms;
    PGconn *connection; /* NULL while closed */
    /* After a wait in vain, so that those who queued behind it do not each wait too. */
    int64_t resting_until_ms;
    struct arena arena;
    struct words prepared;
};

struct wire wire_new(struct arena *a, const json_t *settings);
bool wire_open(struct work *w, struct wire *wire);
/* Without waiting. False when the server has hung up. */
bool wire_is_open(const struct wire *wire);
void wire_close(struct wire *wire);
/* Always false. */
bool wire_fail(struct work *w, const struct wire *wire, const char *cause);

/* Several statements in PostgreSQL's own dialect, without parameters. `rows` may be NULL. */
bool wire_script(struct work *w, struct wire *wire, const char *sql, json_t *rows);
/* A statement as sql.h has them. */
bool wire_query(struct work *w, struct wire *wire, const char *sql, const struct value *values, json_t *rows);
