#include "config/settings.h"

#include "base/clock.h"
#include "base/formats/path.h"
#include "base/formats/utf8.h"
#include "base/lookup.h"
#include "base/system/fs.h"
#include "config/yaml_tree.h"

struct conversion {
    struct work *w;
    struct arena *arena;
    const char *file;
    struct settings *out;
};

static json_t *convert(struct conversion *v, const struct setting *s, const struct node *node,
                       const char *where);

static json_t *refuse(struct conversion *v, const struct node *node, const char *where, const char *problem)
{
    work_fail(v->w, ERR_INVALID_ARGUMENT, NULL, "%s, line %zu: %s %s." NEXT "Correct that line.", v->file,
              node->line, *where ? where : "the file", problem);
    return NULL;
}

static const char *inside(struct conversion *v, const char *where, const char *key)
{
    return arena_printf(v->arena, "%s%s%s", where, *where ? "." : "", key);
}

/* A top-level key that only holds anchors: x-name, as in Compose, or any that is like none of ours. */
static bool only_holds_anchors(struct conversion *v, const struct setting *table, const struct node *node)
{
    struct words known = {0};

    if (text_starts(node->key, "x-"))
        return true;
    if (!node_is_reused(node))
        return false;
    for (; table->key; table++)
        words_add(v->arena, &known, table->key);
    return !text_nearest(text_lower(v->arena, node->key), &known);
}

static const struct setting *find_member(struct conversion *v, const struct setting *table,
                                         const struct node *node, const char *where)
{
    struct words known = {0};

    for (; table->key; table++) {
        if (strcasecmp(table->key, node->key) == 0)
            return table;
        words_add(v->arena, &known, table->key);
    }
    work_fail(v->w, ERR_INVALID_ARGUMENT, NULL, "%s, line %zu: unknown key %s." NEXT "%s", v->file, node->line,
              inside(v, where, node->key), text_suggest(v->arena, node->key, &known));
    return NULL;
}

static json_t *convert_map(struct conversion *v, const struct setting *table, const struct node *node,
                           const char *where)
{
    json_t *map = new_object(v->arena);

    if (node->kind == NODE_SCALAR && table->stands_alone) {
        put(map, table->key, convert(v, table, node, where));
        return get(map, table->key) ? map : NULL;
    }
    if (node->kind != NODE_MAP && node->kind != NODE_NULL)
        return refuse(v, node, where, "must be a map of `key: value` lines");
    EACH (item, node) {
        if (!*where && only_holds_anchors(v, table, item))
            continue;
        const struct setting *member = find_member(v, table, item, where);
        json_t *value = member ? convert(v, member, item, inside(v, where, member->key)) : NULL;
        if (!value)
            return NULL;
        if (get(map, member->key))
            return refuse(v, item, inside(v, where, member->key), "is set twice");
        put(map, member->key, value);
    }
    for (; table->key; table++)
        if (table->required && !get(map, table->key))
            return refuse(v, node, where, arena_printf(v->arena, "needs the key %s", table->key));
    return map;
}

bool setting_is_name(const char *name)
{
    return isalnum((unsigned char)*name) && text_made_of(name, "._-") && strlen(name) <= 253;
}

static json_t *convert_named(struct conversion *v, const struct setting *s, const struct node *node,
                             const char *where)
{
    struct setting entry = {.type = SET_MAP, .members = s->members, .check = s->check};
    json_t *map = new_object(v->arena);
    struct word_set seen = {0};

    if (node->kind != NODE_MAP && node->kind != NODE_NULL)
        return refuse(v, node, where, "must be a map of names");
    EACH (item, node) {
        const char *name = inside(v, where, item->key), *folded = text_lower(v->arena, item->key);

        if (!setting_is_name(item->key))
            return refuse(v, item, name,
                          "is not a valid name: use letters, digits, dots, dashes and underscores");
        if (!set_add(v->arena, &seen, folded))
            return refuse(v, item, name, "differs from an earlier name only in letter case");
        json_t *value = convert(v, &entry, item, name);
        if (!value)
            return NULL;
        if (s->keeps_line)
            put_int(value, "line", (int64_t)item->line);
        put(map, item->key, value);
    }
    return map;
}

static json_t *convert_text(struct conversion *v, const struct setting *s, const struct node *node,
                            const char *where)
{
    const char *text = text_trim(v->arena, node->text);

    if (!*text || utf8_has_hidden(text))
        return refuse(v, node, where, *text ? "holds a control or invisible character" : "is empty");
    if (s->choices && !text_in(text = text_lower(v->arena, text), s->choices)) {
        struct words choices = words_of(v->arena, s->choices);

        return refuse(
            v, node, where,
            arena_printf(v->arena, "must be one of %s, not %s", words_join(v->arena, &choices, ", "), text));
    }
    if (s->type == SET_PATH)
        text = fs_absolute(v->arena, text, path_parent(v->arena, v->file));
    if (s->trusted || s->secret)
        words_add(v->arena, &v->out->trusted, text);
    if (s->secret)
        words_add(v->arena, &v->out->secret, text);
    if (s->secret_variable)
        words_add(v->arena, &v->out->secret_variables, text);
    return keep(v->arena, json_text(text));
}

static json_t *convert_scalar(struct conversion *v, const struct setting *s, const struct node *node,
                              const char *where)
{
    int64_t number;
    double real;
    bool yes;

    if (node->kind != NODE_SCALAR)
        return refuse(v, node, where, node->kind == NODE_NULL ? "has no value" : "must be a single value");
    switch (s->type) {
    case SET_BOOL:
        return text_to_bool(node->text, &yes) ? json_boolean(yes)
                                              : refuse(v, node, where, "must be true or false");
    case SET_INT:
        if (text_to_int(node->text, &number) && number >= s->min && number <= s->max)
            return keep(v->arena, json_integer(number));
        return refuse(
            v, node, where,
            arena_printf(v->arena, "must be a whole number from %" PRId64 " to %" PRId64, s->min, s->max));
    case SET_REAL:
        if (text_to_real(node->text, &real) && real >= (double)s->min)
            return keep(v->arena, json_real(real));
        return refuse(v, node, where, arena_printf(v->arena, "must be a number, %" PRId64 " or more", s->min));
    case SET_DURATION:
        if (!clock_parse_duration(node->text, &number))
            return refuse(v, node, where, "must be a duration such as 90s, 15m or 1h");
        if (number >= MAX(s->min, 1) && (!s->max || number <= s->max))
            return keep(v->arena, json_integer(number));
        return refuse(v, node, where,
                      number > s->max && s->max
                          ? arena_printf(v->arena, "must be at most %" PRId64 "s", s->max / 1000)
                          : arena_printf(v->arena, "must be at least %" PRId64 "s", MAX(s->min / 1000, 1)));
    default:
        return convert_text(v, s, node, where);
    }
}

/* Only what cannot be mistaken gets a type, so that a mode of 0644 or a version 1.10 stays as it is. */
static json_t *convert_data(struct arena *a, const struct node *node)
{
    json_t *data = node->kind == NODE_MAP ? new_object(a) : new_array(a);
    int64_t number;

    if (node->kind == NODE_NULL)
        return json_null();
    if (node->kind == NODE_SCALAR && !node->quoted && text_in(node->text, WORDS("true", "false")))
        return json_boolean(text_is(node->text, "true"));
    if (node->kind == NODE_SCALAR)
        return keep(a, !node->quoted && text_to_int(node->text, &number) &&
                               text_is(node->text, arena_printf(a, "%" PRId64, number))
                           ? json_integer(number)
                           : json_text(node->text));
    EACH (item, node)
        if (node->kind == NODE_MAP)
            put(data, item->key, convert_data(a, item));
        else
            json_array_append(data, convert_data(a, item));
    return data;
}

static json_t *convert_one(struct conversion *v, const struct setting *s, const struct node *node,
                           const char *where)
{
    if (s->type == SET_NAMED)
        return convert_named(v, s, node, where);
    json_t *value = s->type == SET_MAP    ? convert_map(v, s->members, node, where)
                    : s->type == SET_DATA ? convert_data(v->arena, node)
                                          : convert_scalar(v, s, node, where);
    const char *problem = value && s->check ? s->check(v->arena, value) : NULL;
    return problem ? refuse(v, node, where, problem) : value;
}

static bool add_patterns(struct conversion *v, const struct setting *s, const struct node *node,
                         const char *where, const char *text, json_t *list)
{
    struct words patterns = {0};
    const char *problem = s->expand(v->arena, text, &patterns);

    if (problem)
        return refuse(v, node, where, problem) != NULL;
    json_t *entry = push_object(put_array(v->out->entries, where));
    put_text(entry, "text", text);
    put_int(entry, "line", (int64_t)node->line);
    put_words(entry, "patterns", &patterns);
    json_array_extend(list, get(entry, "patterns"));
    return true;
}

/* A list within the list, as an alias makes, adds its items. */
static bool add_items(struct conversion *v, const struct setting *s, const struct node *node, const char *where,
                      json_t *list)
{
    if (node->kind == NODE_LIST) {
        EACH (item, node)
            if (!add_items(v, s, item, where, list))
                return false;
        return true;
    }
    json_t *value = convert_one(v, s, node, where);
    if (!value)
        return false;
    if (s->expand)
        return add_patterns(v, s, node, where, json_string_value(value), list);
    if (s->type == SET_MAP)
        put_int(value, "line", (int64_t)node->line);
    json_array_append(list, value);
    return true;
}

static json_t *convert(struct conversion *v, const struct setting *s, const struct node *node,
                       const char *where)
{
    if (!s->list)
        return convert_one(v, s, node, where);
    json_t *list = new_array(v->arena);
    return node->kind == NODE_NULL || add_items(v, s, node, where, list) ? list : NULL;
}

bool settings_parse(struct work *w, const char *file, struct bytes text, const struct setting *table,
                    struct settings *ret)
{
    struct conversion v = {w, w->arena, file, ret};
    struct node root;

    *ret = (struct settings){.entries = new_object(w->arena)};
    return yaml_tree_parse(w, file, text, YAML_SETTINGS, &root) &&
           (ret->values = convert_map(&v, table, &root, ""));
}

struct setting *settings_join(struct arena *a, const struct setting *first, const struct setting *second)
{
    struct {
        struct setting *items;
        size_t count;
    } rows = {0};

    for (; first && first->key; first++)
        *PUSH(a, &rows) = *first;
    for (; second && second->key; second++) {
        struct setting *same = NULL;

        EACH (row, &rows)
            if (text_is(row->key, second->key))
                same = row;
        if (same)
            same->members = settings_join(a, same->members, second->members);
        else
            *PUSH(a, &rows) = *second;
    }
    *PUSH(a, &rows) = (struct setting){0};
    return rows.items;
}
