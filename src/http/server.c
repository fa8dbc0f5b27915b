/* The server's life: start, reload, drain. */
#include "http/server.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/system/fs.h"
#include "base/system/process.h"
#include "monitor/monitor.h"
#include "store/marks.h"
#include "store/tokens.h"
#include "transport/shell/host.h"

#include <malloc.h>
#include <signal.h>

#define DRAIN_MS 10000
#define IDLE_SSH_MS 600000
#define PERSONAL_TOKEN_MS (7 * DAY_MS)

static bool announce(struct work *w, const struct server *server, const struct generation *generation)
{
    return consoles_announce(w, generation->gate->store,
                             &(struct console){generation->origin, !server->options->personal});
}

static bool take_over(struct work *w, struct server *server, const struct generation *next)
{
    const struct generation *now = server->generation;

    if (!next->certificate != !now->certificate)
        return fail(w, ERR_INVALID_ARGUMENT, "A reload cannot turn TLS on or off." NEXT "Restart opsgate.");
    return announce(w, server, next) &&
           ((text_is(next->certificate, now->certificate) && text_is(next->key, now->key)) ||
            listener_start(w, server, next));
}

static void reload(struct server *server, struct monitor **monitor)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    struct generation *before = server->generation, *next = generation_load(&w, server);
    bool good = next && take_over(&w, server, next);

    metrics_count_reload(server->metrics, good);
    if (!good) {
        log_line("The config was not reloaded, and the old one stays. %s %s", w.failure.message,
                 w.failure.hint);
        generation_release(next);
        return;
    }
    pthread_mutex_lock(&server->mutex);
    server->generation = next;
    pthread_mutex_unlock(&server->mutex);
    monitor_stop(*monitor);
    *monitor = monitor_start(next->gate, next->origin);
    generation_release(before);
    log_line("The config was reloaded.");
}

/* Waits a quarter of a second at most. Returns the signal that came, or -1. */
static int tick(struct server *server, const sigset_t *signals)
{
    connections_cut_overdue(server->connections);
    listener_tidy(server);
    return sigtimedwait(signals, NULL, &(struct timespec){0, server->draining ? 20000000 : 250000000});
}

/* Reads and waits are stopped after a while, or at a second signal. A change that has begun always ends. */
static void drain(struct server *server, const sigset_t *signals)
{
    server->draining = true;
    listener_refuse_new(server);
    if (server->serving)
        log_line("Stopping once the open requests have ended.");
    for (int64_t end = clock_steady_ms() + DRAIN_MS; server->serving;)
        if (tick(server, signals) > 0 || clock_steady_ms() > end)
            server->stopping = true;
}

static void run(struct server *server, const sigset_t *signals)
{
    struct monitor *monitor = monitor_start(server->generation->gate, server->generation->origin);
    int64_t tidied_ms = clock_steady_ms();

    for (int number; (number = tick(server, signals)) != SIGTERM && number != SIGINT;) {
        /* To a console in a terminal, SIGHUP says that the terminal has closed. */
        if (number == SIGHUP && server->options->personal)
            break;
        if (number == SIGHUP)
            reload(server, &monitor);
        if (clock_steady_ms() - tidied_ms >= 60000) {
            hosts_hang_up(IDLE_SSH_MS);
            tidied_ms = clock_steady_ms();
        }
    }
    drain(server, signals);
    monitor_stop(monitor);
}

static void prepare_for_load(void)
{
    hosts_make_room();
#ifdef M_MXFAST
    /* glibc sweeps its fast bins whenever an arena takes a block, which was a tenth of a call's time. */
    mallopt(M_MXFAST, 0);
#endif
}

static bool start(struct work *w, struct server *server)
{
    const struct http_options *options = server->options;
    const char *token = NULL;

    if (!mhd_load(w) || !listener_bind(w, server) || !(server->generation = generation_load(w, server)))
        return false;
    const struct gate *gate = server->generation->gate;
    struct token own = {fs_user(w->arena), role_name(gate->config.role), true,
                        .expires_ms = clock_now_ms() + PERSONAL_TOKEN_MS, .passing = true};
    server->tls = server->generation->certificate != NULL;
    if (!(server->metrics = metrics_new(w, gate)) || !announce(w, server, server->generation) ||
        (options->personal && !(token = tokens_add(w, gate->store, &own))) ||
        !listener_start(w, server, server->generation))
        return false;
    options->ready(options->context, server->generation->origin, token);
    return true;
}

bool http_serve(struct work *w, const struct http_options *options)
{
    struct arena *a = w->arena;
    struct server server = {options,
                            .socket = -1,
                            .connections = connections_new(a),
                            .rates = rates_new(a),
                            .sessions = sessions_new(a),
                            .mutex = PTHREAD_MUTEX_INITIALIZER};
    sigset_t signals = process_block_endings();

    prepare_for_load();
    bool started = start(w, &server);
    if (started)
        run(&server, &signals);
    listener_end(&server);
    generation_release(server.generation);
    return started;
}
