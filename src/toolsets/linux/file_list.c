#include "base/clock.h"
#include "base/path.h"
#include "gate/paths.h"
#include "gate/plan.h"
#include "toolsets/linux/kernel.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/open_files.h"
#include "transport/folder.h"

#define MEASURE_MS 20000

struct entry {
    const char *name, *owner;
    mode_t mode;
    int64_t size, modified; /* a folder's size is that of all below it; -1 when not measured */
    int64_t hollow;         /* how much of a sparse file's size takes no space */
    int64_t inodes;         /* of a folder, when they were counted */
};

struct list_args {
    const struct host *host;
    const char *path, *sort;
    bool sizes;
    int64_t limit, offset;
    struct file_info file;
    const char *device;
    struct {
        struct entry *items;
        size_t count;
    } entries;
};

static bool list_resolve(struct call *c, void *args)
{
    struct list_args *a = args;

    return file_inspect(c->w, a->host, a->path, &a->file) &&
           target_add(c, RESOURCE_PATH, a->host, a->file.path);
}

/* A name can hold a newline and never a slash, so "/\n" ends a line. */
static const char list_script[] =
    "cd -- \"$1\" || exit\n"
    "stat -f -c \"%S %b %f %a $(stat -c %d .)/\" . || exit\n"
    "find . -mindepth 1 -maxdepth 1 -exec stat -c '%f %s %Y %b %U:%G %n/' {} +; [ -r . ]";

static void put_filesystem(struct call *c, struct list_args *a, const char *line)
{
    struct words f = text_split(c->arena, line, " ");
    double block = (double)amount_in(line, 62);

    if (f.count < 5 || text_int(f.items[1]) <= 0)
        return;
    double all = (double)text_int(f.items[1]), used = all - (double)text_int(f.items[2]),
           available = (double)amount_in(f.items[3], 62);
    if (all * block >= 9e18 || available * block >= 9e18)
        return;
    json_t *filesystem = put_object(c->result, "filesystem");
    put_int(filesystem, "size_bytes", (int64_t)(all * block));
    put_int(filesystem, "available_bytes", (int64_t)(available * block));
    put_real(filesystem, "used_pct", 100 * used / (used + available));
    a->device = f.items[4];
}

static void take_entry(struct call *c, struct list_args *a, const char *line)
{
    const char *name = strstr(line, " ./");
    struct words f =
        text_split(c->arena, name ? arena_strndup(c->arena, line, (size_t)(name - line)) : NULL, " ");
    mode_t mode = (mode_t)strtoul(line, NULL, 16);

    if (f.count < 5)
        return;
    int64_t size = S_ISDIR(mode) ? -1 : MAX(text_int(f.items[1]), 0),
            hollow = size - amount_in(f.items[3], 52) * 512;
    *PUSH(c->arena, &a->entries) = (struct entry){
        name + 3, f.items[4], mode, size, text_int(f.items[2]), hollow >= (int64_t)MIB ? hollow : 0};
}

static bool measure_by_shell(struct call *c, struct list_args *a)
{
    json_t *sizes = new_object(c->arena);
    bool counts = text_is(a->sort, "inodes");
    struct output said;

    if (!host_run(c->w, a->host,
                  &(struct command){WORDS(a->file.path, counts ? "--inodes" : "-k"),
                                    "cd -- \"$1\" && exec du -x \"$2\" -d 1 .", .timeout_ms = MEASURE_MS},
                  &said)) {
        if (c->w->failure.code != ERR_TIMEOUT)
            return false;
        work_forgive(c->w);
        note(c, "Measuring stopped after 20 s. A folder without a size may be the large one: list it next.");
    } else if (said.status != 0) {
        note(c, "Some sizes are too low or missing: %s", text_last_line(c->arena, said.err.data));
    }
    struct words lines = text_split(c->arena, said.out.data, "\n");
    EACH (line, &lines)
        if (strstr(*line, "\t./"))
            put_int(sizes, strstr(*line, "\t./") + 3, amount_in(*line, 52) * (counts ? 1 : 1024));
    EACH (entry, &a->entries)
        if (S_ISDIR(entry->mode) && get(sizes, entry->name))
            *(counts ? &entry->inodes : &entry->size) = get_int(sizes, entry->name);
    return true;
}

static bool list_by_shell(struct call *c, struct list_args *a)
{
    struct output said;

    if (!host_must(c->w, a->host, &(struct command){WORDS(a->file.path), list_script, .limit = 64 * MIB},
                   &said))
        return false;
    for (const char *line = said.out.data, *end; (end = strstr(line, "/\n")); line = end + 2) {
        /* A name may start with a newline, right after the "./". */
        if (end - line > 2 && !strncmp(end - 2, " .", 2) && !memchr(line, '/', (size_t)(end - line)) &&
            !(end = strstr(end + 1, "/\n")))
            break;
        if (line == said.out.data)
            put_filesystem(c, a, arena_strndup(c->arena, line, (size_t)(end - line)));
        else
            take_entry(c, a, arena_strndup(c->arena, line, (size_t)(end - line)));
    }
    if (said.err.length)
        note(c, "Some entries could not be seen: %s", text_last_line(c->arena, said.err.data));
    /* No folder shows a deleted file that is still open, so they are looked for once space is short. */
    if (a->sizes && json_number_value(get(get(c->result, "filesystem"), "used_pct")) > 85)
        open_files_put_deleted(c, a->host, a->device);
    return !a->sizes || measure_by_shell(c, a);
}

/* -1 when the time runs out. */
static int64_t measure_in_folder(const char *root, const char *path, const struct stat *top, int64_t end_ms)
{
    SCOPED(arena_done) struct arena scratch = {0};
    int64_t size = (int64_t)top->st_blocks * 512;
    struct words names = {0};
    struct stat seen;

    if (S_ISDIR(top->st_mode))
        folder_names(&scratch, root, path, &names);
    EACH (name, &names) {
        const char *below = path_join(&scratch, path, *name);
        bool counts = folder_stat(&scratch, root, below, false, &seen) == 0 && seen.st_dev == top->st_dev;
        int64_t more = clock_steady_ms() > end_ms ? -1
                       : counts                   ? measure_in_folder(root, below, &seen, end_ms)
                                                  : 0;

        if (more < 0)
            return -1;
        size += more;
    }
    return size;
}

static bool list_in_folder(struct call *c, struct list_args *a)
{
    int64_t end_ms = clock_steady_ms() + MEASURE_MS;
    struct words names;
    struct stat seen;
    int status = folder_names(c->arena, a->host->root, a->file.path, &names);

    EACH (name, &names) {
        const char *path = path_join(c->arena, a->file.path, *name);

        if (folder_stat(c->arena, a->host->root, path, false, &seen) == 0)
            *PUSH(c->arena, &a->entries) =
                (struct entry){*name, arena_printf(c->arena, "%u:%u", seen.st_uid, seen.st_gid), seen.st_mode,
                               !S_ISDIR(seen.st_mode) ? seen.st_size
                               : a->sizes             ? measure_in_folder(a->host->root, path, &seen, end_ms)
                                                      : -1,
                               seen.st_mtime};
    }
    return status == 0 || fail(c->w, ERR_FAILED, "Cannot list %s on %s: %s." NEXT "Check its owner and mode.",
                               a->file.path, a->host->name, strerror(-status));
}

static int64_t weight(const struct entry *entry, const char *sort)
{
    return text_is(sort, "size")     ? entry->size - entry->hollow
           : text_is(sort, "inodes") ? entry->inodes
                                     : entry->modified;
}

static int in_order(const void *one, const void *other, void *sort)
{
    const struct entry *a = one, *b = other;
    int64_t first = weight(a, sort), second = weight(b, sort);

    return text_is(sort, "name") || first == second ? strcmp(a->name, b->name)
                                                    : (first < second) - (first > second);
}

static bool list_run(struct call *c, void *args)
{
    struct list_args *a = args;
    json_t *rows = new_array(c->arena);

    if (!a->file.exists)
        return path_require_file(c, a->host, &a->file);
    put_text(c->result, "path", a->file.path);
    if (!S_ISDIR(a->file.mode))
        *PUSH(c->arena, &a->entries) = (struct entry){
            path_name(a->file.path), arena_printf(c->arena, "%s:%s", a->file.owner, a->file.group),
            a->file.mode, a->file.size, a->file.modified};
    else if (!(a->host->root ? list_in_folder(c, a) : list_by_shell(c, a)))
        return false;
    if (a->entries.count)
        qsort_r(a->entries.items, a->entries.count, sizeof(struct entry), in_order, (void *)a->sort);
    EACH (entry, &a->entries) {
        json_t *row = push_object(rows);

        put_text(row, "name", entry->name);
        put_text(row, "type", file_type_name(entry->mode));
        put(row, "size_bytes", entry->size < 0 ? json_null() : keep(c->arena, json_integer(entry->size)));
        if (entry->hollow)
            put_int(row, "disk_bytes", entry->size - entry->hollow);
        if (entry->inodes)
            put_int(row, "inodes", entry->inodes);
        put_text(row, "mode", file_mode_text(c->arena, entry->mode));
        put_text(row, "owner", entry->owner);
        put_text(row, "modified", clock_iso_seconds(c->arena, entry->modified));
    }
    say(c, "%zu entr%s, by %s.%s", a->entries.count, a->entries.count == 1 ? "y" : "ies", a->sort,
        a->sizes && S_ISDIR(a->file.mode) && !text_is(a->sort, "inodes")
            ? " A folder's size is all below it on this filesystem."
            : "");
    result_page(c, "entries", rows, a->offset, a->limit);
    return true;
}

const struct tool tool_file_list = {
    .name = "file_list",
    .summary =
        "List any folder with sizes, owners and modes. Go down the largest entries to see what fills a disk.",
    .example = "{\"host\":\"local\",\"path\":\"/var/log\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)}, {PATH_FIELD(struct list_args)},
           {FIELD(struct list_args, sort), .choices = WORDS("size", "name", "modified", "inodes"),
            .preset = "size", .help = "The order."},
           {FIELD(struct list_args, sizes), .preset = "true", .help = "Measure subfolders, for up to 20 s."},
           {FIELD(struct list_args, limit), .min = 1, .max = 5000, .preset = "100", .help = "At most 5000."},
           {OFFSET_FIELD(struct list_args)}),
    .resolve = list_resolve,
    .run = list_run,
};
