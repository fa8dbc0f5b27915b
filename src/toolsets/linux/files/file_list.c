#include "base/clock.h"
#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "gate/tool/plan.h"
#include "host/kernel.h"
#include "toolsets/linux/files/listing.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/space/open_files.h"
#include "transport/files/folder.h"

#define MEASURE_MS 20000

static const char *const orders[] = {
    [BY_SIZE] = "size", [BY_NAME] = "name", [BY_MODIFIED] = "modified", [BY_INODES] = "inodes", NULL};

struct list_args {
    const struct host *host;
    const char *path, *sort;
    bool sizes;
    int64_t limit, offset;
    struct file_info file;

    struct call *call;
    const char *device;
    struct listing entries;   /* up to the page's end */
    struct listing heaviest;  /* as many subfolders, when their measure decides the order */
    struct lookup folders;    /* those whose measure is known or wanted, by name */
    json_t *owners;           /* "0:0" to "root:root" */
    json_t *targets, *broken; /* of the links on the page, by name */
    int64_t measure_until_ms;
};

static bool list_resolve(struct call *c, void *args)
{
    struct list_args *a = args;

    return file_inspect(c->w, a->host, a->path, &a->file) &&
           target_add(c, RESOURCE_PATH, a->host, a->file.path);
}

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

static void take_entry(struct list_args *a, struct arena *scratch, const char *line)
{
    const char *name = strstr(line, " ./");
    struct words f =
        text_split(scratch, name ? arena_strndup(scratch, line, (size_t)(name - line)) : NULL, " ");
    mode_t mode = (mode_t)strtoul(line, NULL, 16);

    if (!name && !a->device)
        put_filesystem(a->call, a, line);
    if (f.count < 6)
        return;
    const struct entry *measured = S_ISDIR(mode) ? lookup_find(&a->folders, name + 3) : NULL;
    int64_t size = S_ISDIR(mode) ? -1 : MAX(text_int(f.items[1]), 0),
            hollow = size - amount_in(f.items[3], 52) * 512;
    listing_offer(&a->entries,
                  &(struct entry){name + 3, measured ? measured->size : size, text_int(f.items[2]),
                                  hollow >= (int64_t)MIB ? hollow : 0, measured ? measured->inodes : 0,
                                  (uid_t)text_int(f.items[4]), (gid_t)text_int(f.items[5]), mode});
}

static const char *end_of_entry(const char *line, const char *stop)
{
    const char *end = memmem(line, (size_t)(stop - line), "/\n", 2);

    /* A name may start with a newline, right after the "./". */
    if (end && end - line > 2 && !strncmp(end - 2, " .", 2) && !memchr(line, '/', (size_t)(end - line)))
        return memmem(end + 1, (size_t)(stop - end - 1), "/\n", 2);
    return end;
}

static size_t take_entries(void *args, struct bytes output, bool is_last)
{
    const char *line = output.data;

    (void)is_last;
    for (const char *end; (end = end_of_entry(line, output.data + output.length)); line = end + 2) {
        SCOPED(arena_done) struct arena scratch = {0};

        take_entry(args, &scratch, arena_strndup(&scratch, line, (size_t)(end - line)));
    }
    return (size_t)(line - output.data);
}

static void take_measure(struct list_args *a, const char *line)
{
    const char *name = strstr(line, "\t./");

    if (!name)
        return;
    struct entry found = {name + 3, -1}, *wanted = lookup_find(&a->folders, name + 3),
                 *folder = wanted ? wanted : &found;
    if (a->entries.order == BY_INODES)
        folder->inodes = amount_in(line, 52);
    else
        folder->size = amount_in(line, 52) * 1024;
    listing_offer(&a->heaviest, folder);
}

static size_t take_measures(void *args, struct bytes output, bool is_last)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *line = output.data;

    (void)is_last;
    for (const char *end; (end = memchr(line, '\n', (size_t)(output.data + output.length - line)));
         line = end + 1)
        take_measure(args, arena_strndup(&scratch, line, (size_t)(end - line)));
    return (size_t)(line - output.data);
}

static bool measure_by_shell(struct call *c, struct list_args *a)
{
    struct output said;

    if (!host_run(c->w, a->host,
                  &(struct command){WORDS(a->file.path, a->entries.order == BY_INODES ? "--inodes" : "-k"),
                                    folder_measure_sh, .timeout_ms = MEASURE_MS,
                                    .consumer = {take_measures, a}},
                  &said)) {
        if (c->w->failure.code != ERR_TIMEOUT)
            return false;
        work_clear_error(c->w);
        note(c, "Measuring stopped after 20 s. A folder without a size may be the large one: list it next.");
    } else if (said.status != 0) {
        note(c, "Some sizes are too low or missing: %s", text_last_line(c->arena, said.err.data));
    }
    return true;
}

static bool measure_to_rank(struct call *c, struct list_args *a)
{
    a->heaviest = a->entries;
    if (!measure_by_shell(c, a))
        return false;
    EACH (folder, &a->heaviest)
        lookup_add(c->arena, &a->folders, (*folder)->name, *folder);
    return true;
}

static bool measure_page(struct call *c, struct list_args *a)
{
    for (size_t at = (size_t)a->offset; at < a->entries.count; at++)
        if (S_ISDIR(a->entries.items[at]->mode))
            lookup_add(c->arena, &a->folders, a->entries.items[at]->name, a->entries.items[at]);
    return !a->folders.places || measure_by_shell(c, a);
}

static const char *ids_of(struct arena *a, const struct entry *entry)
{
    return arena_printf(a, "%u:%u", entry->uid, entry->gid);
}

/* From one entry of each owner on the page. One that is gone by now leaves its owner's numbers. */
static bool name_owners(struct call *c, struct list_args *a)
{
    struct words argv = words_of(c->arena, WORDS(a->file.path));
    struct word_set owners = {0};
    struct output said;

    for (size_t at = (size_t)a->offset; at < a->entries.count; at++)
        if (set_add(c->arena, &owners, ids_of(c->arena, a->entries.items[at])))
            words_add(c->arena, &argv, path_join(c->arena, ".", a->entries.items[at]->name));
    if (!owners.words.count)
        return true;
    if (!host_run(c->w, a->host,
                  &(struct command){words_argv(c->arena, &argv),
                                    "cd -- \"$1\" && shift && exec stat -c '%u:%g %U:%G' \"$@\""},
                  &said))
        return false;
    struct words lines = text_split(c->arena, said.out.data, "\n");
    EACH (line, &lines)
        if (strchr(*line, ' '))
            put_text(a->owners, arena_printf(c->arena, "%.*s", (int)strspn(*line, DIGITS ":"), *line),
                     strchr(*line, ' ') + 1);
    return true;
}

static bool read_links(struct call *c, struct list_args *a)
{
    struct words argv = words_of(c->arena, WORDS(a->file.path));
    struct output said;

    for (size_t at = (size_t)a->offset; at < a->entries.count; at++) {
        const char *name = a->entries.items[at]->name;

        if (S_ISLNK(a->entries.items[at]->mode) && a->host->root)
            put_text(a->targets, name,
                     folder_link(c->arena, a->host->root, path_join(c->arena, a->file.path, name)));
        else if (S_ISLNK(a->entries.items[at]->mode))
            words_add(c->arena, &argv, name);
    }
    if (argv.count == 1)
        return true;
    if (!host_run(c->w, a->host, &(struct command){words_argv(c->arena, &argv), links_read_sh}, &said))
        return false;
    struct words links = bytes_split(c->arena, said.out, '\0');
    for (size_t i = 0; i < MIN(links.count, argv.count - 1); i++)
        if (strlen(links.items[i]) > 2) {
            put_text(a->targets, argv.items[i + 1],
                     arena_strndup(c->arena, links.items[i] + 1, strlen(links.items[i]) - 2));
            put_bool(a->broken, argv.items[i + 1], *links.items[i] == '-');
        }
    return true;
}

static bool list_by_shell(struct call *c, struct list_args *a)
{
    bool ranks_by_measure = a->entries.order == BY_SIZE || a->entries.order == BY_INODES;
    struct output said;

    if ((a->sizes && ranks_by_measure && !measure_to_rank(c, a)) ||
        !host_must(c->w, a->host,
                   &(struct command){WORDS(a->file.path), folder_list_sh, .timeout_ms = 120000,
                                     .consumer = {take_entries, a}},
                   &said))
        return false;
    listing_sort(&a->entries);
    if (said.err.length)
        note(c, "Some entries could not be seen: %s", text_last_line(c->arena, said.err.data));
    /* No folder shows a deleted file that is still open, so they are looked for once space is short. */
    if (a->sizes && json_number_value(get(get(c->result, "filesystem"), "used_pct")) > 85)
        open_files_put_deleted(c, a->host, a->device);
    return (!a->sizes || ranks_by_measure || measure_page(c, a)) && name_owners(c, a);
}

/* A folder of a `root:` host while it is measured. Its size turns -1 when the time runs out. */
struct measuring {
    const struct list_args *args;
    const char *path;
    dev_t device;
    int64_t size, inodes;
};

static struct measuring measure_in_folder(const struct list_args *a, const char *folder, const char *name,
                                          const struct stat *top);

static void add_to_measure(void *context, const char *name, const struct stat *seen)
{
    struct measuring *sum = context;

    if (sum->size < 0 || seen->st_dev != sum->device)
        return;
    struct measuring more = measure_in_folder(sum->args, sum->path, name, seen);
    sum->size = more.size < 0 ? -1 : sum->size + more.size;
    sum->inodes += more.inodes;
}

static struct measuring measure_in_folder(const struct list_args *a, const char *folder, const char *name,
                                          const struct stat *top)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct measuring sum = {a, path_join(&scratch, folder, name), top->st_dev, (int64_t)top->st_blocks * 512,
                            1};

    if (clock_steady_ms() > a->measure_until_ms)
        sum.size = -1;
    else if (S_ISDIR(top->st_mode))
        folder_each(&scratch, a->host->root, sum.path, add_to_measure, &sum);
    return (struct measuring){.size = sum.size, .inodes = sum.size < 0 ? 0 : sum.inodes};
}

static void take_seen(void *args, const char *name, const struct stat *seen)
{
    struct list_args *a = args;
    struct measuring measure = {.size = S_ISDIR(seen->st_mode) ? -1 : seen->st_size};

    if (S_ISDIR(seen->st_mode) && a->sizes)
        measure = measure_in_folder(a, a->file.path, name, seen);
    listing_offer(&a->entries, &(struct entry){name, measure.size, seen->st_mtime, 0,
                                               a->entries.order == BY_INODES ? measure.inodes : 0, seen->st_uid,
                                               seen->st_gid, seen->st_mode});
}

static bool list_in_folder(struct call *c, struct list_args *a)
{
    a->measure_until_ms = clock_steady_ms() + MEASURE_MS;
    int status = folder_each(c->arena, a->host->root, a->file.path, take_seen, a);

    listing_sort(&a->entries);
    return status == 0 || fail(c->w, ERR_FAILED, "Cannot list %s on %s: %s." NEXT "Check its owner and mode.",
                               a->file.path, a->host->name, strerror(-status));
}

static void list_file(struct call *c, struct list_args *a)
{
    const struct file_info *file = &a->file;
    struct entry entry = {path_name(file->path),   file->size,       file->modified,
                          .uid = (uid_t)file->uid, (gid_t)file->gid, file->mode};

    listing_offer(&a->entries, &entry);
    put_printf(a->owners, ids_of(c->arena, &entry), "%s:%s", file->owner, file->group);
}

static void put_row(struct call *c, const struct list_args *a, const struct entry *entry, json_t *row)
{
    const char *ids = ids_of(c->arena, entry);

    put_text(row, "name", entry->name);
    put_text(row, "type", file_type_name(entry->mode));
    put(row, "target", get(a->targets, entry->name));
    if (get_bool(a->broken, entry->name))
        put_bool(row, "broken", true);
    put(row, "size_bytes", entry->size < 0 ? json_null() : keep(c->arena, json_integer(entry->size)));
    if (entry->hollow)
        put_int(row, "disk_bytes", entry->size - entry->hollow);
    if (entry->inodes)
        put_int(row, "inodes", entry->inodes);
    put_text(row, "mode", file_mode_text(c->arena, entry->mode));
    put_text(row, "owner", get(a->owners, ids) ? get_text(a->owners, ids) : ids);
    put_text(row, "modified", clock_iso_seconds(c->arena, entry->modified));
}

static bool list_run(struct call *c, void *args)
{
    struct list_args *a = args;
    json_t *rows = new_array(c->arena);

    if (!a->file.exists)
        return path_require_file(c, a->host, &a->file);
    a->call = c;
    a->owners = new_object(c->arena);
    a->targets = new_object(c->arena);
    a->broken = new_object(c->arena);
    a->entries = (struct listing){c->arena, .room = (size_t)a->offset + (size_t)a->limit};
    while (!text_is(orders[a->entries.order], a->sort))
        a->entries.order++;
    put_text(c->result, "path", a->file.path);
    if (!S_ISDIR(a->file.mode))
        list_file(c, a);
    else if (!(a->host->root ? list_in_folder(c, a) : list_by_shell(c, a)) || !read_links(c, a))
        return false;
    for (size_t at = (size_t)a->offset; at < a->entries.count; at++)
        put_row(c, a, a->entries.items[at], push_object(rows));
    say(c, "%zu entr%s, by %s.%s", a->entries.offered, a->entries.offered == 1 ? "y" : "ies", a->sort,
        a->sizes && S_ISDIR(a->file.mode) && a->entries.order != BY_INODES
            ? " A folder's size is all below it on this filesystem."
            : "");
    result_page(c, "entries", rows, 0, 0);
    size_t next = (size_t)a->offset + json_array_size(get(c->result, "entries"));
    put_int(c->result, "total", (int64_t)a->entries.offered);
    if (next < a->entries.offered) {
        put_bool(c->result, "truncated", true);
        put_int(c->result, "next_offset", (int64_t)next);
    }
    return true;
}

const struct tool tool_file_list = {
    .name = "file_list",
    .summary = "List any folder with sizes, owners and modes.",
    .example = "{\"host\":\"local\",\"path\":\"/var/log\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)}, {PATH_FIELD(struct list_args)},
           {FIELD(struct list_args, sort), .choices = orders, .preset = "size", .help = "The order."},
           {FIELD(struct list_args, sizes), .preset = "true", .help = "Measure subfolders."},
           {FIELD(struct list_args, limit), .min = 1, .max = 5000, .preset = "100", .help = "At most 5000."},
           {OFFSET_FIELD(struct list_args)}),
    .resolve = list_resolve,
    .run = list_run,
};
