#include "toolsets/roles/role_guard.h"

#include "base/lookup.h"
#include "gate/tool/protection.h"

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
            touched |= area_bit(area);
    }
    EACH (unit, units)
        if ((area = lockout_of_unit(*unit)))
            touched |= area_bit(area);
    for (area = lockout_areas; area->name; area++)
        if (set_has(&by_file, area->name) || is_named(area, r, identifiers))
            touched |= area_bit(area);
    return touched;
}

/* The role is likely to write them, and its revert would. One that is not there yet goes by its name. */
static void target_files(struct call *c, const struct request *r, const struct area_guard *guard,
                         const struct words *globs)
{
    bool any_protected = protection_covers_any(c, RESOURCE_PATH);
    struct word_set paths = set_of(c->arena, &guard->revert.files);
    size_t found = paths.words.count;

    EACH (glob, globs)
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

bool role_guard_plan(struct call *c, const struct request *r, const struct words *units, struct area_guard *ret)
{
    struct ansible_play play = request_play(c, r);
    unsigned touched = areas_touched(c->arena, r, units);
    struct words globs = area_globs(c->arena, touched), names = {0};
    bool is_root;

    *ret = (struct area_guard){c, {ansible_acting_host(c->arena, &play)}};
    if (!touched)
        return true;
    if (!area_guard_find_files(ret, touched, &is_root))
        return false;
    ret->areas = is_root ? touched : 0;
    target_files(c, r, ret, &globs);
    plan_risks_lockout(c);
    plan_rests_on(c, "guarded", arena_printf(c->arena, "%u", ret->areas));
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        if (touched & area_bit(area))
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
