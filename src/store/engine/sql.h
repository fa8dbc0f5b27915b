/* Statements, for the files of the store only. Values are always bound, never spliced in. */
#pragma once

#include "store/store.h"

struct value {
    enum { VALUE_END, VALUE_TEXT, VALUE_INT, VALUE_GLOB } kind;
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
/* For the right side of GLOB. */
#define PATTERN(x) \
    { \
        VALUE_GLOB, (x), 0 \
    }
#define VALUES(...) ((const struct value[]){__VA_ARGS__, {VALUE_END, NULL, 0}})

/*
 * `sql` is prepared once and found again by its address, so it is a literal or outlives the store's use. It
 * must suit both databases: dialect.h lists the few words of SQLite's that are translated.
 */

/* An array with an object for each row, without its NULL columns. NULL on failure. */
json_t *sql_rows(struct work *w, struct store *s, const char *sql, const struct value *values);
/* The rows of a statement without values, as an object by one of their columns. NULL on failure. */
json_t *sql_rows_by(struct work *w, struct store *s, const char *sql, const char *column);
/* `*ret` is the first row, or NULL when there is none. */
bool sql_row(struct work *w, struct store *s, const char *sql, const struct value *values, json_t **ret);
bool sql_run(struct work *w, struct store *s, const char *sql, const struct value *values);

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

const char *store_folder(const struct store *s);
/* As store_owner(), for rows that outlast a lost connection. */
int64_t store_process(const struct store *s);
/* For either kind of name. True when in doubt. */
bool store_owner_lives(struct store *s, int64_t owner);

#define PLAN_IS_OPEN "state IN ('draft', 'pending', 'approved')"
#define JOB_IS_ACTIVE "state IN ('queued', 'running')"
/* Whether a row was made with that token, or like it with none. */
#define TOKEN_IS(parameter) "coalesce(token, '') = coalesce(" parameter ", '')"
/* The parts of a plan are ID-1, ID-2 and so on. */
#define IS_PART_OF(plan_id) "id > " plan_id " || '-' AND id < " plan_id " || '.'"
/* The conditions of indexes, which a query must repeat word for word to use them. */
#define PLAN_MAY_LAPSE \
    "kept = 0 AND state NOT IN ('draft', 'pending', 'approved', 'running') AND instr(id, '-') = 0"
#define AUDIT_NO_PLAIN_READ "(tier != 'green' OR outcome = 'refused')"

/* Step n brings a database from version n to n + 1. A released step never changes. */
extern const char *const store_migrations[];
extern const size_t store_version;
