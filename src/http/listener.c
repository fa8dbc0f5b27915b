/* The listening socket, and libmicrohttpd's daemons on it: a new one for each certificate. */
#include "base/memory.h"
#include "http/exchange.h"

#include <fcntl.h>
#include <netdb.h>

/* GnuTLS would take TLS 1.0 and 1.1 too. */
#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

struct retired {
    struct retired *next;
    struct MHD_Daemon *daemon;
    int socket;
};

static bool parse_address(struct work *w, const char *text, struct url *ret)
{
    const char *port = text + (*text == ':');
    const char *authority = text_is_digits(port) ? arena_printf(w->arena, "127.0.0.1:%s", port) : text;

    if (url_parse_authority(w->arena, authority, ret) && ret->port >= 0)
        return true;
    return fail(w, ERR_INVALID_ARGUMENT,
                "%s is no address to listen on." NEXT "Write ADDR:PORT, such as 127.0.0.1:8470 or [::]:8470.",
                text);
}

bool listener_bind(struct work *w, struct server *server)
{
    struct addrinfo *found = NULL, wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    char port[NI_MAXSERV];

    if (!parse_address(w, server->options->address, &server->address))
        return false;
    const char *host = text_is(server->address.host, "localhost") ? "127.0.0.1" : server->address.host;
    int status = getaddrinfo(host, arena_printf(w->arena, "%d", server->address.port), &wanted, &found);
    if (status != 0)
        return fail(w, ERR_INVALID_ARGUMENT, "Cannot listen on %s: %s." NEXT "Give an address of this machine.",
                    host, gai_strerror(status));
    int fd = server->socket = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listens =
        fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)&bound, &length) == 0 &&
        getnameinfo((struct sockaddr *)&bound, length, NULL, 0, port, sizeof port, NI_NUMERICSERV) == 0;
    int cause = errno;
    freeaddrinfo(found);
    if (!listens)
        return fail(w, ERR_UNAVAILABLE, "Cannot listen on %s: %s." NEXT "Pick another address or port.",
                    server->options->address, strerror(cause));
    server->address.port = (int)text_int(port);
    return true;
}

static void on_connection(void *context, struct MHD_Connection *link, void **own,
                          enum MHD_ConnectionNotificationCode event)
{
    struct server *server = context;

    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        memory_remove_threads(1);
        connection_remove(server->connections, *own);
        return;
    }
    memory_add_thread(true);
    struct generation *generation = generation_hold(server);
    *own = connection_add(server->connections,
                          mhd.get_connection_info(link, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                          generation->connections, generation->request_timeout_ms);
    generation_release(generation);
}

/* Routes are matched as they were sent, so that no spelling such as %00 can pose as another. */
static size_t keep_escapes(void *context, struct MHD_Connection *link, char *text)
{
    (void)context, (void)link;
    return strlen(text);
}

static void retire(struct server *server)
{
    if (!server->daemon)
        return;
    struct retired *old = malloc(sizeof *old);
    if (!old)
        abort();
    *old = (struct retired){server->retired, server->daemon, mhd.quiesce_daemon(server->daemon)};
    server->retired = old;
    server->daemon = NULL;
}

bool listener_start(struct work *w, struct server *server, const struct generation *generation)
{
    int fd = fcntl(server->socket, F_DUPFD_CLOEXEC, 3);
    struct MHD_OptionItem tls[] = {
        {generation->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)generation->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)generation->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    /* A thread for each connection, since handlers block. connections.c holds the real limit on them. */
    struct MHD_Daemon *daemon = mhd.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            (generation->key ? MHD_USE_TLS : 0),
        0, NULL, NULL, exchange_go_on, server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MIN(20000, memory_thread_limit() / 8 * 7), MHD_OPTION_CONNECTION_TIMEOUT, 120U,
        MHD_OPTION_THREAD_STACK_SIZE, memory_stack_bytes(), MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, exchange_expect, server, MHD_OPTION_NOTIFY_COMPLETED, exchange_end, server,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL, MHD_OPTION_ARRAY, tls, MHD_OPTION_END);

    if (!daemon && generation->key)
        return fail(w, ERR_INVALID_ARGUMENT,
                    "TLS cannot start with http.cert_file and http.key_file." NEXT
                    "Both must be PEM and belong together, and the key must have no passphrase.");
    if (!daemon)
        return fail(w, ERR_UNAVAILABLE,
                    "The HTTP server did not start." NEXT "Check the limits on threads and files.");
    retire(server);
    server->daemon = daemon;
    return true;
}

static void stop_retired(struct server *server, bool all)
{
    for (struct retired **place = &server->retired, *old; (old = *place);) {
        if (!all && mhd.get_daemon_info(old->daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections) {
            place = &old->next;
            continue;
        }
        mhd.stop_daemon(old->daemon);
        fd_done(&old->socket);
        *place = old->next;
        free(old);
    }
}

void listener_tidy(struct server *server)
{
    stop_retired(server, false);
}

void listener_refuse_new(struct server *server)
{
    retire(server);
    shutdown(server->socket, SHUT_RDWR);
}

void listener_end(struct server *server)
{
    retire(server);
    stop_retired(server, true);
    fd_done(&server->socket);
}
