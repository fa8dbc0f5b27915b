/* A unit's file may be anywhere, behind a link. So the files are looked up, not only told by their place. */
#include "host/units/protected_units.h"

#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/files/file_risks.h"
#include "host/units/units.h"
#include "transport/files/folder.h"
#include "transport/files/many_files.h"

#define OWN_UNIT "opsgate"
#define IN_UNIT_FOLDERS(name) \
    "/etc/systemd/system" name, "/etc/systemd/system.control" name, "/etc/systemd/system.attached" name, \
        "/run/systemd/system" name, "/run/systemd/transient" name, "/usr/local/lib/systemd/system" name, \
        "/usr/lib/systemd/system" name, "/lib/systemd/system" name

static const char *const unit_files[] = {IN_UNIT_FOLDERS("/*"), IN_UNIT_FOLDERS("/*.d/*.conf"), "/etc/init.d/*",
                                         NULL};

struct owned_files {
    struct words paths, units; /* side by side */
};

/* The protected service that a unit's name stands for, or NULL. A drop-in for many units has a glob. */
static const char *protected_as(struct call *c, const struct host *host, const char *unit)
{
    struct words entries = protected_entries(c, RESOURCE_SERVICE);

    if (!unit)
        return NULL;
    if (target_is_protected(c, &(struct target){RESOURCE_SERVICE, NULL, unit}) ||
        protect_entry_names(c->arena, RESOURCE_SERVICE, OWN_UNIT, unit))
        return unit;
    if (!host->ssh && !host->root)
        words_add(c->arena, &entries, OWN_UNIT);
    EACH (entry, &entries)
        if (strchr(unit, '*') && protect_entry_names(c->arena, RESOURCE_SERVICE, unit, *entry))
            return *entry;
    return NULL;
}

static const char *unit_at(struct arena *a, const char *path)
{
    /* A folder of drop-ins is its unit's, as the files in it are. */
    return unit_configured_by(
        a, text_ends(path, ".d") && !text_is(path, "/etc/init.d") ? path_join(a, path, "any.conf") : path);
}

static void add_owned(struct arena *a, struct owned_files *owned, const char *path, const char *unit)
{
    if (*path == '/' && unit) {
        words_add(a, &owned->paths, path);
        words_add(a, &owned->units, unit);
    }
}

static void add_shown(struct call *c, const struct host *host, const char *shown, struct owned_files *owned)
{
    for (const char *block = shown, *gap; *block; block = gap ? gap + 2 : "") {
        gap = strstr(block, "\n\n");
        struct unit unit = {NULL, gap ? arena_strndup(c->arena, block, (size_t)(gap - block)) : block};
        struct words names = unit_relatives(c->arena, &unit, WORDS("Id", "Names")),
                     drop_ins = unit_relatives(c->arena, &unit, WORDS("DropInPaths"));
        const char *name = NULL;

        EACH (one, &names)
            name = name ? name : protected_as(c, host, *one);
        add_owned(c->arena, owned, unit_property(c->arena, &unit, "FragmentPath"), name);
        /* A mount's source is /etc/fstab, which is not its own. */
        if (names.count && text_ends(names.items[0], ".service"))
            add_owned(c->arena, owned, unit_property(c->arena, &unit, "SourcePath"), name);
        EACH (file, &drop_ins)
            add_owned(c->arena, owned, *file, name);
        /* Under each of its names, also where there is no drop-in yet. */
        EACH (one, &names)
            add_owned(c->arena, owned, arena_printf(c->arena, "/etc/systemd/system/%s.d", *one), name);
    }
}

static bool find_owned(struct call *c, const struct host *host, struct owned_files *ret)
{
    struct arena *a = c->arena;
    struct words asked = protected_entries(c, RESOURCE_SERVICE);
    struct survey *s = survey_new(c->w, host);

    EACH (name, &asked)
        *name = unit_full_name(a, *name);
    survey_want_names(s, unit_files);
    survey_want(s, "systemctl", &(struct command){words_argv(a, &asked), units_show_sh});
    if (!survey_take(s, 0))
        return false;
    if (!host->root && !survey_output(s, "systemctl"))
        return survey_text(s, "systemctl") != NULL;
    for (const char *const *glob = unit_files; *glob; glob++) {
        struct words paths = survey_paths(s, "%s", *glob);

        EACH (path, &paths)
            add_owned(a, ret, *path, protected_as(c, host, unit_at(a, *path)));
    }
    if (!host->root)
        add_shown(c, host, survey_output(s, "systemctl")->out.data, ret);
    return true;
}

static bool touches(struct arena *a, const struct target *target, const char *file)
{
    struct words names = words_of(a, WORDS(target->name));

    words_extend(a, &names, &target->aliases);
    /* A masked unit is a link to /dev/null. */
    return ANY(name, &names,
               !text_is(file, "/dev/null") &&
                   (path_within(path_clean(a, *name), file) ||
                    (target->takes_down && path_within(file, path_clean(a, *name)))));
}

static bool resolve(struct call *c, const struct host *host, const struct words *paths, struct words *ret)
{
    int error;

    if (!host->root)
        return !paths->count || files_resolve(&(struct file_view){c->w, host}, paths, ret);
    EACH (path, paths)
        words_add(c->arena, ret, folder_resolve(c->arena, host->root, *path, &error));
    return true;
}

static bool add_owners(struct call *c, const struct target *target, struct word_set *units)
{
    struct owned_files owned = {0};
    struct words real = {0};

    if (!find_owned(c, target->host, &owned) || !resolve(c, target->host, &owned.paths, &real))
        return false;
    for (size_t i = 0; i < real.count && i < owned.paths.count; i++)
        if (touches(c->arena, target, owned.paths.items[i]) || touches(c->arena, target, real.items[i]))
            set_add(c->arena, units, owned.units.items[i]);
    return true;
}

bool protected_units_widen(struct call *c, const struct target *target)
{
    const struct host *host = target->host;
    struct word_set units = {0};

    if (target->kind != RESOURCE_PATH)
        return true;
    set_add(c->arena, &units, protected_as(c, host, unit_at(c->arena, target->name)));
    EACH (alias, &target->aliases)
        set_add(c->arena, &units, protected_as(c, host, unit_at(c->arena, *alias)));
    if ((protected_entries(c, RESOURCE_SERVICE).count || (!host->ssh && !host->root)) &&
        !add_owners(c, target, &units))
        return false;
    EACH (unit, &units.words)
        target_add(c, RESOURCE_SERVICE, host, *unit)->affected_only = true;
    return true;
}

bool protected_units_among(struct call *c, const struct host *host, const struct word_set *words)
{
    struct words entries = protected_entries(c, RESOURCE_SERVICE);
    struct units units;

    if (!units_among(c, host, &entries, &units))
        return false;
    EACH (unit, &units) {
        struct words names = unit_relatives(c->arena, unit, WORDS("Names", "TriggeredBy"));

        EACH (name, &names)
            if (set_has(words, *name) ||
                (text_ends(*name, ".service") &&
                 set_has(words, arena_strndup(c->arena, *name, strlen(*name) - strlen(".service")))))
                unit_target(c, host, unit)->affected_only = true;
    }
    return true;
}
