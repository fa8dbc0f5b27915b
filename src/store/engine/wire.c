#include "store/engine/wire.h"

#include "base/clock.h"
#include "base/formats/url.h"
#include "base/system/fs.h"
#include "config/secret.h"
#include "store/engine/dialect.h"

#include <poll.h>

#define REST_MS 1000
/* The server's own timeout comes first, and leaves the connection standing. */
#define GRACE_MS 500
#define QUERY_CANCELED "57014"

enum { OID_INT8 = 20, OID_INT4 = 23, OID_TEXT = 25, OID_NUMERIC = 1700 };

static const char *setting_or(const json_t *settings, const char *key, const char *usual)
{
    return get(settings, key) ? get_text(settings, key) : usual;
}

static const char *port_of(struct arena *a, const json_t *settings)
{
    return get(settings, "port") ? arena_printf(a, "%" PRId64, get_int(settings, "port")) : "5432";
}

struct wire wire_new(struct arena *a, const json_t *settings)
{
    return (struct wire){settings,
                         arena_printf(a, "PostgreSQL (%s at %s, port %s)",
                                      setting_or(settings, "database", "opsgate"), get_text(settings, "host"),
                                      port_of(a, settings)),
                         get(settings, "timeout") ? get_int(settings, "timeout") : 10000};
}

void wire_close(struct wire *wire)
{
    if (wire->connection)
        libpq.finish(wire->connection);
    wire->connection = NULL;
    arena_done(&wire->arena);
    wire->prepared = (struct words){0};
}

bool wire_fail(struct work *w, const struct wire *wire, const char *cause)
{
    struct words parts = text_split(w->arena, cause, " \t\n");
    const char *line = words_join(w->arena, &parts, " ");

    return fail(w, ERR_UNAVAILABLE,
                "The state database in %s cannot be used: %s%s" NEXT
                "Check that server and store.postgres. No change runs until it answers.",
                wire->place, line, text_ends(line, ".") || text_ends(line, "?") ? "" : ".");
}

static bool fail_broken(struct work *w, struct wire *wire)
{
    wire_fail(w, wire, libpq.errorMessage(wire->connection));
    wire_close(wire);
    return false;
}

static bool fail_silent(struct work *w, const struct wire *wire)
{
    return wire_fail(w, wire,
                     arena_printf(w->arena, "it did not answer within %g s", (double)wire->timeout_ms / 1000));
}

static bool await(struct work *w, struct wire *wire, short events, int64_t end_ms)
{
    struct pollfd socket = {libpq.socket(wire->connection), events};
    int ready;

    do
        ready = poll(&socket, 1, (int)MAX(end_ms - clock_steady_ms(), 0));
    while (ready < 0 && errno == EINTR);
    if (ready > 0)
        return true;
    wire_close(wire);
    wire->resting_until_ms = clock_steady_ms() + REST_MS;
    return fail_silent(w, wire);
}

static const char *system_authorities(void)
{
    const char *const *file = WORDS("/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                    "/etc/ssl/certs/ca-certificates.crt");

    while (file[1] && access(*file, R_OK) < 0)
        file++;
    return *file;
}

/* All that guards the connection is spelt out, so that no PG* variable can weaken it. */
static PGconn *start(struct arena *a, const struct wire *wire, const char *password)
{
    const json_t *settings = wire->settings;
    const char *host = get_text(settings, "host");
    bool plain = (*host == '/' || url_host_is_loopback(host)) && !get(settings, "ca_file") &&
                 !get(settings, "cert_file");
    const char *const options[][2] = {
        {"host", host},
        {"port", port_of(a, settings)},
        {"dbname", setting_or(settings, "database", "opsgate")},
        {"user", setting_or(settings, "user", fs_user(a))},
        {"password", password},
        {"sslmode", plain ? "disable" : "verify-full"},
        {"sslrootcert", setting_or(settings, "ca_file", system_authorities())},
        {"sslcert", get_text(settings, "cert_file")},
        {"sslkey", get_text(settings, "key_file")},
        {"ssl_min_protocol_version", "TLSv1.2"},
        {"gssencmode", "disable"},
        {"target_session_attrs", "read-write"},
        {"client_encoding", "UTF8"},
        {"application_name", "opsgate"},
        {"keepalives_idle", "30"},
    };
    const char *keys[COUNT(options) + 1] = {0}, *values[COUNT(options) + 1] = {0};

    for (size_t i = 0; i < COUNT(options); i++) {
        keys[i] = options[i][0];
        values[i] = options[i][1];
    }
    return libpq.connectStartParams(keys, values, false);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

bool wire_open(struct work *w, struct wire *wire)
{
    /* It cannot be stopped, since asking whether to stop may need the store. */
    struct work reading = {w->arena};
    const char *password;

    wire_close(wire);
    if (clock_steady_ms() < wire->resting_until_ms)
        return fail_silent(w, wire);
    if (env_value("PGHOSTADDR"))
        return wire_fail(w, wire, "the variable PGHOSTADDR would lead elsewhere, so unset it");
    if (!libpq_load(&reading) || !secret_read(&reading, wire->settings, "password", &password))
        return fail(w, ERR_UNAVAILABLE, "The state database in %s cannot be used. %s" NEXT "%s", wire->place,
                    reading.failure.message, reading.failure.hint);
    int64_t end_ms = clock_steady_ms() + wire->timeout_ms;
    wire->connection = start(w->arena, wire, password);
    if (libpq.status(wire->connection) == CONNECTION_BAD)
        return fail_broken(w, wire);
    libpq.setNoticeProcessor(wire->connection, ignore_notice, NULL);
    for (PostgresPollingStatusType step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
         step = libpq.connectPoll(wire->connection)) {
        if (step == PGRES_POLLING_FAILED)
            return fail_broken(w, wire);
        if (!await(w, wire, step == PGRES_POLLING_READING ? POLLIN : POLLOUT, end_ms))
            return false;
    }
    return libpq.setnonblocking(wire->connection, 1) == 0 || fail_broken(w, wire);
}

bool wire_is_open(const struct wire *wire)
{
    return wire->connection && poll(&(struct pollfd){libpq.socket(wire->connection), POLLRDHUP}, 1, 0) <= 0;
}

static void take_rows(const PGresult *result, json_t *rows)
{
    for (int at = 0; rows && at < libpq.ntuples(result); at++) {
        json_t *row = push_object(rows);

        for (int i = 0; i < libpq.nfields(result); i++) {
            Oid type = libpq.ftype(result, i);

            if (libpq.getisnull(result, at, i))
                continue;
            if (type == OID_INT8 || type == OID_INT4 || type == OID_NUMERIC)
                put_int(row, libpq.fname(result, i), text_int(libpq.getvalue(result, at, i)));
            else
                put_text(row, libpq.fname(result, i), libpq.getvalue(result, at, i));
        }
    }
}

static bool await_result(struct work *w, struct wire *wire, int64_t end_ms)
{
    for (;;) {
        int unsent = libpq.flush(wire->connection);

        if (unsent < 0)
            return fail_broken(w, wire);
        if (!unsent && !libpq.isBusy(wire->connection))
            return true;
        if (!await(w, wire, unsent ? POLLIN | POLLOUT : POLLIN, end_ms))
            return false;
        if (!libpq.consumeInput(wire->connection))
            return fail_broken(w, wire);
    }
}

/* Only the main message: its detail may quote a row. */
static bool fail_statement(struct work *w, struct wire *wire, const PGresult *result)
{
    const char *message = libpq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    if (!text_is(libpq.resultErrorField(result, PG_DIAG_SQLSTATE), QUERY_CANCELED))
        return wire_fail(w, wire, message ? message : libpq.errorMessage(wire->connection));
    wire->resting_until_ms = clock_steady_ms() + REST_MS;
    return fail_silent(w, wire);
}

static bool collect(struct work *w, struct wire *wire, int sent, json_t *rows)
{
    int64_t end_ms = clock_steady_ms() + wire->timeout_ms + GRACE_MS;
    bool well = true;

    if (!sent)
        return fail_broken(w, wire);
    while (await_result(w, wire, end_ms)) {
        PGresult *result = libpq.getResult(wire->connection);

        if (!result)
            return libpq.status(wire->connection) == CONNECTION_OK ? well : fail_broken(w, wire);
        if (libpq.resultStatus(result) == PGRES_TUPLES_OK)
            take_rows(result, rows);
        else if (libpq.resultStatus(result) != PGRES_COMMAND_OK)
            well = fail_statement(w, wire, result);
        libpq.clear(result);
    }
    return false;
}

static bool is_connected(struct work *w, const struct wire *wire)
{
    return wire->connection || wire_fail(w, wire, "the connection was lost");
}

bool wire_script(struct work *w, struct wire *wire, const char *sql, json_t *rows)
{
    return is_connected(w, wire) && collect(w, wire, libpq.sendQuery(wire->connection, sql), rows);
}

static bool prepare(struct work *w, struct wire *wire, const char *name, const char *sql,
                    const struct value *values, size_t count)
{
    Oid *types = arena_alloc(w->arena, (count + 1) * sizeof *types);

    EACH (known, &wire->prepared)
        if (*known == sql)
            return true;
    for (size_t i = 0; i < count; i++)
        types[i] = values[i].kind == VALUE_INT ? OID_INT8 : OID_TEXT;
    if (!collect(w, wire,
                 libpq.sendPrepare(wire->connection, name, dialect_statement(w->arena, sql, values), (int)count,
                                   types),
                 NULL))
        return false;
    words_add(&wire->arena, &wire->prepared, sql);
    return true;
}

bool wire_query(struct work *w, struct wire *wire, const char *sql, const struct value *values, json_t *rows)
{
    const char *name = arena_printf(w->arena, "%p", (const void *)sql);
    struct words texts = {0};

    for (const struct value *value = values; value && value->kind; value++)
        *PUSH(w->arena, &texts) = dialect_value(w->arena, value);
    return is_connected(w, wire) && prepare(w, wire, name, sql, values, texts.count) &&
           collect(
               w, wire,
               libpq.sendQueryPrepared(wire->connection, name, (int)texts.count, texts.items, NULL, NULL, 0),
               rows);
}
