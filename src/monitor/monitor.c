#include "monitor/monitor.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/workers.h"
#include "gate/admin/fleet.h"
#include "gate/syslog.h"
#include "gate/tool/inventory.h"
#include "monitor/tasks.h"
#include "store/samples.h"

#define CHECKS_AT_ONCE 8
#define SEND_EVERY_MS 500
#define ASK_FOR_LEAD_EVERY_MS 500
#define RECOUNT_EVERY_MS 2000
#define LONGEST_RETRY_MS 60000

struct task {
    struct monitor *monitor;
    enum { TASK_HOST, TASK_DISCOVERY, TASK_RETENTION, TASK_WEBHOOK, TASK_SYSLOG } kind;
    const char *host;
    const json_t *webhook;
    bool retired;     /* its host has left the inventory */
    atomic_bool busy; /* while set, a worker owns the two below */
    int64_t due_ms;
    int failures;
};

struct monitor {
    struct arena arena;
    const struct gate *gate;
    const char *console_url;
    atomic_bool stopping;
    atomic_bool leads;                          /* of the gates that share a store, only one does the upkeep */
    struct workers *clock, *checkers, *senders; /* apart, so that hung hosts delay no notice */
    struct {
        struct task **items;
        size_t count;
    } tasks; /* the clock's own, once it runs */
};

static bool is_stopping(void *monitor)
{
    const struct monitor *m = monitor;

    return m->stopping || !m->leads;
}

static bool is_check(const struct task *task)
{
    return task->kind == TASK_HOST || task->kind == TASK_DISCOVERY || task->kind == TASK_RETENTION;
}

static bool perform(struct work *w, const struct task *task)
{
    const struct monitor *m = task->monitor;

    if (task->kind == TASK_HOST)
        return !store_claim(m->gate->store, task->host) || task_check_host(w, m->gate, task->host);
    if (task->kind == TASK_RETENTION)
        return task_drop_old(w, m->gate);
    if (task->kind == TASK_WEBHOOK)
        return task_notify(w, m->gate, task->webhook, m->console_url);
    if (task->kind == TASK_SYSLOG)
        return syslog_forward(w, m->gate);
    struct inventory all = inventory_list(w, m->gate, INVENTORY_ASKED);
    return !all.gaps.count ||
           fail(w, ERR_UNAVAILABLE, "%s" NEXT "The hosts that are known stay watched.", all.gaps.items[0]);
}

static void do_task(void *argument)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct task *task = argument;
    struct monitor *m = task->monitor;
    struct work w = {&scratch, is_stopping, m};
    int64_t began_ms = clock_steady_ms();
    bool done = is_stopping(m) || !store_lead(m->gate->store, true) || perform(&w, task);

    if (!done && !task->failures && !is_stopping(m))
        log_line("%s %s", w.failure.message, w.failure.hint);
    task->failures = done ? 0 : MIN(task->failures + 1, 16);
    task->due_ms = is_check(task) ? began_ms + fleet_period_ms(&m->gate->config)
                                  : clock_steady_ms() + MIN(SEND_EVERY_MS << task->failures, LONGEST_RETRY_MS);
    task->busy = false;
}

/* A restart or a reload keeps the schedule. */
static int64_t first_due_ms(const struct gate *gate, const char *host)
{
    SCOPED(arena_done) struct arena scratch = {0};
    json_t *latest = NULL;

    samples_latest(&(struct work){&scratch}, gate->store, host, &latest);
    return clock_steady_ms() + fleet_period_ms(&gate->config) -
           MAX(clock_now_ms() - get_int(latest, "time"), 0);
}

static void add_task(struct monitor *m, struct task task)
{
    struct task *added = NEW(&m->arena, struct task);

    *added = task;
    *PUSH(&m->arena, &m->tasks) = added;
}

/* Servers are made and destroyed while the monitor runs. */
static void follow_inventory(struct monitor *m)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct inventory all = inventory_list(&(struct work){&scratch}, m->gate, INVENTORY_KNOWN);
    json_t *unserved = new_object(&scratch);

    EACH (host, &all.hosts)
        if (fleet_watches(&scratch, &m->gate->config, host))
            put_bool(unserved, host->name, true);
    EACH (task, &m->tasks)
        if ((*task)->host)
            (*task)->retired = json_object_del(unserved, (*task)->host) < 0;
    EACH_MEMBER (name, unused, unserved)
        add_task(m, (struct task){m, TASK_HOST, arena_strdup(&m->arena, name),
                                  .due_ms = first_due_ms(m->gate, name)});
}

static void start_if_due(struct monitor *m, struct task *task)
{
    if (task->retired || task->busy || task->due_ms > clock_steady_ms())
        return;
    task->busy = true;
    if (!workers_submit(is_check(task) ? m->checkers : m->senders, do_task, task))
        task->busy = false;
}

/* A gate that takes over keeps the schedule of the one before. */
static void ask_for_lead(struct monitor *m)
{
    bool led = m->leads;

    m->leads = store_lead(m->gate->store, true);
    if (m->leads == led || !store_is_shared(m->gate->store))
        return;
    log_line("This gate %s the monitor.", m->leads ? "now runs" : "no longer runs");
    EACH (task, &m->tasks)
        if (m->leads && (*task)->host && !(*task)->busy)
            (*task)->due_ms = first_due_ms(m->gate, (*task)->host);
}

static void keep_time(void *argument)
{
    struct monitor *m = argument;

    for (int64_t recount_ms = 0, ask_ms = 0; !m->stopping; clock_sleep_ms(100)) {
        if (clock_steady_ms() >= ask_ms) {
            ask_for_lead(m);
            ask_ms = clock_steady_ms() + ASK_FOR_LEAD_EVERY_MS;
        }
        if (!m->leads)
            continue;
        if (clock_steady_ms() >= recount_ms) {
            follow_inventory(m);
            recount_ms = clock_steady_ms() + RECOUNT_EVERY_MS;
        }
        EACH (task, &m->tasks)
            start_if_due(m, *task);
    }
}

struct monitor *monitor_start(const struct gate *gate, const char *console_url)
{
    struct monitor *m = malloc(sizeof *m);
    const struct config *config = &gate->config;

    if (!m)
        abort();
    *m = (struct monitor){.gate = gate, .console_url = console_url};
    if (fleet_is_monitored(config)) {
        add_task(m, (struct task){m, TASK_DISCOVERY});
        add_task(m, (struct task){m, TASK_RETENTION});
    }
    EACH_ITEM (webhook, get(config->settings, "notify"))
        add_task(m, (struct task){m, TASK_WEBHOOK, .webhook = webhook});
    if (get_bool(get(config->settings, "audit"), "syslog"))
        add_task(m, (struct task){m, TASK_SYSLOG});
    /* A chore waits there once at most. In a full queue, the first hosts would keep the last ones out. */
    m->checkers = workers_new(CHECKS_AT_ONCE, INT32_MAX);
    m->senders = workers_new(16, m->tasks.count);
    m->clock = workers_new(1, 1);
    if (m->tasks.count && !workers_submit(m->clock, keep_time, m))
        log_line("The monitor did not start, for lack of threads.");
    return m;
}

void monitor_stop(struct monitor *m)
{
    m->stopping = true;
    workers_end(m->clock);
    workers_end(m->checkers);
    workers_end(m->senders);
    store_lead(m->gate->store, false);
    arena_done(&m->arena);
    free(m);
}
