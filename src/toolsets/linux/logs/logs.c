#include "host/units/journal.h"
#include "host/units/units.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/logs/container_log.h"
#include "toolsets/linux/logs/log_file.h"

struct log_args {
    const struct host *host;
    const char *unit, *path, *container, *priority, *since, *until, *text, *cursor;
    int64_t limit;
    struct file_info file;
    struct container found;
    struct failure no_such_unit;
};

static const char *syntax_cursor(const char *text)
{
    return text_made_of(text, "=;") ? NULL : "a next_cursor of an earlier call";
}

static bool resolve_container(struct call *c, struct log_args *a)
{
    struct containers all;

    if (a->path || a->unit || a->priority)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "container cannot go with unit, path or priority." NEXT "Use `text` to filter its log.");
    if (!containers_load(c, a->host, &all) || !container_find(c, a->host, &all, a->container, &a->found))
        return false;
    container_target(c, a->host, &a->found);
    return true;
}

static bool log_resolve(struct call *c, void *args)
{
    struct log_args *a = args;
    struct unit unit;

    if (a->container)
        return resolve_container(c, a);
    if (a->path && (a->unit || a->priority))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "unit and priority belong to the journal, and cannot go with path." NEXT
                    "Use `text` to filter a file.");
    if (a->path)
        return path_admit_for(c, a->host, a->path, PATH_READ, &a->file);
    if (!a->unit || text_is(a->unit, "kernel"))
        return true;
    if (unit_find(c, a->host, a->unit, &unit)) {
        unit_target(c, a->host, &unit);
        a->unit = unit.id;
        return true;
    }
    /* A unit that is gone may have left entries. */
    a->no_such_unit = c->w->failure;
    a->unit = unit_full_name(c->arena, a->unit);
    return c->w->failure.code == ERR_NOT_FOUND && work_clear_error(c->w);
}

static void put_page(struct call *c, const char *key, const json_t *page, const char *cursor)
{
    say(c, "%zu %s, the oldest first.%s", json_array_size(page), key,
        cursor ? " For older ones, give next_cursor as `cursor`." : "");
    put(c->result, key, page);
    if (cursor) {
        put_bool(c->result, "truncated", true);
        put_text(c->result, "next_cursor", cursor);
    }
}

static bool read_file(struct call *c, const struct log_args *a)
{
    struct log_query query = {a->text, moment_ms(a->since), moment_ms(a->until),
                              0,       (size_t)a->limit,    result_room(c)};
    int64_t before;
    json_t *lines;

    if (a->cursor && !text_to_int(a->cursor, &query.before))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "That cursor is not from a file." NEXT
                    "Give the next_cursor of a call with the same path.");
    if (!path_require_file(c, a->host, &a->file) ||
        !log_file_read(c, a->host, &a->file, &query, &lines, &before))
        return false;
    put_text(c->result, "path", a->file.path);
    put_page(c, "lines", lines, before ? arena_printf(c->arena, "%" PRId64, before) : NULL);
    return true;
}

static bool log_run(struct call *c, void *args)
{
    const struct log_args *a = args;
    struct journal_query query = {
        a->unit,   a->priority,      a->text,       moment_ms(a->since), moment_ms(a->until),
        a->cursor, (size_t)a->limit, result_room(c)};
    const char *cursor;
    json_t *entries;

    if (a->path)
        return read_file(c, a);
    if (!(a->container ? container_log_read(c, a->host, &a->found, &query, &entries, &cursor)
                       : journal_read(c, a->host, &query, &entries, &cursor)))
        return false;
    if (a->no_such_unit.code && !json_array_size(entries)) {
        c->w->failure = a->no_such_unit;
        return false;
    }
    put_text(c->result, "unit", a->unit);
    put_text(c->result, "container", a->found.name);
    put_page(c, "entries", entries, cursor);
    return true;
}

const struct tool tool_log_read = {
    .name = "log_read",
    .summary = "Read the latest entries of the journal, a log file or a container.",
    .example = "{\"host\":\"local\",\"unit\":\"nginx\",\"priority\":\"warning\",\"since\":\"2h\"}",
    .tier = TIER_GREEN,
    PARAMS(struct log_args, {HOST_FIELD(struct log_args)},
           {FIELD(struct log_args, unit), .aliases = WORDS("service"), .syntax = syntax_unit,
            .names = RESOURCE_SERVICE, .help = "A systemd unit, or kernel."},
           {FIELD(struct log_args, path), .syntax = syntax_path, .names = RESOURCE_PATH,
            .help = "A file, also .gz."},
           {FIELD(struct log_args, container), .syntax = syntax_container, .names = RESOURCE_CONTAINER,
            .help = "Its name or id."},
           {FIELD(struct log_args, priority), .choices = journal_priorities, .help = "This and worse."},
           {FIELD(struct log_args, since), .syntax = syntax_moment, .help = "ISO time, or an age: 2h."},
           {FIELD(struct log_args, until), .syntax = syntax_moment, .help = "As since."},
           {FIELD(struct log_args, text), .help = "Plain text, any case."},
           {FIELD(struct log_args, limit), .aliases = WORDS("lines"), .min = 1, .max = 5000, .preset = "100",
            .help = "At most 5000."},
           {FIELD(struct log_args, cursor), .syntax = syntax_cursor, .help = "A next_cursor, to go back."}),
    .resolve = log_resolve,
    .run = log_run,
};
