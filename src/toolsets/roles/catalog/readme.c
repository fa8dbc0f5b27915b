#include "toolsets/roles/catalog/readme.h"

#include "base/formats/utf8.h"

const char *readme_clean(struct arena *a, struct bytes text)
{
    struct buf clean = {a};
    const char *at = utf8_repair(a, text).data;

    for (at = text_after_bom(at); *at; at++)
        if (*at != '\r' || at[1] != '\n')
            buf_char(&clean, (char)(*at == '\r' ? '\n' : *at));
    return buf_text(&clean);
}

struct fence {
    char mark;
    size_t length;
};

/* Whether the line belongs to a fenced block, in which a # starts a comment and no heading. */
static bool is_code(struct fence *open, const char *line)
{
    line += strspn(line, " \t");
    size_t length = *line == '`' ? strspn(line, "`") : strspn(line, "~");
    const char *rest = line + length;

    if (open->length) {
        if (*line == open->mark && length >= open->length && !rest[strspn(rest, " \t")])
            open->length = 0;
        return true;
    }
    if (length >= 3 && (*line == '`' ? !strchr(rest, '`') : length == 3))
        *open = (struct fence){*line, length};
    return open->length > 0;
}

static int underline_level(const char *line)
{
    size_t length = *line == '=' ? strspn(line, "=") : strspn(line, "-");

    return length < 3 || line[length + strspn(line + length, " \t")] ? 0 : *line == '=' ? 1 : 2;
}

static const char *title_of(struct arena *a, const char *text)
{
    struct words plain = text_split(a, text, "`*\\");
    char *title = text_trim(a, words_join(a, &plain, ""));

    for (size_t end = strlen(title); end && strchr("# ", title[end - 1]);)
        title[--end] = '\0';
    return title;
}

/* 0 when the line is no heading. */
static int heading_level(const struct words *lines, size_t at)
{
    const char *line = lines->items[at];
    size_t hashes = strspn(line, "#");

    if (hashes)
        return hashes <= 6 && isblank((unsigned char)line[hashes]) ? (int)hashes : 0;
    bool may_be_title = *line && !strchr(" \t|", *line) && !text_starts(line, "- ") && !underline_level(line);
    return may_be_title && at + 1 < lines->count ? underline_level(lines->items[at + 1]) : 0;
}

struct sections readme_sections(struct arena *a, const char *text)
{
    struct words lines = bytes_split(a, bytes_of(text), '\n');
    struct sections sections = {0};
    struct fence fence = {0};
    size_t offset = 0, next_at_level[7];

    for (size_t at = 0; at < lines.count; offset += strlen(lines.items[at++]) + 1) {
        const char *line = lines.items[at];
        int level = is_code(&fence, line) ? 0 : heading_level(&lines, at);

        if (level)
            *PUSH(a, &sections) = (struct section){title_of(a, line + strspn(line, "#")), level, offset};
    }
    for (size_t level = 0; level < COUNT(next_at_level); level++)
        next_at_level[level] = strlen(text);
    for (size_t at = sections.count; at > 0; at--) {
        struct section *section = &sections.items[at - 1];

        section->end = next_at_level[section->level];
        for (size_t level = (size_t)section->level; level < COUNT(next_at_level); level++)
            next_at_level[level] = section->start;
    }
    return sections;
}

const struct section *readme_find(struct arena *a, const struct sections *sections, const char *title)
{
    title = title_of(a, title + strspn(title, "#"));
    /* A role's title is often the name of its main variable, whose own section is then the one meant. */
    for (size_t at = 1; at <= sections->count; at++)
        if (strcasecmp(sections->items[at % sections->count].title, title) == 0)
            return &sections->items[at % sections->count];
    return FIND(section, sections, strcasestr(section->title, title));
}

/* [text](address) becomes its text. */
static void add_unlinked(struct buf *out, const char *line)
{
    for (const char *at = line; *at; at++)
        if (text_starts(at, "]("))
            at += strcspn(at + 1, ")") + (strchr(at, ')') != NULL);
        else if (!strchr("[`*", *at))
            buf_char(out, *at);
}

const char *readme_opening(struct arena *a, const char *text)
{
    struct words lines = bytes_split(a, bytes_of(text), '\n');
    struct fence fence = {0};
    struct buf opening = {a};

    for (size_t at = 0; at < lines.count; at++) {
        const char *line = text_trim(a, lines.items[at]);
        bool is_prose = !is_code(&fence, line) && *line && !heading_level(&lines, at) &&
                        !underline_level(line) && !text_matches_any(line, WORDS("\\[!*", "!*", "|*", ".. *"));

        if (*line == '<')
            continue;
        if (!is_prose && opening.length)
            break;
        if (is_prose) {
            buf_add(&opening, opening.length ? " " : "");
            add_unlinked(&opening, line);
        }
    }
    return opening.length ? opening.data : NULL;
}
