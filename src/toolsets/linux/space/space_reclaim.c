/*
 * The usual things that fill a disk. But for Docker's images they are plain files, and are deleted as such:
 * journalctl and the package managers would not say beforehand what they take, or keep to it.
 */
#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/space/docker_images.h"
#include "toolsets/linux/space/removal.h"

#define SPARED_SHOWN 10
#define FOLDER_LIMIT 2000 /* each is a target with a lock */
#define CROWD 10000       /* so many other files in one folder are worth a word */
#define LIVE_LOGS_AT_ONCE 2000

struct reclaim_args {
    const struct host *host;
    const char *what, *older_than;
    struct removal removal;
    const struct kind *kind;
    int64_t before_ms;
    struct words spared;
    struct buf folder; /* in hand, with how many of its files are not of the kind */
    size_t others;
    const char *crowded, *apt_lock; /* the latter is an inode */
    struct image_removal images;
};

struct kind {
    const char *what, *thing;
    const char *const *folders;
    bool (*picks)(struct arena *a, const char *name);
    bool comes_again; /* it can be downloaded, so no data is destroyed */
};

static bool is_archived_journal(struct arena *a, const char *name)
{
    (void)a;
    return text_matches_any(name, WORDS("*@*-*-*.journal", "*@*.journal~"));
}

static bool is_package(struct arena *a, const char *name)
{
    (void)a;
    return text_matches_any(name, WORDS("*.deb", "*.rpm", "*.drpm", "*.apk"));
}

static bool is_packed(const char *name)
{
    return text_in(strrchr(name, '.'), WORDS(".gz", ".xz", ".bz2", ".zst", ".lz4"));
}

/* The name of the log that this one would have been rotated from, or NULL. */
static const char *live_name_of(struct arena *a, const char *name)
{
    char *stem = arena_strndup(a, name, is_packed(name) ? (size_t)(strrchr(name, '.') - name) : strlen(name));

    for (char *end = stem + (*stem != '\0'); (end = strpbrk(end, "-.")); end++)
        if (text_matches_any(end, WORDS(".[0-9]", ".[1-9][0-9]", ".[1-9][0-9][0-9]", ".old")) ||
            (text_matches_any(end, WORDS("[-.]20[0-9][0-9][01][0-9][0-3][0-9]*",
                                         "[-.]20[0-9][0-9]-[01][0-9]-[0-3][0-9]*")) &&
             !end[1 + strspn(end + 1, DIGITS "-")])) {
            *end = '\0';
            return stem;
        }
    return NULL;
}

static bool may_be_rotated_log(struct arena *a, const char *name)
{
    return live_name_of(a, name) != NULL;
}

static const struct kind kinds[] = {
    {"journal", "archived journal file", WORDS("/var/log/journal", "/run/log/journal"), is_archived_journal},
    {"rotated_logs", "rotated log", WORDS("/var/log"), may_be_rotated_log},
    {"package_cache", "downloaded package",
     WORDS("/var/cache/apt/archives", "/var/cache/dnf", "/var/cache/libdnf5", "/var/cache/yum",
           "/var/cache/zypp/packages", "/var/cache/apk"),
     is_package, true},
};

/* NULL for Docker's images. */
static const struct kind *kind_of(const struct reclaim_args *a)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (text_is(a->what, kinds[i].what))
            return &kinds[i];
    return NULL;
}

static bool resolve(struct call *c, void *args)
{
    const struct reclaim_args *a = args;
    const struct kind *kind = kind_of(a);

    target_add(c, RESOURCE_OTHER, a->host, a->what);
    if (!kind)
        target_add(c, RESOURCE_SERVICE, a->host, "docker.service")->affected_only = true;
    if (!kind || !kind->comes_again)
        plan_destroys(c);
    return true;
}

static void spare(struct call *c, struct reclaim_args *a, const char *path, const char *why)
{
    if (a->spared.count <= SPARED_SHOWN)
        words_add(c->arena, &a->spared,
                  a->spared.count < SPARED_SHOWN ? arena_printf(c->arena, "%s %s", path, why) : "and more");
}

/* What a program leaves by the hundred thousand is seldom of the kind, and takes the inodes all the same. */
static void count_other(struct call *c, struct reclaim_args *a, const char *folder)
{
    if (!text_is(folder, buf_text(&a->folder))) {
        buf_truncate(&a->folder, 0);
        buf_add(&a->folder, folder);
        a->others = 0;
    }
    if (++a->others == CROWD && !a->crowded)
        a->crowded = arena_strdup(c->arena, folder);
}

static bool look(struct call *c, void *args, struct arena *scratch, const struct found_file *file,
                 bool *ret_keep)
{
    struct reclaim_args *a = args;

    if (S_ISREG(file->mode) && a->kind->picks(scratch, path_name(file->path)))
        *ret_keep = !a->older_than || file->modified < a->before_ms / 1000;
    else if (text_ends(file->path, "/archives/lock"))
        a->apt_lock = arena_strdup(c->arena, file->inode);
    else
        count_other(c, a, path_parent(scratch, file->path));
    return true;
}

/*
 * A number at the end is no proof: log.10.0.0.7 is a live log, and without the live log beside it, a dated file
 * may be today's. This takes the group from those among `some` that have none.
 */
static bool require_live_logs(struct call *c, const struct host *host, const struct listed_files *some)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work asking = *c->w;
    struct words logs = {0};
    struct output said;

    asking.arena = &scratch;
    EACH (file, some)
        words_add(&scratch, &logs, path_join(&scratch, (*file)->folder, live_name_of(&scratch, (*file)->name)));
    if (!host_must(&asking, host, &(struct command){words_argv(&scratch, &logs), paths_exist_sh}, &said))
        return work_adopt(c->w, &asking.failure);
    for (size_t i = 0; i < logs.count; i++)
        if (!(i < said.out.length && said.out.data[i] == 'y') &&
            !(text_ends(logs.items[i], "log") && is_packed(some->items[i]->name)))
            some->items[i]->group = NULL;
    return true;
}

static bool may_go(struct call *c, struct reclaim_args *a, const struct listed_file *file,
                   const struct protected_paths *protected)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *path = listed_path(&scratch, file);

    if (protected_paths_cover(protected, path) || path_is_secret(&scratch, c->config, path))
        spare(c, a, path, "is protected");
    else if (file->is_open)
        spare(c, a, path,
              arena_printf(&scratch, "is held open by pid %" PRId64, removal_holder(&a->removal, file)->pid));
    else
        return true;
    return false;
}

static bool pick_files(struct call *c, struct reclaim_args *a)
{
    struct removal *r = &a->removal;
    struct protected_paths protected;
    struct word_set folders = {0};

    if (!protected_paths_find(c, a->host, &protected))
        return false;
    if (a->apt_lock && lookup_find(&r->open_by_inode, a->apt_lock))
        plan_block(c, "apt is at work on %s, and may need these packages. Wait for it.", a->host->name);
    EACH (mount, &r->other_mounts)
        spare(c, a, *mount, "is another mount");
    EACH (file, &r->files)
        (*file)->group = (*file)->folder;
    for (size_t at = 0; a->kind->picks == may_be_rotated_log && at < r->files.count; at += LIVE_LOGS_AT_ONCE)
        if (!require_live_logs(
                c, a->host,
                &(struct listed_files){r->files.items + at, MIN(r->files.count - at, LIVE_LOGS_AT_ONCE)}))
            return false;
    EACH (each, &r->files) {
        struct listed_file *file = *each;

        if (!file->group || !may_go(c, a, file, &protected)) {
            file->group = NULL;
        } else if (folders.words.count < FOLDER_LIMIT || set_has(&folders, file->folder)) {
            set_add(c->arena, &folders, file->folder);
        } else {
            file->group = NULL;
            r->unlisted++;
        }
    }
    EACH (folder, &folders.words)
        target_add(c, RESOURCE_PATH, a->host, *folder);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct reclaim_args *a = args;
    const struct kind *kind = kind_of(a);
    struct removal *r = &a->removal;
    struct words real;

    r->host = a->images.space.host = a->host;
    if (!kind)
        return images_plan(c, &a->images, moment_ms(a->older_than));
    struct words folders = words_of(c->arena, kind->folders);
    if (!files_resolve(&(struct file_view){c->w, a->host}, &folders, &real))
        return false;
    EACH (folder, &real)
        words_add_once(c->arena, &r->roots, *folder);
    a->kind = kind;
    a->before_ms = moment_ms(a->older_than);
    a->folder.arena = c->arena;
    r->look = look;
    r->context = a;
    if (!removal_list(c, r))
        return false;
    removal_find_holders(c, r);
    if (!pick_files(c, a) || !removal_plan(c, r))
        return false;
    plan_describe(c, "Delete %zu %s%s on %s, which frees %s.", r->count, kind->thing, plural(r->count),
                  a->host->name, text_size(c->arena, r->frees));
    if (a->spared.count)
        (r->count ? plan_warn : note)(c, "These stay: %s.", words_join(c->arena, &a->spared, "; "));
    if (a->crowded)
        note(c,
             "%s holds over 10,000 other files. If they are not needed, file_delete takes the old ones or all.",
             a->crowded);
    if (!r->count)
        plan_nothing_to_do(c, "%s has no %s that may go.", a->host->name, kind->thing);
    return true;
}

static bool run(struct call *c, void *args)
{
    struct reclaim_args *a = args;

    return kind_of(a) ? removal_run(c, &a->removal) : images_run(c, &a->images);
}

static bool verify(struct call *c, void *args)
{
    struct reclaim_args *a = args;

    return kind_of(a) ? removal_verify(c, &a->removal) : images_verify(c, &a->images);
}

const struct tool tool_space_reclaim = {
    .name = "space_reclaim",
    .summary = "Free disk space from archived logs, downloaded packages or unused images.",
    .example = "{\"host\":\"local\",\"what\":\"journal\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct reclaim_args, {HOST_FIELD(struct reclaim_args)},
           {FIELD(struct reclaim_args, what), .required = true,
            .choices = WORDS("journal", "package_cache", "rotated_logs", "docker_images"),
            .help = "What goes."},
           {FIELD(struct reclaim_args, older_than), .narrows = true, .syntax = syntax_moment,
            .help = "Such as 7d."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
