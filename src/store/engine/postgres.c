/*
 * The store of several gates. Advisory locks do what file locks do for SQLite: one makes transactions take
 * turns, one marks the lead, and each connection holds its owner's, which the server frees when it ends.
 */
#include "base/digest.h"
#include "store/engine/dialect.h"
#include "store/engine/engine.h"
#include "store/engine/wire.h"

#define HOLDERS \
    " FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) " \
    "= ?"

/* A gate whose machine is cut off loses its connection, and so its locks, after about half a minute. */
#define KEEPALIVES \
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;" \
    "SET tcp_user_timeout = 30000; SET idle_session_timeout = 0;"
/* The queries are written for their indexes, and must not depend on statistics that a new store lacks. */
#define PLANNER \
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;" \
    "SET enable_mergejoin = off; SET join_collapse_limit = 1; SET jit = off;" \
    "SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_generic_plan;"

struct postgres {
    struct database database;
    struct wire wire;
    const char *schema;
    int64_t key; /* of this schema's advisory locks */
    bool leads;
};

static bool begin(struct work *w, struct database *d, enum durability durability)
{
    struct postgres *p = (struct postgres *)d;

    /* Each statement must see what was committed while this one waited for its turn. */
    if (wire_script(w, &p->wire,
                    arena_printf(
                        w->arena,
                        "BEGIN ISOLATION LEVEL READ COMMITTED; %s SELECT pg_advisory_xact_lock(%" PRId64 ", 1)",
                        durability == WRITTEN ? "SET LOCAL synchronous_commit = off;" : "", p->key),
                    NULL))
        return true;
    /* A gate that cannot write cannot release its locks either, but by leaving. */
    wire_close(&p->wire);
    return false;
}

static bool commit(struct work *w, struct database *d)
{
    struct wire *wire = &((struct postgres *)d)->wire;

    /* COMMIT would roll back, and call that a success. */
    if (libpq.transactionStatus(wire->connection) == PQTRANS_INERROR)
        return wire_fail(w, wire, "a statement failed, so nothing was stored");
    return wire_script(w, wire, "COMMIT", NULL);
}

static void roll_back(struct database *d)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct wire *wire = &((struct postgres *)d)->wire;

    if (wire->connection && libpq.transactionStatus(wire->connection) != PQTRANS_IDLE &&
        !wire_script(&(struct work){&scratch}, wire, "ROLLBACK", NULL))
        wire_close(wire);
}

static bool query(struct work *w, struct database *d, const char *sql, const struct value *values, json_t *rows)
{
    struct wire *wire = &((struct postgres *)d)->wire;

    if (text_starts(sql, "SELECT") || libpq.transactionStatus(wire->connection) != PQTRANS_IDLE)
        return wire_query(w, wire, sql, values, rows);
    /* A lone write waits for its turn too, as in SQLite. */
    bool done = begin(w, d, SYNCED) && wire_query(w, wire, sql, values, rows) && commit(w, d);
    roll_back(d);
    return done;
}

/* `*ret` is 0 for a store that has not been made. */
static bool read_format(struct work *w, struct postgres *p, size_t *ret)
{
    json_t *tables = new_array(w->arena), *rows = new_array(w->arena);

    if (!wire_script(w, &p->wire,
                     "SELECT 1 FROM pg_class WHERE relname = 'store_format'"
                     " AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = "
                     "current_setting('opsgate.schema'))",
                     tables) ||
        (json_array_size(tables) && !wire_script(w, &p->wire, "SELECT version FROM store_format", rows)))
        return false;
    *ret = (size_t)get_int(json_array_get(rows, 0), "version");
    return *ret <= store_version || database_fail_newer(w, p->wire.place, *ret);
}

/* A schema that is there is not asked for again, which would need the right to make one. */
static bool make_store(struct work *w, struct postgres *p)
{
    json_t *found = new_array(w->arena);

    return wire_script(w, &p->wire,
                       "SELECT 1 FROM pg_namespace WHERE nspname = current_setting('opsgate.schema')", found) &&
           (json_array_size(found) ||
            wire_script(w, &p->wire, arena_printf(w->arena, "CREATE SCHEMA \"%s\"", p->schema), NULL)) &&
           wire_script(
               w, &p->wire,
               "CREATE TABLE store_format (version BIGINT NOT NULL); INSERT INTO store_format VALUES (0)",
               NULL);
}

static bool migrate(struct work *w, struct postgres *p)
{
    size_t version;

    if (!read_format(w, p, &version))
        return false;
    if (version == store_version)
        return true;
    if (!begin(w, &p->database, SYNCED) || !read_format(w, p, &version) || (!version && !make_store(w, p)))
        return false;
    for (; version < store_version; version++)
        if (!wire_script(w, &p->wire,
                         arena_printf(w->arena, "%s UPDATE store_format SET version = %zu",
                                      dialect_statement(w->arena, store_migrations[version], NULL),
                                      version + 1),
                         NULL))
            return false;
    return commit(w, &p->database);
}

/* A gate that freezes in a transaction is thrown out before those who wait for it give up. */
static bool set_up_session(struct work *w, struct postgres *p, int64_t owner)
{
    return wire_script(
        w, &p->wire,
        arena_printf(w->arena,
                     KEEPALIVES PLANNER
                     "SET search_path = \"%s\"; SET opsgate.schema = '%s'; SET statement_timeout = %" PRId64 ";"
                     "SET lock_timeout = %" PRId64 "; SET idle_in_transaction_session_timeout = %" PRId64 ";"
                     "SELECT set_config('synchronous_commit', 'on', false) WHERE "
                     "current_setting('synchronous_commit') = 'off';"
                     "SELECT pg_advisory_lock_shared(%" PRId64 "), pg_advisory_lock_shared(%" PRId64 ")",
                     p->schema, p->schema, p->wire.timeout_ms, p->wire.timeout_ms * 9 / 10,
                     p->wire.timeout_ms * 3 / 4, owner, p->database.process),
        NULL);
}

static bool reach(struct work *w, struct database *d)
{
    struct postgres *p = (struct postgres *)d;
    int64_t former = d->owner;

    if (wire_is_open(&p->wire))
        return true;
    p->leads = false;
    int64_t owner = database_new_owner(w->arena);
    /* The server may not have noticed yet that we gave the former connection up. */
    if (wire_open(w, &p->wire) && set_up_session(w, p, owner) &&
        (!former ||
         wire_query(w, &p->wire, "SELECT pg_terminate_backend(pid, 500)" HOLDERS, VALUES(INT(former)), NULL)) &&
        migrate(w, p)) {
        d->owner = owner;
        return true;
    }
    wire_close(&p->wire);
    return false;
}

static bool lives(struct database *d, int64_t owner)
{
    SCOPED(arena_done) struct arena scratch = {0};
    json_t *holders = new_array(&scratch);

    return !query(&(struct work){&scratch}, d, "SELECT 1" HOLDERS, VALUES(INT(owner)), holders) ||
           json_array_size(holders);
}

static void close_database(struct database *d)
{
    wire_close(&((struct postgres *)d)->wire);
}

struct database *postgres_new(struct arena *a, const json_t *settings)
{
    static const struct engine engine = {reach, query, begin, commit, roll_back, lives, close_database};
    struct postgres *p = NEW(a, struct postgres);
    const char *schema = get(settings, "schema") ? text_lower(a, get_text(settings, "schema")) : "opsgate";

    *p = (struct postgres){{&engine, 0, database_new_owner(a)},
                           wire_new(a, settings),
                           schema,
                           strtoll(arena_strndup(a, DIGEST_OF(a, "opsgate", schema), 7), NULL, 16)};
    return &p->database;
}

const char *postgres_place(const struct database *d)
{
    return ((const struct postgres *)d)->wire.place;
}

int64_t postgres_timeout_ms(const struct database *d)
{
    return ((const struct postgres *)d)->wire.timeout_ms;
}

bool postgres_lead(struct work *w, struct database *d, bool wanted)
{
    struct postgres *p = (struct postgres *)d;
    json_t *rows = new_array(w->arena);

    if (!wanted) {
        if (p->leads && !query(w, d, "SELECT pg_advisory_unlock(?::int, 2)", VALUES(INT(p->key)), NULL))
            wire_close(&p->wire);
        p->leads = false;
        return false;
    }
    /* One that leads asks too, to learn that its connection stands. */
    if (!reach(w, d) ||
        !query(w, d, "SELECT 1 WHERE CASE WHEN ? = 1 THEN true ELSE pg_try_advisory_lock(?::int, 2) END",
               VALUES(INT(p->leads), INT(p->key)), rows))
        return false;
    p->leads = json_array_size(rows) > 0;
    return p->leads;
}
