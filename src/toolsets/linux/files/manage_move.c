/* move and copy. Neither writes over anything, and neither lets a secret lose the name that marks it as one. */
#include "base/formats/path.h"
#include "gate/tool/secret_paths.h"
#include "host/files/modes.h"
#include "host/files/names.h"
#include "host/revert/lockout.h"
#include "toolsets/linux/files/manage.h"

static bool copies(const struct manage_args *a)
{
    return text_is(a->action, "copy");
}

/* A move keeps these, and a write changes them. */
static const char *stamp_of(struct arena *a, const struct node *node)
{
    return arena_printf(a, "%" PRId64 " %" PRId64, node->size, node->modified);
}

static const char *carried(struct arena *arena, const struct manage_args *a, const struct node *node,
                           const char *top)
{
    return arena_printf(arena, "%s%s", top, node->path + strlen(a->at.path));
}

/* An undo may take back to its plain name what came from there, for as long as nobody has written to it. */
static bool was_plain(struct call *c, const struct node *node, const char *path)
{
    return text_is(get_text(get(c->restore, "plain"), path), stamp_of(c->arena, node));
}

static bool admit_exposure(struct call *c, const struct manage_args *a, json_t *plain)
{
    const char *opened = NULL, *private = NULL, *secret = NULL;
    bool is_listed;

    if (!manage_holds_listed_secret(c, &a->at, &is_listed))
        return false;
    EACH (node, &a->at.nodes) {
        SCOPED(arena_done) struct arena scratch = {0};
        const char *to = carried(&scratch, a, node, a->destination.path);
        enum exposure before = node_exposure(c, &a->at, node->path, node->mode),
                      after = node_exposure(c, &a->destination, to, node->mode);

        if (S_ISLNK(node->mode))
            continue;
        if (S_ISREG(node->mode) &&
            (is_listed || path_is_secret(&scratch, c->config, carried(&scratch, a, node, a->at.spelt))))
            before = EXPOSURE_SECRET;
        if (S_ISREG(node->mode) && before != EXPOSURE_SECRET && after == EXPOSURE_SECRET)
            put_text(plain, node->path, stamp_of(&scratch, node));
        if (S_ISREG(node->mode) && before == EXPOSURE_SECRET && after != EXPOSURE_SECRET &&
            !was_plain(c, node, to))
            return deny(c->w, "files.secret",
                        "%s is a secret, and as %s it would be none." NEXT
                        "No approval changes that. Choose a name or a folder that marks a secret, such as its "
                        "own name with .bak added.",
                        node->path, to);
        secret = secret || before != EXPOSURE_SECRET || !S_ISREG(node->mode) ? secret : node->path;
        private = private || before != EXPOSURE_PRIVATE || after <= EXPOSURE_PRIVATE ? private : node->path;
        opened = opened || before != EXPOSURE_OUTSIDE || after != EXPOSURE_READABLE ? opened : node->path;
    }
    if (private)
        plan_warn(c,
                  "%s is a secret only by its mode and its place. At the new place it is none, and the model "
                  "may be able to read it.",
                  private);
    if (opened)
        plan_warn(c, "%s lies outside files.readable. At the new place the model can read it.", opened);
    if (secret && !c->restore)
        plan_warn(c, "%s is a secret. Check that no program shows or serves what lies at the new place.",
                  secret);
    return true;
}

static bool check_space(struct call *c, const struct manage_args *a, int64_t needed)
{
    struct output said;

    if (!host_must(c->w, a->host,
                   &(struct command){WORDS("stat", "-f", "-c", "%a %S", a->destination.folder.path)}, &said))
        return false;
    struct words figures = text_split(c->arena, said.out.data, " \n");
    double available =
        figures.count == 2 ? (double)text_int(figures.items[0]) * (double)text_int(figures.items[1]) : 0;
    if ((double)needed > available)
        plan_block(c, "It needs %s, and %s has %s free. Make room, or choose another place.",
                   text_size(c->arena, needed), a->destination.folder.path,
                   text_size(c->arena, available > 0 ? (int64_t)available : 0));
    return true;
}

static bool check_filesystems(struct call *c, const struct manage_args *a)
{
    const struct node *node = a->at.nodes.items;
    struct location folder = {a->host, .path = a->destination.folder.path};

    if (!location_list(c, &folder, false))
        return false;
    bool crosses = folder.nodes.count && text_int(folder.nodes.items->id) != text_int(node->id);
    if (!copies(a) && a->at.nodes.mounts.count)
        plan_block(c, "A filesystem is mounted at %s. Unmount it first.", a->at.nodes.mounts.items[0]);
    else if (crosses && S_ISDIR(node->mode))
        plan_block(
            c,
            "%s is on another filesystem, where a folder cannot go in one step. Move its files one at a time.",
            folder.path);
    return !S_ISREG(node->mode) || !(crosses || copies(a)) || check_space(c, a, node->size);
}

static void weigh_names(struct call *c, struct manage_args *a)
{
    const struct node *top = a->at.nodes.items;

    if (!S_ISDIR(top->mode)) {
        if (!copies(a))
            manage_weigh_name(c, a, a->at.path, false);
        manage_weigh_name(c, a, a->destination.path, true);
        manage_weigh_owner(c, a->destination.path, top->mode, top->uid, top->gid);
        return;
    }
    EACH (node, &a->at.nodes) {
        SCOPED(arena_done) struct arena scratch = {0};

        if (lockout_around_file(&scratch, node->path) ||
            lockout_around_file(&scratch, carried(&scratch, a, node, a->destination.path))) {
            plan_block(c,
                       "Logins or the network rest on %s or on its new place, and the revert takes no whole "
                       "folder. Move its files one at a time.",
                       node->path);
            return;
        }
    }
}

static bool check_ends(struct call *c, const struct manage_args *a)
{
    const struct location *to = &a->destination;

    if (!a->at.nodes.count)
        return location_fail_absent(c, &a->at);
    if (path_within(to->path, a->at.path))
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s is %s, or lies in it." NEXT "Give another place as `to`.",
                    to->path, a->at.path);
    if (to->nodes.count)
        return manage_fail_taken(c, to);
    if (!S_ISDIR(to->folder.mode))
        return manage_fail_no_folder(c, to);
    mode_t mode = a->at.nodes.items->mode;
    return S_ISREG(mode) || (!copies(a) && (S_ISDIR(mode) || S_ISLNK(mode))) ||
           fail(c->w, ERR_PRECONDITION_FAILED,
                "%s is a %s." NEXT "copy takes a file, and move also a folder or a link.", a->at.path,
                file_type_name(mode));
}

bool move_plan(struct call *c, void *args)
{
    struct manage_args *a = args;
    json_t *plain = new_object(c->arena);

    if (!location_list(c, &a->at, !copies(a)) || !location_list(c, &a->destination, false))
        return false;
    if (c->restores_unfinished && !a->at.nodes.count && a->destination.nodes.count) {
        plan_nothing_to_do(c, "%s on %s is in its old place.", a->destination.path, a->host->name);
        return true;
    }
    if (!check_ends(c, a) || (!copies(a) && !manage_admit_departure(c, &a->at, false)) ||
        !admit_exposure(c, a, plain) || !check_filesystems(c, a))
        return false;
    const struct node *node = a->at.nodes.items;
    json_t *change = plan_change(c, copies(a) ? "create" : "modify", file_type_name(node->mode),
                                 copies(a) ? a->destination.path : a->at.path);
    put_text(change, copies(a) ? "copy_of" : "before", a->at.path);
    put_printf(change, "after", "%s (%s %s)", a->destination.path, node->owner,
               file_mode_text(c->arena, node->mode));
    if (a->at.nodes.count > 1)
        put_int(change, "count", (int64_t)a->at.nodes.count);
    plan_describe(c, "%s %s to %s on %s.", copies(a) ? "Copy" : "Move", a->at.path, a->destination.path,
                  a->host->name);
    plan_rests_on(c, "source", arena_printf(c->arena, "%s %s", node->id, node_text(c->arena, node)));
    /* A log that grows is still the same log. A file that is about to take effect is not. */
    if (S_ISREG(node->mode) && !path_is_log(node->path))
        plan_rests_on(c, "content", stamp_of(c->arena, node));
    if (S_ISLNK(node->mode) && !text_is(a->at.folder.path, a->destination.folder.path))
        plan_warn(c, "A link with a relative target leads elsewhere from another folder.");
    if (copies(a))
        mode_warn(c, 0, node->mode);
    weigh_names(c, a);
    if (copies(a)) {
        manage_undo(c, "remove", a->destination.path, "plan_undo removes the copy.");
        put_text(plan_save(c), "copy_of", a->at.path);
    } else {
        put_text(manage_undo(c, "move", a->destination.path, "plan_undo moves it back."), "to", a->at.path);
        put(plan_save(c), "plain", plain);
    }
    return true;
}

bool move_run(struct call *c, void *args)
{
    const struct manage_args *a = args;
    const struct node *node = a->at.nodes.items;

    put_text(c->result, "to", a->destination.path);
    return name_change(c->w, a->host, a->action, a->destination.path, NULL,
                       WORDS(node->path, node->id, file_mode_text(c->arena, node->mode),
                             arena_printf(c->arena, "%" PRId64 ":%" PRId64, node->uid, node->gid)));
}

bool move_verify(struct call *c, void *args)
{
    const struct manage_args *a = args;
    const struct node *old = a->at.nodes.items;
    struct location from = a->at, to = a->destination;

    if (!location_list(c, &from, false) || !location_list(c, &to, false))
        return false;
    const struct node *now = to.nodes.items;
    bool arrived = now && now->mode == old->mode && now->uid == old->uid &&
                   (text_is(now->id, old->id) || now->size >= old->size);
    if (!arrived || (!copies(a) && from.nodes.count && text_is(from.nodes.items->id, old->id)))
        return fail(c->w, ERR_FAILED,
                    "After the %s, %s on %s is not as planned." NEXT
                    "file_list shows both folders. plan_undo takes it back.",
                    a->action, arrived ? from.path : to.path, a->host->name);
    if (!copies(a) && from.nodes.count)
        note(c, "Something has made a new %s since.", from.path);
    say(c, "%s %s to %s on %s.", copies(a) ? "Copied" : "Moved", from.path, to.path, a->host->name);
    said_as_planned(c);
    return true;
}
