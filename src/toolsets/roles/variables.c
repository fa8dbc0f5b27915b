#include "toolsets/roles/variables.h"

#include "base/formats/utf8.h"
#include "redact/known_secrets.h"
#include "redact/names.h"
#include "redact/redact.h"
#include "transport/ansible/ansible.h"

#define SIZE_LIMIT MIB
#define DEPTH_LIMIT 20
#define KEY_LIMIT 1000

static void add_leaves(struct arena *a, struct leaves *leaves, struct leaf at)
{
    EACH_ITEM (item, at.value)
        add_leaves(a, leaves, (struct leaf){arena_printf(a, "%.200s[%zu]", at.where, item_at), at.key, item});
    EACH_MEMBER (key, member, at.value)
        add_leaves(
            a, leaves,
            (struct leaf){arena_printf(a, "%.200s%s%.100s", at.where, *at.where ? "." : "", key), key, member});
    if (!json_is_array(at.value) && !json_is_object(at.value))
        *PUSH(a, leaves) = at;
}

struct leaves variables_leaves(struct arena *a, const json_t *variables)
{
    struct leaves leaves = {0};

    add_leaves(a, &leaves, (struct leaf){"", "", variables});
    return leaves;
}

/* Names that mean something to Ansible or to Jinja, whatever the role. */
static bool is_reserved(const char *name)
{
    return text_starts(name, "ansible_") ||
           text_in(name, WORDS("environment", "group_names", "groups", "hostvars", "inventory_dir",
                               "inventory_file", "inventory_hostname", "inventory_hostname_short", "item",
                               "lookup", "now", "omit", "play_hosts", "playbook_dir", "q", "query", "range",
                               "role_name", "role_names", "role_path", "undef", "vars"));
}

static bool check_name(struct work *w, const char *name)
{
    if (*name == '_')
        return fail(w, ERR_INVALID_ARGUMENT,
                    "The variable %.100s is private to the role." NEXT
                    "get_role_documentation shows those that may be set.",
                    name);
    if (!isalpha((unsigned char)*name) || !text_made_of(name, "_") || strlen(name) > 120)
        return fail(w, ERR_INVALID_ARGUMENT,
                    "`%.100s` is not a variable's name." NEXT
                    "A name is a letter, then letters, digits and underscores.",
                    utf8_visible(w->arena, name, ""));
    return !is_reserved(name) || fail(w, ERR_INVALID_ARGUMENT,
                                      "The variable %s steers Ansible itself, so it cannot be set." NEXT
                                      "Where and how a role runs comes from `host` and the admin's config.",
                                      name);
}

static bool check_keys(struct work *w, const json_t *value, const char *variable, int depth)
{
    if (depth > DEPTH_LIMIT)
        return fail(w, ERR_INVALID_ARGUMENT,
                    "The variable %s is nested deeper than 20 levels." NEXT "Flatten it.", variable);
    EACH_ITEM (item, value)
        if (!check_keys(w, item, variable, depth + 1))
            return false;
    EACH_MEMBER (key, member, value) {
        if (!ansible_key_is_inert(key) || strlen(key) > KEY_LIMIT)
            return fail(w, ERR_INVALID_ARGUMENT,
                        "The key `%.100s` in the variable %s could be read as a template or a marker, and "
                        "Ansible would evaluate it." NEXT
                        "A key has at most 1,000 bytes, holds no braces, and does not start with __ansible.",
                        utf8_visible(w->arena, key, ""), variable);
        if (!check_keys(w, member, variable, depth + 1))
            return false;
    }
    return true;
}

bool variables_are_data(struct work *w, const json_t *variables, bool braces_pass)
{
    if (json_length(variables) > SIZE_LIMIT)
        return fail(w, ERR_INVALID_ARGUMENT,
                    "role_vars is larger than 1 MiB." NEXT "Set only what must change.");
    EACH_MEMBER (name, value, variables)
        if (!check_name(w, name) || !check_keys(w, value, name, 1))
            return false;
    struct leaves leaves = variables_leaves(w->arena, variables);
    EACH (leaf, &leaves) {
        const char *text = json_string_value(leaf->value);

        if (text && !braces_pass && (strstr(text, "{{") || strstr(text, "{%") || strstr(text, "{#")))
            return fail(
                w, ERR_INVALID_ARGUMENT,
                "The variable %s holds a template ({{, {%% or {#). A template can run commands, so none "
                "is evaluated." NEXT
                "Give the value itself. If the braces are meant as plain text, the admin can set "
                "roles.templates: literal.",
                leaf->where);
    }
    return true;
}

/* Whether an expression in the code starts from the name: `{{ name`, `when: name`, `in name`. */
static bool is_read_in(struct arena *a, const char *code, const char *name)
{
    size_t length = strlen(name);

    for (const char *const *setter = WORDS("register", "loop_var"); *setter; setter++)
        if (strstr(code, arena_printf(a, "%s: %s\n", *setter, name)))
            return false;
    for (const char *at = code; (at = strstr(at, name)); at += length) {
        const char *before = at;

        while (before > code && before[-1] == ' ')
            before--;
        const char *lead = before - MIN(before - code, 8);
        if (!isalnum((unsigned char)at[length]) && !(at[length] && strchr("_:=", at[length])) &&
            text_matches_any(arena_strndup(a, lead, (size_t)(before - lead)),
                             before == at
                                 ? WORDS("*{{", "*(")
                                 : WORDS("*{{", "*{{-", "*(", "*when:", "* if", "* in", "* not", "* and")))
            return true;
    }
    return false;
}

static bool fail_unknown(struct work *w, const struct system_role *role, const struct words *known,
                         const char *name)
{
    struct words endings = {0};
    const char *nearest = NULL;

    /* All share the role's prefix, which would make any two of them look alike. */
    EACH (one, known)
        words_add(w->arena, &endings,
                  role_owns_name(w->arena, role, *one) ? *one + strlen(role->short_name) : *one);
    const char *ending =
        text_nearest(role_owns_name(w->arena, role, name) ? name + strlen(role->short_name) : name, &endings);
    for (size_t at = 0; at < endings.count; at++)
        if (endings.items[at] == ending && *ending)
            nearest = known->items[at];
    return fail(w, ERR_INVALID_ARGUMENT,
                "%s has no variable %s, and Ansible would ignore it silently." NEXT
                "%s get_role_documentation describes them.",
                role->name, name,
                nearest ? arena_printf(w->arena, "Did you mean %s?", nearest)
                        : text_suggest(w->arena, name, known));
}

bool variables_are_known(struct work *w, const struct system_role *role, const struct interface *interface,
                         const char *entry_point, const struct source *source, const json_t *variables,
                         struct words *ret_undocumented)
{
    struct arena *a = w->arena;
    struct words known = interface_variables(a, role, interface, entry_point);
    const json_t *in_readme = identifiers_in(a, interface->readme), *in_code = identifiers_in(a, source->code);

    EACH_MEMBER (name, value, variables) {
        if (json_object_get(interface->fixed, name))
            return fail(w, ERR_INVALID_ARGUMENT,
                        "%s sets %s itself, in vars/main, so a value for it would be ignored." NEXT
                        "Leave it out.",
                        role->name, name);
        if (words_have(&known, name) || json_object_get(source->inherited, name))
            continue;
        bool is_own = role_owns_name(a, role, name);
        bool is_used =
            is_own && strchr(name, '_') ? get(in_code, name) != NULL : is_read_in(a, source->code, name);
        if (!is_used || (!is_own && !get(in_readme, name)))
            return fail_unknown(w, role, &known, name);
        if (!get(in_readme, name))
            words_add(a, ret_undocumented, name);
    }
    return true;
}

static bool names_secret(struct arena *a, const char *key, const json_t *map)
{
    char *name = text_lower(a, arena_strndup(a, key, name_stem(bytes_of(key)).length));

    if (redact_is_secret_name(bytes_of(key)))
        return true;
    if (text_ends(name, "s"))
        name[strlen(name) - 1] = '\0';
    /* Beside a `value`, a `key` is only a name. */
    if (text_is(name, "key"))
        return !json_object_get(map, "value");
    return redact_is_secret_name(bytes_of(name)) || text_ends(name, "_pin") ||
           (text_ends(name, "_key") && !text_matches_any(name, WORDS("*pub*", "*authorized*", "*gpg*")));
}

static const json_t *option_called(const json_t *options, const char *key)
{
    if (get(options, key))
        return get(options, key);
    EACH_MEMBER (name, option, options)
        EACH_ITEM (alias, get(option, "aliases"))
            if (text_is(json_string_value(alias), key))
                return option;
    return NULL;
}

static void add_secrets(struct arena *a, struct words *secrets, const json_t *value, const json_t *options,
                        bool is_secret)
{
    const char *text = json_is_number(value) ? json_compact(a, value) : json_string_value(value);
    bool is_switch;

    if (is_secret && text && !text_to_bool(text, &is_switch))
        known_secrets_add(a, secrets, text);
    EACH_ITEM (item, value)
        add_secrets(a, secrets, item, options, is_secret);
    EACH_MEMBER (key, member, value) {
        const json_t *option = option_called(options, key);

        add_secrets(a, secrets, member, get(option, "options"),
                    (is_secret && !text_in(key, WORDS("name", "state", "type"))) ||
                        names_secret(a, key, value) || get_bool(option, "no_log"));
    }
}

struct words variables_secrets(struct arena *a, const json_t *variables, const json_t *options)
{
    struct words secrets = {0};

    add_secrets(a, &secrets, variables, options, false);
    return secrets;
}
