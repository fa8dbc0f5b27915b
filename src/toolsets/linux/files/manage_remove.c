/* Removing one small file, link or empty folder so that it can come back, and putting such a file back. */
#include "base/digest.h"
#include "base/formats/utf8.h"
#include "gate/tool/secret_paths.h"
#include "host/files/file_edit.h"
#include "host/files/names.h"
#include "toolsets/linux/files/manage.h"

#define SIZE_LIMIT MIB

static bool puts_back(const struct call *c)
{
    return get(c->restore, "hex") != NULL;
}

static void show_content(struct call *c, const struct manage_args *a, json_t *change, enum exposure exposure)
{
    struct bytes none = bytes_of("");

    if (exposure == EXPOSURE_READABLE && !memchr(a->content.data, '\0', a->content.length))
        plan_diff(
            c, change,
            &(struct edit){a->at.path, puts_back(c) ? none : a->content, puts_back(c) ? a->content : none});
}

static bool plan_put_back(struct call *c, struct manage_args *a)
{
    a->content = hex_decode(c->arena, get_text(c->restore, "hex"));
    a->file = (struct file_info){a->at.path, .mode = (mode_t)get_int(c->restore, "mode"),
                                 .uid = get_int(c->restore, "uid"), .gid = get_int(c->restore, "gid")};
    if (a->at.nodes.count && c->restores_unfinished &&
        text_is(a->at.nodes.items->id, get_text(c->restore, "id"))) {
        plan_nothing_to_do(c, "%s on %s is still there.", a->at.path, a->host->name);
        return true;
    }
    if (a->at.nodes.count)
        return manage_fail_taken(c, &a->at);
    if (!S_ISDIR(a->at.folder.mode))
        return manage_fail_no_folder(c, &a->at);
    json_t *change = plan_change(c, "create", "file", a->at.path);
    put_text(change, "after", get_text(c->restore, "shown"));
    show_content(c, a, change,
                 get_bool(c->restore, "readable") ? node_exposure(c, &a->at, a->at.path, a->file.mode)
                                                  : EXPOSURE_SECRET);
    plan_describe(c, "Put %s back on %s.", a->at.path, a->host->name);
    manage_weigh_name(c, a, a->at.path, true);
    manage_undo(c, "remove", a->at.path, "plan_undo removes it again.");
    return true;
}

/* While a copy equals its original, nothing is lost with it, however large or secret it is. */
static bool is_spare_copy(struct call *c, const struct manage_args *a, bool *ret)
{
    const char *original = get_text(c->restore, "copy_of");
    struct output said = {.status = 1};

    if (original &&
        !host_run(c->w, a->host,
                  &(struct command){WORDS("cmp", "-s", original, a->at.path), .timeout_ms = 600000}, &said))
        return false;
    *ret = said.status == 0;
    return true;
}

static bool plan_file(struct call *c, struct manage_args *a, json_t *change)
{
    const struct node *node = a->at.nodes.items;
    enum exposure exposure = node_exposure(c, &a->at, node->path, node->mode);
    bool is_spare, is_listed;

    if (!is_spare_copy(c, a, &is_spare) || !manage_holds_listed_secret(c, &a->at, &is_listed))
        return false;
    if (is_spare) {
        plan_no_undo(c, "It equals its original, which can be copied again.");
        return true;
    }
    if (get(c->restore, "copy_of"))
        plan_warn(c, "%s no longer equals the file that it was copied from.", node->path);
    if (exposure == EXPOSURE_SECRET || is_listed || path_is_secret(c->arena, c->config, a->at.spelt))
        return deny(c->w, "files.secret",
                    "%s is a secret, of which opsgate keeps no copy, so it is not removed." NEXT
                    "Move it aside instead, to its own name with .bak added.",
                    node->path);
    if (node->size > (int64_t)SIZE_LIMIT)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has %s, and an undo holds at most 1 MiB." NEXT
                    "Move it aside, or delete it for good with file_delete.",
                    node->path, text_size(c->arena, node->size));
    a->file = (struct file_info){node->path, true, .mode = node->mode};
    if (!file_fetch(c->w, a->host, &a->file, (struct file_range){0, SIZE_LIMIT + 1}, &a->content))
        return false;
    if (node->links > 1)
        plan_warn(c, "%s has other hard links, which stay. The undo makes it a file of its own.", node->path);
    show_content(c, a, change, exposure);
    plan_rests_on(c, "content", digest_sha256(c->arena, a->content));
    manage_undo(c, "remove", node->path,
                "plan_undo puts it back with its mode and owner, and without any ACL or extended attributes.");
    json_t *saved = plan_save(c);
    put_text(saved, "hex", hex_encode(c->arena, a->content));
    put_text(saved, "id", node->id);
    put_text(saved, "shown", node_text(c->arena, node));
    put_bool(saved, "readable", exposure == EXPOSURE_READABLE);
    put_int(saved, "mode", node->mode);
    put_int(saved, "uid", node->uid);
    put_int(saved, "gid", node->gid);
    return true;
}

static bool plan_folder(struct call *c, const struct manage_args *a)
{
    const struct node *node = a->at.nodes.items;
    struct output said;

    if (!host_must(
            c->w, a->host,
            &(struct command){WORDS("find", node->path, "-mindepth", "1", "-maxdepth", "1", "-print", "-quit")},
            &said))
        return false;
    if (said.out.length)
        plan_block(c, "%s is not empty. Move it aside, or delete it for good with file_delete.", node->path);
    json_t *undo = manage_undo(c, "mkdir", node->path, "plan_undo makes the folder again.");
    put_text(undo, "mode", file_mode_text(c->arena, node->mode));
    put_printf(undo, "owner", "%" PRId64 ":%" PRId64, node->uid, node->gid);
    return true;
}

static bool plan_link(struct call *c, const struct manage_args *a, json_t *change)
{
    const char *target;

    if (!manage_read_link(c, &a->at, &target))
        return false;
    put_printf(change, "before", "a link to %s, which stays", target);
    plan_rests_on(c, "link", target);
    if (utf8_valid(bytes_of(target)) && !utf8_has_hidden(target))
        put_text(manage_undo(c, "link", a->at.path, "plan_undo makes the link again."), "target", target);
    else
        plan_no_undo(c, "Its target is no plain text.");
    return true;
}

bool remove_plan(struct call *c, void *args)
{
    struct manage_args *a = args;

    if (!location_list(c, &a->at, false))
        return false;
    if (puts_back(c))
        return plan_put_back(c, a);
    if (!a->at.nodes.count && !c->restore)
        return location_fail_absent(c, &a->at);
    if (!a->at.nodes.count) {
        plan_nothing_to_do(c, "%s is not on %s, so there is nothing to undo.", a->at.path, a->host->name);
        return true;
    }
    const struct node *node = a->at.nodes.items;
    if (!manage_admit_departure(c, &a->at, false))
        return false;
    json_t *change = plan_change(c, "delete", file_type_name(node->mode), node->path);
    put_text(change, "before", node_text(c->arena, node));
    a->folders = get_words(c->arena, c->restore, "folders");
    EACH (folder, &a->folders)
        plan_change(c, "delete", "directory", *folder);
    plan_describe(c, "Remove %s on %s.", node->path, a->host->name);
    plan_rests_on(c, "file", arena_printf(c->arena, "%s %s", node->id, node_text(c->arena, node)));
    manage_weigh_name(c, a, node->path, false);
    if (S_ISBLK(node->mode) || S_ISCHR(node->mode))
        plan_block(c, "%s is a device.", node->path);
    if (S_ISREG(node->mode) || S_ISDIR(node->mode) || S_ISLNK(node->mode))
        return S_ISREG(node->mode)   ? plan_file(c, a, change)
               : S_ISDIR(node->mode) ? plan_folder(c, a)
                                     : plan_link(c, a, change);
    plan_warn(c, "A program that still listens on it can no longer be reached.");
    plan_no_undo(c, "Only its program can make a socket or a pipe again.");
    return true;
}

bool remove_run(struct call *c, void *args)
{
    const struct manage_args *a = args;
    const struct node *node = a->at.nodes.items;

    if (puts_back(c))
        return file_swap(c->w, a->host, &a->file, NULL, &a->content);
    if (a->content.data)
        return file_swap(c->w, a->host, &a->file, &a->content, NULL);
    return name_change(c->w, a->host, S_ISDIR(node->mode) ? "rmdir" : "unlink", node->path, node->id, NULL) &&
           folders_unmake(c, a->host, &a->folders);
}

bool remove_verify(struct call *c, void *args)
{
    const struct manage_args *a = args;
    struct location now = a->at;

    if (!location_list(c, &now, false))
        return false;
    const struct node *node = now.nodes.items;
    if (puts_back(c) ? !node || node->mode != a->file.mode || node->size != (int64_t)a->content.length
                     : node != NULL)
        return fail(c->w, ERR_FAILED, "%s on %s is %s." NEXT "Something else changes it too. Find that first.",
                    now.path, a->host->name, puts_back(c) ? "not as it was" : "there again");
    say(c, puts_back(c) ? "Put %s back on %s." : "Removed %s on %s.", now.path, a->host->name);
    said_as_planned(c);
    return true;
}
