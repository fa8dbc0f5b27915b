#include "host/units/unit_files.h"

#include "base/formats/path.h"
#include "base/lookup.h"

/* As in systemd.unit(5): a file hides those of its name further down. */
static const char *const unit_folders[] = {"/etc/systemd/system.control", "/run/systemd/system.control",
                                           "/run/systemd/transient",      "/run/systemd/generator.early",
                                           "/etc/systemd/system",         "/etc/systemd/system.attached",
                                           "/run/systemd/system",         "/run/systemd/system.attached",
                                           "/run/systemd/generator",      "/usr/local/lib/systemd/system",
                                           "/usr/lib/systemd/system",     "/lib/systemd/system",
                                           "/run/systemd/generator.late", NULL};

/* Of an instance; else NULL. */
static const char *template_of(struct arena *a, const char *name)
{
    const char *at = strchr(name, '@'), *type = strrchr(name, '.');

    return at && type ? arena_printf(a, "%.*s@%s", (int)(at - name), name, type) : NULL;
}

static void add_in_each_folder(struct arena *a, struct words *globs, const struct words *names,
                               const char *rest)
{
    for (const char *const *folder = unit_folders; *folder; folder++)
        EACH (name, names)
            words_addf(a, globs, "%s/%s%s", *folder, path_as_glob(a, *name), rest);
}

static struct words unit_file_globs(struct arena *a, const struct unit *unit)
{
    struct words globs = {0};

    for (const char *const *name = WORDS(unit->id, template_of(a, unit->id)); *name; name++)
        add_in_each_folder(a, &globs, &(struct words){(const char *[]){*name}, 1}, "");
    return globs;
}

/* For a-b@c.service: its own, and those of a-b@.service, a-.service and every service. */
static struct words drop_in_globs(struct arena *a, const struct unit *unit)
{
    struct words names = words_of(a, WORDS(unit->id)), aliases = unit_relatives(a, unit, WORDS("Names"));
    struct words globs = {0};
    const char *type = strrchr(unit->id, '.');

    if (!type)
        return globs;
    EACH (alias, &aliases)
        words_add_once(a, &names, *alias);
    EACH (name, &names) {
        struct words kin = words_of(a, WORDS(*name, template_of(a, *name)));

        for (size_t end = strcspn(*name, "@"); end > 1; end--)
            if ((*name)[end - 1] == '-')
                words_addf(a, &kin, "%.*s%s", (int)end, *name, type);
        add_in_each_folder(a, &globs, &kin, ".d/*.conf");
    }
    add_in_each_folder(a, &globs, &(struct words){(const char *[]){type + 1}, 1}, ".d/*.conf");
    return globs;
}

static struct words paths_found(struct arena *a, const struct survey *s, const struct words *globs)
{
    struct words all = {0};

    EACH (glob, globs) {
        struct words paths = survey_paths(s, "%s", *glob);

        words_extend(a, &all, &paths);
    }
    return all;
}

/* In the order of their names, and of each name the first. */
static const char *drop_ins_text(struct arena *a, const struct survey *s, const struct words *paths)
{
    struct lookup by_name = {0};
    struct words names = {0};
    struct buf text = {a};

    EACH (path, paths)
        if (lookup_add(a, &by_name, path_name(*path), *path))
            words_add(a, &names, path_name(*path));
    words_sort(&names);
    EACH (name, &names) {
        const char *content = survey_file(s, "%s", (const char *)lookup_find(&by_name, *name));

        if (content && *content)
            buf_printf(&text, "\n%s\n", content);
    }
    return buf_text(&text);
}

bool unit_files_read(struct call *c, const struct host *host, const struct unit *unit, struct unit_files *ret)
{
    struct arena *a = c->arena;
    const char *loaded = unit_property(a, unit, "FragmentPath");
    struct words loaded_drop_ins = unit_relatives(a, unit, WORDS("DropInPaths"));
    struct words files = unit_file_globs(a, unit), drop_ins = drop_in_globs(a, unit);
    struct survey *s = survey_new(c->w, host);

    if (*loaded)
        words_add(a, &files, path_as_glob(a, loaded));
    EACH (path, &loaded_drop_ins)
        words_add(a, &drop_ins, path_as_glob(a, *path));
    survey_want_files(s, words_argv(a, &files));
    survey_want_files(s, words_argv(a, &drop_ins));
    if (!survey_take(s, 0))
        return false;
    files = paths_found(a, s, &files);
    drop_ins = paths_found(a, s, &drop_ins);
    const char *file = files.count ? survey_file(s, "%s", files.items[0]) : NULL;
    const char *additions = drop_ins_text(a, s, &drop_ins);
    /* By content, since one file can have several paths. An edit in place is for systemd to see. */
    *ret = (struct unit_files){file ? arena_printf(a, "%s\n%s", file, additions) : NULL,
                               text_is(unit_property(a, unit, "NeedDaemonReload"), "yes") ||
                                   (*loaded && (!text_is(file, survey_file(s, "%s", loaded)) ||
                                                !text_is(additions, drop_ins_text(a, s, &loaded_drop_ins))))};
    return true;
}
