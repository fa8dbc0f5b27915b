/* One visit to many parts, a bounded number at a time. Only the calling thread talks to the front. */
#include "base/clock.h"
#include "base/formats/utf8.h"
#include "base/workers.h"
#include "gate/parts/parts.h"
#include "transport/shell/host.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#define USUAL_AT_ONCE 32

struct fan {
    const struct call_state *whole;
    const struct part_list *list;
    const struct fan_out *how;
    struct config config;
    atomic_size_t next, done;
    atomic_bool stopped, enough;
    sem_t thread_ended;
    pthread_mutex_t news_mutex;
    char news[300]; /* what a part that still runs has said last, and where */
    const struct part *news_of;
};

/* What a part's caller is given as its context. */
struct visitor {
    struct fan *fan;
    const struct part *part;
};

static void release_part(void *part)
{
    arena_done(&((struct part *)part)->arena);
}

struct part *parts_add(struct call_state *cs, const char *name, const char *tool, const json_t *arguments)
{
    struct part *part = *PUSH(cs->work.arena, &cs->parts->all) = NEW(cs->work.arena, struct part);

    *part = (struct part){.name = name, .tool = tool, .arguments = arguments};
    arena_defer(cs->work.arena, release_part, part);
    return part;
}

json_t *part_keep(struct part *part, const json_t *value)
{
    return keep(&part->arena, json_incref((json_t *)value));
}

size_t parts_at_once(const struct config *config)
{
    size_t wanted = (size_t)config_number(config, "fleet", "concurrency", USUAL_AT_ONCE),
           room = hosts_make_room();

    return MIN(wanted, room);
}

static bool was_stopped(void *visitor)
{
    return ((struct visitor *)visitor)->fan->stopped;
}

static void keep_news(void *context, int percent, const char *message)
{
    const struct visitor *visitor = context;
    struct fan *fan = visitor->fan;

    (void)percent;
    pthread_mutex_lock(&fan->news_mutex);
    snprintf(fan->news, sizeof fan->news, "%.*s", (int)utf8_fit(bytes_of(message), sizeof fan->news - 1),
             message);
    fan->news_of = visitor->part;
    pthread_mutex_unlock(&fan->news_mutex);
}

static void drop_news(struct fan *fan, const struct part *part)
{
    pthread_mutex_lock(&fan->news_mutex);
    if (fan->news_of == part)
        fan->news_of = NULL;
    pthread_mutex_unlock(&fan->news_mutex);
}

static const char *latest_news(struct arena *a, struct fan *fan)
{
    char news[sizeof fan->news];

    pthread_mutex_lock(&fan->news_mutex);
    const struct part *part = fan->news_of;
    memcpy(news, fan->news, sizeof news);
    pthread_mutex_unlock(&fan->news_mutex);
    return part ? arena_printf(a, " (%s: %s)", part->name, news) : "";
}

static bool take_undo(struct call_state *own, const struct part *part)
{
    struct stored_plan original;
    json_t *undo = NULL;

    if (!plans_get(&own->work, own->call.store, part->undo_of, &original) ||
        !plans_secret(&own->work, own->call.store, part->undo_of, "undo", &undo))
        return false;
    if (!undo)
        return fail(&own->work, ERR_PRECONDITION_FAILED,
                    "What the undo needs on %s is gone." NEXT "Make the change that you want as a new call.",
                    part->name);
    undo_adopt(own, &original, undo);
    return true;
}

static bool visit(struct fan *fan, struct part *part)
{
    SCOPED(arena_done) struct arena arena = {0};
    const struct call_state *whole = fan->whole;
    struct visitor visitor = {fan, part};
    struct caller caller = *whole->call.caller;

    caller.context = &visitor;
    caller.should_stop = was_stopped;
    caller.progress = caller.progress ? keep_news : NULL;
    caller.ask = NULL;
    struct call_state *own = call_new(&arena, whole->call.gate, &caller, part->tool, part->arguments);
    own->call.config = &fan->config;
    own->protected_hosts = whole->protected_hosts;
    own->is_part = true;
    own->lowered = whole->tool->definition && whole->tool->steps && whole->action.tier == TIER_YELLOW;
    if ((!part->undo_of || take_undo(own, part)) && pipeline_admit(own))
        own->options = (struct call_options){.dry_run = whole->options.dry_run};
    bool goes_on = fan->how->visit(own, whole, part);
    drop_news(fan, part);
    return goes_on;
}

static void visit_the_next(void *context)
{
    struct fan *fan = context;

    for (size_t at; !fan->stopped && !fan->enough && (at = fan->next++) < fan->list->count; fan->done++)
        if (!visit(fan, fan->list->items[at]))
            fan->enough = true;
    sem_post(&fan->thread_ended);
}

static void show_progress(struct call_state *cs, struct fan *fan)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *news = latest_news(&scratch, fan);
    size_t done = fan->how->done + fan->done, total = fan->how->total ? fan->how->total : fan->list->count;

    if (fan->how->counts_steps)
        progress(&cs->call, (int)(fan->how->done * 100 / total), "%s%s", fan->how->doing, news);
    else
        progress(&cs->call, (int)(done * 100 / total), "%s: %zu of %zu hosts done%s", fan->how->doing, done,
                 total, news);
}

static void await_threads(struct call_state *cs, struct fan *fan, size_t threads)
{
    while (threads) {
        int64_t wake = clock_steady_ms() + 200;

        if (!sem_clockwait(&fan->thread_ended, CLOCK_MONOTONIC,
                           &(struct timespec){wake / 1000, wake % 1000 * 1000000})) {
            threads--;
            continue;
        }
        fan->stopped = fan->stopped || work_stopped(&cs->work);
        show_progress(cs, fan);
        if (fan->how->tick)
            fan->how->tick(cs);
    }
}

bool parts_fan_out(struct call_state *cs, const struct part_list *list, const struct fan_out *how)
{
    struct fan fan = {cs,
                      list,
                      how,
                      *cs->call.config,
                      .stopped = work_stopped(&cs->work),
                      .news_mutex = PTHREAD_MUTEX_INITIALIZER};
    size_t at_once = parts_at_once(cs->call.config), threads = 0;
    struct workers *workers = workers_new((int)at_once, at_once);

    /* So that one answer, with the names of those who gave it, fits the whole. */
    fan.config.result_bytes -= fan.config.result_bytes / 4;
    if (how->total)
        show_progress(cs, &fan);
    sem_init(&fan.thread_ended, 0, 0);
    while (threads < MIN(at_once, list->count) && workers_submit(workers, visit_the_next, &fan))
        threads++;
    if (!threads)
        visit_the_next(&fan);
    await_threads(cs, &fan, threads);
    workers_end(workers);
    sem_destroy(&fan.thread_ended);
    return !fan.enough && fan.done == list->count;
}
