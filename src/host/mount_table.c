#include "host/mount_table.h"

#include "base/formats/mountinfo.h"
#include "base/formats/octal.h"
#include "base/formats/path.h"

void mount_table_add_mountinfo(struct arena *a, struct mount_table *table, const char *text)
{
    struct mountinfo lines = mountinfo_parse(a, text);

    EACH (line, &lines)
        *PUSH(a, table) = (struct mounted){line->source, line->point, line->type, line->device, line->options};
}

static const char *clean_if_absolute(struct arena *a, const char *path)
{
    return *path == '/' ? path_clean(a, path) : path;
}

void mount_table_add_fstab(struct arena *a, struct mount_table *table, const char *file, const char *text)
{
    for (const char *line = text, *next; line && *line; line = next) {
        size_t length = strcspn(line, "\r\n");
        const char *own = arena_strndup(a, line, length);
        struct words fields = text_split(a, text_after_bom(own), " \t");

        next = line + length + (line[length] == '\r');
        next += *next == '\n';
        if (fields.count < 2 || *fields.items[0] == '#')
            continue;
        *PUSH(a, table) = (struct mounted){octal_decode(a, fields.items[0]),
                                           clean_if_absolute(a, octal_decode(a, fields.items[1])),
                                           fields.count > 2 ? fields.items[2] : "auto",
                                           NULL,
                                           text_split(a, fields.count > 3 ? fields.items[3] : NULL, ","),
                                           file,
                                           (size_t)(line - text),
                                           (size_t)(next - line)};
    }
}

struct mount_table parse_mounts(struct arena *a, const char *text)
{
    struct mount_table table = {0};

    mount_table_add_fstab(a, &table, NULL, text);
    return table;
}

void mount_table_add_unit(struct arena *a, struct mount_table *table, const char *file, const char *text)
{
    const char *what = text_value(a, text, "What", '='), *where = text_value(a, text, "Where", '=');

    if (what)
        *PUSH(a, table) = (struct mounted){text_trim(a, what),
                                           where ? clean_if_absolute(a, text_trim(a, where)) : "swap",
                                           "auto",
                                           NULL,
                                           text_split(a, text_value(a, text, "Options", '='), ", \r"),
                                           file};
}

const struct mounted *mount_table_holder(const struct mount_table *table, const char *path)
{
    const struct mounted *best = NULL;

    EACH (mount, table)
        if (path_within(path, mount->path) && (!best || strlen(mount->path) >= strlen(best->path)))
            best = mount;
    return best;
}

const struct mounted *mount_table_at(const struct mount_table *table, const char *path)
{
    const struct mounted *holder = mount_table_holder(table, path);

    return holder && text_is(holder->path, path) ? holder : NULL;
}

struct lookup mounts_by_path(struct arena *a, struct mount_table table)
{
    struct lookup by_path = {0};

    for (size_t i = table.count; i--;)
        lookup_add(a, &by_path, table.items[i].path, &table.items[i]);
    return by_path;
}

bool mounted_has_option(const struct mounted *mount, const char *option)
{
    return words_have(&mount->options, option);
}

const char *mounted_option(const struct mounted *mount, const char *name)
{
    EACH (option, &mount->options) {
        const char *rest = text_after(*option, name);

        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}
