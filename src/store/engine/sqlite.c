/* The default store: one file, shared by the processes of one user. */
#include "base/clock.h"
#include "base/digest.h"
#include "base/formats/path.h"
#include "base/log.h"
#include "base/system/fs.h"
#include "store/engine/engine.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>

#define BUSY_MS 10000
/* Once a wait has run out, those who follow hardly wait: else each in the queue would wait that long. */
#define JAMMED_BUSY_MS 10
#define JAMMED_FOR_MS 2000
/* In owners.lock, the bytes of duties lie above those of all owners. */
#define FIRST_DUTY (INT64_C(1) << 56)

/* Processes share a state only while all of them have these same files open. */
static const char *const shared_files[] = {"owners.lock", "opsgate.db", "opsgate.db-wal", "opsgate.db-shm"};

struct opened_file {
    const char *path;
    dev_t device;
    ino_t inode;
};

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct sqlite {
    struct database database;
    const char *folder;
    struct arena arena;
    sqlite3 *db;
    int owners; /* each process holds a lock on the byte at its `owner`, and the kernel frees it at death */
    struct opened_file files[COUNT(shared_files)];
    bool retiring, was_retired, was_replaced;
    int64_t jammed_until_ms;
    enum durability durability;
    struct {
        struct prepared *items;
        size_t count;
    } prepared;
};

static bool fail_store(struct work *w, const struct sqlite *s, const char *cause)
{
    return fail(w, ERR_UNAVAILABLE,
                "The state database in %s cannot be used: %s." NEXT
                "Make sure that folder is writable and its disk has room, or set OPSGATE_STATE_DIR.",
                s->folder, cause);
}

static int patience_ms(const struct sqlite *s)
{
    return clock_steady_ms() < s->jammed_until_ms ? JAMMED_BUSY_MS : BUSY_MS;
}

static bool fail_locked(struct work *w, struct sqlite *s)
{
    s->jammed_until_ms = clock_steady_ms() + JAMMED_FOR_MS;
    return fail(
        w, ERR_UNAVAILABLE,
        "The state database in %s is locked by another program." NEXT
        "End that program's transaction, then try again. `fuser opsgate.db` there shows who has it open.",
        s->folder);
}

static bool fail_sqlite(struct work *w, struct sqlite *s)
{
    if ((sqlite3_errcode(s->db) & 0xff) == SQLITE_BUSY)
        return fail_locked(w, s);
    int cause = (sqlite3_errcode(s->db) & 0xff) == SQLITE_IOERR ? sqlite3_system_errno(s->db) : 0;

    return fail_store(w, s,
                      cause ? arena_printf(w->arena, "%s (%s)", sqlite3_errmsg(s->db), strerror(cause))
                            : sqlite3_errmsg(s->db));
}

static bool execute(struct work *w, struct sqlite *s, const char *sql)
{
    return sqlite3_exec(s->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail_sqlite(w, s);
}

static sqlite3_stmt *prepare(struct sqlite *s, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    EACH (entry, &s->prepared)
        if (entry->sql == sql)
            return entry->statement;
    if (sqlite3_prepare_v3(s->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) == SQLITE_OK)
        *PUSH(&s->arena, &s->prepared) = (struct prepared){sql, statement};
    return statement;
}

static void take_row(sqlite3_stmt *statement, json_t *row)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);

        if (sqlite3_column_type(statement, i) == SQLITE_INTEGER) {
            put_int(row, name, sqlite3_column_int64(statement, i));
        } else if (sqlite3_column_type(statement, i) != SQLITE_NULL) {
            const char *text = (const char *)sqlite3_column_text(statement, i);

            put_bytes(row, name, (struct bytes){text, (size_t)sqlite3_column_bytes(statement, i)});
        }
    }
}

static bool query(struct work *w, struct database *d, const char *sql, const struct value *values, json_t *rows)
{
    struct sqlite *s = (struct sqlite *)d;
    int status;

    sqlite3_busy_timeout(s->db, patience_ms(s));
    sqlite3_stmt *statement = prepare(s, sql);
    if (!statement)
        return fail_sqlite(w, s);
    for (int i = 0; values && values[i].kind; i++)
        if (values[i].kind == VALUE_INT)
            sqlite3_bind_int64(statement, i + 1, values[i].number);
        else
            sqlite3_bind_text(statement, i + 1, values[i].text, -1, SQLITE_STATIC);
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        if (rows)
            take_row(statement, push_object(rows));
    bool done = status == SQLITE_DONE || fail_sqlite(w, s);
    if (done && !sqlite3_stmt_readonly(statement))
        s->jammed_until_ms = 0;
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return done;
}

static bool migrate(struct work *w, struct sqlite *s)
{
    json_t *rows = new_array(w->arena);

    if (!query(w, &s->database, "PRAGMA user_version", NULL, rows))
        return false;
    size_t version = (size_t)get_int(json_array_get(rows, 0), "user_version");
    if (version > store_version)
        return database_fail_newer(w, s->folder, version);
    for (; version < store_version; version++)
        if (!execute(w, s,
                     arena_printf(w->arena, "BEGIN IMMEDIATE; %s PRAGMA user_version = %zu; COMMIT",
                                  store_migrations[version], version + 1)))
            return false;
    return true;
}

/* SQLite's busy handler does not cover a switch to WAL, so processes take turns at opening and closing. */
static bool take_turn(const struct sqlite *s)
{
    for (int64_t end = clock_steady_ms() + patience_ms(s); flock(s->owners, LOCK_EX | LOCK_NB) < 0;
         clock_sleep_ms(2))
        if (errno != EWOULDBLOCK || clock_steady_ms() > end)
            return false;
    return true;
}

static struct flock owner_byte(int64_t owner)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = owner, .l_len = 1};
}

static bool open_folder(struct work *w, struct sqlite *s)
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
    s->database.process = s->database.owner = database_new_owner(w->arena);
    struct flock mine = owner_byte(s->database.owner);
    return (s->owners >= 0 && fcntl(s->owners, F_OFD_SETLK, &mine) == 0) || fail_store(w, s, strerror(errno));
}

static bool open_database(struct work *w, struct sqlite *s)
{
    const char *file = path_join(w->arena, s->folder, "opsgate.db");

    /* SQLite would create it readable by all. */
    if (mknod(file, S_IFREG | 0600, 0) < 0 && errno != EEXIST && errno != EPERM)
        return fail_store(w, s, strerror(errno));
    if (sqlite3_open_v2(file, &s->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL))
        return fail_sqlite(w, s);
    sqlite3_busy_timeout(s->db, patience_ms(s));
    s->durability = SYNCED;
    return execute(w, s,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                   "PRAGMA cache_size = -512") &&
           migrate(w, s);
}

static void close_connection(struct sqlite *s)
{
    EACH (entry, &s->prepared)
        sqlite3_finalize(entry->statement);
    s->prepared.count = 0;
    if (s->db)
        sqlite3_close(s->db);
    s->db = NULL;
}

static void disconnect(struct sqlite *s)
{
    close_connection(s);
    fd_done(&s->owners);
}

static const char *retirement_file(struct arena *a, const struct sqlite *s)
{
    return path_join(a, s->folder, "opsgate.db.moved");
}

/* Or a plan that was approved before the move could run once from each copy. */
static bool is_current(struct work *w, const struct sqlite *s)
{
    const char *file = retirement_file(w->arena, s);

    return s->retiring || access(file, F_OK) < 0 ||
           fail(w, ERR_UNAVAILABLE,
                "The state database in %s was moved to PostgreSQL." NEXT
                "Restart with store.postgres in the config. To go back to the old copy, remove %s.",
                s->folder, file);
}

static void note_files(struct sqlite *s)
{
    for (size_t i = 0; i < COUNT(shared_files); i++) {
        const char *path = path_join(&s->arena, s->folder, shared_files[i]);
        struct stat seen;
        /* The lock file was opened first, so it tells of a folder that was replaced while the rest opened. */
        bool found = (i == 0 ? fstat(s->owners, &seen) : stat(path, &seen)) == 0;

        s->files[i] = found ? (struct opened_file){path, seen.st_dev, seen.st_ino} : (struct opened_file){0};
    }
}

static bool fail_replaced(struct work *w, const struct sqlite *s)
{
    return fail(w, ERR_UNAVAILABLE,
                "The state database in %s was replaced or removed while this opsgate had it open." NEXT
                "Restart opsgate once the state is complete. For `serve --http`, SIGHUP will do.",
                s->folder);
}

/* A checkpoint at closing would remove the log by its name, which is now the new state's. */
static void leave_replaced(struct sqlite *s)
{
    log_line("The state in %s was replaced or removed, so this opsgate uses it no more.", s->folder);
    sqlite3_db_config(s->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    close_connection(s);
    s->was_replaced = true;
}

/*
 * What is written to a file that was replaced is lost, and a pause or a revocation in the new one is not seen.
 * The new one is not opened either: a restore may be half done, and work that is under way is not in it.
 */
static bool is_in_place(struct work *w, struct sqlite *s)
{
    for (const struct opened_file *file = s->files; file < s->files + COUNT(s->files); file++) {
        struct stat seen;

        if (!file->path)
            continue;
        bool found = stat(file->path, &seen) == 0;
        if (!found && errno != ENOENT && errno != ENOTDIR)
            return fail_store(w, s, strerror(errno));
        if (!found || seen.st_dev != file->device || seen.st_ino != file->inode) {
            leave_replaced(s);
            return fail_replaced(w, s);
        }
    }
    return true;
}

static bool reach(struct work *w, struct database *d)
{
    struct sqlite *s = (struct sqlite *)d;

    if (s->was_replaced)
        return fail_replaced(w, s);
    if (s->db)
        return is_in_place(w, s);
    if (open_folder(w, s) && is_current(w, s) && (take_turn(s) || fail_locked(w, s)) && open_database(w, s)) {
        note_files(s);
        flock(s->owners, LOCK_UN);
        return true;
    }
    disconnect(s);
    return false;
}

static bool begin(struct work *w, struct database *d, enum durability durability)
{
    struct sqlite *s = (struct sqlite *)d;

    if (durability != s->durability &&
        !execute(w, s, durability == SYNCED ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"))
        return false;
    s->durability = durability;
    return query(w, d, "BEGIN IMMEDIATE", NULL, NULL);
}

static bool commit(struct work *w, struct database *d)
{
    struct sqlite *s = (struct sqlite *)d;

    /* The wait for the transaction may have been long, and an intent must be in the state that others see. */
    return query(w, d, "COMMIT", NULL, NULL) && (s->durability == WRITTEN || is_in_place(w, s));
}

static void roll_back(struct database *d)
{
    struct sqlite *s = (struct sqlite *)d;

    if (s->db && !sqlite3_get_autocommit(s->db))
        sqlite3_exec(s->db, "ROLLBACK", NULL, NULL, NULL);
}

static bool is_held(const struct sqlite *s, struct flock bytes)
{
    return fcntl(s->owners, F_OFD_GETLK, &bytes) < 0 || bytes.l_type != F_UNLCK;
}

static bool lives(struct database *d, int64_t owner)
{
    return is_held((struct sqlite *)d, owner_byte(owner));
}

static void close_database(struct database *d)
{
    struct sqlite *s = (struct sqlite *)d;

    if (s->db && is_in_place(&(struct work){&s->arena}, s))
        take_turn(s);
    disconnect(s);
    arena_done(&s->arena);
}

struct database *sqlite_new(struct arena *a, const char *folder)
{
    static const struct engine engine = {reach, query, begin, commit, roll_back, lives, close_database};
    struct sqlite *s = NEW(a, struct sqlite);

    *s = (struct sqlite){{&engine}, folder, .owners = -1};
    return &s->database;
}

void sqlite_scrub(struct database *d)
{
    struct sqlite *s = (struct sqlite *)d;

    if (!s->db)
        return;
    sqlite3_busy_timeout(s->db, MIN(patience_ms(s), 200));
    sqlite3_wal_checkpoint_v2(s->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(s->db, patience_ms(s));
}

bool sqlite_claim(struct work *w, struct database *d, const char *duty)
{
    struct flock byte =
        owner_byte(FIRST_DUTY + strtoll(arena_strndup(w->arena, DIGEST_OF(w->arena, duty), 12), NULL, 16));

    return reach(w, d) && fcntl(((struct sqlite *)d)->owners, F_OFD_SETLK, &byte) == 0;
}

void sqlite_release_claims(struct database *d)
{
    struct flock all = {.l_type = F_UNLCK, .l_whence = SEEK_SET, .l_start = FIRST_DUTY};

    fcntl(((struct sqlite *)d)->owners, F_OFD_SETLK, &all);
}

bool sqlite_retire(struct work *w, struct database *d)
{
    struct sqlite *s = (struct sqlite *)d;
    const char *file = retirement_file(w->arena, s);

    s->retiring = true;
    s->was_retired = access(file, F_OK) == 0;
    if (access(path_join(w->arena, s->folder, "opsgate.db"), F_OK) < 0)
        return fail(w, ERR_NOT_FOUND,
                    "There is no state database in %s." NEXT
                    "Set OPSGATE_STATE_DIR to the folder that holds opsgate.db.",
                    s->folder);
    if (!reach(w, d))
        return false;
    /* Others take their byte before they look for this file, so none slips between the two steps. */
    int status = fs_replace(w->arena, file, bytes_of("opsgate.db was copied to PostgreSQL.\n"), 0600);
    if (status < 0)
        return fail_store(w, s, strerror(-status));
    return !is_held(s, (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET}) ||
           fail(w, ERR_CONFLICT,
                "Another opsgate has the state database in %s open." NEXT
                "Stop its servers, let its jobs end, then copy again.",
                s->folder);
}

void sqlite_reinstate(struct arena *a, struct database *d)
{
    const struct sqlite *s = (struct sqlite *)d;

    if (!s->was_retired)
        unlink(retirement_file(a, s));
}
