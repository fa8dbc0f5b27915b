#include "toolsets/roles/catalog/source.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "base/lookup.h"
#include "base/system/fs.h"
#include "config/yaml_data.h"

#include <sys/stat.h>

#define FILES_LIMIT 100000
#define CODE_LIMIT (64 * MIB)

struct walk {
    struct work *w;
    const struct catalog *catalog;
    const struct system_role *role; /* whose files these are */
    struct catalog pending;
    struct word_set visited; /* folders; the tests of a role often link back to it */
    struct buf listing, code;
    size_t files;
    struct source *source;
};

static const struct system_role *role_called(struct walk *k, const char *name)
{
    struct arena *a = k->w->arena;
    const struct system_role *from = k->role, *found = NULL;

    if (from->collection)
        found = catalog_exact(
            k->catalog, arena_printf(a, "%.*s%s", (int)(from->short_name - from->name), from->name, name));
    if (found || (found = catalog_exact(k->catalog, name)) || strchr(name, '{'))
        return found;
    /* A role of only defaults or handlers is in no catalog, and one may be called by its path. */
    const char *beside = fs_absolute(a, name, path_parent(a, from->folder));
    struct system_role *other = NEW(a, struct system_role);
    *other = (struct system_role){name, name, {0}, fs_real(a, beside)};
    return access(beside, F_OK) == 0 ? other : NULL;
}

static const struct system_role *include(struct walk *k, const char *name)
{
    struct arena *a = k->w->arena;
    const struct system_role *role = name ? role_called(k, arena_strdup(a, name)) : NULL;

    if (!role) {
        if (name)
            words_add_once(a, &k->source->untracked, arena_strdup(a, name));
        return NULL;
    }
    EACH (known, &k->pending)
        if (text_is(known->folder, role->folder))
            return role;
    *PUSH(a, &k->pending) = *role;
    words_add(a, &k->source->includes, role->name);
    return role;
}

static void find_includes(struct walk *k, struct arena *scratch, const json_t *tasks)
{
    EACH_ITEM (task, tasks)
        EACH_MEMBER (key, value, task) {
            if (text_in(key, WORDS("block", "rescue", "always")))
                find_includes(k, scratch, value);
            if (!text_matches_any(key, WORDS("*include_role", "*import_role")))
                continue;
            include(k, get_text(value, "name"));
            struct words inline_arguments = text_split(scratch, json_string_value(value), " \n");
            EACH (argument, &inline_arguments)
                include(k, text_after(*argument, "name="));
        }
}

static void take_code(struct walk *k, struct arena *scratch, const char *name, struct bytes text)
{
    struct words lines = bytes_split(scratch, text, '\n');

    EACH (line, &lines)
        if (k->code.length < CODE_LIMIT && ((*line)[strspn(*line, " \t")] != '#' || strstr(*line, "{{")))
            buf_printf(&k->code, "%s\n", *line);
    /* Ansible reports a file that does not parse, if the run comes to it. */
    if (text_matches_any(name, WORDS("tasks/*", "handlers/*")) && strstr(text.data, "_role"))
        find_includes(k, scratch, yaml_data_parse(&(struct work){scratch}, name, text));
}

static bool take_file(struct walk *k, const char *path, const char *name, const struct stat *seen)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct bytes text;
    int status = fs_read(&scratch, path, ROLE_FILE_LIMIT, &text);

    if (++k->files > FILES_LIMIT)
        return fail(k->w, ERR_UNSUPPORTED,
                    "%s has more than 100,000 files." NEXT "The admin can move what is no part of the role.",
                    k->role->name);
    /* An archive, or a file that Ansible could not read either, is known by its size and time of change. */
    buf_printf(&k->listing, "%zu:%s %o %s\n", strlen(name), name, seen->st_mode,
               status == 0 ? digest_sha256(&scratch, text)
                           : arena_printf(&scratch, "%jd %jd.%ld", (intmax_t)seen->st_size,
                                          (intmax_t)seen->st_ctim.tv_sec, seen->st_ctim.tv_nsec));
    if (status == 0 &&
        text_matches_any(name, WORDS("tasks/*", "handlers/*", "vars/*", "defaults/*", "templates/*")))
        take_code(k, &scratch, name, text);
    return true;
}

static bool take(struct walk *k, const char *path, const char *name)
{
    struct arena *a = k->w->arena;
    struct stat seen;

    if (stat(path, &seen) < 0 || !(S_ISDIR(seen.st_mode) || S_ISREG(seen.st_mode)))
        return true;
    if (S_ISREG(seen.st_mode))
        return take_file(k, path, name, &seen);
    if (!set_add(a, &k->visited, fs_real(a, path)))
        return true;
    struct words entries;
    fs_list(a, path, &entries);
    EACH (entry, &entries)
        if (!text_in(*entry, WORDS(".git", "__pycache__")) &&
            (*name || !text_in(*entry, WORDS("tests", "molecule"))) &&
            !take(k, path_join(a, path, *entry), *name ? path_join(a, name, *entry) : *entry))
            return false;
    return true;
}

static bool take_dependencies(struct walk *k)
{
    struct interface own, other;

    if (!interface_read(k->w, k->role, &own))
        return false;
    EACH_ITEM (entry, get(own.meta, "dependencies")) {
        const json_t *name = get(entry, "role") ? get(entry, "role") : get(entry, "name");
        const struct system_role *role = include(k, json_string_value(name ? name : entry));

        if (role && !interface_read(k->w, role, &other))
            return false;
        if (role)
            json_object_update(k->source->inherited, other.defaults);
    }
    return true;
}

bool source_read(struct work *w, const struct catalog *catalog, const struct system_role *role,
                 struct source *ret)
{
    struct arena *a = w->arena;
    struct walk k = {w, catalog, .listing = {a}, .code = {a}, .source = ret};

    *ret = (struct source){.inherited = new_object(a)};
    *PUSH(a, &k.pending) = *role;
    for (size_t at = 0; at < k.pending.count; at++) {
        struct system_role *next = NEW(a, struct system_role);

        *next = k.pending.items[at];
        k.role = next;
        buf_printf(&k.listing, "%s\n", next->name);
        if (!take(&k, next->folder, "") || !take_dependencies(&k) ||
            (next->collection && !take(&k, path_join(a, next->collection, "plugins"), "plugins")))
            return false;
    }
    ret->digest = digest_sha256(a, buf_bytes(&k.listing));
    ret->code = buf_text(&k.code);
    return true;
}
