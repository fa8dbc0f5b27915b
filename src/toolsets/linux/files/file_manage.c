/* file_manage: what its actions share. Each of them is in a file manage_*.c. */
#include "base/formats/path.h"
#include "gate/tool/secret_paths.h"
#include "host/files/file_risks.h"
#include "host/files/modes.h"
#include "host/files/system_paths.h"
#include "host/revert/guard.h"
#include "host/revert/guarded_file.h"
#include "toolsets/linux/files/manage.h"
#include "toolsets/linux/linux.h"

static const struct manner {
    const char *action;
    bool follows;             /* a link stands for what it leads to */
    const char *const *needs; /* one of these */
    const char *const *takes;
    step *plan, *run, *verify;
} manners[] = {
    {"chmod", true, WORDS("mode"), WORDS("recursive"), rights_plan, rights_run, rights_verify},
    {"chown", true, WORDS("owner", "group"), WORDS("recursive"), rights_plan, rights_run, rights_verify},
    {"acl", true, WORDS("acl"), WORDS("recursive"), rights_plan, rights_run, rights_verify},
    {"attr", true, WORDS("attribute"), NULL, attr_plan, attr_run, attr_verify},
    {"mkdir", true, NULL, WORDS("mode", "owner", "group"), mkdir_plan, mkdir_run, mkdir_verify},
    {"link", false, WORDS("target"), NULL, link_plan, link_run, link_verify},
    {"move", false, WORDS("to"), NULL, move_plan, move_run, move_verify},
    {"copy", true, WORDS("to"), NULL, move_plan, move_run, move_verify},
    {"remove", false, NULL, NULL, remove_plan, remove_run, remove_verify},
};

static const struct manner *manner_of(const struct manage_args *a)
{
    const struct manner *manner = manners;

    while (!text_is(manner->action, a->action))
        manner++;
    return manner;
}

static bool check_arguments(struct call *c, const struct manage_args *a, const struct manner *manner)
{
    struct words needs = words_of(c->arena, manner->needs),
                 all = words_of(c->arena, WORDS("mode", "owner", "group", "target", "to", "attribute", "acl",
                                                a->recursive ? "recursive" : NULL));

    EACH (name, &all)
        if (call_has(c, *name) && !words_have(&needs, *name) && !text_in(*name, manner->takes))
            return fail(c->w, ERR_INVALID_ARGUMENT,
                        "%s does not take %s." NEXT "Leave it out, or make a second call for it.", a->action,
                        *name);
    return !needs.count || c->restore || ANY(name, &needs, call_has(c, *name)) ||
           fail(c->w, ERR_INVALID_ARGUMENT, "%s needs %s." NEXT "Give it.", a->action,
                words_join(c->arena, &needs, " or "));
}

/* As for mv and cp, a folder that is there takes the file in. An undo means the very name. */
static bool find_destination(struct call *c, struct manage_args *a)
{
    struct file_info there = {0};

    if (!c->restore && !file_inspect(c->w, a->host, a->to, &there))
        return false;
    bool goes_inside = S_ISDIR(there.mode) || (!there.exists && text_ends(a->to, "/"));
    if (!location_find(c, a->host, goes_inside ? path_join(c->arena, a->to, path_name(a->at.spelt)) : a->to,
                       false, &a->destination))
        return false;
    location_target(c, &a->destination)->takes_down = true;
    return true;
}

static bool resolve(struct call *c, void *args)
{
    struct manage_args *a = args;
    const struct manner *manner = manner_of(a);

    if (!check_arguments(c, a, manner) ||
        !location_find(c, a->host, a->path, manner->follows && !c->restore, &a->at))
        return false;
    struct target *target = location_target(c, &a->at);
    target->takes_down = a->recursive || !manner->follows;
    return !a->to || find_destination(c, a);
}

json_t *manage_undo(struct call *c, const char *action, const char *path, const char *how)
{
    json_t *arguments = plan_undo(c, "file_manage", how);

    put_text(arguments, "action", action);
    put_text(arguments, "path", path);
    put_bool(plan_save(c), "undoes", true);
    return arguments;
}

void manage_weigh_name(struct call *c, struct manage_args *a, const char *path, bool comes)
{
    const struct lockout_risk *risk = lockout_around_file(c->arena, path);

    if (file_caution(path))
        plan_warn(c, "%s", file_caution(path));
    if (comes && !c->restore && text_matches_any(path, WORDS("*/authorized_keys*", "/etc/sudoers*")) &&
        !text_is(a->action, "mkdir"))
        plan_warn(c, "%s lets someone in, and can hand out root. Read what it will hold before you approve.",
                  path);
    if (!risk)
        return;
    guarded_file_warn(c, a->host, risk);
    if (comes && risk->check && !a->host->ssh && !c->restore)
        plan_block(c,
                   "On this machine only file_write can check such a file and take it back. Use that for %s.",
                   path);
    words_add(c->arena, &a->guarded_paths, path);
}

void manage_weigh_owner(struct call *c, const char *path, mode_t mode, int64_t uid, int64_t gid)
{
    if (file_hands_out_root(c->arena, path, mode, uid, gid))
        plan_warn(c, "%s " HANDS_OUT_ROOT, path);
}

bool manage_fail_taken(struct call *c, const struct location *at)
{
    return fail(c->w, ERR_PRECONDITION_FAILED,
                "%s on %s is there already, as a %s." NEXT "Move or remove it first. Both can be undone.",
                at->path, at->host->name, node_text(c->arena, at->nodes.items));
}

bool manage_fail_no_folder(struct call *c, const struct location *at)
{
    suggest(c, "Makes the folder.", "file_manage", WORDS("action", "mkdir", "path", at->folder.path));
    return fail(c->w, ERR_NOT_FOUND, "There is no folder %s on %s." NEXT "Make it first.", at->folder.path,
                at->host->name);
}

bool manage_admit_departure(struct call *c, const struct location *at, bool replaced)
{
    struct words secrets = paths_listed_as_secret(c->arena, c->config, at->host);
    const char *what =
        !c->restore && (replaced ? path_is_system_top(c->arena, at->path) : path_must_stay(c->arena, at->path))
            ? "part of the system"
            : NULL;

    EACH (node, &at->nodes)
        if (!what && !c->restore && path_is_live_data(node->path))
            what = "part of a database or of a guest's disk";
    if (what)
        return deny(c->w, "system_path", "%s is %s, so it stays where it is." NEXT "No approval changes that.",
                    at->path, what);
    /* What such a link leads to is a secret only for as long as the link is there. */
    bool has_link = ANY(node, &at->nodes, S_ISLNK(node->mode));
    EACH (secret, &secrets)
        if (has_link && (path_within(*secret, at->path) || path_within(*secret, at->spelt) ||
                         path_covered(at->path, *secret)))
            return deny(c->w, "files.secret",
                        "The way to the secret %s leads through a link at or below %s, so it stays." NEXT
                        "The admin can list that secret by its real path in files.secret.",
                        *secret, at->path);
    return true;
}

bool manage_holds_listed_secret(struct call *c, const struct location *at, bool *ret)
{
    struct words secrets = paths_listed_as_secret(c->arena, c->config, at->host);
    const char *same;

    if (!file_same_as(c->w, at->host, at->path, &secrets, true, &same))
        return false;
    *ret = same != NULL;
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct manage_args *a = args;

    a->guarded_paths = (struct words){0};
    a->content = (struct bytes){0};
    return ownership_find(c, a->host, a->owner, a->group, &a->ownership) && manage_acl_resolve(c, a) &&
           manner_of(a)->plan(c, a);
}

static bool passes_checks(struct call *c, const struct manage_args *a, const struct guard *guard)
{
    EACH (path, &a->guarded_paths) {
        const struct lockout_risk *risk = lockout_around_file(c->arena, *path);
        struct file_info now;

        if (!file_inspect(c->w, a->host, *path, &now) ||
            (S_ISREG(now.mode) && !guarded_file_check(c, a->host, risk, *path)))
            return false;
    }
    const char **waits =
        FIND(path, &a->guarded_paths, !lockout_around_file(c->arena, *path)->takes_effect_at_once);
    /* An empty folder says nothing to a daemon, and a later revert would take its content along. */
    return !waits || text_is(a->action, "mkdir") ||
           guard_keep_unproven(c->w, guard, lockout_around_file(c->arena, *waits)->part);
}

static bool run(struct call *c, void *args)
{
    struct manage_args *a = args;
    struct guard guard = {a->host, a->guarded_paths, .reverted = "All was put back as it was."};

    put_text(c->result, "path", a->at.path);
    if (!a->guarded_paths.count || !a->host->ssh)
        return manner_of(a)->run(c, a);
    if (!guard_arm(c->w, &guard))
        return false;
    bool done = manner_of(a)->run(c, a);
    /* The name is not ours then, and may be somebody's newer file. */
    if (!done && c->w->failure.code == ERR_CONFLICT) {
        guard_drop(c->w, &guard);
        return false;
    }
    return guard_settle(c, &guard, done && passes_checks(c, a, &guard), a->host);
}

static bool verify(struct call *c, void *args)
{
    return manner_of(args)->verify(c, args);
}

#define MANAGE_FIELD(field) FIELD(struct manage_args, field)

const struct tool tool_file_manage = {
    .name = "file_manage",
    .summary = "chmod, chown, setfacl, chattr, mkdir, symlink, move, copy or remove.",
    .example =
        "{\"host\":\"local\",\"action\":\"chown\",\"path\":\"/srv/app\",\"owner\":\"app\",\"recursive\":true}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct manage_args, {HOST_FIELD(struct manage_args)},
           {MANAGE_FIELD(action), .required = true, .help = "Which.",
            .choices = WORDS("chmod", "chown", "acl", "attr", "mkdir", "link", "move", "copy", "remove")},
           {PATH_FIELD(struct manage_args)},
           {MANAGE_FIELD(mode), .syntax = syntax_mode, .help = "chmod, mkdir: 0640, or u+x."},
           {MANAGE_FIELD(owner), .syntax = syntax_owner, .help = "chown, mkdir."},
           {MANAGE_FIELD(group), .syntax = syntax_account, .help = "chown, mkdir."},
           {MANAGE_FIELD(recursive), .help = "chmod, chown, acl."},
           {MANAGE_FIELD(target), .max_bytes = 4095, .help = "link: points to this."},
           {MANAGE_FIELD(to), .syntax = syntax_path, .names = RESOURCE_PATH, .help = "move, copy."},
           {MANAGE_FIELD(acl), .syntax = syntax_acl, .help = "u:app:rw,d:g:dev:rX; u:app removes."},
           {MANAGE_FIELD(attribute), .choices = WORDS("+i", "-i", "+a", "-a"), .help = "attr."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
