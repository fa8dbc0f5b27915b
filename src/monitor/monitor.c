#include "monitor/monitor.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/workers.h"
#include "gate/fleet.h"
#include "gate/syslog.h"
#include "monitor/chores.h"
#include "store/samples.h"

#define CHECKS_AT_ONCE 8
#define SEND_EVERY_MS 500
#define LONGEST_RETRY_MS 60000

/* A host to check, a webhook to tell, or with neither, syslog. */
struct chore {
    struct monitor *monitor;
    const struct host *host;
    const json_t *webhook;
    atomic_bool busy; /* while set, a worker owns the two below */
    int64_t due_ms;
    int failures;
};

struct monitor {
    struct arena arena;
    const struct gate *gate;
    const char *console_url;
    atomic_bool stopping;
    struct workers *clock, *checkers, *senders; /* apart, so that hung hosts delay no notice */
    struct {
        struct chore *items;
        size_t count;
    } chores;
};

static bool is_stopping(void *monitor)
{
    return ((struct monitor *)monitor)->stopping;
}

static void do_chore(void *argument)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct chore *chore = argument;
    struct monitor *m = chore->monitor;
    struct work w = {&scratch, is_stopping, m};
    int64_t began_ms = clock_steady_ms();
    bool done = m->stopping || (chore->host      ? chore_check_host(&w, m->gate, chore->host)
                                : chore->webhook ? chore_notify(&w, m->gate, chore->webhook, m->console_url)
                                                 : syslog_forward(&w, m->gate));

    if (!done && !chore->failures && !m->stopping)
        log_line("%s %s", w.failure.message, w.failure.hint);
    chore->failures = done ? 0 : MIN(chore->failures + 1, 16);
    chore->due_ms = chore->host ? began_ms + fleet_period_ms(&m->gate->config)
                                : clock_steady_ms() + MIN(SEND_EVERY_MS << chore->failures, LONGEST_RETRY_MS);
    chore->busy = false;
}

static void keep_time(void *argument)
{
    struct monitor *m = argument;

    for (; !m->stopping; clock_sleep_ms(100))
        EACH (chore, &m->chores)
            if (!chore->busy && chore->due_ms <= clock_steady_ms()) {
                chore->busy = true;
                if (!workers_submit(chore->host ? m->checkers : m->senders, do_chore, chore))
                    chore->busy = false;
            }
}

/* A restart or a reload keeps the schedule. */
static int64_t first_due_ms(const struct gate *gate, const struct host *host)
{
    SCOPED(arena_done) struct arena scratch = {0};
    json_t *latest = NULL;

    samples_latest(&(struct work){&scratch}, gate->store, host->name, &latest);
    return clock_steady_ms() + fleet_period_ms(&gate->config) -
           MAX(clock_now_ms() - get_int(latest, "time"), 0);
}

struct monitor *monitor_start(const struct gate *gate, const char *console_url)
{
    struct monitor *m = malloc(sizeof *m);
    const struct config *config = &gate->config;

    if (!m)
        abort();
    *m = (struct monitor){.gate = gate, .console_url = console_url};
    EACH (host, &config->hosts)
        if (fleet_watches(&m->arena, config, host))
            *PUSH(&m->arena, &m->chores) = (struct chore){m, host, .due_ms = first_due_ms(gate, host)};
    EACH_ITEM (webhook, get(config->settings, "notify"))
        *PUSH(&m->arena, &m->chores) = (struct chore){m, .webhook = webhook};
    if (get_bool(get(config->settings, "audit"), "syslog"))
        *PUSH(&m->arena, &m->chores) = (struct chore){m};
    m->checkers = workers_new(CHECKS_AT_ONCE, m->chores.count);
    m->senders = workers_new(16, m->chores.count);
    m->clock = workers_new(1, 1);
    if (m->chores.count && !workers_submit(m->clock, keep_time, m))
        log_line("The monitor did not start, for lack of threads.");
    return m;
}

void monitor_stop(struct monitor *m)
{
    m->stopping = true;
    workers_end(m->clock);
    workers_end(m->checkers);
    workers_end(m->senders);
    arena_done(&m->arena);
    free(m);
}
