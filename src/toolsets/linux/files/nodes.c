#include "toolsets/linux/files/nodes.h"

#include "base/formats/path.h"
#include "host/files/file_risks.h"
#include "host/files/folder_ends.h"

#define NODES_LIMIT 100000
#define LINE_END "//\n"

bool location_find(struct call *c, const struct host *host, const char *spelt, bool follows,
                   struct location *ret)
{
    *ret = (struct location){host, path_clean(c->arena, spelt)};
    if (strstr(spelt, "/../") || text_ends(spelt, "/.."))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "Where the .. in %s leads depends on links." NEXT "Write the path without it.", spelt);
    struct file_info itself = {ret->spelt};
    if ((follows && !file_inspect(c->w, host, ret->spelt, &itself)) ||
        !file_inspect(c->w, host, path_parent(c->arena, itself.path), &ret->folder))
        return false;
    ret->path = path_clean(c->arena, path_join(c->arena, ret->folder.path, path_name(itself.path)));
    if (path_covered_by(ret->path, WORDS("/proc", "/sys")))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s is an interface of the kernel, not a file." NEXT "Name a file on a disk.", ret->path);
    const struct file_info *hidden = itself.obstacle ? &itself : &ret->folder;
    return !hidden->obstacle || path_require_file(c, host, hidden);
}

struct target *location_target(struct call *c, const struct location *at)
{
    struct target *target = target_add(c, RESOURCE_PATH, at->host, at->path);
    const char *unit = unit_configured_by(c->arena, at->path);

    words_add(c->arena, &target->aliases, at->spelt);
    if (unit || (unit = unit_configured_by(c->arena, at->spelt)))
        target_add(c, RESOURCE_SERVICE, at->host, unit)->affected_only = true;
    return target;
}

static bool parse_node(struct arena *a, const char *line, size_t length, struct node *ret)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *path = memchr(line, '/', length);
    struct words f =
        text_split(&scratch, path ? arena_strndup(&scratch, line, (size_t)(path - line)) : NULL, " ");

    if (f.count < 8)
        return false;
    const char *names = words_join(&scratch, &(struct words){f.items + 7, f.count - 7}, " ");
    *ret = (struct node){
        .path = arena_strndup(a, path, length - (size_t)(path - line)),
        .id = arena_strdup(a, f.items[1]),
        .owner = strstr(names, "UNKNOWN") ? arena_printf(a, "%s:%s", f.items[4], f.items[5])
                                          : arena_strdup(a, names),
        .mode = (mode_t)strtoul(f.items[0], NULL, 16),
        .links = text_int(f.items[2]),
        .size = text_int(f.items[3]),
        .uid = text_int(f.items[4]),
        .gid = text_int(f.items[5]),
        .modified = text_int(f.items[6]),
    };
    return true;
}

static bool find_mounts(struct call *c, struct location *at)
{
    struct mount_table mounts;

    if (!folder_ends_load(c->w, at->host, &mounts))
        return false;
    EACH (mount, &mounts)
        if (path_within(mount->path, at->path))
            words_add(c->arena, &at->nodes.mounts, mount->path);
    return true;
}

static bool fail_too_many(struct call *c, const struct location *at)
{
    return fail(c->w, ERR_PRECONDITION_FAILED,
                "%s holds more than 100,000 names, too many for one plan." NEXT
                "Take the folders in it one at a time.",
                at->path);
}

bool location_list(struct call *c, struct location *at, bool deep)
{
    struct output said;
    struct node node;

    at->nodes = (struct nodes){0};
    if ((deep && !find_mounts(c, at)) ||
        !host_run(c->w, at->host,
                  &(struct command){WORDS(at->path, deep ? NULL : "-prune"), nodes_list_sh,
                                    .timeout_ms = 300000, .limit = 32 * MIB},
                  &said))
        return false;
    if (said.truncated)
        return fail_too_many(c, at);
    if (said.status != 0)
        return host_fail(c->w, at->host, arena_printf(c->arena, "Listing %s", at->path), &said);
    for (const char *line = said.out.data, *end; (end = strstr(line, LINE_END));
         line = end + strlen(LINE_END)) {
        if (!parse_node(c->arena, line, (size_t)(end - line), &node) || !path_within(node.path, at->path))
            return fail(c->w, ERR_UNSUPPORTED,
                        "stat on %s prints what opsgate cannot read." NEXT
                        "Install coreutils or BusyBox there.",
                        at->host->name);
        if (!ANY(mount, &at->nodes.mounts, !text_is(*mount, at->path) && path_within(node.path, *mount)))
            *PUSH(c->arena, &at->nodes) = node;
    }
    return at->nodes.count <= NODES_LIMIT || fail_too_many(c, at);
}

bool location_fail_absent(struct call *c, const struct location *at)
{
    return fail(c->w, ERR_NOT_FOUND,
                "There is no %s on %s." NEXT "Wildcards are not expanded. file_list shows what is in %s.",
                at->path, at->host->name, at->folder.path);
}

enum exposure node_exposure(struct call *c, const struct location *at, const char *path, mode_t mode)
{
    SCOPED(arena_done) struct arena scratch = {0};
    bool is_closed = at->folder.exists && !(at->folder.mode & S_IXOTH);
    struct file_info file = {path, true, .mode = mode,
                             .closed_folder = is_closed ? at->folder.path : at->folder.closed_folder};

    if (S_ISDIR(mode))
        file = (struct file_info){path_join(&scratch, path, "file"), true, .mode = S_IFREG | 0644,
                                  .closed_folder = mode & S_IXOTH ? file.closed_folder : path};
    return path_exposure(&scratch, c->config, &file);
}

const char *node_text(struct arena *a, const struct node *node)
{
    return arena_printf(a, "%s, %s %s", file_type_name(node->mode), node->owner, file_mode_text(a, node->mode));
}
