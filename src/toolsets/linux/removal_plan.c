/* What a deletion takes away and gives back, for the person who approves it. */
#include "base/digest.h"
#include "base/path.h"
#include "toolsets/linux/removal.h"
#include "transport/many_files.h"

#define FILES_SHOWN 200 /* in all, shared among the plan's lines */
#define HOLDERS_SHOWN 5

bool removal_protected_paths(struct call *c, const struct host *host, const char *const **ret)
{
    struct words paths = config_protected(c->arena, c->config, "paths"), real = {0};

    EACH (path, &paths)
        *path = path_clean(c->arena, *path);
    if (paths.count && !files_resolve(&(struct looker){c->w, host}, &paths, &real))
        return false;
    words_add_all(c->arena, &paths, words_argv(c->arena, &real));
    *ret = words_argv(c->arena, &paths);
    return true;
}

void removal_find_holders(struct call *c, struct removal *r)
{
    r->open = open_files_seen(c, r->host);
    struct lookup by_inode = LOOKUP_BY(c->arena, &r->open, inode);
    EACH (file, &r->files)
        file->opened = lookup_find(&by_inode, file->inode);
}

/* Every service that holds any of them is a target, though the warnings name only a few. */
static bool plan_holders(struct call *c, const struct removal *r)
{
    const struct survey *holders = NULL;
    struct word_set inodes = {0}, units = {0};
    size_t held = 0;

    if (r->open.gap)
        plan_mention(c, "Whether a process holds any of them open is not fully known. %s", r->open.gap);
    EACH (file, &r->files) {
        if (!file->group || !file->opened)
            continue;
        if (!holders && !(holders = holders_look(c, r->host)))
            return false;
        set_add(c->arena, &inodes, file->inode);
        if (++held <= HOLDERS_SHOWN)
            plan_mention(c,
                         "%s is held open by %s. Its %s come back only when that lets go, and what it writes "
                         "until then is lost.",
                         file->path, open_file_holder(c->arena, holders, file->opened).label,
                         text_size(c->arena, file->disk_bytes));
    }
    if (held > HOLDERS_SHOWN)
        plan_mention(c, "%zu more are held open.", held - HOLDERS_SHOWN);
    EACH (open, &r->open)
        if (set_has(&inodes, open->inode))
            set_add(c->arena, &units, open_file_holder(c->arena, holders, open).unit);
    /* In order, since a plan's targets must not move with the process ids. */
    words_sort(&units.words);
    EACH (unit, &units.words)
        target_add(c, RESOURCE_SERVICE, r->host, *unit)->bystander = true;
    return true;
}

/* An inode's blocks come back with its last name, and only if nobody holds it. */
static void count_freed(struct call *c, struct removal *r)
{
    json_t *names = new_object(c->arena);
    const char *example = NULL;
    int64_t kept = 0;

    EACH (file, &r->files) {
        if (!file->group)
            continue;
        int64_t going = get_int(names, file->inode) + 1;
        put_int(names, file->inode, going);
        if (S_ISDIR(file->mode) || (going == file->links && !file->opened))
            file->frees = file->disk_bytes;
        r->frees += file->frees;
        r->count++;
    }
    EACH (file, &r->files)
        if (file->group && !S_ISDIR(file->mode) && get(names, file->inode) &&
            get_int(names, file->inode) < file->links) {
            json_object_del(names, file->inode);
            example = example ? example : file->path;
            kept += file->disk_bytes;
        }
    if (example)
        plan_mention(c, "%s do not come back, since hard links elsewhere keep them (as for %s).",
                     text_size(c->arena, kept), example);
}

/* Not its size, since what fills a disk often still grows. Without a birth time, its age has to do. */
static void rest_on_identities(struct call *c, const struct removal *r)
{
    struct buf all = {c->arena};

    EACH (file, &r->files)
        if (file->group) {
            bool by_age = text_int(file->birth) <= 0 && !file->opened && !S_ISDIR(file->mode);

            buf_printf(&all, "%s %s %d %" PRId64 " %s//", file->inode, file->birth, file->opened != NULL,
                       by_age ? file->modified : 0, file->path);
        }
    plan_rests_on(c, "files", digest_sha256(c->arena, buf_bytes(&all)));
}

static int by_group_and_size(const void *one, const void *other)
{
    const struct found_file *a = one, *b = other;
    int order = strcmp(a->group, b->group);

    if (!order)
        order = (a->disk_bytes < b->disk_bytes) - (a->disk_bytes > b->disk_bytes);
    return order ? order : strcmp(a->path, b->path);
}

static const char *size_of(struct arena *a, const struct found_file *file)
{
    if (!S_ISREG(file->mode))
        return S_ISLNK(file->mode) ? "a link; what it points to stays" : file_type_name(file->mode);
    if (file->size / 2 > file->disk_bytes + (int64_t)MIB)
        return arena_printf(a, "%s on disk, %s long", text_size(a, file->disk_bytes), text_size(a, file->size));
    return text_size(a, file->disk_bytes);
}

static void plan_group(struct call *c, const struct found_files *files, size_t room)
{
    struct arena *a = c->arena;
    const char *group = files->items->group, *type = "files in";
    struct words shown = {0};
    size_t count = 0;
    int64_t frees = 0;

    EACH (file, files) {
        frees += file->frees;
        if (text_is(file->path, group))
            type = file_type_name(file->mode);
        if (S_ISDIR(file->mode) || ++count > room)
            continue;
        words_add(a, &shown,
                  arena_printf(a, "%s (%s)",
                               text_is(file->path, group) ? path_name(group) : file->path + strlen(group) + 1,
                               size_of(a, file)));
    }
    if (count > room)
        words_add(a, &shown, arena_printf(a, "and %zu more, none larger", count - room));
    json_t *change = plan_change(c, "delete", type, group);
    put_words(change, "before", &shown);
    put_int(change, "file_count", (int64_t)count);
    put_int(change, "frees_bytes", frees);
}

static void plan_groups(struct call *c, const struct removal *r)
{
    struct found_files going = {0};
    size_t groups = 0;

    EACH (file, &r->files)
        if (file->group)
            *PUSH(c->arena, &going) = *file;
    if (!going.count)
        return;
    qsort(going.items, going.count, sizeof *going.items, by_group_and_size);
    EACH (file, &going)
        groups += file == going.items || !text_is(file->group, file[-1].group);
    for (size_t from = 0, to = 0; from < going.count; from = to) {
        while (to < going.count && text_is(going.items[to].group, going.items[from].group))
            to++;
        plan_group(c, &(struct found_files){going.items + from, to - from},
                   MIN(MAX(FILES_SHOWN / MAX(groups, 1), 1), 25));
    }
}

bool removal_plan(struct call *c, struct removal *r)
{
    count_freed(c, r);
    rest_on_identities(c, r);
    plan_groups(c, r);
    plan_no_undo(c, "Deleted files cannot be brought back.");
    return plan_holders(c, r);
}
