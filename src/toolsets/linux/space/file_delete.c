#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "host/files/system_paths.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/space/removal.h"

struct delete_args {
    const struct host *host;
    struct words paths;
    const char *older_than;
    int64_t before_seconds;
    struct words real; /* for each of `paths` */
    struct protected_paths protected;
    struct lookup guarded; /* the system's trees and the protected paths, by inode */
    json_t *root_modes;    /* of those that were found */
    struct removal removal;
};

static bool refuse_system(struct call *c, const char *path, const char *what)
{
    return deny(c->w, "system_path",
                "%s is %s, so it is not deleted." NEXT
                "No approval changes that. space_reclaim frees the journal, package caches, old logs and "
                "Docker images.",
                path, what);
}

static bool judge_name(struct call *c, struct arena *a, const char *path)
{
    if (path_is_secret(a, c->config, path))
        return deny(c->w, "files.secret",
                    "%s is a secret, so it is not deleted, nor is a folder that holds it." NEXT
                    "No approval changes that. Name the other files.",
                    path);
    if (path_is_system(a, path))
        return refuse_system(c, path, "part of the system");
    return !path_is_live_data(path) || refuse_system(c, path, "part of a database or of a guest's disk");
}

/* A system folder may be a link to another disk, or be mounted a second time. */
static bool judge_other_names(struct call *c, const struct host *host, const char *root, bool is_link)
{
    struct words trees = words_of(c->arena, system_trees), secrets = {0};
    const char *path = is_link ? path_parent(c->arena, root) : root, *tree = NULL, *secret;

    for (const char *const *one = c->config->secret; *one; one++)
        if (**one == '/')
            words_add(c->arena, &secrets, *one);
    if ((!path_is_scratch(root) && !file_same_as(c->w, host, path, &trees, !is_link, &tree)) ||
        !file_same_as(c->w, host, path, &secrets, !is_link, &secret))
        return false;
    if (tree)
        return refuse_system(c, root, arena_printf(c->arena, "a way to %s, which is part of the system", tree));
    return !secret || judge_name(c, c->arena, secret);
}

/* The last name is not resolved: of a link, the link goes. */
static bool resolve_names(struct call *c, struct delete_args *a)
{
    struct words folders = {0};

    EACH (path, &a->paths) {
        const char *clean = path_clean(c->arena, *path);

        if (!judge_name(c, c->arena, clean))
            return false;
        if (strstr(*path, "/../") || text_ends(*path, "/.."))
            return fail(c->w, ERR_INVALID_ARGUMENT,
                        "Where the .. in %s leads depends on links." NEXT "Write the path without it.", *path);
        words_add(c->arena, &folders, path_parent(c->arena, *path = clean));
    }
    if (!files_resolve(&(struct file_view){c->w, a->host}, &folders, &a->real))
        return false;
    for (size_t i = 0; i < a->real.count; i++)
        if (!judge_name(c, c->arena,
                        a->real.items[i] = path_join(c->arena, a->real.items[i], path_name(a->paths.items[i]))))
            return false;
    return true;
}

static bool is_outermost(const struct words *paths, const char *path)
{
    EACH (other, paths)
        if (path_within(path, *other) && !text_is(path, *other))
            return false;
    return true;
}

static bool resolve(struct call *c, void *args)
{
    struct delete_args *a = args;

    a->removal.host = a->host;
    if (!resolve_names(c, a))
        return false;
    for (size_t i = 0; i < a->real.count; i++) {
        const char *real = a->real.items[i];

        if (!is_outermost(&a->real, real) || words_have(&a->removal.roots, real))
            continue;
        struct target *target = target_add(c, RESOURCE_PATH, a->host, real);
        target->takes_down = true;
        words_add(c->arena, &target->aliases, a->paths.items[i]);
        words_add(c->arena, &a->removal.roots, real);
    }
    return true;
}

static bool judge_root(struct call *c, const struct delete_args *a, const char *root)
{
    const struct removal *r = &a->removal;

    EACH (mount, &r->mounts)
        if (text_is(mount->path, root))
            return fail(c->w, ERR_PRECONDITION_FAILED,
                        "A filesystem is mounted at %s." NEXT "Name the files or folders in it.", root);
    if (get(a->root_modes, root))
        return judge_other_names(c, r->host, root, S_ISLNK(get_int(a->root_modes, root)));
    return fail(c->w, ERR_NOT_FOUND,
                "There is no %s on %s." NEXT "Wildcards are not expanded. file_list shows what is in %s.", root,
                r->host->name, path_parent(c->arena, root));
}

/* A folder deep inside may be mounted elsewhere as a system folder or a protected one. */
static void find_guarded_inodes(struct call *c, struct delete_args *a)
{
    struct words paths = words_of(c->arena, system_trees);
    json_t *seen;

    words_add_all(c->arena, &paths, a->protected.globs);
    if (!files_stat(&(struct file_view){c->w, a->host}, &paths, &seen)) {
        plan_warn(c, "Whether a part of it is mounted elsewhere is not known. %s", work_clear_error(c->w));
        return;
    }
    EACH (path, &paths)
        lookup_add(c->arena, &a->guarded, get_text(get(seen, *path), "id"), *path);
}

/* The gate sees only the named paths, and a pattern may cover something deep inside one. */
static bool judge_file(struct call *c, void *args, struct arena *brief, const struct found_file *file,
                       bool *ret_keep)
{
    struct delete_args *a = args;
    const char *same = S_ISDIR(file->mode) || file->links == 1 ? lookup_find(&a->guarded, file->inode) : NULL;

    if (words_have(&a->removal.roots, file->path))
        put_int(a->root_modes, file->path, file->mode);
    if (same)
        return protected_paths_cover(&a->protected, same)
                   ? protection_refuse(c, "delete", same)
                   : refuse_system(c, file->path, arena_printf(brief, "%s under another name", same));
    for (size_t i = 0; i < a->real.count; i++) {
        if (!path_within(file->path, a->real.items[i]))
            continue;
        const char *spelt =
            arena_printf(brief, "%s%s", a->paths.items[i], file->path + strlen(a->real.items[i]));
        if (protected_paths_cover(&a->protected, file->path) || protected_paths_cover(&a->protected, spelt))
            return protection_refuse(c, "delete", spelt);
        if (!judge_name(c, brief, file->path) || (!text_is(spelt, file->path) && !judge_name(c, brief, spelt)))
            return false;
    }
    *ret_keep = !a->older_than || (S_ISREG(file->mode) && file->modified < a->before_seconds);
    return true;
}

static void group_by_root(struct removal *r)
{
    EACH (file, &r->files) {
        SCOPED(arena_done) struct arena brief = {0};

        (*file)->group = removal_root_of(r, listed_path(&brief, *file));
    }
}

static void spare_folders_above(struct arena *a, struct removal *r, const char *path)
{
    for (struct listed_file *folder;
         (folder = removal_folder(a, r, path = path_parent(a, path))) && folder->group;)
        folder->group = NULL;
}

static bool plan(struct call *c, void *args)
{
    struct delete_args *a = args;
    struct removal *r = &a->removal;

    if (!protected_paths_find(c, a->host, &a->protected))
        return false;
    find_guarded_inodes(c, a);
    a->root_modes = new_object(c->arena);
    a->before_seconds = moment_ms(a->older_than) / 1000;
    r->look = judge_file;
    r->context = a;
    if (!removal_list(c, r))
        return false;
    EACH (root, &r->roots)
        if (!judge_root(c, a, *root))
            return false;
    group_by_root(r);
    EACH (mount, &r->other_mounts) {
        plan_warn(c, "%s is another mount. It stays as it is, and so do the folders above it.", *mount);
        spare_folders_above(c->arena, r, *mount);
    }
    /* The listing goes depth first, so no other folder is cut in two. */
    if (r->first_unlisted)
        spare_folders_above(c->arena, r, r->first_unlisted);
    removal_find_holders(c, r);
    if (!removal_plan(c, r))
        return false;
    plan_describe(c, "Delete %s%s on %s: %zu item%s, which frees %s.",
                  a->older_than ? arena_printf(c->arena, "the files older than %s in ", a->older_than) : "",
                  r->roots.count == 1 ? r->roots.items[0] : arena_printf(c->arena, "%zu paths", r->roots.count),
                  a->host->name, r->count, plural(r->count), text_size(c->arena, r->frees));
    if (!r->count)
        plan_nothing_to_do(c, a->older_than ? "No file in there is that old."
                                            : "There is nothing but other mounts in there.");
    return true;
}

static bool run(struct call *c, void *args)
{
    return removal_run(c, &((struct delete_args *)args)->removal);
}

static bool verify(struct call *c, void *args)
{
    return removal_verify(c, &((struct delete_args *)args)->removal);
}

const struct tool tool_file_delete = {
    .name = "file_delete",
    .summary = "Delete files or whole folders for good. Works on a full disk.",
    .example = "{\"host\":\"local\",\"paths\":[\"/var/tmp/dump.sql\"]}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_DESTROYS,
    PARAMS(struct delete_args, {HOST_FIELD(struct delete_args)},
           {FIELD(struct delete_args, paths), .aliases = WORDS("path"), .required = true, .min = 1, .max = 100,
            .syntax = syntax_path, .names = RESOURCE_PATH, .help = "Absolute, no wildcards; at most 100."},
           {FIELD(struct delete_args, older_than), .narrows = true, .syntax = syntax_moment,
            .help = "Such as 7d: only such files go."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
