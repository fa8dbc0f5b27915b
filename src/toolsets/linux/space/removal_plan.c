/* What a deletion takes away and gives back, for the person who approves it. */
#include "base/digest.h"
#include "base/formats/path.h"
#include "toolsets/linux/space/removal.h"
#include "transport/files/many_files.h"

#define FILES_SHOWN 200 /* in all, shared among the plan's lines */
#define HOLDERS_SHOWN 5

const struct open_file *removal_holder(const struct removal *r, const struct listed_file *file)
{
    return lookup_find(&r->open_by_inode, listed_inode(file));
}

void removal_find_holders(struct call *c, struct removal *r)
{
    r->open = open_files_seen(c, r->host);
    r->open_by_inode = LOOKUP_BY(c->arena, &r->open, inode);
    EACH (file, &r->files)
        (*file)->is_open = removal_holder(r, *file) != NULL;
}

/* Every service that holds any of them is a target, though the warnings name only a few. */
static bool plan_holders(struct call *c, const struct removal *r)
{
    const struct survey *holders = NULL;
    struct word_set inodes = {0}, units = {0};
    size_t held = 0;

    if (r->open.gap)
        plan_mention(c, "Whether a process holds any of them open is not fully known. %s", r->open.gap);
    EACH (each, &r->files) {
        const struct listed_file *file = *each;

        if (!file->group || !file->is_open)
            continue;
        if (!holders && !(holders = holders_look(c, r->host)))
            return false;
        set_add(c->arena, &inodes, listed_inode(file));
        if (++held <= HOLDERS_SHOWN)
            plan_mention(c,
                         "%s is held open by %s. Its %s come back only when that lets go, and what it writes "
                         "until then is lost.",
                         listed_path(c->arena, file),
                         process_holder(c->arena, holders, removal_holder(r, file)->pid).label,
                         text_size(c->arena, file->disk_bytes));
    }
    if (held > HOLDERS_SHOWN)
        plan_mention(c, "%zu more are held open.", held - HOLDERS_SHOWN);
    EACH (open, &r->open)
        if (set_has(&inodes, open->inode))
            set_add(c->arena, &units, process_holder(c->arena, holders, open->pid).unit);
    /* In order, since a plan's targets must not move with the process ids. */
    words_sort(&units.words);
    EACH (unit, &units.words)
        target_add(c, RESOURCE_SERVICE, r->host, *unit)->affected_only = true;
    return true;
}

static void sort(struct listed_files *files, int (*order)(const void *, const void *))
{
    SORT(files, order);
}

static int by_name(const struct listed_file *a, const struct listed_file *b)
{
    int order = a->folder == b->folder ? 0 : strcmp(a->folder, b->folder);

    return order ? order : strcmp(a->name, b->name);
}

static int by_inode(const void *one, const void *other)
{
    const struct listed_file *a = *(struct listed_file *const *)one, *b = *(struct listed_file *const *)other;
    int order = strcmp(listed_inode(a), listed_inode(b));

    return order ? order : by_name(a, b);
}

/* An inode's blocks come back with its last name, and only if nobody holds it. */
static void count_freed(struct call *c, struct removal *r, const struct listed_files *going)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct listed_files linked = {0};
    const struct listed_file *example = NULL;
    int64_t kept = 0;

    EACH (file, going)
        if (!S_ISDIR((*file)->mode) && (*file)->links > 1)
            *PUSH(&scratch, &linked) = *file;
        else
            (*file)->frees = !(*file)->is_open;
    sort(&linked, by_inode);
    for (size_t from = 0, to = 0; from < linked.count; from = to) {
        struct listed_file *file = linked.items[from];

        while (to < linked.count && text_is(listed_inode(linked.items[to]), listed_inode(file)))
            to++;
        if (to - from >= file->links) {
            file->frees = !file->is_open;
            continue;
        }
        example = example && by_name(example, file) < 0 ? example : file;
        kept += file->disk_bytes;
    }
    EACH (file, going)
        r->frees += (*file)->frees ? (*file)->disk_bytes : 0;
    if (example)
        plan_mention(c, "%s do not come back, since hard links elsewhere keep them (as for %s).",
                     text_size(c->arena, kept), listed_path(c->arena, example));
}

/* Not its size, since what fills a disk often still grows. Without a birth time, its age has to do. */
static void rest_on_identities(struct call *c, const struct listed_files *going)
{
    const char *digest = "";

    for (size_t at = 0; at < going->count;) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct buf part = {&scratch};

        for (buf_add(&part, digest); at < going->count && part.length < MIB; at++) {
            const struct listed_file *file = going->items[at];
            bool by_age = text_int(listed_birth(file)) <= 0 && !file->is_open && !S_ISDIR(file->mode);

            buf_printf(&part, "%s %s %d %" PRId64 " %s/%s//", listed_inode(file), listed_birth(file),
                       file->is_open, by_age ? file->modified : 0, file->folder, file->name);
        }
        digest = digest_sha256(c->arena, buf_bytes(&part));
    }
    plan_rests_on(c, "files", digest);
}

static int by_group_and_size(const void *one, const void *other)
{
    const struct listed_file *a = *(struct listed_file *const *)one, *b = *(struct listed_file *const *)other;
    int order = a->group == b->group ? 0 : strcmp(a->group, b->group);

    if (!order)
        order = (a->disk_bytes < b->disk_bytes) - (a->disk_bytes > b->disk_bytes);
    return order ? order : by_name(a, b);
}

static const char *size_of(struct arena *a, const struct listed_file *file)
{
    if (!S_ISREG(file->mode))
        return S_ISLNK(file->mode) ? "a link; what it points to stays" : file_type_name(file->mode);
    if (file->size / 2 > file->disk_bytes + (int64_t)MIB)
        return arena_printf(a, "%s on disk, %s long", text_size(a, file->disk_bytes), text_size(a, file->size));
    return text_size(a, file->disk_bytes);
}

static void plan_group(struct call *c, const struct listed_files *files, size_t room)
{
    struct arena *a = c->arena;
    const char *group = files->items[0]->group, *type = "files in";
    struct words shown = {0};
    size_t count = 0;
    int64_t frees = 0;

    EACH (each, files) {
        const struct listed_file *file = *each;
        bool is_top = !path_within(file->folder, group);

        frees += file->frees ? file->disk_bytes : 0;
        if (is_top)
            type = file_type_name(file->mode);
        if (S_ISDIR(file->mode) || ++count > room)
            continue;
        words_addf(a, &shown, "%s (%s)", is_top ? file->name : listed_path(a, file) + strlen(group) + 1,
                   size_of(a, file));
    }
    if (count > room)
        words_addf(a, &shown, "and %zu more, none larger", count - room);
    json_t *change = plan_change(c, "delete", type, group);
    put_words(change, "before", &shown);
    put_int(change, "file_count", (int64_t)count);
    put_int(change, "frees_bytes", frees);
}

static void plan_groups(struct call *c, struct listed_files *going)
{
    size_t groups = 0;

    sort(going, by_group_and_size);
    EACH (file, going)
        groups += file == going->items || !text_is((*file)->group, file[-1]->group);
    for (size_t from = 0, to = 0; from < going->count; from = to) {
        while (to < going->count && text_is(going->items[to]->group, going->items[from]->group))
            to++;
        plan_group(c, &(struct listed_files){going->items + from, to - from},
                   MIN(MAX(FILES_SHOWN / MAX(groups, 1), 1), 25));
    }
}

bool removal_plan(struct call *c, struct removal *r)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct listed_files going = {
        (struct listed_file **)arena_alloc(&scratch, r->files.count * sizeof(struct listed_file *))};

    EACH (file, &r->files)
        if ((*file)->group)
            going.items[going.count++] = *file;
    r->count = going.count;
    count_freed(c, r, &going);
    rest_on_identities(c, &going);
    plan_groups(c, &going);
    if (r->unlisted && r->count)
        plan_warn(c,
                  "There are more than one plan can hold. The rest stay, until the same call is made again.");
    plan_no_undo(c, "Deleted files cannot be brought back.");
    return plan_holders(c, r);
}
