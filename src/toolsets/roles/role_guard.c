#include "toolsets/roles/role_guard.h"

#include "base/clock.h"
#include "base/formats/path.h"
#include "base/lookup.h"
#include "gate/tool/protection.h"
#include "host/revert/lockout.h"
#include "transport/shell/survey.h"

static unsigned bit_of(const struct lockout_area *area)
{
    return 1U << (area - lockout_areas);
}

static bool is_named(const struct lockout_area *area, const struct request *r, const json_t *words)
{
    for (const char *const *word = area->role_words; *word; word++)
        if (get(words, *word))
            return true;
    return text_matches_any(r->role->short_name, area->role_names);
}

/* In code a unit shows by its type, as in ssh.service, or as the `name` of a task. */
static const struct lockout_area *area_of_unit_in_code(struct arena *a, const char *before, const char *word)
{
    if (text_matches_any(word, WORDS("*.service", "*.socket")))
        return lockout_of_unit(word);
    return text_is(before, "name") && text_in(word, WORDS("ssh", "dropbear", "sssd", "networking"))
               ? lockout_of_unit(arena_printf(a, "%s.service", word))
               : NULL;
}

static unsigned areas_touched(struct arena *a, const struct request *r, const struct words *units)
{
    const char *text = arena_printf(a, "%s\n%s", r->source.code, json_compact(a, r->variables));
    const json_t *identifiers = identifiers_in(a, text);
    struct words words = text_split(a, text, " \t\r\n\"'=:,;<>[](){}\\");
    struct word_set paths = {0}, by_file = {0};
    const struct lockout_area *area;
    unsigned touched = 0;

    EACH (word, &words) {
        const struct lockout_risk *risk =
            **word == '/' && set_add(a, &paths, *word) ? lockout_of_file(a, *word) : NULL;

        if (risk)
            set_add(a, &by_file, risk->what);
        if ((area = area_of_unit_in_code(a, word == words.items ? NULL : word[-1], *word)))
            touched |= bit_of(area);
    }
    EACH (unit, units)
        if ((area = lockout_of_unit(*unit)))
            touched |= bit_of(area);
    for (area = lockout_areas; area->name; area++)
        if (set_has(&by_file, area->name) || is_named(area, r, identifiers))
            touched |= bit_of(area);
    return touched;
}

struct saved_files {
    struct words globs, optional;
};

static struct saved_files files_to_save(struct arena *a, unsigned touched)
{
    struct saved_files saved = {0};

    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; touched & bit_of(area) && part->name; part++)
            for (const struct lockout_file *file = part->files; file->glob; file++)
                if (!(file->traits & LOCKOUT_UNSAVED))
                    words_add(a, file->traits & LOCKOUT_OPTIONAL ? &saved.optional : &saved.globs, file->glob);
    return saved;
}

/* `*ret_is_root` is whether the account may put them back. */
static bool find_files(struct role_guard *guard, const struct saved_files *saved, bool *ret_is_root)
{
    struct arena *a = guard->c->w->arena;
    struct survey *s = survey_new(guard->c->w, guard->revert.host);
    struct word_set found = set_of(a, &saved->optional);

    survey_want_names(s, words_argv(a, &saved->globs));
    if (guard->revert.host->ssh)
        survey_want(s, "id", &(struct command){WORDS("id", "-u")});
    if (!survey_take(s, 0) || (guard->revert.host->ssh && !survey_text(s, "id")))
        return false;
    *ret_is_root = guard->revert.host->ssh && text_starts(survey_text(s, "id"), "0\n");
    EACH (glob, &saved->globs) {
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

/* The role is likely to write them, and its revert would. One that is not there yet goes by its name. */
static void target_files(struct call *c, const struct request *r, const struct role_guard *guard,
                         const struct saved_files *saved)
{
    bool any_protected = protection_covers_any(c, RESOURCE_PATH);
    struct word_set paths = set_of(c->arena, &guard->revert.files);
    size_t found = paths.words.count;

    EACH (glob, &saved->globs)
        set_add(c->arena, &paths, *glob);
    for (size_t i = 0; i < paths.words.count; i++) {
        struct target target = {RESOURCE_PATH, r->host, paths.words.items[i], .affected_only = true,
                                .takes_down = true};

        /* A folder's content counts only for the admin's list, since opsgate's SSH config is in /etc/ssh. */
        target.takes_down = target_is_protected(c, &target);
        if (target.takes_down || (i < found && (guard->areas || any_protected)))
            *target_add(c, RESOURCE_PATH, r->host, target.name) = target;
    }
}

bool role_guard_plan(struct call *c, const struct request *r, const struct words *units, struct role_guard *ret)
{
    struct ansible_play play = request_play(c, r);
    unsigned touched = areas_touched(c->arena, r, units);
    struct saved_files saved = files_to_save(c->arena, touched);
    struct words names = {0};
    bool is_root;

    *ret = (struct role_guard){c, {ansible_acting_host(c->arena, &play)}};
    if (!touched)
        return true;
    if (!find_files(ret, &saved, &is_root))
        return false;
    ret->areas = is_root ? touched : 0;
    target_files(c, r, ret, &saved);
    plan_rests_on(c, "guarded", arena_printf(c->arena, "%u", ret->areas));
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        if (touched & bit_of(area))
            words_add(c->arena, &names, area->phrase);
    const char *risk = arena_printf(c->arena, "This role may change %s, and so can cut off SSH.",
                                    words_join(c->arena, &names, ", "));
    if (is_root)
        plan_warn(c,
                  "%s Unless a new login gets in afterwards, their units and these files are put back, and "
                  "nothing else: %s.",
                  risk, words_join(c->arena, &ret->revert.files, ", "));
    else
        plan_warn(c, "%s Nothing is reverted: %s.", risk,
                  r->host->ssh ? "that needs root, or sudo: true for this host"
                               : "on opsgate's own machine no new login can prove that access still works");
    return true;
}

/* The scripts run in the revert's folder, and are given the guarded areas and the globs of their units. */
static const char *script_call(struct arena *a, unsigned areas, const char *script)
{
    struct words names = {0}, argv = {0};

    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        if (areas & bit_of(area))
            words_add(a, &names, area->name);
    words_add(a, &argv, words_join(a, &names, " "));
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; areas & bit_of(area) && part->name; part++)
            words_add_all(a, &argv, part->units);
    return shell_call(a, script, words_argv(a, &argv));
}

static bool run_in_folder(struct work *w, const struct role_guard *guard, const char *script)
{
    const struct host *host = guard->revert.host;

    return host_must(w, host,
                     &(struct command){WORDS(guard->revert.folder, script_call(w->arena, guard->areas, script)),
                                       "cd \"$1\" && eval \"$2\"", .timeout_ms = host->revert_ms,
                                       .changes = true, .name = "systemctl"},
                     NULL);
}

bool role_guard_arm(struct role_guard *guard)
{
    struct arena *a = guard->c->w->arena;

    if (!guard->areas)
        return true;
    guard->tried_ms = guard->heard_ms = clock_steady_ms();
    words_add(a, &guard->revert.then, script_call(a, guard->areas, areas_restore_sh));
    if (!guard_arm(guard->c->w, &guard->revert))
        return false;
    if (run_in_folder(guard->c->w, guard, areas_note_sh))
        return true;
    guard_drop(guard->c->w, &guard->revert);
    return false;
}

bool role_guard_postpone(void *context)
{
    struct role_guard *guard = context;
    int64_t now = clock_steady_ms();

    if (!guard->areas)
        return true;
    if (now - guard->tried_ms >= guard->revert.host->revert_ms / 4) {
        guard->tried_ms = now;
        if (guard_postpone(guard->c->w, &guard->revert))
            guard->heard_ms = now;
    }
    return clock_steady_ms() - guard->heard_ms < guard->revert.host->revert_ms;
}

bool role_guard_settle(struct role_guard *guard)
{
    struct work *w = guard->c->w;

    if (!guard->areas)
        return true;
    /* A host that is out of reach must not be waited for once more. */
    bool in_reach = clock_steady_ms() - guard->heard_ms < guard->revert.host->revert_ms &&
                    guard_postpone(w, &guard->revert);
    /* A login would prove nothing about a change that is still pending, so a failure here reverts it. */
    bool in_effect = !in_reach || run_in_folder(w, guard, areas_finish_sh);

    if (in_reach && in_effect)
        guard_postpone(w, &guard->revert);
    guard->revert.reverted = "The role's change could not be put into effect for a test, so it was reverted.";
    return guard_settle(guard->c, &guard->revert, in_effect, guard->revert.host);
}
