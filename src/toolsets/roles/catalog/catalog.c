#include "toolsets/roles/catalog/catalog.h"

#include "base/formats/path.h"
#include "base/lookup.h"
#include "base/system/fs.h"

#include <sys/stat.h>

struct scan {
    struct arena *arena;
    struct catalog catalog;
    json_t *by_folder;     /* to the role's place in the catalog */
    struct word_set taken; /* the names of roles and collections so far */
};

const char *syntax_role_name(const char *text)
{
    return *text && !strchr(".-", *text) && text_made_of(text, "._-") && strlen(text) <= 255
               ? NULL
               : "a name from list_available_roles, not a path or a template";
}

static bool has_tasks(struct arena *a, const char *folder)
{
    struct stat seen;

    for (const char *const *file = WORDS("tasks/main.yml", "tasks/main.yaml", "tasks/main.json", "tasks/main");
         *file; file++)
        if (stat(path_join(a, folder, *file), &seen) == 0 && S_ISREG(seen.st_mode))
            return true;
    return false;
}

/* As in Ansible, the first of a name hides the others. */
static bool take_name(struct scan *s, const char *name)
{
    return !syntax_role_name(name) && set_add(s->arena, &s->taken, name);
}

static void add_role(struct scan *s, const char *name, const char *real, const char *collection)
{
    if (!has_tasks(s->arena, real) || !take_name(s, name))
        return;
    const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
    if (s->catalog.items && get(s->by_folder, real)) {
        words_add(s->arena, &s->catalog.items[get_int(s->by_folder, real)].aliases, name);
        return;
    }
    put_int(s->by_folder, real, (int64_t)s->catalog.count);
    *PUSH(s->arena, &s->catalog) = (struct system_role){
        name, last, {0}, real, collection, *last == '_' || (collection && text_starts(last, "private_"))};
}

static bool is_link(const char *path)
{
    struct stat seen;

    return lstat(path, &seen) == 0 && S_ISLNK(seen.st_mode);
}

/* Links come second, so that a role is named after its real folder. */
static void add_roles(struct scan *s, const struct words *folders, const char *prefix, const char *collection)
{
    struct words all = {0};
    struct word_set names = {0};

    EACH (folder, folders) {
        struct words found = fs_glob(s->arena, *folder, "*");
        const char *real = found.count ? fs_real(s->arena, *folder) : NULL;

        EACH (path, &found)
            if (set_add(s->arena, &names, path_name(*path)))
                words_add(s->arena, &all, path_join(s->arena, real, path_name(*path)));
    }
    for (int links = 0; links < 2; links++)
        EACH (path, &all)
            if (is_link(*path) == links)
                add_role(s, arena_printf(s->arena, "%s%s", prefix, path_name(*path)),
                         links ? fs_real(s->arena, *path) : *path, collection);
}

static void add_collections(struct scan *s, const struct words *folders)
{
    struct arena *a = s->arena;

    EACH (folder, folders) {
        struct words found = fs_glob(a, *folder, "ansible_collections/*/*");

        EACH (collection, &found) {
            const char *prefix =
                arena_printf(a, "%s.%s.", path_name(path_parent(a, *collection)), path_name(*collection));
            struct words roles = words_of(a, WORDS(path_join(a, *collection, "roles")));

            if (take_name(s, prefix))
                add_roles(s, &roles, prefix, *collection);
        }
    }
}

struct catalog catalog_read(struct arena *a, const struct places *places, bool with_bundled)
{
    struct scan s = {a, .by_folder = new_object(a)};

    add_collections(&s, &places->collections);
    add_roles(&s, &places->roles, "", NULL);
    if (with_bundled)
        add_collections(&s, &places->bundled);
    return s.catalog;
}

const struct system_role *catalog_exact(const struct catalog *catalog, const char *name)
{
    return FIND(role, catalog, text_is(role->name, name) || words_have(&role->aliases, name));
}

static void fail_unknown(struct work *w, const struct catalog *catalog, const char *name)
{
    const char *dot = strrchr(name, '.'), *nearest = NULL;
    struct words names = {0};

    EACH (role, catalog) {
        if (role->is_private)
            continue;
        words_add(w->arena, &names, dot ? role->name : role->short_name);
        /* The right role under another vendor's prefix. */
        if (dot && !nearest && text_is(role->short_name, dot + 1))
            nearest = role->name;
    }
    nearest = nearest ? nearest : text_nearest(name, &names);
    work_fail(w, ERR_NOT_FOUND, NULL,
              "There is no role %s." NEXT "%slist_available_roles shows what is installed.", name,
              nearest ? arena_printf(w->arena, "Did you mean %s? ", nearest) : "");
}

const struct system_role *catalog_find(struct work *w, const struct catalog *catalog, const char *name)
{
    const struct system_role *found = catalog_exact(catalog, name);
    struct words meanings = {0};

    if (found && !found->is_private)
        return found;
    EACH (role, catalog)
        if (!role->is_private && text_is(role->short_name, name)) {
            found = role;
            words_add(w->arena, &meanings, role->name);
        }
    if (meanings.count == 1)
        return found;
    if (meanings.count)
        work_fail(w, ERR_INVALID_ARGUMENT, NULL, "The name %s is ambiguous." NEXT "Use a full name: %s.", name,
                  words_join(w->arena, &meanings, ", "));
    else if (found)
        work_fail(w, ERR_NOT_FOUND, NULL,
                  "%s is a private part of other roles." NEXT
                  "list_available_roles shows those that can be used.",
                  name);
    else
        fail_unknown(w, catalog, name);
    return NULL;
}

bool role_is_listed(const struct system_role *role, const json_t *globs)
{
    EACH_ITEM (glob, globs)
        if (text_matches(role->name, json_string_value(glob)) ||
            text_matches(role->short_name, json_string_value(glob)))
            return true;
    return false;
}

bool role_is_allowed(const struct config *config, const struct system_role *role)
{
    return !roles_setting(config, "allow") || role_is_listed(role, roles_setting(config, "allow"));
}
