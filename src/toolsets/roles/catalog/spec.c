#include "toolsets/roles/catalog/spec.h"

#define SEE_DOCUMENTATION "get_role_documentation shows the role's argument spec."

static json_t *refuse(struct work *w, const char *where, const char *must_be)
{
    work_fail(w, ERR_INVALID_ARGUMENT, NULL, "The variable %s must be %s." NEXT SEE_DOCUMENTATION, where,
              must_be);
    return NULL;
}

/* As Ansible's validator reads one value where it wants a list. */
static json_t *as_list(struct arena *a, const char *text)
{
    struct words parts = bytes_split(a, bytes_of(text), ',');
    json_t *list = new_array(a);

    EACH (part, &parts)
        push_text(list, *part);
    return list;
}

static json_t *as_type(struct work *w, const char *type, json_t *value, const char *where)
{
    struct arena *a = w->arena;
    bool nested = json_is_array(value) || json_is_object(value), yes;
    const char *text = nested ? "" : json_as_text(a, value);
    int64_t whole;
    double real;

    if (text_is(type, "list"))
        return json_is_array(value) ? value : nested ? refuse(w, where, "a list") : as_list(a, text);
    /* To Python, and so to Ansible, true is a number. */
    if (text_is(type, "int") && json_is_boolean(value))
        return value;
    if (text_is(type, "dict"))
        return json_is_object(value) ? value : refuse(w, where, "a dict (an object)");
    if (text_is(type, "bool"))
        return text_to_bool(text, &yes) ? json_boolean(yes) : refuse(w, where, "true or false");
    if (text_is(type, "int") && json_is_real(value))
        text = arena_printf(a, "%.17g", json_real_value(value));
    /* A leading zero marks a file mode, which would become another one. */
    if (text_is(type, "int") && text_to_int(text, &whole))
        return *text == '0' && text[1] ? value : keep(a, json_integer(whole));
    if (text_is(type, "int"))
        return refuse(w, where, "a whole number");
    if (text_is(type, "float"))
        return json_is_number(value)       ? value
               : text_to_real(text, &real) ? keep(a, json_real(real))
                                           : refuse(w, where, "a number");
    return nested && text_in(type, WORDS("str", "path")) ? refuse(w, where, "a string") : value;
}

static bool is_choice(struct work *w, const json_t *choices, const json_t *value, const char *where)
{
    struct words known = {0};
    bool yes;

    EACH_ITEM (choice, choices) {
        /* An unquoted yes in the spec reads as true. */
        if (json_is_boolean(choice) && text_to_bool(json_as_text(w->arena, value), &yes) &&
            yes == json_is_true(choice))
            return true;
        words_add(w->arena, &known, json_as_text(w->arena, choice));
    }
    EACH_MEMBER (choice, meaning, choices)
        words_add(w->arena, &known, choice);
    const char *all = words_join(w->arena, &known, ", ");
    return !known.count || strstr(all, "{{") || words_have(&known, json_as_text(w->arena, value)) ||
           refuse(w, where, arena_printf(w->arena, "one of %s", all));
}

static bool check_members(struct work *w, const json_t *options, const json_t *defaults, json_t *given,
                          const char *prefix);

static const char *given_name(const char *name, const json_t *option, const json_t *given)
{
    EACH_ITEM (alias, get(option, "aliases"))
        if (json_is_string(alias) && get(given, json_string_value(alias)))
            return json_string_value(alias);
    return name;
}

static bool check_keys(struct work *w, const json_t *options, const json_t *given, const char *where)
{
    struct words known = {0};

    EACH_MEMBER (name, option, options) {
        words_add(w->arena, &known, name);
        words_add_once(w->arena, &known, given_name(name, option, given));
    }
    EACH_MEMBER (key, value, given)
        if (!words_have(&known, key))
            return fail(w, ERR_INVALID_ARGUMENT, "The variable %s has no key %.100s." NEXT "%s", where, key,
                        text_suggest(w->arena, key, &known));
    return true;
}

static bool check_groups(struct work *w, const json_t *option, const json_t *given, const char *where)
{
    static const char *const rules[][2] = {{"mutually_exclusive", "at most one"},
                                           {"required_one_of", "at least one"},
                                           {"required_together", "all or none"}};

    for (size_t rule = 0; rule < COUNT(rules); rule++)
        EACH_ITEM (group, get(option, rules[rule][0])) {
            struct words names = {0};
            size_t set = 0;

            EACH_ITEM (name, group) {
                const char *key = json_as_text(w->arena, name);
                const json_t *member = get(get(option, "options"), key);

                words_add(w->arena, &names, key);
                set += get(given, given_name(key, member, given)) || (rule > 0 && get(member, "default"));
            }
            const bool broken[] = {set > 1, set == 0, set > 0 && set < names.count};
            if (names.count && broken[rule])
                return fail(w, ERR_INVALID_ARGUMENT,
                            "The variable %s must have %s of %s." NEXT SEE_DOCUMENTATION, where, rules[rule][1],
                            words_join(w->arena, &names, ", "));
        }
    return true;
}

/* A whole value, or one item of a list. NULL on failure. */
static json_t *check_one(struct work *w, const json_t *option, const char *type, json_t *value,
                         const char *where)
{
    const json_t *members = get(option, "options");

    if (!(value = as_type(w, type, value, where)) || !is_choice(w, get(option, "choices"), value, where))
        return NULL;
    if (!json_object_size(members))
        return value;
    return as_type(w, "dict", value, where) && check_keys(w, members, value, where) &&
                   check_members(w, members, NULL, value, arena_printf(w->arena, "%s.", where)) &&
                   check_groups(w, option, value, where)
               ? value
               : NULL;
}

static json_t *check_value(struct work *w, const json_t *option, json_t *value, const char *where)
{
    if (!text_is(get_text(option, "type"), "list"))
        return check_one(w, option, get_text(option, "type"), value, where);
    if (!(value = as_type(w, "list", value, where)))
        return NULL;
    EACH_ITEM (item, value) {
        json_t *checked = check_one(w, option, get_text(option, "elements"), item,
                                    arena_printf(w->arena, "%s[%zu]", where, item_at));

        if (!checked)
            return NULL;
        json_array_set(value, item_at, checked);
    }
    return value;
}

static bool check_members(struct work *w, const json_t *options, const json_t *defaults, json_t *given,
                          const char *prefix)
{
    EACH_MEMBER (name, option, options) {
        const char *key = given_name(name, option, given), *where = arena_printf(w->arena, "%s%s", prefix, key);
        json_t *value = json_object_get(given, key);

        if (get_bool(option, "required") && (value ? json_is_null(value) : !get(defaults, name)))
            return refuse(w, where, "given") != NULL;
        if (!value || json_is_null(value))
            continue;
        if (!(value = check_value(w, option, value, where)))
            return false;
        put(given, key, value);
    }
    return true;
}

bool spec_apply(struct work *w, const json_t *options, const json_t *defaults, json_t *variables)
{
    EACH_MEMBER (name, value, variables) {
        const char *text = json_string_value(value);
        const json_t *usual = json_object_get(defaults, name);

        if (text && !get(options, name) && (json_is_boolean(usual) || json_is_null(usual)) &&
            text_in(text_lower(w->arena, text), WORDS("true", "false")))
            put_bool(variables, name, tolower((unsigned char)*text) == 't');
    }
    return check_members(w, options, defaults, variables, "");
}
