#include "toolsets/roles/guard.h"

#include "base/clock.h"
#include "base/lookup.h"
#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/revert/lockout.h"
#include "transport/shell/survey.h"

/* The revert's scripts run in its folder, with the globs of the guarded units as their arguments. */
static const char helpers[] =
    "has() { command -v $1 >/dev/null; }; active() { systemctl -q is-active $1 2>/dev/null; }\n"
    "listed() { [ $# -gt 2 ] && [ -d /run/systemd/system ] && systemctl --plain --no-legend \"$@\" |\n"
    "  cut -d' ' -f1 | grep -v -e '^sshd\\{0,1\\}@' -e '^dropbear@' -e '@\\.'; }\n"
    "up() { listed list-units --state=active \"$@\"; }\n"
    "enabled() { listed list-unit-files --state=enabled \"$@\"; }\n"
    "was_up() { grep -qxF \"$1\" were-up; }\n";
static const char note_units[] = "up \"$@\" >were-up; enabled \"$@\" >were-enabled; :\n";
static const char restore_units[] =
    "[ ! -d /run/systemd/system ] || systemctl daemon-reload\n"
    "for unit in $(sort -u were-up were-enabled); do case $(systemctl is-enabled $unit 2>/dev/null) in\n"
    "  masked) systemctl unmask $unit;; masked-runtime) systemctl unmask --runtime $unit;; esac || whole=\n"
    "done\n"
    "for unit in $(enabled \"$@\"); do\n"
    "  grep -qxF $unit were-enabled || systemctl disable $unit || whole=; done\n"
    "for unit in $(cat were-enabled); do\n"
    "  systemctl -q is-enabled $unit || systemctl enable $unit || whole=; done\n"
    "for unit in $(up \"$@\"); do was_up $unit || systemctl stop $unit || whole=; done\n";
static const char start_units[] =
    "for unit in $(cat were-up); do active $unit || systemctl start $unit || whole=; done\n";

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
static bool find_files(struct guard *guard, const struct saved_files *saved, bool *ret_is_root)
{
    struct arena *a = guard->w->arena;
    struct survey *s = survey_new(guard->w, guard->host);
    struct word_set found = set_of(a, &saved->optional);

    survey_want_names(s, words_argv(a, &saved->globs));
    if (guard->host->ssh)
        survey_want(s, "id", &(struct command){WORDS("id", "-u")});
    if (!survey_take(s, 0) || (guard->host->ssh && !survey_text(s, "id")))
        return false;
    *ret_is_root = guard->host->ssh && text_starts(survey_text(s, "id"), "0\n");
    EACH (glob, &saved->globs) {
        struct words paths = survey_paths(s, "%s", *glob);

        EACH (path, &paths)
            set_add(a, &found, *path);
    }
    EACH (path, &found.words)
        if (!set_has(&found, path_parent(a, *path)))
            words_add(a, &guard->files, *path);
    words_sort(&guard->files);
    return true;
}

/* The role is likely to write them, and its revert would. One that is not there yet goes by its name. */
static void target_files(struct call *c, const struct request *r, const struct guard *guard,
                         const struct saved_files *saved)
{
    bool any_protected = config_protected(c->arena, c->config, "paths").count > 0;
    struct word_set paths = set_of(c->arena, &guard->files);
    size_t found = paths.words.count;

    EACH (glob, &saved->globs)
        set_add(c->arena, &paths, *glob);
    for (size_t i = 0; i < paths.words.count; i++) {
        struct target target = {RESOURCE_PATH, r->host, paths.words.items[i], .affected_only = true,
                                .takes_down = true};

        /* A folder's content counts only for the admin's list, since opsgate's SSH config is in /etc/ssh. */
        target.takes_down = protect_covers(c, &target);
        if (target.takes_down || (i < found && (guard->areas || any_protected)))
            *target_add(c, RESOURCE_PATH, r->host, target.name) = target;
    }
}

bool guard_plan(struct call *c, const struct request *r, const struct words *units, struct guard *ret)
{
    struct ansible_play play = request_play(c, r);
    unsigned touched = areas_touched(c->arena, r, units);
    struct saved_files saved = files_to_save(c->arena, touched);
    struct words names = {0};
    bool is_root;

    *ret = (struct guard){c->w, ansible_acting_host(c->arena, &play)};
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
                  risk, words_join(c->arena, &ret->files, ", "));
    else
        plan_warn(c, "%s Nothing is reverted: %s.", risk,
                  r->host->ssh ? "that needs root, or sudo: true for this host"
                               : "on opsgate's own machine no new login can prove that access still works");
    return true;
}

static const char *script_start(struct arena *a, unsigned areas)
{
    struct words units = {0};

    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; areas & bit_of(area) && part->name; part++)
            words_add_all(a, &units, part->units);
    return arena_printf(a, "%sset -- %s\n", helpers, shell_line(a, words_argv(a, &units)));
}

bool guard_arm(struct guard *guard)
{
    struct arena *a = guard->w->arena;
    struct buf before = {a}, after = {a};

    if (!guard->areas)
        return true;
    buf_printf(&before, "cd \"$1\" || exit\n%s%s", script_start(a, guard->areas), note_units);
    buf_printf(&after, "%swhole=yes\n[ -f were-enabled ] || exit 0\n%s", script_start(a, guard->areas),
               restore_units);
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        if (guard->areas & bit_of(area)) {
            buf_add(&before, area->before ? area->before : "");
            buf_add(&after, area->after ? area->after : "");
        }
    buf_printf(&after, "%s[ -n \"$whole\" ]", start_units);
    guard->tried_ms = guard->heard_ms = clock_steady_ms();
    if (!revert_arm(guard->w, guard->host, &(struct revert_plan){words_argv(a, &guard->files), after.data},
                    &guard->revert))
        return false;
    if (host_must(guard->w, guard->host,
                  &(struct command){WORDS(guard->revert.folder), before.data, .changes = true}, NULL))
        return true;
    revert_drop(guard->w, guard->host, &guard->revert);
    return false;
}

bool guard_hold(void *context)
{
    struct guard *guard = context;
    int64_t now = clock_steady_ms();

    if (!guard->areas)
        return true;
    if (now - guard->tried_ms >= guard->host->revert_ms / 4) {
        guard->tried_ms = now;
        if (revert_postpone(guard->w, guard->host, &guard->revert))
            guard->heard_ms = now;
    }
    return clock_steady_ms() - guard->heard_ms < guard->host->revert_ms;
}

/* A login would prove nothing about a change that is still pending, so a failure here reverts it. */
static bool finish_change(struct guard *guard)
{
    struct work aside = work_aside(guard->w);
    struct buf script = {aside.arena};

    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        if (guard->areas & bit_of(area) && area->finish)
            buf_add(&script, area->finish);
    if (!script.length)
        return true;
    if (host_must(&aside, guard->host,
                  &(struct command){WORDS(guard->revert.folder),
                                    arena_printf(aside.arena, "cd \"$1\" || exit\n%s%s", helpers, script.data),
                                    .timeout_ms = guard->host->revert_ms, .changes = true, .name = "systemctl"},
                  NULL)) {
        revert_postpone(guard->w, guard->host, &guard->revert);
        return true;
    }
    bool reverted = revert_await(guard->w, guard->host, &guard->revert);
    return fail(guard->w, reverted ? ERR_FAILED : ERR_OUTCOME_UNKNOWN,
                "The role's change could not be put into effect for a test, %s. %s" NEXT
                "Check the host's units with service_status before you run it again.",
                reverted ? "so it was reverted" : "and its revert was not seen to work", aside.failure.message);
}

bool guard_settle(struct guard *guard)
{
    if (!guard->areas)
        return true;
    /* So that the login has the whole delay. A host that is out of reach must not be waited for once more. */
    if (clock_steady_ms() - guard->heard_ms < guard->host->revert_ms &&
        revert_postpone(guard->w, guard->host, &guard->revert) && !finish_change(guard))
        return false;
    return revert_confirm(guard->w, guard->host, guard->host, &guard->revert);
}
