#include "toolsets/roles/catalog/interface.h"

#include "base/formats/path.h"
#include "base/formats/utf8.h"
#include "base/system/fs.h"
#include "config/yaml_data.h"
#include "toolsets/roles/catalog/readme.h"

#define SUMMARY_LIMIT 140

static bool is_absent(int status)
{
    return status == -ENOENT || status == -ENOTDIR || status == -EISDIR;
}

static bool fail_unreadable(struct work *w, const char *file, int status)
{
    return fail(w, ERR_PRECONDITION_FAILED,
                "Cannot read %s: %s." NEXT "The admin must correct the role's files.", file,
                status == -EFBIG ? "it is larger than 8 MiB" : strerror(-status));
}

static bool merge_file(struct work *w, const char *file, json_t *into, bool *ret_found)
{
    struct bytes text;
    int status = fs_read(w->arena, file, ROLE_FILE_LIMIT, &text);

    *ret_found = !is_absent(status);
    if (status < 0)
        return is_absent(status) || fail_unreadable(w, file, status);
    json_t *map = yaml_data_parse(w, file, text);
    json_object_update(into, map);
    return map != NULL;
}

/* `stem` is a file with one of Ansible's endings, or a folder of such files. */
static bool merge_part(struct work *w, const struct system_role *role, const char *stem, json_t *into)
{
    const char *base = path_join(w->arena, role->folder, stem);
    bool found = false;

    for (const char *const *ending = WORDS(".yml", ".yaml", ".json", ""); *ending && !found; ending++)
        if (!merge_file(w, arena_printf(w->arena, "%s%s", base, *ending), into, &found))
            return false;
    struct words files = found ? (struct words){0} : fs_glob(w->arena, base, "*");
    EACH (file, &files)
        if (text_matches_any(*file, WORDS("*.yml", "*.yaml", "*.json")) && !merge_file(w, *file, into, &found))
            return false;
    return true;
}

static bool read_readme(struct work *w, const struct system_role *role, const char **ret)
{
    struct words files = fs_glob(w->arena, role->folder, "[Rr][Ee][Aa][Dd][Mm][Ee]*");
    struct bytes text;

    *ret = "";
    for (const char *const *name = WORDS("readme.md", "readme.markdown", "readme.rst", "readme.txt", "readme");
         *name; name++)
        EACH (file, &files) {
            if (strcasecmp(path_name(*file), *name) != 0)
                continue;
            int status = fs_read(w->arena, *file, ROLE_FILE_LIMIT, &text);
            if (status < 0)
                return fail_unreadable(w, *file, status);
            *ret = readme_clean(w->arena, text);
            return true;
        }
    return true;
}

static bool read_entry_points(struct work *w, const struct system_role *role, const json_t *meta, json_t *into)
{
    json_t *file = new_object(w->arena);
    bool read = merge_part(w, role, "meta/argument_specs", file);

    json_object_update(into, get(json_object_size(file) ? file : meta, "argument_specs"));
    return read;
}

bool interface_read(struct work *w, const struct system_role *role, struct interface *ret)
{
    struct arena *a = w->arena;
    json_t *defaults = new_object(a);

    *ret = (struct interface){"", new_object(a), new_object(a), new_object(a), new_object(a)};
    bool whole = read_readme(w, role, &ret->readme);
    whole &= merge_part(w, role, "defaults/main", defaults);
    whole &= merge_part(w, role, "vars/main", ret->fixed);
    whole &= merge_part(w, role, "meta/main", ret->meta);
    whole &= read_entry_points(w, role, ret->meta, ret->entry_points);
    EACH_MEMBER (name, value, defaults)
        if (*name != '_')
            put(ret->defaults, name, value);
    return whole;
}

const json_t *interface_options(const struct interface *interface, const char *entry_point)
{
    return get(get(interface->entry_points, entry_point ? entry_point : "main"), "options");
}

json_t *identifiers_in(struct arena *a, const char *text)
{
    json_t *found = new_object(a);
    char word[128];

    while (*text) {
        size_t length = text_name_length(text);

        if (length && length < sizeof word) {
            snprintf(word, sizeof word, "%.*s", (int)length, text);
            put_bool(found, word, true);
        }
        text += MAX(length, 1);
    }
    return found;
}

bool role_owns_name(struct arena *a, const struct system_role *role, const char *name)
{
    const char *rest = text_after(name, text_swap(a, role->short_name, "-", '_'));

    return rest && (!*rest || (*rest == '_' && rest[1]));
}

/* A README names its role all the time; as a variable, the name starts a line of YAML. */
static bool shows_as_variable(struct arena *a, const char *readme, const char *name)
{
    return strstr(readme, arena_printf(a, " %s:\n", name)) || strstr(readme, arena_printf(a, "\n%s:", name));
}

struct words interface_variables(struct arena *a, const struct system_role *role,
                                 const struct interface *interface, const char *entry_point)
{
    json_t *all = keep(a, json_copy(interface->defaults)), *mentioned = identifiers_in(a, interface->readme);
    const char *own_name = text_swap(a, role->short_name, "-", '_');
    struct words names = {0};

    json_object_update(all, (json_t *)interface_options(interface, entry_point));
    EACH_MEMBER (word, seen, mentioned)
        if (role_owns_name(a, role, word) &&
            (!text_is(word, own_name) || shows_as_variable(a, interface->readme, word)))
            put_bool(all, word, true);
    EACH_MEMBER (name, value, all)
        if (*name != '_' && !json_object_get(interface->fixed, name))
            words_add(a, &names, name);
    return names;
}

static const char *one_line(struct arena *a, const char *text)
{
    struct words words = text_split(a, text, " \t\r\n");
    const char *line = words_join(a, &words, " "), *stop = strstr(line, ". ");
    size_t length = stop && stop - line > 20 ? (size_t)(stop + 1 - line) : strlen(line);

    if (length <= SUMMARY_LIMIT)
        return length ? arena_strndup(a, line, length) : NULL;
    return arena_printf(a, "%.*s...", (int)utf8_fit(bytes_of(line), SUMMARY_LIMIT - 3), line);
}

const char *role_summary(struct arena *a, const struct system_role *role)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work lenient = {&scratch};
    json_t *meta = new_object(&scratch), *entry_points = new_object(&scratch);
    const char *readme;

    merge_part(&lenient, role, "meta/main", meta);
    const char *text = one_line(&scratch, get_text(get(meta, "galaxy_info"), "description"));
    /* As `ansible-galaxy init` leaves it. */
    if (text_in(text, WORDS("your role description", "your description")))
        text = NULL;
    if (!text && read_entry_points(&lenient, role, meta, entry_points))
        text = one_line(&scratch, get_text(get(entry_points, "main"), "short_description"));
    if (!text && read_readme(&lenient, role, &readme))
        text = one_line(&scratch, readme_opening(&scratch, readme));
    return arena_strdup(a, text);
}

const char *role_version(struct arena *a, const struct system_role *role)
{
    struct work lenient = {a};
    json_t *info = new_object(a);
    struct bytes manifest;

    if (!role->collection)
        merge_part(&lenient, role, "meta/.galaxy_install_info", info);
    else if (fs_read(a, path_join(a, role->collection, "MANIFEST.json"), ROLE_FILE_LIMIT, &manifest) == 0)
        info = get(json_parse(a, manifest, NULL), "collection_info");
    return get_text(info, "version");
}
