#include "store/servers.h"

#include "base/digest.h"
#include "store/engine/sql.h"
#include "store/pins.h"

static const char *const states[] = {"", "pending", "ready", "removed", "unseen", "destroyed"};

const char *server_state_name(enum server_state state)
{
    return states[state];
}

bool server_is_listed(const struct server *server)
{
    return server->state == SERVER_PENDING || server->state == SERVER_READY;
}

static struct server server_from(struct store *s, const json_t *row)
{
    enum server_state state = SERVER_PENDING;

    while (state < SERVER_DESTROYED && !text_is(states[state], get_text(row, "state")))
        state++;
    return (struct server){
        .uid = get_text(row, "uid"),
        .name = get_text(row, "name"),
        .provider = get_text(row, "provider"),
        .id = get_text(row, "id"),
        .ip = get_text(row, "ip"),
        .region = get_text(row, "region"),
        .size = get_text(row, "size"),
        .mode = get_text(row, "mode"),
        .state = state,
        .tag = get_text(row, "tag"),
        .ssh_port = (int)get_int(row, "ssh_port"),
        .ssh_key = get_text(row, "ssh_key"),
        .created_ms = get_int(row, "created"),
        .attended = get_int(row, "owner") && store_owner_lives(s, get_int(row, "owner")),
    };
}

bool servers_read(struct work *w, struct store *s, struct servers *ret)
{
    const json_t *rows = sql_rows(w, s, "SELECT * FROM servers ORDER BY created, name", NULL);

    *ret = (struct servers){0};
    EACH_ITEM (row, rows)
        *PUSH(w->arena, ret) = server_from(s, row);
    return rows && (!ret->count || pins_share(w, s));
}

static bool write_synced(struct work *w, struct store *s, const char *sql, const struct value *values)
{
    SCOPED(transaction_done) struct transaction t = {0};

    return transaction_begin(&t, w, s, SYNCED) && sql_run(w, s, sql, values) && transaction_commit(&t);
}

bool servers_insert(struct work *w, struct store *s, struct server *server)
{
    SCOPED(transaction_done) struct transaction t = {0};

    server->uid = random_hex(w->arena, 8);
    return transaction_begin(&t, w, s, SYNCED) &&
           sql_run(w, s, "INSERT INTO servers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   VALUES(TEXT(server->uid), TEXT(server->name), TEXT(server->provider), TEXT(server->id),
                          TEXT(server->ip), TEXT(server->region), TEXT(server->size), TEXT(server->mode),
                          TEXT(states[server->state]), TEXT(server->tag), INT(server->ssh_port),
                          TEXT(server->ssh_key), INT(server->created_ms),
                          INT(server->attended ? store_owner(s) : 0))) &&
           transaction_commit(&t);
}

bool servers_update(struct work *w, struct store *s, const struct server *server)
{
    return write_synced(w, s, "UPDATE servers SET id = ?, ip = ?, size = ? WHERE uid = ?",
                        VALUES(TEXT(server->id), TEXT(server->ip), TEXT(server->size), TEXT(server->uid)));
}

bool servers_set_state(struct work *w, struct store *s, struct server *server, enum server_state state)
{
    server->state = state;
    return write_synced(w, s, "UPDATE servers SET state = ? WHERE uid = ?",
                        VALUES(TEXT(states[state]), TEXT(server->uid)));
}

bool servers_mark_ready(struct work *w, struct store *s, struct server *server)
{
    server->state = SERVER_READY;
    return write_synced(w, s, "UPDATE servers SET state = 'ready' WHERE uid = ? AND state = 'pending'",
                        VALUES(TEXT(server->uid)));
}

bool servers_set_ssh_port(struct work *w, struct store *s, const struct server *server)
{
    return write_synced(w, s, "UPDATE servers SET ssh_port = ? WHERE uid = ?",
                        VALUES(INT(server->ssh_port), TEXT(server->uid)));
}

bool servers_attend(struct work *w, struct store *s, const struct server *server, bool attended)
{
    return write_synced(w, s, "UPDATE servers SET owner = ? WHERE uid = ?",
                        VALUES(INT(attended ? store_owner(s) : 0), TEXT(server->uid)));
}

bool servers_delete(struct work *w, struct store *s, const struct server *server)
{
    return write_synced(w, s, "DELETE FROM servers WHERE uid = ?", VALUES(TEXT(server->uid)));
}
