#include "config/yaml_tree.h"

#include "base/lookup.h"

#include <yaml.h>

#define DEPTH_LIMIT 32

struct reader {
    struct work *w;
    const char *file;
    struct bytes text;
    yaml_parser_t parser;
    yaml_event_t event;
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

struct yaml_slip yaml_slip_at(struct arena *a, struct bytes text, size_t line)
{
    struct words lines = bytes_split(a, text, '\n');
    const char *here = line <= lines.count ? lines.items[line - 1] : "";

    for (size_t near = MAX(line - 1, 1); near <= MIN(line, lines.count); near++)
        if (strstr(lines.items[near - 1], "\xc2\xa0"))
            return (struct yaml_slip){near, "it holds a no-break space, as text from a web page may",
                                      "Type that line's spaces again."};
    if (text_starts(here, "```"))
        return (struct yaml_slip){line, "it is a Markdown fence", "Remove the lines with ```."};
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
    const char *text = (const char *)r->event.data.scalar.value;
    bool plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

    if (r->event.data.scalar.tag)
        return refuse(r, ret->line, "tags such as !x are not supported", "Put the value in quotes.");
    if (strlen(text) != r->event.data.scalar.length)
        return refuse(r, ret->line, "a value holds a NUL character", "Remove it.");
    ret->text = arena_strdup(r->w->arena, text);
    ret->kind = plain && text_in(text, WORDS("", "~", "null", "Null", "NULL")) ? NODE_NULL : NODE_SCALAR;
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

static bool read_map(struct reader *r, int depth, struct node *ret)
{
    struct word_set seen = {0};

    ret->kind = NODE_MAP;
    while (advance(r)) {
        struct node key = {0};

        if (r->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (!read_node(r, depth + 1, &key))
            break;
        if (!key.text)
            return refuse(r, key.line, "a key must be a plain word", "Check the brackets.");
        if (!set_add(r->w->arena, &seen, key.text))
            return refuse(r, key.line, arena_printf(r->w->arena, "the key %s is repeated", key.text),
                          "Merge the two; one would silently replace the other.");
        struct node *value = PUSH(r->w->arena, ret);
        if (!advance(r) || !read_node(r, depth + 1, value))
            break;
        value->key = key.text;
        value->line = key.line;
    }
    return false;
}

static bool read_node(struct reader *r, int depth, struct node *ret)
{
    ret->line = r->event.start_mark.line + 1;
    if (depth > DEPTH_LIMIT)
        return refuse(r, ret->line, "nested deeper than 32 levels", "Check the brackets.");
    if (r->event.type == YAML_SCALAR_EVENT)
        return read_scalar(r, ret);
    if (r->event.type == YAML_SEQUENCE_START_EVENT)
        return read_list(r, depth, ret);
    if (r->event.type == YAML_MAPPING_START_EVENT)
        return read_map(r, depth, ret);
    return refuse(r, ret->line, "aliases such as *name are not supported",
                  "Write the value out, or quote it if it is a glob.");
}

static bool read_stream(struct reader *r, struct node *ret)
{
    while (advance(r)) {
        struct node document = {0};

        if (r->event.type == YAML_STREAM_END_EVENT)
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

bool yaml_tree_parse(struct work *w, const char *file, struct bytes text, struct node *ret)
{
    struct reader r = {w, file, without_idle_tabs(w->arena, text)};

    *ret = (struct node){.line = 1};
    if (!yaml_parser_initialize(&r.parser))
        abort();
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)r.text.data, r.text.length);
    bool read = read_stream(&r, ret);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return read;
}
