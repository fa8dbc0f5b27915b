/* Around a plan of steps: one revert for all that could lock us out, and an eye on the services. */
#include "gate/tool/escort.h"

#include "base/lookup.h"
#include "host/revert/area_guard.h"
#include "host/units/units.h"
#include "toolsets/linux/linux.h"

struct escorted {
    struct call *c;
    const struct host *host;
    struct host patient; /* the same, with a longer delay */
    struct area_guard guard;
    struct word_set running;
};

static bool list_units(const struct escorted *e, struct unit_rows *ret)
{
    struct survey *s = survey_new(e->c->w, e->host);

    units_want_list(s);
    return survey_take(s, 0) && units_listed(e->c, e->host, s, ret);
}

/* A service that is told to end may end as failed. */
static bool is_meant_to_end(const json_t *plans, const char *unit)
{
    bool ends = false;

    EACH_ITEM (plan, plans)
        EACH_ITEM (target, get(plan, "targets"))
            if (text_is(get_text(target, "name"), unit))
                ends = text_in(get_text(get(plan, "arguments"), "action"), WORDS("stop", "disable")) ||
                       text_is(get_text(plan, "tool"), tool_process_signal.name);
    return ends;
}

static void note_running(struct escorted *e, const json_t *plans)
{
    struct unit_rows rows;

    if (!list_units(e, &rows)) {
        bool lacks_systemd = e->c->w->failure.code == ERR_UNSUPPORTED;
        const char *cause = work_clear_error(e->c->w);

        if (!lacks_systemd)
            note(e->c, "The services of %s were not watched. %s", e->host->name, cause);
        return;
    }
    EACH (row, &rows)
        if (text_ends(row->name, ".service") && text_is(row->sub, "running") &&
            !is_meant_to_end(plans, row->name))
            set_add(e->c->arena, &e->running, row->name);
}

/* Only what an undo would hold too is saved: the copies go to /run, which is memory. */
static void take_step(struct arena *a, struct guard *revert, const json_t *plan)
{
    EACH_ITEM (change, get(plan, "changes"))
        if (get(change, "diff") || text_is(get_text(change, "resource_type"), "link"))
            if (text_starts(get_text(change, "resource_id"), "/"))
                words_add_once(a, &revert->files, get_text(change, "resource_id"));
    EACH_ITEM (target, get(plan, "targets"))
        if (text_is(get_text(target, "kind"), "service") && !get_bool(target, "affected_only") &&
            get_bool(plan, "follows_undo"))
            words_add_once(a, &revert->then, shell_call(a, unit_reread_sh, WORDS(get_text(target, "name"))));
}

static bool arm(struct escorted *e, const struct escorted_steps *steps)
{
    struct area_guard *guard = &e->guard;
    bool is_root;

    /* A step's own revert comes first, and the two must not write at the same time. */
    e->patient = *e->host;
    e->patient.revert_ms *= 2;
    *guard = (struct area_guard){e->c, {&e->patient}};
    for (const struct lockout_area *area = lockout_areas; steps->free_form && area->name; area++)
        guard->areas |= area_bit(area);
    if (!area_guard_find_files(guard, guard->areas, &is_root))
        return false;
    if (!is_root) {
        note(e->c, "No revert guarded the whole plan on %s, since that needs root or sudo: true.",
             e->host->name);
        return true;
    }
    EACH_ITEM (plan, steps->plans)
        if (plan_at < steps->guarded)
            take_step(e->c->arena, &guard->revert, plan);
    return area_guard_arm(guard);
}

static void *begin(struct call *c, const struct escorted_steps *steps)
{
    struct escorted *e = NEW(c->arena, struct escorted);

    *e = (struct escorted){c, steps->host};
    note_running(e, steps->plans);
    return !steps->guarded || arm(e, steps) ? e : NULL;
}

static void hold_revert(void *state)
{
    area_guard_postpone(&((struct escorted *)state)->guard);
}

static bool settle_revert(void *state)
{
    return area_guard_settle(&((struct escorted *)state)->guard);
}

static bool find_casualties(void *state, json_t *ret)
{
    const struct escorted *e = state;
    struct unit_rows rows = {0};

    if (e->running.words.count && !list_units(e, &rows))
        return false;
    EACH (row, &rows) {
        if (!set_has(&e->running, row->name) ||
            !(text_is(row->active, "failed") || text_is(row->sub, "auto-restart")))
            continue;
        json_t *casualty = push_object(ret), *arguments = put_object(casualty, "arguments");
        put_text(casualty, "name", row->name);
        put_text(casualty, "tool", tool_restart_service.name);
        put_text(arguments, "host", e->host->name);
        put_text(arguments, "service", row->name);
    }
    return true;
}

const struct escort linux_escort = {begin, hold_revert, settle_revert, find_casualties};
