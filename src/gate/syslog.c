#include "gate/syslog.h"

#include "store/audit/audit.h"
#include "store/marks.h"

#include <sys/socket.h>
#include <sys/syslog.h>
#include <sys/un.h>

/* rsyslog cuts a message at 8 KiB. */
#define MESSAGE_LIMIT (7 * KIB)

static const char *message_for(struct arena *a, json_t *record)
{
    bool plain = text_in(get_text(record, "outcome"), WORDS("ok", "pending", "intent"));

    for (const char *const *key = WORDS("changes", "hook", "arguments", "message"); *key; key++)
        if (json_length(record) > MESSAGE_LIMIT && json_object_del(record, *key) == 0)
            put_bool(record, "truncated", true);
    return arena_printf(a, "<%d>opsgate[%d]: %s", LOG_AUTHPRIV | (plain ? LOG_INFO : LOG_WARNING), getpid(),
                        json_compact(a, record));
}

static bool send_page(struct work *w, struct store *store, int fd)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *mark, *records;

    if (!transaction_begin(&t, w, store, WRITTEN) || !marks_get(w, store, "syslog", &mark))
        return false;
    int64_t before = json_integer_value(mark), sent = before;
    records =
        audit_find(w, store, &(struct audit_filter){.after_seq = sent, .limit = 200, .oldest_first = true});
    EACH_ITEM (record, records) {
        const char *message = message_for(w->arena, record);

        if (send(fd, message, strlen(message), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
            break;
        sent = get_int(record, "seq");
    }
    return records && (sent == before || (marks_set(w, store, "syslog", keep(w->arena, json_integer(sent))) &&
                                          transaction_commit(&t)));
}

bool syslog_forward(struct work *w, const struct gate *gate)
{
    const json_t *audit = get(gate->config.settings, "audit");

    if (!get_bool(audit, "syslog"))
        return true;
    const char *path = get(audit, "socket") ? get_text(audit, "socket") : "/dev/log";
    SCOPED(fd_done) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return fail(w, ERR_UNAVAILABLE,
                    "Records cannot be sent to %s: %s." NEXT
                    "Start syslog or the journal, or correct audit.socket. They are sent once it answers.",
                    path, strerror(errno));
    return send_page(w, gate->store, fd);
}
