#include "toolsets/linux/space/removal.h"

#include "base/formats/path.h"
#include "host/files/folder_ends.h"
#include "host/kernel.h"
#include "transport/files/files.h"
#include "transport/shell/survey.h"

#define LIST_BYTES (96 * MIB)    /* what one plan keeps: about 800,000 files */
#define BATCH 200                /* names for one rm */
#define ORDERS_BYTES (512 * KIB) /* for one command */

const char *listed_path(struct arena *a, const struct listed_file *file)
{
    return path_join(a, file->folder, file->name);
}

const char *listed_inode(const struct listed_file *file)
{
    return strchr(file->name, '\0') + 1;
}

const char *listed_birth(const struct listed_file *file)
{
    return strchr(listed_inode(file), '\0') + 1;
}

/* One pass over the roots. No file is held but by `visit`. */
struct walk {
    const struct removal *removal;
    void (*visit)(void *context, struct arena *scratch, const struct found_file *file);
    void *context;
    int64_t device; /* of the root in hand */
};

static void take_line(struct walk *walk, struct arena *a, const char *line)
{
    const char *path = strchr(line, '/');
    struct words f = text_split(a, path ? arena_strndup(a, line, (size_t)(path - line)) : NULL, " ");

    if (!path || f.count != 7)
        return;
    struct found_file file = {path,
                              f.items[1],
                              f.items[2],
                              (mode_t)strtoul(line, NULL, 16),
                              amount_in(f.items[3], 31),
                              amount_in(f.items[4], 62),
                              amount_in(f.items[5], 33) * 512,
                              text_int(f.items[6])};
    if (words_have(&walk->removal->roots, path))
        walk->device = text_int(file.inode);
    /* Such as a Btrfs subvolume, which is in no mount table. */
    file.is_mount = S_ISDIR(file.mode) && text_int(file.inode) != walk->device;
    walk->visit(walk->context, a, &file);
}

static size_t take_lines(void *walk, struct bytes output, bool is_last)
{
    const char *line = output.data, *stop = output.data + output.length;

    (void)is_last;
    for (const char *end; (end = memmem(line, (size_t)(stop - line), "//\n", 3)); line = end + 3) {
        SCOPED(arena_done) struct arena scratch = {0};

        take_line(walk, &scratch, arena_strndup(&scratch, line, (size_t)(end - line)));
    }
    return (size_t)(line - output.data);
}

const char *removal_root_of(const struct removal *r, const char *path)
{
    EACH (root, &r->roots)
        if (path_within(path, *root))
            return *root;
    return NULL;
}

/* -xdev alone would walk into a bind mount of the same filesystem. */
static const char *const *list_arguments(struct arena *a, const struct removal *r)
{
    struct words argv = words_of(a, WORDS(arena_printf(a, "%zu", r->roots.count)));

    words_extend(a, &argv, &r->roots);
    words_add(a, &argv, "-xdev");
    EACH (mount, &r->other_mounts)
        words_add_all(a, &argv, WORDS("-path", path_as_glob(a, *mount), "-prune", "-o"));
    return words_argv(a, &argv);
}

/* Files come and go while a folder is walked, and that is no reason to stop. */
static bool only_vanished(struct arena *a, const char *complaints)
{
    struct words lines = text_split(a, complaints, "\n");

    EACH (line, &lines)
        if (!text_ends(*line, "No such file or directory"))
            return false;
    return lines.count;
}

static bool walk_roots(struct call *c, struct walk *walk)
{
    const struct removal *r = walk->removal;
    struct output said;

    return host_run(c->w, r->host,
                    &(struct command){list_arguments(c->arena, r), removal_list_sh, .timeout_ms = 600000,
                                      .consumer = {take_lines, walk}},
                    &said) &&
           (said.status == 0 || only_vanished(c->arena, said.err.data) ||
            host_fail(c->w, r->host, "Listing the files", &said));
}

/* It shares `folder`, which may be NULL, if that is its own. Adds what it takes to `bytes`. */
static struct listed_file *pack(struct arena *a, const struct found_file *file, const char *folder,
                                size_t *bytes)
{
    const char *name = path_name(file->path);
    size_t text_bytes = strlen(name) + strlen(file->inode) + strlen(file->birth) + 3,
           folder_length = MAX((size_t)(name - file->path), 2) - 1;
    struct listed_file *listed = arena_alloc(a, sizeof *listed + text_bytes);

    if (!folder || strncmp(folder, file->path, folder_length) != 0 || folder[folder_length]) {
        folder = path_parent(a, file->path);
        *bytes += folder_length;
    }
    *listed = (struct listed_file){folder,
                                   NULL,
                                   file->size,
                                   file->disk_bytes,
                                   file->modified,
                                   (uint32_t)file->links,
                                   (uint16_t)file->mode};
    snprintf(listed->name, text_bytes, "%s%c%s%c%s", name, '\0', file->inode, '\0', file->birth);
    *bytes += sizeof *listed + text_bytes;
    return listed;
}

struct gathering {
    struct call *call;
    struct removal *removal;
    size_t bytes;
    bool refused;
};

static void gather(void *context, struct arena *scratch, const struct found_file *file)
{
    struct gathering *g = context;
    struct removal *r = g->removal;
    struct arena *a = g->call->arena;
    bool keep = false;

    if (file->is_mount)
        words_add(a, &r->other_mounts, arena_strdup(a, file->path));
    else if (!g->refused)
        g->refused = !r->look(g->call, r->context, scratch, file, &keep);
    if (!keep)
        return;
    if (g->bytes < LIST_BYTES) {
        struct listed_file *listed =
            pack(a, file, r->files.count ? r->files.items[r->files.count - 1]->folder : NULL, &g->bytes);

        *PUSH(a, &r->files) = listed;
    } else if (!r->unlisted++) {
        r->first_unlisted = arena_strdup(a, file->path);
    }
}

/* In each folder the subfolders come apart from the rest, since they go by another command. */
static int by_place(const void *one, const void *other)
{
    const struct listed_file *a = *(struct listed_file *const *)one, *b = *(struct listed_file *const *)other;
    int order = a->folder == b->folder ? 0 : strcmp(a->folder, b->folder);

    if (!order)
        order = S_ISDIR(b->mode) - S_ISDIR(a->mode);
    return order ? order : strcmp(a->name, b->name);
}

static struct listed_file *find_listed(struct arena *a, const struct removal *r, const struct found_file *file)
{
    const struct listed_file *key = pack(a, file, NULL, &(size_t){0});
    struct listed_file **found =
        r->files.count ? (struct listed_file **)bsearch((const void *)&key, (const void *)r->files.items,
                                                        r->files.count, sizeof(struct listed_file *), by_place)
                       : NULL;

    return found ? *found : NULL;
}

struct listed_file *removal_folder(struct arena *a, const struct removal *r, const char *path)
{
    return find_listed(a, r, &(struct found_file){path, "", "", S_IFDIR});
}

bool removal_list(struct call *c, struct removal *r)
{
    struct gathering gathering = {c, r};

    if (!folder_ends_load(c->w, r->host, &r->mounts))
        return false;
    EACH (mount, &r->mounts)
        if (removal_root_of(r, mount->path) && !words_have(&r->roots, mount->path))
            words_add(c->arena, &r->other_mounts, mount->path);
    if (!walk_roots(c, &(struct walk){r, gather, &gathering}) || gathering.refused)
        return false;
    SORT(&r->files, by_place);
    return true;
}

static bool go_together(const struct listed_file *one, const struct listed_file *other)
{
    return S_ISDIR(one->mode) == S_ISDIR(other->mode) && text_is(one->folder, other->folder);
}

/* For the last of the first `*left` files, which it lowers. Backwards, so that a folder comes after its
 * content. */
static struct words next_orders(struct arena *a, const struct listed_files *files, size_t *left)
{
    struct words orders = {0};

    for (size_t bytes = 0; *left && bytes < ORDERS_BYTES;) {
        const struct listed_file *first = files->items[*left - 1];
        struct words identities = {0};

        if (!first->group) {
            --*left;
            continue;
        }
        words_addf(a, &orders, "d%s", first->folder);
        bytes += strlen(first->folder);
        for (; *left && identities.count < BATCH && go_together(first, files->items[*left - 1]); --*left) {
            const struct listed_file *file = files->items[*left - 1];

            if (!file->group)
                continue;
            words_addf(a, &orders, "n%s", file->name);
            words_addf(a, &identities, "%s %s", listed_inode(file), listed_birth(file));
            bytes += strlen(file->name) + strlen(identities.items[identities.count - 1]);
        }
        words_addf(a, &orders, "%c%s", S_ISDIR(first->mode) ? 'r' : 'f', words_join(a, &identities, "\n"));
    }
    return orders;
}

static void choose_filesystems(struct arena *a, struct removal *r)
{
    struct lookup mounted = mounts_by_path(a, r->mounts);
    struct word_set devices = {0}, tops = {0};

    EACH (each, &r->files) {
        char device[24];

        snprintf(device, sizeof device, "%" PRId64, text_int(listed_inode(*each)));
        if (!(*each)->group || set_has(&devices, device))
            continue;
        set_add(a, &devices, arena_strdup(a, device));
        const char *top = listed_path(a, *each);
        while (!text_is(top, "/") && !lookup_find(&mounted, top))
            top = path_parent(a, top);
        set_add(a, &tops, top);
    }
    r->space = (struct free_space){r->host, tops.words};
}

struct stock {
    const struct removal *removal;
    size_t left;
};

static void count_if_left(void *context, struct arena *scratch, const struct found_file *file)
{
    struct stock *stock = context;
    const struct listed_file *was = find_listed(scratch, stock->removal, file);

    stock->left +=
        was && was->group && text_is(listed_inode(was), file->inode) && text_is(listed_birth(was), file->birth);
}

/* Looks again, and puts what is gone and what came back into the result. */
static bool take_stock(struct call *c, const struct removal *r, size_t *ret_left, int64_t *ret_freed)
{
    struct stock stock = {r};

    if (!walk_roots(c, &(struct walk){r, count_if_left, &stock}))
        return false;
    *ret_left = stock.left;
    put_int(c->result, "deleted", (int64_t)(r->count - MIN(*ret_left, r->count)));
    return free_space_after(c, &r->space, *ret_left ? 0 : r->frees, ret_freed);
}

/* `*complaint` gets the first reason why a file did not go. */
static bool delete_some(struct call *c, const struct removal *r, size_t *left, const char **complaint)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct words orders = next_orders(&scratch, &r->files, left);
    struct work deleting = *c->w;
    struct output said;

    deleting.arena = &scratch;
    if (!orders.count)
        return true;
    if (!host_run(&deleting, r->host,
                  &(struct command){words_argv(&scratch, &orders), removal_delete_sh, .timeout_ms = 1800000,
                                    .changes = true},
                  &said))
        return work_adopt(c->w, &deleting.failure);
    if (said.status == FILE_MOVED_STATUS)
        return fail(
            c->w, ERR_CONFLICT,
            "A file or folder on %s was moved or replaced meanwhile, so the deletion stopped there. Some "
            "of the listed files may be gone." NEXT "Ask for a new plan.",
            r->host->name);
    if (said.status != 0 && !*complaint)
        *complaint = text_trim(c->arena, arena_strndup(&scratch, said.err.data, strcspn(said.err.data, "\n")));
    return true;
}

bool removal_run(struct call *c, struct removal *r)
{
    const char *complaint = NULL;
    size_t left = r->files.count;
    int64_t freed;

    choose_filesystems(c->arena, r);
    if (!free_space_before(c, &r->space))
        return false;
    for (bool began = false; left; began = true) {
        if (began)
            progress(c, (int)(100 - 100 * left / r->files.count), "Deleting on %s.", r->host->name);
        if (!delete_some(c, r, &left, &complaint))
            return began && c->w->failure.code != ERR_CONFLICT
                       ? fail(c->w, c->w->failure.code,
                              "Some of the files are gone. %s" NEXT "A new plan shows what is left.",
                              c->w->failure.message)
                       : false;
    }
    if (!complaint)
        return true;
    take_stock(c, r, &left, &freed);
    return fail(c->w, ERR_FAILED, "Not all could be deleted on %s: %s" NEXT "A new plan shows what is left.",
                r->host->name, complaint);
}

bool removal_verify(struct call *c, struct removal *r)
{
    size_t left;
    int64_t freed;

    if (!take_stock(c, r, &left, &freed))
        return false;
    if (left)
        return fail(c->w, ERR_FAILED, "%zu of the %zu are still there." NEXT "A new plan shows which.", left,
                    r->count);
    say(c, "Deleted %zu item%s on %s; free space grew by %s.", r->count, plural(r->count), r->host->name,
        text_size(c->arena, freed));
    if (r->unlisted)
        note(c, "More are left than one plan holds. Make the same call again.");
    return true;
}
