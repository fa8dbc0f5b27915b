/* New folders and symbolic links. */
#include "base/formats/path.h"
#include "gate/tool/secret_paths.h"
#include "host/files/modes.h"
#include "host/files/names.h"
#include "toolsets/linux/files/manage.h"

static mode_t folder_mode(const struct manage_args *a)
{
    return a->mode ? mode_after(a->mode, S_IFDIR | 0755) : S_IFDIR | 0755;
}

/* As for `install -d`, a user brings no group along. */
static const char *folder_owner(struct arena *arena, const struct ownership *o)
{
    const char *group = o->gid < 0 ? "" : arena_printf(arena, ":%" PRId64, o->gid);

    return o->uid < 0 ? group : arena_printf(arena, "%" PRId64 "%s", o->uid, group);
}

static bool is_as_asked(const struct manage_args *a, const struct node *node)
{
    return S_ISDIR(node->mode) && (!a->mode || node->mode == (folder_mode(a) | (node->mode & S_ISGID))) &&
           (a->ownership.uid < 0 || node->uid == a->ownership.uid) &&
           (a->ownership.gid < 0 || node->gid == a->ownership.gid);
}

bool mkdir_plan(struct call *c, void *args)
{
    struct manage_args *a = args;

    if (!location_list(c, &a->at, false))
        return false;
    if (a->at.nodes.count && is_as_asked(a, a->at.nodes.items)) {
        plan_nothing_to_do(c, "%s on %s is a folder already.", a->at.path, a->host->name);
        return true;
    }
    if (a->at.nodes.count && S_ISDIR(a->at.nodes.items->mode))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s on %s is there already, as a %s." NEXT "The actions chmod and chown change it.",
                    a->at.path, a->host->name, node_text(c->arena, a->at.nodes.items));
    if (a->at.nodes.count)
        return manage_fail_taken(c, &a->at);
    if (!folders_missing(c->w, a->host, a->at.folder.path, &a->folders))
        return false;
    EACH (folder, &a->folders) {
        put_text(plan_change(c, "create", "directory", *folder), "after", "0755");
        manage_weigh_name(c, a, *folder, true);
    }
    json_t *change = plan_change(c, "create", "directory", a->at.path);
    put_text(change, "after", file_mode_text(c->arena, folder_mode(a)));
    put_text(change, "owner", a->ownership.user);
    put_text(change, "group", a->ownership.group);
    plan_describe(c, "Make the folder %s on %s.", a->at.path, a->host->name);
    plan_rests_on(c, "folders", words_join(c->arena, &a->folders, "\n"));
    plan_rests_on(c, "owner", folder_owner(c->arena, &a->ownership));
    mode_warn(c, 0, folder_mode(a));
    manage_weigh_name(c, a, a->at.path, true);
    manage_weigh_owner(c, a->at.path, folder_mode(a), MAX(a->ownership.uid, 0), MAX(a->ownership.gid, 0));
    manage_undo(c, "remove", a->at.path, "plan_undo removes what was made, if it is still empty.");
    put_words(plan_save(c), "folders", &a->folders);
    return true;
}

bool mkdir_run(struct call *c, void *args)
{
    const struct manage_args *a = args;

    return folders_make(c->w, a->host, &a->folders) &&
           name_change(c->w, a->host, "mkdir", a->at.path, NULL,
                       WORDS(a->mode ? file_mode_text(c->arena, folder_mode(a)) : "",
                             folder_owner(c->arena, &a->ownership)));
}

bool mkdir_verify(struct call *c, void *args)
{
    struct manage_args *a = args;

    if (!location_list(c, &a->at, false))
        return false;
    if (!a->at.nodes.count || !is_as_asked(a, a->at.nodes.items))
        return fail(c->w, ERR_FAILED,
                    "%s on %s was made, but is not as asked." NEXT "file_list shows it. plan_undo removes it.",
                    a->at.path, a->host->name);
    say(c, "Made %s on %s: %s.", a->at.path, a->host->name, node_text(c->arena, a->at.nodes.items));
    said_as_planned(c);
    return true;
}

bool manage_read_link(struct call *c, const struct location *at, const char **ret)
{
    struct output said;

    if (!host_must(c->w, at->host, &(struct command){WORDS("readlink", at->path)}, &said))
        return false;
    *ret = arena_strndup(c->arena, said.out.data, said.out.length - text_ends(said.out.data, "\n"));
    return true;
}

/* A program that reads the link may quote or serve what it finds, so a secret gets only a secret's name. */
static bool admit_target(struct call *c, const struct manage_args *a)
{
    const char *spelt = *a->target == '/' ? a->target : path_join(c->arena, a->at.folder.path, a->target);
    struct file_info target;
    bool is_listed;

    if (!file_inspect(c->w, a->host, spelt, &target))
        return false;
    if (!target.exists)
        return fail(c->w, ERR_NOT_FOUND,
                    "The link would lead to %s, which is not on %s." NEXT
                    "A target that does not start with / is taken from the link's own folder.",
                    target.path, a->host->name);
    if (path_within(path_clean(c->arena, spelt), a->at.path))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "The link would lead to itself." NEXT "path is the link, and target is what it points to.");
    if (!manage_holds_listed_secret(c, &(struct location){a->host, .path = target.path}, &is_listed))
        return false;
    enum exposure exposure =
        is_listed && !S_ISDIR(target.mode) ? EXPOSURE_SECRET : path_exposure(c->arena, c->config, &target);
    if (exposure == EXPOSURE_PRIVATE && S_ISREG(target.mode))
        plan_warn(c, "%s is a secret by its mode. A program that reads the link may show what is in it.",
                  target.path);
    return exposure != EXPOSURE_SECRET || path_is_secret(c->arena, c->config, a->at.path) ||
           deny(c->w, "files.secret",
                "%s is a secret, and the name %s would not mark it as one." NEXT
                "Give the link a secret's name, such as one that ends in .key.",
                target.path, a->at.path);
}

bool link_plan(struct call *c, void *args)
{
    struct manage_args *a = args;
    const char *old = NULL;

    if (!location_list(c, &a->at, false))
        return false;
    if (a->at.nodes.count && !S_ISLNK(a->at.nodes.items->mode))
        return manage_fail_taken(c, &a->at);
    if (!S_ISDIR(a->at.folder.mode))
        return manage_fail_no_folder(c, &a->at);
    if ((a->at.nodes.count && !manage_read_link(c, &a->at, &old)) || (!c->restore && !admit_target(c, a)))
        return false;
    if (text_is(old, a->target)) {
        plan_nothing_to_do(c, "%s on %s points to %s already.", a->at.path, a->host->name, old);
        return true;
    }
    if (old && !manage_admit_departure(c, &a->at, true))
        return false;
    json_t *change = plan_change(c, old ? "modify" : "create", "link", a->at.path);
    put_text(change, "before", old);
    put_text(change, "after", a->target);
    plan_describe(c, "Point %s to %s on %s.", a->at.path, a->target, a->host->name);
    plan_rests_on(c, "link", old);
    manage_weigh_name(c, a, a->at.path, true);
    if (old)
        put_text(manage_undo(c, "link", a->at.path, "plan_undo points it back."), "target", old);
    else
        manage_undo(c, "remove", a->at.path, "plan_undo removes the link.");
    return true;
}

bool link_run(struct call *c, void *args)
{
    const struct manage_args *a = args;

    return name_change(c->w, a->host, "link", a->at.path, a->at.nodes.count ? a->at.nodes.items->id : NULL,
                       WORDS(a->target));
}

bool link_verify(struct call *c, void *args)
{
    const struct manage_args *a = args;
    const char *now;

    if (!manage_read_link(c, &a->at, &now))
        return false;
    say(c, "%s on %s points to %s.", a->at.path, a->host->name, now);
    said_as_planned(c);
    return text_is(now, a->target) ||
           fail(c->w, ERR_FAILED, "%s on %s points to %s." NEXT "Something else changes it too.", a->at.path,
                a->host->name, now);
}
