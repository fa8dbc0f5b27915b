#include "gate/tool/protection.h"
#include "host/ports.h"
#include "toolsets/linux/linux.h"

struct sockets_args {
    const struct host *host;
    const char *state, *protocol;
    int64_t port, offset;
};

static void put_socket(struct call *c, json_t *row, const struct socket *socket)
{
    put_text(row, "protocol", socket->protocol);
    put_text(row, "state", socket->state);
    put_text(row, "address", socket->address);
    put_int(row, "port", socket->port);
    put_text(row, "peer_address", socket->peer_address);
    if (socket->peer_address)
        put_int(row, "peer_port", socket->peer_port);
    if (socket->pid > 0)
        put_int(row, "pid", socket->pid);
    put_text(row, "process", socket->process);
    if (!name_is_hidden(c, RESOURCE_SERVICE, socket->unit))
        put_text(row, "unit", socket->unit);
}

static bool sockets_run(struct call *c, void *args)
{
    const struct sockets_args *a = args;
    struct survey *s = survey_new(c->w, a->host);
    json_t *rows = new_array(c->arena);
    bool some_unowned = false;

    sockets_want(s);
    if (!survey_take(s, 0))
        return false;
    if (!survey_file(s, "/proc/net/tcp"))
        return fail(c->w, ERR_UNSUPPORTED, "/proc/net/tcp cannot be read on %s." NEXT "Mount /proc there.",
                    a->host->name);
    struct sockets all = sockets_seen(c->arena, s);
    EACH (socket, &all) {
        if ((a->protocol && !text_is(a->protocol, socket->protocol)) ||
            !text_in(a->state, WORDS("all", socket->state)) ||
            (a->port && a->port != socket->port && a->port != socket->peer_port))
            continue;
        put_socket(c, push_object(rows), socket);
        some_unowned |= socket->pid < 0;
    }
    if (some_unowned)
        note(c, "A socket without a pid belongs to the kernel, or to a process that this account cannot see.");
    say(c, "%zu socket%s (%s) on %s.", json_array_size(rows), plural(json_array_size(rows)), a->state,
        a->host->name);
    result_page(c, "sockets", rows, a->offset, 200);
    return true;
}

const struct tool tool_network_sockets = {
    .name = "network_sockets",
    .summary = "List TCP and UDP sockets with their processes.",
    .example = "{\"host\":\"local\",\"port\":22}",
    .tier = TIER_GREEN,
    PARAMS(struct sockets_args, {HOST_FIELD(struct sockets_args)},
           {FIELD(struct sockets_args, state), .choices = WORDS("listening", "established", "all"),
            .preset = "listening", .help = "Which ones."},
           {FIELD(struct sockets_args, protocol), .choices = WORDS("tcp", "udp"), .help = "Default: both."},
           {FIELD(struct sockets_args, port), .min = 1, .max = 65535, .help = "At either end."},
           {OFFSET_FIELD(struct sockets_args)}),
    .run = sockets_run,
};
