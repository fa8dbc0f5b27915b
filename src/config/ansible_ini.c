/* The INI form of an inventory. */
#include "base/formats/utf8.h"
#include "config/ansible_parts.h"

bool ansible_split(struct arena *a, const char *text, struct words *ret)
{
    char quote = 0;

    *ret = (struct words){0};
    while (*(text += strspn(text, " \t")) && *text != '#') {
        struct buf word = {a};

        for (; *text && (quote || !strchr(" \t#", *text)); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? 0 : *text);
            else if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1]))))
                buf_char(&word, *++text);
            else
                buf_char(&word, *text);
        }
        words_add(a, ret, buf_text(&word));
    }
    return !quote;
}

/* Ansible reads a value as a Python literal where it is one, and so drops its quotes and a comment after it. */
static json_t *literal(struct arena *a, const char *text)
{
    const char *end = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    const char *bare = text_trim(a, arena_strndup(a, text, strcspn(text, "#")));
    int64_t number;

    if (end && strchr("#", end[1 + strspn(end + 1, " \t")]))
        return keep(a, json_text(arena_strndup(a, text + 1, (size_t)(end - text - 1))));
    if (text_is(bare, "None"))
        return json_null();
    return keep(a,
                json_text(text_to_int(bare, &number) || text_in(bare, WORDS("True", "False")) ? bare : text));
}

static bool assign(struct ansible *v, json_t *vars, const char *text)
{
    const char *equals = strchr(text, '=');

    if (!equals)
        return ansible_refuse(v, "a variable must be written name=value");
    put(vars, text_trim(v->arena, arena_strndup(v->arena, text, (size_t)(equals - text))),
        literal(v->arena, text_trim(v->arena, equals + 1)));
    return true;
}

struct section {
    const char *group, *kind;
    json_t *declared; /* the groups with a section of hosts or of children, or from an earlier file */
    json_t *named;    /* the line at which each other group is named */
};

static bool begin_section(struct ansible *v, struct section *s, const char *line)
{
    const char *end = strchr(line, ']');
    struct words parts = text_split(v->arena, arena_strndup(v->arena, line + 1, (size_t)(end - line - 1)), ":");

    s->group = parts.count ? parts.items[0] : "";
    s->kind = parts.count > 1 ? parts.items[1] : "hosts";
    if (parts.count > 2 || !text_in(s->kind, WORDS("hosts", "vars", "children")))
        return ansible_refuse(v, "a section is [group], [group:vars] or [group:children]");
    if (text_is(s->kind, "vars"))
        put_int(s->named, s->group, (int64_t)v->line);
    else
        put_bool(s->declared, s->group, true);
    return ansible_group(v, s->group) != NULL;
}

static bool is_heading(const char *line)
{
    const char *end = *line == '[' ? strchr(line, ']') : NULL;

    return end && strchr("#", end[1 + strspn(end + 1, " \t")]);
}

static bool take_child(struct ansible *v, struct section *s, const struct words *words)
{
    if (words->count != 1)
        return ansible_refuse(v, "a line under [%s:children] must be the name of one group", s->group);
    json_t *child = ansible_group(v, words->items[0]);
    if (!child)
        return false;
    put_int(s->named, words->items[0], (int64_t)v->line);
    put_bool(get(child, "parents"), s->group, true);
    return true;
}

static bool take_line(struct ansible *v, struct section *s, const char *line)
{
    struct words words;

    if (strchr("#;", *line))
        return true;
    if (strstr(line, "\xc2\xa0"))
        return ansible_refuse(v, "it holds a no-break space, as text from a web page may");
    if (is_heading(line))
        return begin_section(v, s, line);
    if (text_is(s->kind, "vars"))
        return assign(v, get(get(v->groups, s->group), "vars"), line);
    if (!ansible_split(v->arena, line, &words))
        return ansible_refuse(v, "a quote is not closed");
    if (text_is(s->kind, "children"))
        return take_child(v, s, &words);
    json_t *vars = new_object(v->arena);
    for (size_t i = 1; i < words.count; i++)
        if (!assign(v, vars, words.items[i]))
            return false;
    return !words.count || ansible_add_hosts(v, words.items[0], s->group, vars);
}

bool ansible_parse_ini(struct ansible *v, struct bytes text)
{
    struct section s = {"ungrouped", "hosts", keep(v->arena, json_copy(v->groups)), new_object(v->arena)};
    struct words lines =
        bytes_split(v->arena, utf8_repair(v->arena, text), strchr(text.data, '\n') ? '\n' : '\r');

    EACH (line, &lines) {
        v->line++;
        if (!take_line(v, &s, text_trim(v->arena, *line)))
            return false;
    }
    EACH_MEMBER (group, line, s.named) {
        v->line = (size_t)json_integer_value(line);
        if (!get(s.declared, group))
            return ansible_refuse(v, "there is no section [%s] or [%s:children]", group, group);
    }
    return true;
}
