#include "toolsets/linux/removal.h"

#include "base/path.h"
#include "toolsets/linux/kernel.h"
#include "transport/survey.h"

#define MOVED_STATUS 75
#define BATCH 200
#define IDENTITY "%d:%i %.9W"

/* $1 roots follow, and then find's tests. A name can hold a newline and never "//", so "//\n" ends a line. */
static const char list_script[] =
    "roots=$1; shift\n"
    "for word; do shift; if [ $((roots -= 1)) -lt 0 ] || [ -e \"$word\" ] || [ -h \"$word\" ]; then "
    "set -- \"$@\" \"$word\"; fi; done\n"
    "case $1 in /*) find \"$@\" -exec stat -c '%f " IDENTITY " %h %s %b %Y %n//' {} +;; esac";

/*
 * Reads orders: `d` enters a folder, `n` adds a name, and `f` or `r` deletes the names as files or as empty
 * folders, if their identities are the ones that follow.
 */
static const char delete_script[] =
    "status=0\n"
    "while IFS= read -r line; do\n"
    "  word=${line#?}\n"
    "  case $word in *\\\\*) word=$(printf %b. \"$word\"); word=${word%.};; esac\n"
    "  case $line in\n"
    "  d*) cd -P -- \"$word\" && [ \"$PWD\" = \"$word\" ] || exit 75;;\n"
    "  n*) set -- \"$@\" \"./$word\";;\n"
    "  *) [ \"$(stat -c '" IDENTITY "' \"$@\")\" = \"$word\" ] || exit 75\n"
    "    case $line in f*) rm -f \"$@\";; r*) rmdir \"$@\";; esac || status=1; set --;;\n"
    "  esac\n"
    "done; exit $status";

static void take_line(struct arena *a, const char *line, struct found_files *files)
{
    const char *path = strchr(line, '/');
    struct words f = text_split(a, path ? arena_strndup(a, line, (size_t)(path - line)) : NULL, " ");

    if (path && f.count == 7)
        *PUSH(a, files) = (struct found_file){path,
                                              f.items[1],
                                              f.items[2],
                                              (mode_t)strtoul(line, NULL, 16),
                                              text_int(f.items[3]),
                                              amount_in(f.items[4], 62),
                                              amount_in(f.items[5], 36) * 512,
                                              text_int(f.items[6])};
}

static const char *root_of(const struct removal *r, const char *path)
{
    EACH (root, &r->roots)
        if (path_within(path, *root))
            return *root;
    return NULL;
}

/* -xdev alone would walk into a bind mount of the same filesystem. */
static const char *const *list_arguments(struct arena *a, const struct removal *r, struct found_files *mounts)
{
    struct words argv = words_of(a, WORDS(arena_printf(a, "%zu", r->roots.count)));

    words_add_all(a, &argv, words_argv(a, &r->roots));
    words_add(a, &argv, "-xdev");
    EACH (mount, &r->mounts)
        if (root_of(r, mount->path) && !words_have(&r->roots, mount->path)) {
            words_add_all(a, &argv, WORDS("-path", path_as_glob(a, mount->path), "-prune", "-o"));
            *PUSH(a, mounts) = (struct found_file){mount->path, "", "", .is_mount = true};
        }
    return words_argv(a, &argv);
}

/* Such as a Btrfs subvolume, which is in no mount table. */
static void mark_other_filesystems(const struct removal *r, struct found_files *files)
{
    const char *top = "";

    EACH (file, files)
        if (words_have(&r->roots, file->path))
            top = file->inode;
        else if (S_ISDIR(file->mode))
            file->is_mount = strncmp(file->inode, top, strcspn(top, ":") + 1) != 0;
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

static bool list_files(struct call *c, const struct removal *r, struct found_files *ret)
{
    struct arena *a = c->arena;
    struct output said;

    *ret = (struct found_files){0};
    if (!host_run(
            c->w, r->host,
            &(struct command){list_arguments(a, r, ret), list_script, .timeout_ms = 120000, .limit = 48 * MIB},
            &said))
        return false;
    for (const char *line = said.out.data, *end; ret->count <= REMOVAL_LIMIT && (end = strstr(line, "//\n"));
         line = end + 3)
        take_line(a, arena_strndup(a, line, (size_t)(end - line)), ret);
    if (said.truncated || ret->count > REMOVAL_LIMIT)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "There are more files in %s than the %d that one plan can list." NEXT
                    "Delete them a subfolder at a time; file_list with sort: inodes counts them.",
                    words_join(a, &r->roots, ", "), REMOVAL_LIMIT);
    mark_other_filesystems(r, ret);
    return said.status == 0 || only_vanished(a, said.err.data) ||
           host_fail(c->w, r->host, "Listing the files", &said);
}

static int by_path(const void *one, const void *other)
{
    return strcmp(((const struct found_file *)one)->path, ((const struct found_file *)other)->path);
}

bool removal_list(struct call *c, struct removal *r)
{
    struct survey *s = survey_new(c->w, r->host);

    survey_want_files(s, WORDS("/proc/mounts"));
    if (!survey_take(s, 0))
        return false;
    r->mounts = parse_mounts(c->arena, survey_file(s, "/proc/mounts"));
    if (!r->mounts.count)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s shows no mounts, so where a folder ends cannot be told." NEXT "Check its /proc.",
                    r->host->name);
    if (!list_files(c, r, &r->files))
        return false;
    if (r->files.count)
        qsort(r->files.items, r->files.count, sizeof *r->files.items, by_path);
    return true;
}

static void add_order(struct buf *orders, char order, const char *word)
{
    buf_char(orders, order);
    for (; *word; word++)
        if (*word == '\\' || *word == '\n')
            buf_add(orders, *word == '\n' ? "\\n" : "\\\\");
        else
            buf_char(orders, *word);
    buf_char(orders, '\n');
}

static bool go_together(const struct found_file *one, const struct found_file *other)
{
    size_t folder = (size_t)(path_name(one->path) - one->path);

    return S_ISDIR(one->mode) == S_ISDIR(other->mode) && path_name(other->path) == other->path + folder &&
           strncmp(one->path, other->path, folder) == 0;
}

/* Backwards, so that a folder comes after its content. */
static struct bytes orders_for(struct arena *a, const struct found_files *files)
{
    struct buf orders = {a};

    for (size_t left = files->count; left;) {
        const struct found_file *first = &files->items[left - 1];
        struct words identities = {0};

        if (!first->group) {
            left--;
            continue;
        }
        add_order(&orders, 'd', path_parent(a, first->path));
        for (; left && identities.count < BATCH && go_together(first, &files->items[left - 1]); left--) {
            const struct found_file *file = &files->items[left - 1];

            if (!file->group)
                continue;
            add_order(&orders, 'n', path_name(file->path));
            words_add(a, &identities, arena_printf(a, "%s %s", file->inode, file->birth));
        }
        add_order(&orders, S_ISDIR(first->mode) ? 'r' : 'f', words_join(a, &identities, "\n"));
    }
    return buf_bytes(&orders);
}

static void choose_filesystems(struct arena *a, struct removal *r)
{
    struct lookup mounted = mounts_by_path(a, r->mounts);
    struct word_set devices = {0}, tops = {0};

    EACH (file, &r->files) {
        const char *top = file->path;

        if (!file->group || !set_add(a, &devices, arena_strndup(a, file->inode, strcspn(file->inode, ":"))))
            continue;
        while (!text_is(top, "/") && !lookup_find(&mounted, top))
            top = path_parent(a, top);
        set_add(a, &tops, top);
    }
    r->space = (struct free_space){r->host, tops.words};
}

/* Looks again, and puts what is gone and what came back into the result. */
static bool take_stock(struct call *c, const struct removal *r, size_t *ret_left, int64_t *ret_freed)
{
    struct found_files now;

    *ret_left = 0;
    if (!list_files(c, r, &now))
        return false;
    EACH (file, &now) {
        const struct found_file *was = bsearch(file, r->files.items, r->files.count, sizeof *file, by_path);

        *ret_left += was && was->group && text_is(was->inode, file->inode) && text_is(was->birth, file->birth);
    }
    put_int(c->result, "deleted", (int64_t)(r->count - MIN(*ret_left, r->count)));
    return free_space_after(c, &r->space, *ret_left ? 0 : r->frees, ret_freed);
}

bool removal_run(struct call *c, struct removal *r)
{
    struct output said;
    size_t left;
    int64_t freed;

    choose_filesystems(c->arena, r);
    if (!free_space_before(c, &r->space) ||
        !host_run(c->w, r->host,
                  &(struct command){NULL, delete_script, orders_for(c->arena, &r->files), .timeout_ms = 1800000,
                                    .changes = true},
                  &said))
        return false;
    if (said.status == 0)
        return true;
    if (said.status == MOVED_STATUS)
        return fail(
            c->w, ERR_CONFLICT,
            "A file or folder on %s was moved or replaced meanwhile, so the deletion stopped there. Some "
            "of the listed files may be gone." NEXT "Ask for a new plan.",
            r->host->name);
    take_stock(c, r, &left, &freed);
    return fail(c->w, ERR_FAILED, "Not all could be deleted on %s: %s" NEXT "A new plan shows what is left.",
                r->host->name,
                text_trim(c->arena, arena_strndup(c->arena, said.err.data, strcspn(said.err.data, "\n"))));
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
    return true;
}
