#include "config/yaml_tree.h"

#include "base/json.h"
#include "base/lookup.h"

#include <limits.h>
#include <yaml.h>

/* Aliases let a small file stand for a huge or endless value. */
#define SIZE_LIMIT (32 * MIB)
#define ANCHOR_LIMIT 2000
#define NODE_COST 64

struct anchor {
    struct node node;
    size_t size;
    int height;
    bool complete, used;
};

struct reader {
    struct work *w;
    const char *file;
    struct bytes text;
    enum yaml_dialect dialect;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *anchor_at; /* by name, the latest position in `anchors` */
    struct {
        struct anchor **items;
        size_t count;
    } anchors;
    size_t size, aliased_size; /* so far, with aliases written out; and their part of that */
    int deepest;
};

static bool refuse(struct reader *r, size_t line, const char *problem, const char *hint)
{
    return fail(r->w, ERR_INVALID_ARGUMENT, "%s, line %zu: %s." NEXT "%s", r->file, line, problem, hint);
}

static size_t line_at(struct bytes text, size_t offset)
{
    size_t line = 1;

    for (size_t i = 0; i < offset && i < text.length; i++)
        line += text.data[i] == '\n';
    return line;
}

struct yaml_slip {
    size_t line;
    const char *problem, *hint;
};

/* The usual reason why libyaml stops at this line. No `problem` when it is none of them. */
static struct yaml_slip yaml_slip_at(struct arena *a, struct bytes text, size_t line)
{
    struct words lines = bytes_split(a, text, '\n');
    const char *here = line <= lines.count ? lines.items[line - 1] : "";

    for (size_t near = MAX(line - 1, 1); near <= MIN(line, lines.count); near++)
        if (strstr(lines.items[near - 1], "\xc2\xa0"))
            return (struct yaml_slip){near, "it holds a no-break space, as text from a web page may",
                                      "Type that line's spaces again."};
    if (text_starts(here, "```"))
        return (struct yaml_slip){line, "it is a Markdown fence", "Remove the lines with ```."};
    if (text_matches_any(here, WORDS("*[[ ,]\\*[./]*", "*[[ ,]\\*\\**")))
        return (struct yaml_slip){line, NULL, "Put a value that starts with * in quotes."};
    if (here[strspn(here, " ")] == '\t')
        return (struct yaml_slip){line, "a tab is used to indent",
                                  "YAML allows only spaces there. Replace the tab."};
    return (struct yaml_slip){line, NULL,
                              "Check the indentation, brackets and quotes on that line and the one above."};
}

static bool advance(struct reader *r)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return true;
    const char *problem = r->parser.problem ? r->parser.problem : "not YAML";
    size_t line = r->parser.problem_mark.line + 1;
    if (r->parser.error == YAML_READER_ERROR)
        return refuse(r, line_at(r->text, r->parser.problem_offset), problem, "Save the file as UTF-8 text.");
    struct yaml_slip slip = yaml_slip_at(r->w->arena, r->text, line);
    return refuse(r, slip.line, slip.problem ? slip.problem : problem, slip.hint);
}

static bool read_node(struct reader *r, int depth, struct node *ret);

static bool read_scalar(struct reader *r, struct node *ret)
{
    const char *text = (const char *)r->event.data.scalar.value, *tag = (const char *)r->event.data.scalar.tag;

    if (tag && r->dialect != YAML_ANSIBLE)
        return refuse(r, ret->line, "tags such as !x are not supported", "Put the value in quotes.");
    if (strlen(text) != r->event.data.scalar.length && r->dialect != YAML_ANSIBLE)
        return refuse(r, ret->line, "a value holds a NUL character", "Remove it.");
    r->size += r->event.data.scalar.length;
    ret->text = arena_strdup(r->w->arena, text);
    ret->quoted = r->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    ret->encrypted = text_is(tag, "!vault");
    ret->kind = !ret->quoted && text_in(text, WORDS("", "~", "null", "Null", "NULL")) ? NODE_NULL : NODE_SCALAR;
    return true;
}

static bool read_list(struct reader *r, int depth, struct node *ret)
{
    ret->kind = NODE_LIST;
    while (advance(r)) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!read_node(r, depth + 1, PUSH(r->w->arena, ret)))
            break;
    }
    return false;
}

static bool is_merge(const struct node *item)
{
    return text_is(item->key, "<<");
}

/* A map's own keys win, and then those of the earlier merged maps. `taken` starts with its own. */
static bool merge(struct reader *r, struct word_set *taken, struct node *map)
{
    struct node written = *map;

    map->items = NULL;
    map->count = 0;
    EACH (item, &written) {
        if (!is_merge(item)) {
            *PUSH(r->w->arena, map) = *item;
            continue;
        }
        struct node alone = {.items = item, .count = 1};
        EACH (other, item->kind == NODE_LIST ? item : &alone) {
            if (other->kind != NODE_MAP && r->dialect != YAML_ANSIBLE)
                return refuse(r, item->line, "only maps can be merged with <<",
                              "Check what the alias refers to.");
            for (size_t i = 0; other->kind == NODE_MAP && i < other->count; i++)
                if (set_add(r->w->arena, taken, other->items[i].key)) {
                    *PUSH(r->w->arena, map) = other->items[i];
                    map->items[map->count - 1].anchor = NULL;
                }
        }
    }
    return true;
}

static bool read_map(struct reader *r, int depth, struct node *ret)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct word_set seen = {0};

    ret->kind = NODE_MAP;
    while (advance(r)) {
        struct node key = {0};

        if (r->event.type == YAML_MAPPING_END_EVENT)
            return !set_has(&seen, "<<") || r->dialect == YAML_EDITABLE || merge(r, &seen, ret);
        if (!read_node(r, depth + 1, &key))
            break;
        if (!key.text && r->dialect != YAML_ANSIBLE)
            return refuse(r, key.line, "a key must be a plain word", "Check the brackets.");
        /* A bare {{ x }} reads as a map with a map for its key. */
        const char *name = key.text ? key.text : "?";
        if (!set_add(&scratch, &seen, name) && r->dialect != YAML_ANSIBLE && !text_is(name, "<<"))
            return refuse(r, key.line, arena_printf(r->w->arena, "the key %s is repeated", name),
                          "Merge the two; one would silently replace the other.");
        struct node *value = PUSH(r->w->arena, ret);
        if (!advance(r) || !read_node(r, depth + 1, value))
            break;
        value->key = name;
        value->line = key.line;
    }
    return false;
}

static bool reach_depth(struct reader *r, int depth, size_t line)
{
    int limit = r->dialect == YAML_ANSIBLE ? 48 : 32;

    r->deepest = MAX(r->deepest, depth);
    return depth <= limit || refuse(r, line, arena_printf(r->w->arena, "nested deeper than %d levels", limit),
                                    "Check the brackets.");
}

/* A config of 16 MiB may be larger than that by itself. */
static bool check_size(struct reader *r, size_t line)
{
    return (r->dialect == YAML_ANSIBLE ? r->size : r->aliased_size) <= SIZE_LIMIT ||
           refuse(r, line, "with its aliases written out, it is larger than 32 MiB", "Make it smaller.");
}

static bool read_alias(struct reader *r, int depth, struct node *ret)
{
    const char *name = (const char *)r->event.data.alias.anchor;
    size_t line = ret->line;

    if (r->dialect == YAML_EDITABLE)
        return refuse(r, line, "aliases such as *name are not supported", "Write the value out.");
    if (!get(r->anchor_at, name))
        return refuse(r, line, arena_printf(r->w->arena, "no anchor &%.100s stands above this alias", name),
                      "Only aliases start with *. Put a glob in quotes.");
    struct anchor *anchor = r->anchors.items[get_int(r->anchor_at, name)];
    anchor->used = true;
    *ret = anchor->node;
    ret->line = line;
    r->size += anchor->size;
    r->aliased_size += anchor->size;
    /* An alias within its own anchor has no end. */
    return reach_depth(r, anchor->complete ? depth + anchor->height : INT_MAX, line) && check_size(r, line);
}

static bool read_content(struct reader *r, int depth, struct node *ret)
{
    r->size += NODE_COST;
    if (!reach_depth(r, depth, ret->line) || !check_size(r, ret->line))
        return false;
    if (r->event.type == YAML_SCALAR_EVENT)
        return read_scalar(r, ret);
    return (r->event.type == YAML_SEQUENCE_START_EVENT ? read_list : read_map)(r, depth, ret);
}

static bool read_anchored(struct reader *r, const char *name, int depth, struct node *ret)
{
    struct anchor *anchor = NEW(r->w->arena, struct anchor);
    size_t size_before = r->size;
    int deepest_before = r->deepest;

    if (r->anchors.count == ANCHOR_LIMIT)
        return refuse(r, ret->line, "there are more than 2,000 anchors", "Use fewer.");
    put_int(r->anchor_at, name, (int64_t)r->anchors.count);
    *PUSH(r->w->arena, &r->anchors) = anchor;
    r->deepest = depth;
    if (!read_content(r, depth, ret))
        return false;
    *anchor = (struct anchor){*ret, r->size - size_before, r->deepest - depth, true};
    ret->anchor = anchor;
    r->deepest = MAX(r->deepest, deepest_before);
    return true;
}

static bool read_node(struct reader *r, int depth, struct node *ret)
{
    const yaml_event_t *event = &r->event;

    ret->line = event->start_mark.line + 1;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(r, depth, ret);
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                                         : event->data.mapping_start.anchor;
    return name ? read_anchored(r, (const char *)name, depth, ret) : read_content(r, depth, ret);
}

bool node_is_reused(const struct node *node)
{
    EACH (item, node)
        if (item->anchor && item->anchor->used)
            return true;
    return node->anchor && node->anchor->used;
}

static bool read_stream(struct reader *r, struct node *ret)
{
    while (advance(r)) {
        struct node document = {0};

        if (r->event.type == YAML_STREAM_END_EVENT ||
            (r->event.type == YAML_DOCUMENT_END_EVENT && r->dialect == YAML_ANSIBLE))
            return true;
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!advance(r) || !read_node(r, 0, &document))
            break;
        if (document.kind == NODE_NULL)
            continue;
        if (ret->kind != NODE_NULL)
            return refuse(r, document.line, "a second document starts here", "Remove the --- above it.");
        *ret = document;
    }
    return false;
}

/* libyaml trips over a tab on a blank line or before a comment, where it means nothing. */
static struct bytes without_idle_tabs(struct arena *a, struct bytes text)
{
    char *copy = arena_strndup(a, text.data, text.length);

    for (char *line = copy; line; line = strchr(line, '\n'), line = line ? line + 1 : NULL) {
        size_t indent = strspn(line, " \t");

        if (strchr("\r\n#", line[indent]))
            memset(line, ' ', indent);
    }
    return (struct bytes){copy, text.length};
}

static void reader_done(struct reader *r)
{
    yaml_event_delete(&r->event);
    yaml_parser_delete(&r->parser);
}

bool yaml_tree_parse(struct work *w, const char *file, struct bytes text, enum yaml_dialect dialect,
                     struct node *ret)
{
    SCOPED(reader_done)
    struct reader r = {w, file, dialect == YAML_ANSIBLE ? text : without_idle_tabs(w->arena, text), dialect,
                       .anchor_at = new_object(w->arena)};

    *ret = (struct node){.line = 1};
    if (!yaml_parser_initialize(&r.parser))
        abort();
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)r.text.data, r.text.length);
    return read_stream(&r, ret);
}
