#include "toolsets/linux/network/yaml_edit.h"

#include "config/yaml_tree.h"

#include <yaml.h>

static json_t *node_to_json(const struct node *node)
{
    json_t *value = node->kind == NODE_MAP    ? json_object()
                    : node->kind == NODE_LIST ? json_array()
                                              : json_text(node->text);

    for (size_t i = 0; i < node->count; i++)
        if (node->kind == NODE_MAP)
            json_object_set_new(value, node->items[i].key, node_to_json(&node->items[i]));
        else
            json_array_append_new(value, node_to_json(&node->items[i]));
    return value;
}

json_t *yaml_to_json(struct work *w, const char *file, const char *text)
{
    struct node root;

    if (!yaml_tree_parse(w, file, bytes_of(text), YAML_EDITABLE, &root))
        return NULL;
    return root.kind == NODE_MAP ? keep(w->arena, node_to_json(&root)) : new_object(w->arena);
}

struct scanner {
    yaml_parser_t parser;
    yaml_event_t event;
    size_t last_end; /* in characters, of the last value or bracket */
};

static yaml_event_type_t next(struct scanner *s)
{
    yaml_event_delete(&s->event);
    if (!yaml_parser_parse(&s->parser, &s->event))
        return YAML_NO_EVENT;
    /* An empty value ends after its dash or colon. */
    if (s->event.type == YAML_SCALAR_EVENT || s->event.end_mark.index > s->event.start_mark.index)
        s->last_end = s->event.end_mark.index;
    return s->event.type;
}

static void skip_value(struct scanner *s)
{
    int depth = 0;

    do {
        yaml_event_type_t type = next(s);

        depth += (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) -
                 (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
        if (type == YAML_NO_EVENT)
            return;
    } while (depth > 0);
}

/* Stops just after the last of the keys. */
static bool find_key(struct scanner *s, const char *const keys[])
{
    next(s);
    if (next(s) != YAML_DOCUMENT_START_EVENT)
        return false;
    for (; *keys; keys++) {
        if (next(s) != YAML_MAPPING_START_EVENT)
            return false;
        while (next(s) == YAML_SCALAR_EVENT && !text_is((const char *)s->event.data.scalar.value, *keys))
            skip_value(s);
        if (s->event.type != YAML_SCALAR_EVENT)
            return false;
    }
    return true;
}

static size_t byte_offset(const char *text, size_t characters)
{
    size_t at = 0;

    for (; characters && text[at]; characters--)
        for (at++; (text[at] & 0xc0) == 0x80;)
            at++;
    return at;
}

static void add_flow(struct buf *out, const json_t *value)
{
    const char *text = json_string_value(value), *separator = "";

    if (text && *text && isalnum((unsigned char)*text) && text_made_of(text, "./_-")) {
        buf_add(out, text);
    } else if (json_is_array(value)) {
        buf_char(out, '[');
        EACH_ITEM (item, value) {
            buf_add(out, item_at ? ", " : "");
            add_flow(out, item);
        }
        buf_char(out, ']');
    } else if (json_is_object(value)) {
        buf_char(out, '{');
        EACH_MEMBER (key, member, value) {
            buf_add(out, separator);
            add_flow(out, keep(out->arena, json_text(key)));
            buf_add(out, ": ");
            add_flow(out, member);
            separator = ", ";
        }
        buf_char(out, '}');
    } else {
        buf_add(out, json_compact(out->arena, value));
    }
}

static const char *spliced(struct arena *a, const char *text, const char *const keys[], const json_t *value)
{
    const char *body = text_after_bom(text);
    struct scanner s = {0};
    struct buf out = {a};

    if (!yaml_parser_initialize(&s.parser))
        abort();
    yaml_parser_set_input_string(&s.parser, (const unsigned char *)body, strlen(body));
    bool found = find_key(&s, keys);
    size_t key_end = s.last_end;
    if (found)
        skip_value(&s);
    yaml_event_delete(&s.event);
    yaml_parser_delete(&s.parser);
    if (!found || s.last_end == key_end)
        return text;
    buf_append(&out, text, (size_t)(body - text) + byte_offset(body, key_end));
    buf_add(&out, ": ");
    add_flow(&out, value);
    buf_add(&out, body + byte_offset(body, s.last_end));
    return buf_text(&out);
}

const char *yaml_with_value(struct arena *a, const char *text, const char *const keys[], const json_t *value)
{
    struct work aside = {a};
    const char *edited = spliced(a, text, keys, value);
    json_t *wanted = yaml_to_json(&aside, "", text), *parent = wanted;

    for (; keys[1]; keys++)
        parent = get(parent, *keys);
    if (!get(parent, *keys))
        return text;
    put(parent, *keys, value);
    /* Read back, since YAML has more forms than the splice knows. */
    return json_equal(wanted, yaml_to_json(&aside, "", edited)) ? edited : NULL;
}

static void add_block(struct buf *out, const json_t *object, int indent)
{
    EACH_MEMBER (key, value, object) {
        buf_printf(out, "%*s", indent, "");
        add_flow(out, keep(out->arena, json_text(key)));
        if (json_object_size(value)) {
            buf_add(out, ":\n");
            add_block(out, value, indent + 2);
            continue;
        }
        buf_add(out, ": ");
        add_flow(out, value);
        buf_char(out, '\n');
    }
}

const char *yaml_from_json(struct arena *a, const json_t *object)
{
    struct buf out = {a};

    add_block(&out, object, 0);
    return buf_text(&out);
}
