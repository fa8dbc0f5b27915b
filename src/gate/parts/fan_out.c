/* One step for many hosts, a bounded number at a time. Only the calling thread talks to the front. */
#include "base/clock.h"
#include "base/workers.h"
#include "gate/parts/parts.h"
#include "transport/shell/host.h"

#include <semaphore.h>
#include <time.h>

#define USUAL_WIDTH 32

struct fan {
    const struct call_state *whole;
    const struct members *members;
    const struct sweep *sweep;
    struct caller caller;
    struct config config;
    atomic_size_t next, done;
    atomic_bool stopped, enough;
    sem_t lane_ended;
};

size_t group_width(const struct config *config)
{
    size_t wanted = (size_t)config_number(config, "fleet", "concurrency", USUAL_WIDTH),
           room = hosts_make_room();

    return MIN(wanted, room);
}

static bool was_stopped(void *fan)
{
    return ((struct fan *)fan)->stopped;
}

/* In an undo, each host has a call of its own, which its part of the roll-out left behind. */
static bool take_undo(struct call_state *own, const struct call_state *whole, const char *name)
{
    const char *id = get_text(get(whole->call.restore, "parts"), name);
    struct stored_plan part;
    json_t *undo = NULL;

    if (id && (!plans_get(&own->work, own->call.store, id, &part) ||
               !plans_secret(&own->work, own->call.store, id, "undo", &undo)))
        return false;
    if (!undo)
        return fail(&own->work, ERR_PRECONDITION_FAILED,
                    "What the undo needs on %s is gone." NEXT "Make the change that you want as a new call.",
                    name);
    undo_adopt(own, &part, undo);
    return true;
}

static json_t *take_through(struct fan *fan, struct member *member)
{
    SCOPED(arena_done) struct arena arena = {0};
    const struct call_state *whole = fan->whole;
    json_t *arguments = keep(&arena, json_copy(whole->arguments));
    struct call_state *own = call_new(&arena, whole->call.gate, &fan->caller, whole->tool->name, arguments);

    put_text(arguments, "host", member->host->name);
    own->call.config = &fan->config;
    own->guards = whole->guards;
    own->is_part = true;
    if (!whole->undo_of || take_undo(own, whole, member->host->name))
        pipeline_admit(own);
    own->options = (struct call_options){whole->options.dry_run};
    return json_incref(fan->sweep->step(own, whole, member));
}

static void run_lane(void *context)
{
    struct fan *fan = context;

    for (size_t at; !fan->stopped && !fan->enough && (at = fan->next++) < fan->members->count; fan->done++) {
        struct member *member = fan->members->items[at];

        member->report = take_through(fan, member);
        if (fan->sweep->enough && get(member->report, fan->sweep->enough))
            fan->enough = true;
    }
    sem_post(&fan->lane_ended);
}

static void show_progress(struct call_state *cs, const struct fan *fan)
{
    size_t done = fan->sweep->done + fan->done,
           total = fan->sweep->total ? fan->sweep->total : fan->members->count;

    progress(&cs->call, (int)(done * 100 / total), "%s: %zu of %zu hosts done", fan->sweep->doing, done, total);
}

static void await_lanes(struct call_state *cs, struct fan *fan, size_t lanes)
{
    while (lanes) {
        int64_t wake = clock_steady_ms() + 200;

        if (!sem_clockwait(&fan->lane_ended, CLOCK_MONOTONIC,
                           &(struct timespec){wake / 1000, wake % 1000 * 1000000})) {
            lanes--;
            continue;
        }
        fan->stopped = fan->stopped || work_stopped(&cs->work);
        show_progress(cs, fan);
    }
}

void group_sweep(struct call_state *cs, const struct members *members, const struct sweep *sweep)
{
    struct fan fan = {cs, members, sweep, *cs->call.caller, *cs->call.config, .stopped = work_stopped(&cs->work)};
    size_t width = group_width(cs->call.config), lanes = 0;
    struct workers *workers = workers_new((int)width, width);

    fan.caller.context = &fan;
    fan.caller.should_stop = was_stopped;
    fan.caller.progress = NULL;
    fan.caller.ask = NULL;
    /* So that one answer, with the names of those who gave it, fits the whole. */
    fan.config.result_bytes -= fan.config.result_bytes / 4;
    EACH (member, members)
        (*member)->report = NULL;
    if (sweep->total)
        show_progress(cs, &fan);
    sem_init(&fan.lane_ended, 0, 0);
    while (lanes < MIN(width, members->count) && workers_submit(workers, run_lane, &fan))
        lanes++;
    if (!lanes)
        run_lane(&fan);
    await_lanes(cs, &fan, lanes);
    workers_end(workers);
    sem_destroy(&fan.lane_ended);
    EACH (member, members)
        if ((*member)->report)
            keep(cs->work.arena, (*member)->report);
}
