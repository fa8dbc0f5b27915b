#include "base/clock.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/path.h"
#include "store/libsqlite.h"
#include "store/sql.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>

#define BUSY_MS 15000

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct store {
    const char *folder;
    struct batches *batches;
    _Atomic pthread_t writer; /* the thread that is in a transaction, or 0 */
    pthread_mutex_t mutex;    /* recursive; guards all below */
    struct arena arena;
    sqlite3 *db;
    int owners; /* each process holds a lock on the byte at its `owner`, and the kernel frees it at death */
    int64_t owner;
    int depth;
    enum durability durability;
    struct {
        struct prepared *items;
        size_t count;
    } prepared;
};

static bool fail_store(struct work *w, const struct store *s, const char *cause)
{
    return fail(w, ERR_UNAVAILABLE,
                "The state database in %s cannot be used: %s." NEXT
                "Make sure that folder is writable and its disk has room, or set OPSGATE_STATE_DIR.",
                s->folder, cause);
}

static bool fail_sqlite(struct work *w, const struct store *s)
{
    int cause = (libsqlite.errcode(s->db) & 0xff) == SQLITE_IOERR ? libsqlite.system_errno(s->db) : 0;

    return fail_store(w, s,
                      cause ? arena_printf(w->arena, "%s (%s)", libsqlite.errmsg(s->db), strerror(cause))
                            : libsqlite.errmsg(s->db));
}

static bool execute(struct work *w, struct store *s, const char *sql)
{
    return libsqlite.exec(s->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail_sqlite(w, s);
}

static bool migrate(struct work *w, struct store *s)
{
    json_t *row;

    if (!sql_row(w, s, "PRAGMA user_version", NULL, &row))
        return false;
    size_t version = (size_t)get_int(row, "user_version");
    if (version > store_version)
        return fail(w, ERR_UNAVAILABLE,
                    "The state database in %s has format %zu, and this opsgate knows up to %zu." NEXT
                    "Run the newer opsgate that wrote it.",
                    s->folder, version, store_version);
    for (; version < store_version; version++)
        if (!execute(w, s,
                     arena_printf(w->arena, "BEGIN IMMEDIATE; %s PRAGMA user_version = %zu; COMMIT",
                                  store_migrations[version], version + 1)))
            return false;
    return true;
}

/* SQLite's busy handler does not cover a switch to WAL, so processes take turns at opening and closing. */
static bool take_turn(const struct store *s)
{
    for (int64_t end = clock_steady_ms() + BUSY_MS; flock(s->owners, LOCK_EX | LOCK_NB) < 0; clock_sleep_ms(2))
        if (errno != EWOULDBLOCK || clock_steady_ms() > end)
            return false;
    return true;
}

static struct flock owner_byte(int64_t owner)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = owner, .l_len = 1};
}

static bool open_folder(struct work *w, struct store *s)
{
    int status = fs_make_folders(w->arena, s->folder, 0700);
    struct stat seen;

    if (status < 0 || stat(s->folder, &seen) < 0)
        return fail_store(w, s, strerror(status < 0 ? -status : errno));
    if (seen.st_uid != geteuid())
        return fail_store(w, s, "the folder belongs to another user");
    if ((seen.st_mode & 077) && !(seen.st_mode & S_ISVTX) && chmod(s->folder, 0700) < 0)
        return fail_store(w, s, strerror(errno));
    s->owners = open(path_join(w->arena, s->folder, "owners.lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    s->owner = strtoll(random_hex(w->arena, 6), NULL, 16) + 1;
    struct flock mine = owner_byte(s->owner);
    return (s->owners >= 0 && fcntl(s->owners, F_OFD_SETLK, &mine) == 0) || fail_store(w, s, strerror(errno));
}

static bool open_database(struct work *w, struct store *s)
{
    const char *file = path_join(w->arena, s->folder, "opsgate.db");

    /* SQLite would create it readable by all. */
    if (mknod(file, S_IFREG | 0600, 0) < 0 && errno != EEXIST && errno != EPERM)
        return fail_store(w, s, strerror(errno));
    if (libsqlite.open_v2(file, &s->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL))
        return fail_sqlite(w, s);
    libsqlite.busy_timeout(s->db, BUSY_MS);
    s->durability = SYNCED;
    return execute(w, s,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                   "PRAGMA cache_size = -512") &&
           migrate(w, s);
}

static void disconnect(struct store *s)
{
    EACH (entry, &s->prepared)
        libsqlite.finalize(entry->statement);
    s->prepared.count = 0;
    if (s->db)
        libsqlite.close(s->db);
    s->db = NULL;
    fd_done(&s->owners);
}

/* Takes the mutex, also when it fails. */
static bool enter(struct work *w, struct store *s)
{
    pthread_mutex_lock(&s->mutex);
    if (s->db)
        return true;
    if (libsqlite_load(w) && open_folder(w, s) &&
        (take_turn(s) || fail_store(w, s, "another process keeps it locked")) && open_database(w, s)) {
        flock(s->owners, LOCK_UN);
        return true;
    }
    disconnect(s);
    return false;
}

static void store_free(void *store)
{
    struct store *s = store;

    if (s->db)
        take_turn(s);
    disconnect(s);
    arena_done(&s->arena);
    pthread_mutex_destroy(&s->mutex);
}

struct store *store_new(struct arena *a, const char *folder)
{
    struct store *s = NEW(a, struct store);

    *s = (struct store){folder, batches_new(a), 0, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .owners = -1};
    arena_defer(a, store_free, s);
    return s;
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
    return s->owner;
}

bool store_owner_lives(const struct store *s, int64_t owner)
{
    struct flock theirs = owner_byte(owner);

    return owner == s->owner || fcntl(s->owners, F_OFD_GETLK, &theirs) < 0 || theirs.l_type != F_UNLCK;
}

static sqlite3_stmt *prepare(struct store *s, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    EACH (entry, &s->prepared)
        if (entry->sql == sql)
            return entry->statement;
    if (libsqlite.prepare_v3(s->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) == SQLITE_OK)
        *PUSH(&s->arena, &s->prepared) = (struct prepared){sql, statement};
    return statement;
}

static void take_row(sqlite3_stmt *statement, json_t *row)
{
    for (int i = 0; i < libsqlite.column_count(statement); i++) {
        const char *name = libsqlite.column_name(statement, i);

        if (libsqlite.column_type(statement, i) == SQLITE_INTEGER) {
            put_int(row, name, libsqlite.column_int64(statement, i));
        } else if (libsqlite.column_type(statement, i) != SQLITE_NULL) {
            const char *text = (const char *)libsqlite.column_text(statement, i);

            put_bytes(row, name, (struct bytes){text, (size_t)libsqlite.column_bytes(statement, i)});
        }
    }
}

static bool step_through(struct work *w, struct store *s, const char *sql, const struct value *values,
                         json_t *rows)
{
    sqlite3_stmt *statement = prepare(s, sql);
    int status;

    if (!statement)
        return fail_sqlite(w, s);
    for (int i = 0; values && values[i].kind; i++)
        if (values[i].kind == VALUE_INT)
            libsqlite.bind_int64(statement, i + 1, values[i].number);
        else
            libsqlite.bind_text(statement, i + 1, values[i].text, -1, SQLITE_STATIC);
    while ((status = libsqlite.step(statement)) == SQLITE_ROW)
        if (rows)
            take_row(statement, push_object(rows));
    bool done = status == SQLITE_DONE || fail_sqlite(w, s);
    libsqlite.reset(statement);
    libsqlite.clear_bindings(statement);
    return done;
}

static bool query(struct work *w, struct store *s, const char *sql, const struct value *values, json_t *rows)
{
    bool done = enter(w, s) && step_through(w, s, sql, values, rows);

    pthread_mutex_unlock(&s->mutex);
    return done;
}

json_t *sql_rows(struct work *w, struct store *s, const char *sql, const struct value *values)
{
    json_t *rows = new_array(w->arena);

    return query(w, s, sql, values, rows) ? rows : NULL;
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

void sql_scrub(struct store *s)
{
    pthread_mutex_lock(&s->mutex);
    if (s->db && !s->depth) {
        libsqlite.busy_timeout(s->db, 200);
        libsqlite.wal_checkpoint_v2(s->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
        libsqlite.busy_timeout(s->db, BUSY_MS);
    }
    pthread_mutex_unlock(&s->mutex);
}

static bool begin_outermost(struct work *w, struct store *s, enum durability durability)
{
    if (durability != s->durability &&
        !execute(w, s, durability == SYNCED ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"))
        return false;
    s->durability = durability;
    return sql_run(w, s, "BEGIN IMMEDIATE", NULL);
}

bool transaction_begin(struct transaction *t, struct work *w, struct store *s, enum durability durability)
{
    if (!enter(w, s) || (!s->depth && !begin_outermost(w, s, durability))) {
        pthread_mutex_unlock(&s->mutex);
        return false;
    }
    s->depth++;
    s->writer = pthread_self();
    *t = (struct transaction){w, s};
    return true;
}

bool transaction_commit(struct transaction *t)
{
    bool committed = t->store->depth > 1 || sql_run(t->w, t->store, "COMMIT", NULL);

    transaction_done(t);
    return committed;
}

void transaction_done(struct transaction *t)
{
    if (!t->store)
        return;
    if (--t->store->depth == 0 && !libsqlite.get_autocommit(t->store->db))
        libsqlite.exec(t->store->db, "ROLLBACK", NULL, NULL, NULL);
    if (t->store->depth == 0)
        t->store->writer = 0;
    pthread_mutex_unlock(&t->store->mutex);
    t->store = NULL;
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
