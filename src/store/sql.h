/* Statements, for the files of the store only. Values are always bound, never spliced in. */
#pragma once

#include "store/store.h"

struct value {
    enum { VALUE_END, VALUE_TEXT, VALUE_INT } kind;
    const char *text; /* NULL binds SQL NULL */
    int64_t number;
};

#define TEXT(x) \
    { \
        VALUE_TEXT, (x), 0 \
    }
#define INT(x) \
    { \
        VALUE_INT, NULL, (x) \
    }
#define VALUES(...) ((const struct value[]){__VA_ARGS__, {VALUE_END, NULL, 0}})

/* `sql` must be a literal: it is prepared once and found again by its address. */

/* An array with an object for each row, without its NULL columns. NULL on failure. */
json_t *sql_rows(struct work *w, struct store *s, const char *sql, const struct value *values);
/* `*ret` is the first row, or NULL when there is none. */
bool sql_row(struct work *w, struct store *s, const char *sql, const struct value *values, json_t **ret);
bool sql_run(struct work *w, struct store *s, const char *sql, const struct value *values);
/* Overwrites what was erased in the write-ahead log too. */
void sql_scrub(struct store *s);

struct write {
    bool (*run)(struct work *w, struct store *s, const void *data);
    const void *data;
};

/*
 * Does the write in this thread's transaction if it has one. Else threads that arrive together share a WRITTEN
 * one, and each returns once that is committed. A write may run on another thread, and again after a rollback.
 */
bool sql_write(struct work *w, struct store *s, struct write write);
struct batches *store_batches(struct store *s);
struct batches *batches_new(struct arena *a);
bool store_in_transaction(struct store *s);

/* Names this process in rows that it must finish. Valid once the store is open. */
int64_t store_owner(const struct store *s);
bool store_owner_lives(const struct store *s, int64_t owner);

/* The condition of an index, which a query must repeat word for word to use it. */
#define AUDIT_NO_PLAIN_READ "(tier != 'green' OR outcome = 'refused')"

/* Step n brings a database from version n to n + 1. A released step never changes. */
extern const char *const store_migrations[];
extern const size_t store_version;
