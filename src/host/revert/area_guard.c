#include "host/revert/area_guard.h"

#include "base/clock.h"
#include "base/formats/path.h"
#include "base/lookup.h"
#include "transport/shell/survey.h"

unsigned area_bit(const struct lockout_area *area)
{
    return 1U << (area - lockout_areas);
}

struct saved_files {
    struct words globs, optional;
};

static struct saved_files files_to_save(struct arena *a, unsigned touched)
{
    struct saved_files saved = {0};

    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; touched & area_bit(area) && part->name; part++)
            for (const struct lockout_file *file = part->files; file->glob; file++)
                if (!(file->traits & LOCKOUT_UNSAVED))
                    words_add(a, file->traits & LOCKOUT_OPTIONAL ? &saved.optional : &saved.globs, file->glob);
    return saved;
}

struct words area_globs(struct arena *a, unsigned areas)
{
    return files_to_save(a, areas).globs;
}

bool area_guard_find_files(struct area_guard *guard, unsigned areas, bool *ret_is_root)
{
    struct arena *a = guard->c->w->arena;
    struct saved_files saved = files_to_save(a, areas);
    struct survey *s = survey_new(guard->c->w, guard->revert.host);
    struct word_set found = set_of(a, &saved.optional);

    survey_want_names(s, words_argv(a, &saved.globs));
    if (guard->revert.host->ssh)
        survey_want(s, "id", &(struct command){WORDS("id", "-u")});
    if (!survey_take(s, 0) || (guard->revert.host->ssh && !survey_text(s, "id")))
        return false;
    *ret_is_root = guard->revert.host->ssh && text_starts(survey_text(s, "id"), "0\n");
    EACH (glob, &saved.globs) {
        struct words paths = survey_paths(s, "%s", *glob);

        EACH (path, &paths)
            set_add(a, &found, *path);
    }
    EACH (path, &found.words)
        if (!set_has(&found, path_parent(a, *path)))
            words_add(a, &guard->revert.files, *path);
    words_sort(&guard->revert.files);
    return true;
}

/* The scripts run in the revert's folder, and are given the guarded areas and the globs of their units. */
static const char *script_call(struct arena *a, unsigned areas, const char *script)
{
    struct words names = {0}, argv = {0};

    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        if (areas & area_bit(area))
            words_add(a, &names, area->name);
    words_add(a, &argv, words_join(a, &names, " "));
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; areas & area_bit(area) && part->name; part++)
            words_add_all(a, &argv, part->units);
    return shell_call(a, script, words_argv(a, &argv));
}

static bool run_in_folder(struct work *w, const struct area_guard *guard, const char *script)
{
    const struct host *host = guard->revert.host;

    return host_must(w, host,
                     &(struct command){WORDS(guard->revert.folder, script_call(w->arena, guard->areas, script)),
                                       "cd \"$1\" && eval \"$2\"", .timeout_ms = host->revert_ms,
                                       .changes = true, .name = "systemctl"},
                     NULL);
}

bool area_guard_arm(struct area_guard *guard)
{
    struct arena *a = guard->c->w->arena;

    guard->tried_ms = guard->heard_ms = clock_steady_ms();
    if (guard->areas)
        words_add(a, &guard->revert.then, script_call(a, guard->areas, areas_restore_sh));
    if (!guard_arm(guard->c->w, &guard->revert))
        return false;
    guard->armed = !guard->areas || run_in_folder(guard->c->w, guard, areas_note_sh);
    if (!guard->armed)
        guard_drop(guard->c->w, &guard->revert);
    return guard->armed;
}

bool area_guard_postpone(void *context)
{
    struct area_guard *guard = context;
    int64_t now = clock_steady_ms();

    if (!guard->armed)
        return true;
    if (now - guard->tried_ms >= guard->revert.host->revert_ms / 4) {
        guard->tried_ms = now;
        if (guard_postpone(guard->c->w, &guard->revert))
            guard->heard_ms = now;
    }
    return clock_steady_ms() - guard->heard_ms < guard->revert.host->revert_ms;
}

bool area_guard_settle(struct area_guard *guard)
{
    struct work *w = guard->c->w;

    if (!guard->armed)
        return true;
    guard->armed = false;
    /* A host that is out of reach must not be waited for once more. */
    bool in_reach = clock_steady_ms() - guard->heard_ms < guard->revert.host->revert_ms &&
                    guard_postpone(w, &guard->revert);
    /* A login would prove nothing about a change that is still pending, so a failure here reverts it. */
    bool in_effect = !in_reach || !guard->areas || run_in_folder(w, guard, areas_finish_sh);

    if (in_reach && in_effect)
        guard_postpone(w, &guard->revert);
    guard->revert.reverted = "The change could not be put into effect for a test, so it was reverted.";
    return guard_settle(guard->c, &guard->revert, in_effect, guard->revert.host);
}
