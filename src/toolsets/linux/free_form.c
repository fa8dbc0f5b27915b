#include "toolsets/linux/free_form.h"

#include "base/formats/path.h"
#include "gate/tool/preview.h"
#include "host/shell/forecast.h"
#include "host/shell/run/running.h"

#define GUARDED_FILES_LIMIT 200

static void warn_of_lockout(struct call *c, const struct free_form *f, unsigned areas)
{
    struct words names = {0};

    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        if (areas & area_bit(area))
            words_add(c->arena, &names, area->phrase);
    if (!names.count)
        return;
    const char *risk = arena_printf(c->arena, "This may change %s, and so can cut off SSH.",
                                    words_join(c->arena, &names, ", "));
    if (f->guard.areas)
        plan_warn(c, "%s Unless a new login gets in afterwards, their files, units and rules are put back.",
                  risk);
    else
        plan_warn(c, "%s Nothing is reverted: %s.", risk,
                  f->host->ssh ? "that needs root, or sudo: true for this host"
                               : "on opsgate's own machine no new login can prove that access still works");
}

/* `changed` are the paths that it is known to change. Those under /etc belong together, as passwd and shadow
 * do. */
static bool plan_guard(struct call *c, struct free_form *f, unsigned areas, const struct words *changed)
{
    bool is_root = false;

    f->patient = *f->host;
    f->patient.revert_ms += f->timeout_ms;
    f->guard = (struct area_guard){c, {&f->patient}};
    if (!areas)
        return true;
    plan_risks_lockout(c);
    if (f->host->ssh && !area_guard_find_files(&f->guard, areas, &is_root))
        return false;
    f->guard.areas = is_root ? areas : 0;
    struct words *files = &f->guard.revert.files;
    for (size_t at = 0, added = 0; at < changed->count && added < GUARDED_FILES_LIMIT; at++) {
        const char *path = changed->items[at];

        if (((path_within(path, "/etc") && !text_is(path, "/etc")) || lockout_of_file(c->arena, path)) &&
            !ANY(other, files, path_within(path, *other))) {
            words_add(c->arena, files, path);
            added++;
        }
    }
    return true;
}

static bool rehearse(struct call *c, struct free_form *f, const struct sketch *sketch, json_t *change)
{
    struct rehearsal rehearsal;
    struct words paths = {0};

    if (!rehearsal_run(c, f->host, f->command, f->timeout_ms, &rehearsal))
        return false;
    /* One that is named by its path, or behind sudo, passes the stand-ins. */
    EACH (one, sketch)
        if (rehearsal_stands_in_for(one->words.items[0]) &&
            !ANY(line, &rehearsal.called,
                 text_starts(*line, arena_printf(c->arena, "%s ", path_name(one->words.items[0])))))
            words_add(c->arena, &rehearsal.called, words_join(c->arena, &one->words, " "));
    if (ANY(effect, &rehearsal.effects,
            path_covered_by(effect->path,
                            WORDS("/var/lib/dpkg/status", "/var/lib/rpm", "/usr/lib/sysimage/rpm"))))
        words_add(c->arena, &rehearsal.called, "whatever its packages start, stop or restart");
    EACH (effect, &rehearsal.effects)
        words_add(c->arena, &paths, effect->path);
    rehearsal_show(c, &rehearsal, change);
    rehearsal_promise_undo(c, &rehearsal, f->command);
    f->notes = rehearsal_notes(c->arena, &rehearsal);
    return rehearsal_name_targets(c, f->host, &paths) && preview_remember(c, json_compact(c->arena, f->notes));
}

/* It adds no fact and no warning, which would void the approval: the approver has seen all of it in the
 * preview. */
static bool recall_rehearsal(struct call *c, struct free_form *f)
{
    const char *notes = NULL;

    if (call_plan_id(c) && !preview_recall(c, &notes))
        return false;
    f->notes = json_revive(c->arena, notes);
    return !f->notes || rehearsal_save(c, f->host, f->notes, f->command);
}

bool free_form_plan(struct call *c, struct free_form *f, json_t *change)
{
    struct sketch sketch = sketch_of(c->arena, f->command);
    bool previews = preview_offer(c);

    if (!forecast_add(c, f->host, &sketch, change) ||
        !(previews ? rehearse(c, f, &sketch, change) : recall_rehearsal(c, f)))
        return false;
    struct words changed = rehearsal_paths(c->arena, f->notes);
    unsigned named = forecast_areas(c->arena, &sketch), all = named | areas_of_paths(c->arena, &changed);
    if (!plan_guard(c, f, all, &changed))
        return false;
    warn_of_lockout(c, f, previews ? all : named);
    return true;
}

/* A command that fails has still run, so what decides is the login. A lock-out says more than the command's own
 * failure. */
static bool settle(struct call *c, struct free_form *f, bool done)
{
    struct failure own = c->w->failure;

    work_clear_error(c->w);
    if (!area_guard_settle(&f->guard))
        return false;
    c->w->failure = own;
    return done;
}

bool free_form_run(struct call *c, struct free_form *f, const struct judged_command *judged)
{
    if (f->guard.areas && !area_guard_arm(&f->guard))
        return false;
    bool done = settle(c, f, command_run(c, &(struct place){f->host}, judged, f->timeout_ms));
    if (f->notes && c->w->failure.code != ERR_OUTCOME_UNKNOWN)
        rehearsal_compare(c, f->host, f->notes);
    return done;
}

bool free_form_plan_undo(struct call *c, struct free_form *f)
{
    f->undo = (struct putting_back){f->host};
    if (!put_back_plan(c, &f->undo))
        return false;
    unsigned areas = areas_of_paths(c->arena, &f->undo.differing);
    if (!plan_guard(c, f, areas, &f->undo.differing))
        return false;
    warn_of_lockout(c, f, areas);
    return true;
}

bool free_form_undo(struct call *c, struct free_form *f)
{
    return (!f->guard.areas || area_guard_arm(&f->guard)) && settle(c, f, put_back_run(c, &f->undo)) &&
           put_back_verify(c, &f->undo);
}
