#include "config/yaml_data.h"

#include "config/yaml_tree.h"

#include <yaml.h>

/* Aliases let a small file stand for a huge or endless value. */
#define DEPTH_LIMIT 48
#define SIZE_LIMIT (32 * MIB)
#define ANCHOR_LIMIT 2000
#define NODE_COST 64

struct loader {
    struct arena *arena;
    yaml_document_t document;
    size_t spent;
};

static json_t *number_of(struct arena *a, const char *text)
{
    struct words parts = text_split(a, text, "_");
    const char *digits = words_join(a, &parts, ""),
               *unsigned_part = digits + (*digits == '-' || *digits == '+');
    char *end;
    double real;

    /* File modes are written like 0644, and are better known by that spelling than as 420. */
    if (*text == '_' || !*unsigned_part || (*unsigned_part == '0' && isdigit((unsigned char)unsigned_part[1])))
        return NULL;
    errno = 0;
    long long whole = strtoll(digits, &end, 0);
    if (!*end && !errno)
        return json_integer(whole);
    return strchr(digits, '.') && !digits[strspn(digits, "0123456789.eE+-")] && text_to_real(digits, &real)
               ? json_real(real)
               : NULL;
}

static json_t *scalar_of(struct loader *l, const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;

    if (text_is((const char *)node->tag, "!vault"))
        return json_text("(encrypted)");
    if (node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return json_text(text);
    if (text_in(text, WORDS("", "~", "null", "Null", "NULL")))
        return json_null();
    if (text_in(text, WORDS("true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON")))
        return json_true();
    if (text_in(text, WORDS("false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF")))
        return json_false();
    json_t *number = strchr("0123456789+-.", *text) ? number_of(l->arena, text) : NULL;
    return number ? number : json_text(text);
}

static json_t *value_of(struct loader *l, int index, int depth);

static bool add_pair(struct loader *l, json_t *map, const yaml_node_pair_t *pair, int depth)
{
    const yaml_node_t *key = yaml_document_get_node(&l->document, pair->key);
    json_t *value = value_of(l, pair->value, depth + 1);
    /* A bare {{ x }} reads as a map with a map for its key. */
    const char *name = key->type == YAML_SCALAR_NODE ? (const char *)key->data.scalar.value : "?";

    if (!value)
        return false;
    l->spent += strlen(name);
    if (text_is(name, "<<")) {
        json_object_update_missing(map, value);
        EACH_ITEM (merged, value)
            json_object_update_missing(map, merged);
    } else {
        put(map, name, value);
    }
    json_decref(value);
    return true;
}

/* A new reference. NULL beyond the limits. */
static json_t *value_of(struct loader *l, int index, int depth)
{
    const yaml_node_t *node = yaml_document_get_node(&l->document, index);
    bool whole = true;

    if (!node)
        return json_null();
    l->spent += NODE_COST + (node->type == YAML_SCALAR_NODE ? node->data.scalar.length : 0);
    if (depth > DEPTH_LIMIT || l->spent > SIZE_LIMIT)
        return NULL;
    if (node->type == YAML_SCALAR_NODE)
        return scalar_of(l, node);
    json_t *value = node->type == YAML_SEQUENCE_NODE ? json_array() : json_object();
    if (node->type == YAML_SEQUENCE_NODE)
        for (const int *item = node->data.sequence.items.start; whole && item < node->data.sequence.items.top;
             item++)
            whole = json_array_append_new(value, value_of(l, *item, depth + 1)) == 0;
    else
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             whole && pair < node->data.mapping.pairs.top; pair++)
            whole = add_pair(l, value, pair, depth);
    if (!whole)
        json_decref(value);
    return whole ? value : NULL;
}

/* The loader's time grows with the square of the depth and of the anchors, so both are counted first. */
static bool is_within_limits(struct bytes text)
{
    yaml_parser_t parser;
    yaml_event_t event;
    int depth = 0, anchors = 0;

    if (!yaml_parser_initialize(&parser))
        abort();
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.length);
    for (bool more = true; more && yaml_parser_parse(&parser, &event); yaml_event_delete(&event)) {
        bool list = event.type == YAML_SEQUENCE_START_EVENT, map = event.type == YAML_MAPPING_START_EVENT;

        depth +=
            (list || map) - (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT);
        anchors += (list && event.data.sequence_start.anchor) || (map && event.data.mapping_start.anchor) ||
                   (event.type == YAML_SCALAR_EVENT && event.data.scalar.anchor);
        more = depth <= DEPTH_LIMIT + 1 && anchors <= ANCHOR_LIMIT && event.type != YAML_DOCUMENT_END_EVENT &&
               event.type != YAML_STREAM_END_EVENT;
    }
    yaml_parser_delete(&parser);
    return depth <= DEPTH_LIMIT + 1 && anchors <= ANCHOR_LIMIT;
}

static json_t *fail_too_large(struct work *w, const char *file)
{
    work_fail(w, ERR_PRECONDITION_FAILED, NULL,
              "%s is nested deeper than 48 levels, has more than 2,000 anchors, or its aliases make it larger "
              "than 32 MiB." NEXT "The admin must correct the file.",
              file);
    return NULL;
}

json_t *yaml_data_parse(struct work *w, const char *file, struct bytes text)
{
    struct loader l = {w->arena};
    yaml_parser_t parser;
    json_t *value = NULL;

    if (!is_within_limits(text))
        return fail_too_large(w, file);
    if (!yaml_parser_initialize(&parser))
        abort();
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.length);
    if (yaml_parser_load(&parser, &l.document)) {
        value = value_of(&l, 1, 0);
        yaml_document_delete(&l.document);
        if (!value)
            fail_too_large(w, file);
    } else if (parser.error == YAML_READER_ERROR) {
        work_fail(w, ERR_PRECONDITION_FAILED, NULL,
                  "%s, byte %zu: %s." NEXT "The admin must save the file as UTF-8 text.", file,
                  parser.problem_offset, parser.problem);
    } else {
        struct yaml_slip slip = yaml_slip_at(w->arena, text, parser.problem_mark.line + 1);
        const char *problem = parser.problem ? parser.problem : "not YAML";

        work_fail(w, ERR_PRECONDITION_FAILED, NULL,
                  "%s, line %zu: %s." NEXT "The admin must correct the file. %s", file, slip.line,
                  slip.problem ? slip.problem : problem, slip.hint);
    }
    yaml_parser_delete(&parser);
    return value ? keep(w->arena, value) : NULL;
}
