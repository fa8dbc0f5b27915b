/*
 * The usual things that fill a disk. But for Docker's images they are plain files, and are deleted as such:
 * journalctl and the package managers would not say beforehand what they take, or keep to it.
 */
#include "base/path.h"
#include "gate/paths.h"
#include "toolsets/linux/docker_images.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/removal.h"

#define SPARED_SHOWN 10

struct reclaim_args {
    const struct host *host;
    const char *what, *older_than;
    struct removal removal;
    struct words spared;
    struct image_removal images;
};

struct kind {
    const char *what, *thing;
    const char *const *folders;
    bool (*picks)(struct arena *a, const struct found_files *all, const char *path);
    bool comes_again; /* it can be downloaded, so no data is destroyed */
};

static bool is_archived_journal(struct arena *a, const struct found_files *all, const char *path)
{
    (void)a, (void)all;
    return text_matches_any(path_name(path), WORDS("*@*-*-*.journal", "*@*.journal~"));
}

static bool is_package(struct arena *a, const struct found_files *all, const char *path)
{
    (void)a, (void)all;
    return text_matches_any(path, WORDS("*.deb", "*.rpm", "*.drpm", "*.apk"));
}

static int path_against_file(const void *path, const void *file)
{
    return strcmp(path, ((const struct found_file *)file)->path);
}

/* A number at the end is no proof: log.10.0.0.7 is a live log, and mysql-bin.000007 is none at all. */
static bool is_rotated_log(struct arena *a, const struct found_files *all, const char *path)
{
    char *stem = arena_strdup(a, path), *end = strrchr(stem, '.');
    bool is_packed = text_in(end, WORDS(".gz", ".xz", ".bz2", ".zst", ".lz4"));

    if (end && is_packed)
        *end = '\0';
    for (end = stem + (path_name(stem) - stem); *end; end++)
        if (text_matches_any(end, WORDS(".[0-9]", ".[1-9][0-9]", ".[1-9][0-9][0-9]", ".old")) ||
            (text_matches_any(end, WORDS("[-.]20[0-9][0-9][01][0-9][0-3][0-9]*",
                                         "[-.]20[0-9][0-9]-[01][0-9]-[0-3][0-9]*")) &&
             !end[1 + strspn(end + 1, DIGITS "-")]))
            break;
    if (!*end)
        return false;
    *end = '\0';
    /* Without the live log beside it, a dated file may be today's. */
    return bsearch(stem, all->items, all->count, sizeof *all->items, path_against_file) ||
           (text_ends(stem, "log") && is_packed);
}

static const struct kind kinds[] = {
    {"journal", "archived journal file", WORDS("/var/log/journal", "/run/log/journal"), is_archived_journal},
    {"rotated_logs", "rotated log", WORDS("/var/log"), is_rotated_log},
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
        target_add(c, RESOURCE_SERVICE, a->host, "docker.service")->bystander = true;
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

static bool pick_files(struct call *c, struct reclaim_args *a, const struct kind *kind)
{
    struct removal *r = &a->removal;
    int64_t before_ms = moment_ms(a->older_than);
    const char *const *protected;
    struct word_set folders = {0};

    if (!removal_protected_paths(c, a->host, &protected))
        return false;
    EACH (file, &r->files) {
        if (file->opened && text_ends(file->path, "/archives/lock"))
            plan_block(c, "apt is at work on %s, and may need these packages. Wait for it.", a->host->name);
        if (file->is_mount)
            spare(c, a, file->path, "is another mount");
        if (!S_ISREG(file->mode) || !kind->picks(c->arena, &r->files, file->path) ||
            (a->older_than && file->modified >= before_ms / 1000))
            continue;
        if (path_covered_by(file->path, protected) || path_is_secret(c->arena, c->config, file->path))
            spare(c, a, file->path, "is protected");
        else if (file->opened)
            spare(c, a, file->path, arena_printf(c->arena, "is held open by pid %" PRId64, file->opened->pid));
        else
            set_add(c->arena, &folders, file->group = path_parent(c->arena, file->path));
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
    if (!files_resolve(&(struct looker){c->w, a->host}, &folders, &real))
        return false;
    EACH (folder, &real)
        words_add_once(c->arena, &r->roots, *folder);
    if (!removal_list(c, r))
        return false;
    removal_find_holders(c, r);
    if (!pick_files(c, a, kind) || !removal_plan(c, r))
        return false;
    plan_describe(c, "Delete %zu %s%s on %s, which frees %s.", r->count, kind->thing, plural(r->count),
                  a->host->name, text_size(c->arena, r->frees));
    if (a->spared.count)
        (r->count ? plan_warn : note)(c, "These stay: %s.", words_join(c->arena, &a->spared, "; "));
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
           {FIELD(struct reclaim_args, older_than), .syntax = syntax_moment, .help = "Such as 7d."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
