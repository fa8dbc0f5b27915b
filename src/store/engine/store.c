/* What both databases share: one connection, used by one thread at a time, and nested transactions. */
#include "base/clock.h"
#include "base/digest.h"
#include "store/engine/engine.h"
#include "store/machine.h"

#include <pthread.h>

struct store {
    const char *folder;
    const struct machine_name *machine; /* set when the store is shared */
    struct batches *batches;
    _Atomic pthread_t writer; /* the thread that is in a transaction, or 0 */
    pthread_mutex_t mutex;    /* recursive; guards all below */
    struct database *database;
    int depth;
};

int64_t database_new_owner(struct arena *a)
{
    return strtoll(random_hex(a, 6), NULL, 16) + 1;
}

bool database_fail_newer(struct work *w, const char *place, size_t version)
{
    return fail(w, ERR_UNAVAILABLE,
                "The state database in %s has format %zu, and this opsgate knows up to %zu." NEXT
                "Run the newer opsgate that wrote it.",
                place, version, store_version);
}

static void store_free(void *store)
{
    struct store *s = store;

    s->database->engine->close(s->database);
    pthread_mutex_destroy(&s->mutex);
}

static struct store *store_on(struct arena *a, const char *folder, struct database *database)
{
    struct store *s = NEW(a, struct store);

    *s = (struct store){folder, NULL, batches_new(a), 0, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, database};
    arena_defer(a, store_free, s);
    return s;
}

struct store *store_of_folder(struct arena *a, const char *folder)
{
    return store_on(a, folder, sqlite_new(a, folder));
}

const json_t *store_postgres_settings(const struct config *config)
{
    return get(get(config->settings, "store"), "postgres");
}

struct store *store_new(struct arena *a, const struct config *config)
{
    const json_t *postgres = store_postgres_settings(config);

    if (!postgres)
        return store_of_folder(a, config->state_dir);
    struct store *s = store_on(a, config->state_dir, postgres_new(a, postgres));
    s->machine = machine_name_read(a);
    return s;
}

bool store_is_shared(const struct store *s)
{
    return s->machine != NULL;
}

const struct machine_name *store_machine(const struct store *s)
{
    return s->machine;
}

const char *store_folder(const struct store *s)
{
    return s->folder;
}

const char *store_place(const struct store *s)
{
    return store_is_shared(s) ? postgres_place(s->database) : s->folder;
}

struct database *store_database(struct store *s)
{
    return s->database;
}

struct batches *store_batches(struct store *s)
{
    return s->batches;
}

bool store_in_transaction(struct store *s)
{
    return pthread_equal(s->writer, pthread_self());
}

int64_t store_owner(const struct store *s)
{
    return s->database->owner;
}

int64_t store_process(const struct store *s)
{
    return s->database->process;
}

bool store_owner_lives(struct store *s, int64_t owner)
{
    if (owner == store_owner(s) || owner == store_process(s))
        return true;
    pthread_mutex_lock(&s->mutex);
    bool lives = s->database->engine->lives(s->database, owner);
    pthread_mutex_unlock(&s->mutex);
    return lives;
}

/* Each thread's waits for a server have a deadline, and so has the queue of threads. */
static bool take_mutex(struct work *w, struct store *s)
{
    if (!store_is_shared(s))
        return pthread_mutex_lock(&s->mutex) == 0;
    int64_t end_ms = clock_now_ms() + 2 * postgres_timeout_ms(s->database);
    return pthread_mutex_timedlock(&s->mutex, &(struct timespec){end_ms / 1000, end_ms % 1000 * 1000000}) ==
               0 ||
           fail(w, ERR_UNAVAILABLE,
                "The state database in %s is too slow for the calls that wait." NEXT
                "Check that server and who holds locks on it, then try again.",
                store_place(s));
}

/* Takes the mutex, unless it fails. A transaction never goes on over a new connection. */
static bool enter(struct work *w, struct store *s)
{
    if (!take_mutex(w, s))
        return false;
    if (s->depth || s->database->engine->reach(w, s->database))
        return true;
    pthread_mutex_unlock(&s->mutex);
    return false;
}

static bool query(struct work *w, struct store *s, const char *sql, const struct value *values, json_t *rows)
{
    if (!enter(w, s))
        return false;
    bool done = s->database->engine->query(w, s->database, sql, values, rows);
    pthread_mutex_unlock(&s->mutex);
    return done;
}

json_t *sql_rows(struct work *w, struct store *s, const char *sql, const struct value *values)
{
    json_t *rows = new_array(w->arena);

    return query(w, s, sql, values, rows) ? rows : NULL;
}

json_t *sql_rows_by(struct work *w, struct store *s, const char *sql, const char *column)
{
    json_t *rows = sql_rows(w, s, sql, NULL), *by_column = new_object(w->arena);

    EACH_ITEM (row, rows)
        put(by_column, get_text(row, column), row);
    return rows ? by_column : NULL;
}

bool sql_row(struct work *w, struct store *s, const char *sql, const struct value *values, json_t **ret)
{
    json_t *rows = sql_rows(w, s, sql, values);

    *ret = json_array_get(rows, 0);
    return rows != NULL;
}

bool sql_run(struct work *w, struct store *s, const char *sql, const struct value *values)
{
    return query(w, s, sql, values, NULL);
}

void store_scrub(struct store *s)
{
    if (store_is_shared(s))
        return;
    pthread_mutex_lock(&s->mutex);
    if (!s->depth)
        sqlite_scrub(s->database);
    pthread_mutex_unlock(&s->mutex);
}

bool transaction_begin(struct transaction *t, struct work *w, struct store *s, enum durability durability)
{
    if (!enter(w, s))
        return false;
    if (!s->depth && !s->database->engine->begin(w, s->database, durability)) {
        pthread_mutex_unlock(&s->mutex);
        return false;
    }
    s->depth++;
    s->writer = pthread_self();
    *t = (struct transaction){w, s, s->depth == 1 && durability == SYNCED};
    return true;
}

bool transaction_commit(struct transaction *t)
{
    struct database *d = t->store->database;
    bool committed = t->store->depth > 1 || d->engine->commit(t->w, d);

    transaction_done(t);
    return committed;
}

void transaction_done(struct transaction *t)
{
    struct store *s = t->store;

    if (!s)
        return;
    if (--s->depth == 0) {
        s->database->engine->roll_back(s->database);
        s->writer = 0;
    }
    pthread_mutex_unlock(&s->mutex);
    t->store = NULL;
}

bool store_still_owns(struct store *s, int64_t owner)
{
    SCOPED(arena_done) struct arena scratch = {0};

    pthread_mutex_lock(&s->mutex);
    bool owns = store_owner(s) == owner &&
                s->database->engine->query(&(struct work){&scratch}, s->database, "SELECT 1", NULL, NULL);
    pthread_mutex_unlock(&s->mutex);
    return owns;
}

void store_disown(struct store *s, int64_t owner)
{
    pthread_mutex_lock(&s->mutex);
    if (store_owner(s) == owner)
        s->database->engine->close(s->database);
    pthread_mutex_unlock(&s->mutex);
}

bool store_lead(struct store *s, bool wanted)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};

    pthread_mutex_lock(&s->mutex);
    bool leads = store_is_shared(s) ? postgres_lead(&w, s->database, wanted) : wanted;
    if (!store_is_shared(s) && !wanted)
        sqlite_release_claims(s->database);
    pthread_mutex_unlock(&s->mutex);
    return leads;
}

bool store_claim(struct store *s, const char *duty)
{
    SCOPED(arena_done) struct arena scratch = {0};

    if (store_is_shared(s))
        return store_lead(s, true);
    pthread_mutex_lock(&s->mutex);
    bool claimed = sqlite_claim(&(struct work){&scratch}, s->database, duty);
    pthread_mutex_unlock(&s->mutex);
    return claimed;
}

const char *store_constant(struct work *w, struct store *s, const char *name)
{
    static const char lookup[] = "SELECT value FROM constants WHERE name = ?";
    json_t *row;

    if (!sql_row(w, s, lookup, VALUES(TEXT(name)), &row))
        return NULL;
    if (!row && sql_run(w, s, "INSERT INTO constants VALUES (?, ?) ON CONFLICT DO NOTHING",
                        VALUES(TEXT(name), TEXT(random_uuid(w->arena)))))
        sql_row(w, s, lookup, VALUES(TEXT(name)), &row);
    return get_text(row, "value");
}

bool store_check(struct work *w, struct store *s)
{
    return sql_run(w, s,
                   "INSERT INTO constants VALUES ('check', ?1) ON CONFLICT (name) DO UPDATE SET value = ?1",
                   VALUES(TEXT(random_uuid(w->arena))));
}
