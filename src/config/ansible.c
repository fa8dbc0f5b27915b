#include "config/ansible.h"

#include "base/formats/path.h"
#include "base/formats/ranges.h"
#include "base/lookup.h"
#include "base/system/fs.h"
#include "config/ansible_parts.h"
#include "config/config_file.h"
#include "config/yaml_data.h"

#include <sys/stat.h>

#define DEPTH_LIMIT 32
/* Ranges let a small file name the same hosts without end. */
#define MENTIONS_LIMIT 1000000

static const char *const yaml_endings[] = {"*.yml", "*.yaml", "*.json", NULL};

bool ansible_refuse(struct ansible *v, const char *format, ...)
{
    return fail(v->w, ERR_INVALID_ARGUMENT, "%s%s: %s." NEXT "Correct the inventory.", v->file,
                v->line ? arena_printf(v->arena, ", line %zu", v->line) : "", FORMATTED(v->arena, format));
}

static bool is_name(const char *name)
{
    return *name && !strchr("-.", *name) && strlen(name) <= 253 && text_made_of(name, "._-:");
}

json_t *ansible_group(struct ansible *v, const char *name)
{
    if (!is_name(text_swap(v->arena, name, "+=%", '_')) &&
        !ansible_refuse(v, "`%.100s` cannot be the name of a group", name))
        return NULL;
    json_t *group = put_object(v->groups, name);
    put_object(group, "vars");
    put_object(group, "parents");
    return group;
}

/* Cuts the port off `web[1:3]:22` and `[::1]:22`. A bare IPv6 address has none. */
static const char *without_port(struct arena *a, const char *pattern, const char **ret_port)
{
    const char *colon = NULL;
    size_t colons = 0;
    int64_t number;
    bool inside = false;

    for (const char *at = pattern; *at; at++) {
        inside = *at == '[' || (inside && *at != ']');
        if (*at == ':' && !inside) {
            colon = at;
            colons++;
        }
    }
    *ret_port = colons == 1 && text_to_int(colon + 1, &number) ? colon + 1 : NULL;
    if (!*ret_port)
        return pattern;
    size_t length = (size_t)(colon - pattern), wrapped = *pattern == '[' && strcspn(pattern, "]") + 1 == length;
    return arena_strndup(a, pattern + wrapped, length - 2 * wrapped);
}

bool ansible_add_hosts(struct ansible *v, const char *pattern, const char *group, const json_t *vars)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *port, *bare = without_port(&scratch, pattern, &port);
    struct words names = {0};
    const char *problem = ranges_expand(&scratch, bare, HOSTS_LIMIT, &names);

    if (problem)
        return ansible_refuse(v, "in %.100s, %s", pattern, problem);
    if ((v->mentions += names.count) > MENTIONS_LIMIT)
        return ansible_refuse(v, "hosts are named more than 1,000,000 times");
    EACH (name, &names) {
        bool is_new = !get(v->hosts, *name);

        if (!is_name(*name) || text_ends(*name, ":"))
            return ansible_refuse(v, "`%.100s` cannot be the name of a host", *name);
        if (is_new && json_object_size(v->hosts) >= HOSTS_LIMIT)
            return ansible_refuse(v, "there are more than %d hosts", HOSTS_LIMIT);
        json_t *host = put_object(v->hosts, *name), *own = put_object(host, "vars");
        if (is_new) {
            put_text(own, "ansible_port", port);
            put_text(host, "folder", path_parent(v->arena, v->file));
        }
        json_object_update(own, (json_t *)vars);
        put_bool(put_object(host, "groups"), group, true);
    }
    return true;
}

/* One name alone stands for a map with that key. NULL on failure. */
static const json_t *map_of(struct ansible *v, const json_t *value, const char *what, const char *owner)
{
    if (json_is_object(value))
        return value;
    json_t *map = new_object(v->arena);
    if (json_is_string(value))
        put_null(map, json_string_value(value));
    else if (!json_is_null(value) && !ansible_refuse(v, "the %s of %.100s must be a map", what, owner))
        return NULL;
    return map;
}

static bool take_yaml_group(struct ansible *v, const char *name, const json_t *value, const char *parent);

static bool take_yaml_section(struct ansible *v, const char *group, const char *key, const json_t *value)
{
    struct words known = words_of(v->arena, WORDS("hosts", "vars", "children"));

    /* Ansible skips any other key. One that may hold hosts, or that was meant for the login, is a mistake. */
    if (!words_have(&known, key) && !json_is_object(value) && !text_nearest(key, &known) &&
        !text_starts(key, "ansible_"))
        return true;
    if (!words_have(&known, key))
        return ansible_refuse(v, "the group %s has the key %.100s, and not hosts, vars or children", group,
                              key);
    const json_t *map = map_of(v, value, key, group);
    EACH_MEMBER (name, member, map) {
        if (text_is(key, "vars"))
            put(get(get(v->groups, group), "vars"), name, member);
        else if (!json_is_object(member) && !json_is_null(member))
            return ansible_refuse(v, "what follows %.100s must be a map, or nothing", name);
        else if (text_is(key, "hosts") ? !ansible_add_hosts(v, name, group, member)
                                       : !take_yaml_group(v, name, member, group))
            return false;
    }
    return map != NULL;
}

static bool take_yaml_group(struct ansible *v, const char *name, const json_t *value, const char *parent)
{
    json_t *group = ansible_group(v, name);

    if (!group)
        return false;
    if (!json_is_object(value) && !json_is_null(value))
        return ansible_refuse(v, "the group %s must be a map with hosts, vars or children", name);
    if (parent)
        put_bool(get(group, "parents"), parent, true);
    EACH_MEMBER (key, section, value)
        if (!take_yaml_section(v, name, key, section))
            return false;
    return true;
}

static bool read_text(struct ansible *v, const char *file, struct bytes *ret)
{
    const char *real = fs_real(v->arena, file);

    v->file = file;
    v->line = 0;
    if (!text_is(real, file))
        words_add(v->arena, &v->config->trusted, real);
    if (!config_read_trusted(v->w, v->config, "inventory file", file, ret))
        return false;
    if (strlen(ret->data) != ret->length)
        return ansible_refuse(v, "it is not UTF-8 text");
    *ret = bytes_of(text_after_bom(ret->data));
    return !text_starts(ret->data, "```") || ansible_refuse(v, "it starts with a Markdown fence");
}

static const json_t *parse_yaml(struct ansible *v, struct bytes text)
{
    const json_t *value = yaml_data_parse(v->w, v->file, text);

    if (!value)
        v->w->failure.code = ERR_INVALID_ARGUMENT;
    else if (!json_is_object(value) && !json_is_null(value) && !ansible_refuse(v, "it must be a map"))
        return NULL;
    return value;
}

static bool read_inventory_file(struct ansible *v, const char *file)
{
    struct bytes text;

    if (!read_text(v, file, &text))
        return false;
    bool is_program = text_starts(text.data, "#!"), is_yaml = text_matches_any(file, yaml_endings);
    if (text_starts(text.data, "$ANSIBLE_VAULT"))
        return ansible_refuse(v, "it is encrypted");
    if (!is_program && !is_yaml &&
        (text_ends(file, ".ini") || !json_is_object(yaml_data_parse(&(struct work){v->arena}, file, text))))
        return ansible_parse_ini(v, text);
    const json_t *groups = is_program ? NULL : parse_yaml(v, text);
    if (is_program || json_is_string(get(groups, "plugin")))
        return fail(v->w, ERR_INVALID_ARGUMENT,
                    "%s is a dynamic inventory, and opsgate runs no program to read one." NEXT
                    "Save its hosts with `ansible-inventory -i %s --list --yaml`, and name that file.",
                    file, shell_word(v->arena, file));
    EACH_MEMBER (name, group, groups)
        if (!take_yaml_group(v, name, group, NULL))
            return strstr(text.data, ":\xc2\xa0") &&
                   ansible_refuse(v, "a colon has a no-break space after it, as text from a web page may");
    return groups != NULL;
}

static bool is_folder(const char *path)
{
    struct stat seen;

    return stat(path, &seen) == 0 && S_ISDIR(seen.st_mode);
}

/* Sorted, and without hidden files and backups. A folder that is not there is empty. */
static bool list_folder(struct ansible *v, const char *folder, struct words *ret)
{
    struct words names;
    int status = fs_list(v->arena, folder, &names);

    *ret = (struct words){0};
    EACH (name, &names)
        if (**name != '.' && !text_ends(*name, "~"))
            words_add(v->arena, ret, *name);
    return status == 0 || status == -ENOENT || status == -ENOTDIR ||
           fail(v->w, ERR_INVALID_ARGUMENT, "Cannot read the folder %s: %s." NEXT "Check its path and owner.",
                folder, strerror(-status));
}

static bool read_source(struct ansible *v, const char *path, int depth)
{
    static const char *const ignored[] = {"group_vars", "host_vars", "vars_plugins", "*.pyc",   "*.pyo",
                                          "*.swp",      "*.bak",     "*.rpm",        "*.md",    "*.txt",
                                          "*.rst",      "*.orig",    "*.cfg",        "*.retry", NULL};
    struct words names;

    if (depth > DEPTH_LIMIT || !is_folder(path))
        return read_inventory_file(v, path);
    if (!list_folder(v, path, &names))
        return false;
    EACH (name, &names)
        if (!text_matches_any(*name, ignored) && !read_source(v, path_join(v->arena, path, *name), depth + 1))
            return false;
    return true;
}

/* An encrypted file is passed over: it is there for passwords, which opsgate never uses. */
static bool read_vars(struct ansible *v, const char *path, json_t *vars, int depth)
{
    struct words names;
    struct bytes text;

    if (depth > DEPTH_LIMIT || !is_folder(path)) {
        if (!read_text(v, path, &text))
            return false;
        const json_t *read = text_starts(text.data, "$ANSIBLE_VAULT") ? json_null() : parse_yaml(v, text);
        json_object_update(vars, (json_t *)read);
        return read != NULL;
    }
    if (!list_folder(v, path, &names))
        return false;
    EACH (name, &names)
        if ((!strchr(*name, '.') || text_matches_any(*name, yaml_endings)) &&
            !read_vars(v, path_join(v->arena, path, *name), vars, depth + 1))
            return false;
    return true;
}

/* Gives each of `owners` its `filed` variables, from the first of NAME, NAME.yml, NAME.yaml and NAME.json. */
static bool read_vars_folder(struct ansible *v, const char *folder, json_t *owners)
{
    struct words names;

    words_add(v->arena, &v->config->trusted, folder);
    if (!list_folder(v, folder, &names))
        return false;
    struct word_set present = set_of(v->arena, &names);
    EACH_MEMBER (name, owner, names.count ? owners : NULL)
        for (const char *const *ending = WORDS("", ".yml", ".yaml", ".json"); *ending; ending++) {
            const char *file = arena_printf(v->arena, "%s%s", name, *ending);

            if (!set_has(&present, file))
                continue;
            if (!read_vars(v, path_join(v->arena, folder, file), put_object(owner, "filed"), 0))
                return false;
            break;
        }
    return true;
}

static bool refuse_depth(struct ansible *v, const char *group)
{
    return ansible_refuse(v, "the group %s is its own child, or lies more than %d groups deep", group,
                          DEPTH_LIMIT);
}

/* Gives the group its `depth` below all, and its `line`: itself and every group above it. */
static bool place_group(struct ansible *v, const char *name, int steps)
{
    json_t *group = get(v->groups, name), *line = new_object(v->arena);
    int64_t depth = !text_is(name, "all");

    if (get(group, "line"))
        return true;
    if (steps > DEPTH_LIMIT)
        return refuse_depth(v, name);
    EACH_MEMBER (parent, value, get(group, "parents")) {
        if (!place_group(v, parent, steps + 1))
            return false;
        depth = MAX(depth, get_int(get(v->groups, parent), "depth") + 1);
        json_object_update(line, get(get(v->groups, parent), "line"));
    }
    if (depth > DEPTH_LIMIT)
        return refuse_depth(v, name);
    put_bool(line, name, true);
    put_int(group, "depth", depth);
    put(group, "line", line);
    return true;
}

struct ranked {
    const char *name;
    const json_t *group;
    int64_t priority;
};

struct ranking {
    struct ranked *items;
    size_t count;
};

static int by_precedence(const void *a, const void *b)
{
    const struct ranked *one = a, *other = b;
    int64_t order = get_int(one->group, "depth") - get_int(other->group, "depth");

    if (order)
        return order < 0 ? -1 : 1;
    return one->priority != other->priority ? (one->priority < other->priority ? -1 : 1)
                                            : strcmp(one->name, other->name);
}

/* The host's groups, the one whose variables win last. */
static struct ranking groups_of(struct ansible *v, struct arena *a, const json_t *host)
{
    json_t *names = new_object(a);
    struct ranking ranking = {0};

    put_bool(names, "all", true);
    EACH_MEMBER (name, value, get(host, "groups"))
        if (!text_is(name, "ungrouped"))
            json_object_update(names, get(get(v->groups, name), "line"));
    if (json_object_size(names) == 1)
        put_bool(names, "ungrouped", true);
    EACH_MEMBER (name, value, names) {
        const json_t *group = get(v->groups, name),
                     *priority = get(get(group, "vars"), "ansible_group_priority");

        *PUSH(a, &ranking) = (struct ranked){name, group,
                                             !priority                  ? 1
                                             : json_is_string(priority) ? text_int(json_string_value(priority))
                                                                        : json_integer_value(priority)};
    }
    SORT(&ranking, by_precedence);
    return ranking;
}

static void fill_entry(struct ansible *v, const char *name, const json_t *host, json_t *entry)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct ranking ranking = groups_of(v, &scratch, host);
    json_t *layers = new_array(&scratch);

    EACH (one, &ranking) {
        push_text(put_array(entry, "groups"), one->name);
        json_array_append(layers, get(one->group, "vars"));
    }
    EACH (one, &ranking)
        json_array_append(layers, get(one->group, "filed"));
    json_array_append(layers, get(host, "vars"));
    json_array_append(layers, get(host, "filed"));
    ansible_login(&scratch, name, layers, get_text(host, "folder"), entry);
}

/* It decides where changes go, so its files and the keys that it names are protected like the config. */
bool ansible_read(struct work *w, const struct words *sources, struct config *config, json_t **ret)
{
    struct arena *a = w->arena;
    struct ansible v = {w, a, config, new_object(a), new_object(a)};

    *ret = new_object(a);
    ansible_group(&v, "all");
    ansible_group(&v, "ungrouped");
    EACH (source, sources)
        if (!read_source(&v, *source, 0))
            return false;
    v.line = 0;
    EACH_MEMBER (name, group, v.groups) {
        if (!place_group(&v, name, 0))
            return false;
        words_add(a, &config->inventory_groups, name);
    }
    EACH (source, sources) {
        const char *folder = is_folder(*source) ? *source : path_parent(a, *source);

        if (!read_vars_folder(&v, path_join(a, folder, "group_vars"), v.groups) ||
            !read_vars_folder(&v, path_join(a, folder, "host_vars"), v.hosts))
            return false;
    }
    EACH_MEMBER (name, host, v.hosts)
        fill_entry(&v, name, host, put_object(*ret, name));
    return true;
}
