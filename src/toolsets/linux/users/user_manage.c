/* user_manage. An action says what the account shall be, and user_steps() how to get there. No password is
 * involved. */
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "host/revert/guard.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/users/user_steps.h"
#include "transport/shell/survey.h"

#define FIRST_PERSON_UID 1000
#define STEP_MS 120000
#define LOCKED_DAY 1 /* 0 would mean "never" to some programs */

struct user_args {
    const struct host *host;
    const char *action, *user, *shell, *key;
    struct words groups;
    bool remove;

    struct users all;
    const struct user *before, *after; /* NULL: the account is absent */
    struct user wanted;
};

static const char *syntax_name(const char *text)
{
    return (isalpha((unsigned char)*text) || *text == '_') && strlen(text) <= 32 && text_made_of(text, "._-") &&
                   !text_is(text, "ALL")
               ? NULL
               : "a name of up to 32 letters, digits, dots, dashes and underscores";
}

static bool does(const struct user_args *a, const char *const actions[])
{
    return text_in(a->action, actions);
}

static bool check_arguments(struct call *c, const struct user_args *a)
{
    const struct {
        const char *name;
        bool given;
        const char *const *needed_by, *const *taken_by;
    } arguments[] = {
        {"groups", a->groups.count > 0, WORDS("groups"), WORDS("add")},
        {"shell", a->shell != NULL, WORDS("shell"), WORDS("add")},
        {"key", a->key != NULL, WORDS("add_key", "remove_key"), WORDS("add")},
        {"remove", a->remove, NULL, WORDS("groups", "sudo")},
    };

    for (size_t i = 0; i < COUNT(arguments) && !c->restore; i++) {
        bool needed = does(a, arguments[i].needed_by);

        if (arguments[i].given != needed && !does(a, arguments[i].taken_by))
            return fail(c->w, ERR_INVALID_ARGUMENT, "%s %s %s." NEXT "%s", a->action,
                        needed ? "needs" : "does not take", arguments[i].name,
                        needed ? "Give it." : "Leave it out.");
    }
    return true;
}

static void add_file_target(struct call *c, const struct user_args *a, const char *path)
{
    target_add(c, RESOURCE_PATH, a->host, path)->affected_only = true;
}

static bool resolve(struct call *c, void *args)
{
    struct user_args *a = args;
    struct words names = {0};

    if (!check_arguments(c, a) || !users_load(c, a->host, a->user, &a->all))
        return false;
    a->before = FIND(one, &a->all, text_is(one->name, a->user));
    EACH (one, &a->all)
        words_add(c->arena, &names, one->name);
    if (!a->before && !does(a, WORDS("add")))
        return fail(c->w, ERR_NOT_FOUND, "There is no local account %s on %s." NEXT "%s", a->user,
                    a->host->name, text_suggest(c->arena, a->user, &names));
    a->wanted = a->before ? *a->before
                          : (struct user){a->user,
                                          path_join(c->arena, "/home", a->user),
                                          words_have(&a->all.shells, "/bin/bash") ? "/bin/bash" : "/bin/sh",
                                          -1,
                                          -1,
                                          "none",
                                          -1};
    *target_add(c, RESOURCE_USER, a->host, a->user) = user_as_target(c->arena, a->host, &a->wanted);
    /* The programs that change accounts take one lock for all of them. */
    target_add(c, RESOURCE_OTHER, a->host, "accounts");
    if (does(a, WORDS("add", "add_key", "remove_key")))
        add_file_target(c, a, path_join(c->arena, a->wanted.home, ".ssh/authorized_keys"));
    if (does(a, WORDS("sudo")) || (does(a, WORDS("delete")) && a->wanted.has_sudo))
        add_file_target(c, a, user_sudo_file(c->arena, a->user));
    for (const char *const *file = WORDS("/etc/passwd", "/etc/shadow", "/etc/group");
         *file && !does(a, WORDS("sudo", "add_key", "remove_key")); file++)
        add_file_target(c, a, *file);
    return true;
}

static struct words changed_list(struct arena *arena, const struct words *list, const struct words *given,
                                 bool removes)
{
    struct words changed = {0};

    EACH (one, list)
        if (!removes || !words_have(given, *one))
            words_add(arena, &changed, *one);
    EACH (one, given)
        if (!removes)
            words_add_once(arena, &changed, *one);
    return changed;
}

static bool want_groups(struct call *c, struct user_args *a, const struct words *groups, bool removes)
{
    const char **unknown = FIND(group, groups, !words_have(&a->all.groups, *group));

    a->wanted.groups = changed_list(c->arena, &a->wanted.groups, groups, removes);
    return !unknown || fail(c->w, ERR_NOT_FOUND, "There is no local group %s on %s." NEXT "%s", *unknown,
                            a->host->name, text_suggest(c->arena, *unknown, &a->all.groups));
}

static bool want_shell(struct call *c, struct user_args *a)
{
    a->wanted.shell = a->shell;
    return c->restore || words_have(&a->all.shells, a->shell) ||
           text_in(a->shell, WORDS("/usr/sbin/nologin", "/sbin/nologin", "/bin/false", "/usr/bin/false")) ||
           fail(c->w, ERR_NOT_FOUND, "%s is not in /etc/shells on %s." NEXT "%s", a->shell, a->host->name,
                text_suggest(c->arena, a->shell, &a->all.shells));
}

static bool is_key(struct arena *arena, const char *line, const char *fingerprint)
{
    struct public_key key;

    return public_key_parse(arena, line, &key) && text_is(key.fingerprint, fingerprint);
}

static bool want_key(struct call *c, struct user_args *a)
{
    bool removes = does(a, WORDS("remove_key"));
    struct public_key key = {.fingerprint = removes && text_starts(a->key, "SHA256:")
                                                ? arena_strndup(c->arena, a->key, strcspn(a->key, " "))
                                                : NULL};
    struct words lines = {0};

    if (!key.fingerprint && !public_key_parse(c->arena, a->key, &key))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "key is no public SSH key." NEXT "Give the one line of a .pub file%s.",
                    removes ? ", or a fingerprint from user_list" : "");
    EACH (line, &a->wanted.keys)
        if (is_key(c->arena, *line, key.fingerprint))
            words_add(c->arena, &lines, *line);
    if (removes && !lines.count)
        return fail(c->w, ERR_NOT_FOUND, "%s on %s has no key %s." NEXT "user_list shows its fingerprints.",
                    a->user, a->host->name, key.fingerprint);
    if (!lines.count)
        words_add(c->arena, &lines, text_trim(c->arena, a->key));
    a->wanted.keys = changed_list(c->arena, &a->wanted.keys, &lines, removes);
    return true;
}

static void want_lock(struct user_args *a, bool locks)
{
    struct user *user = &a->wanted;

    if (locks != user_is_locked(&a->all, user))
        user->expires = locks ? LOCKED_DAY : -1;
    if (locks && text_in(user->password, WORDS("set", "empty")))
        user->password = text_is(user->password, "set") ? "locked" : "none";
    else if (!locks && text_is(user->password, "locked"))
        user->password = "set";
}

/* An undo takes back only its own part, so what else has changed since then stays. */
static bool want_old(struct call *c, struct user_args *a)
{
    const json_t *old = c->restore;
    struct words lost_groups = get_words(c->arena, old, "lost_groups"),
                 new_groups = get_words(c->arena, old, "new_groups"),
                 lost_keys = get_words(c->arena, old, "lost_keys"),
                 new_keys = get_words(c->arena, old, "new_keys");

    if (get(old, "uid") && get_int(old, "uid") != a->wanted.uid)
        return fail(c->w, ERR_CONFLICT, "%s on %s is another account by now." NEXT "There is nothing to undo.",
                    a->user, a->host->name);
    if (does(a, WORDS("lock", "unlock"))) {
        a->wanted.expires = get_int(old, "expires");
        if (text_in(a->wanted.password, WORDS("set", "locked")) &&
            text_in(get_text(old, "had"), WORDS("set", "locked")))
            a->wanted.password = get_text(old, "had");
    }
    a->wanted.keys = changed_list(c->arena, &a->wanted.keys, &new_keys, true);
    a->wanted.keys = changed_list(c->arena, &a->wanted.keys, &lost_keys, false);
    a->wanted.groups = changed_list(c->arena, &a->wanted.groups, &new_groups, true);
    return want_groups(c, a, &lost_groups, false);
}

static bool want(struct call *c, struct user_args *a)
{
    a->after = does(a, WORDS("delete")) ? NULL : &a->wanted;
    if (does(a, WORDS("add")) && a->before)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s on %s is there already." NEXT "The other actions change it.", a->user, a->host->name);
    if (does(a, WORDS("sudo")))
        a->wanted.has_sudo = !a->remove;
    if (does(a, WORDS("lock", "unlock")) && !c->restore)
        want_lock(a, does(a, WORDS("lock")));
    return (!c->restore || want_old(c, a)) && want_groups(c, a, &a->groups, a->remove) &&
           (!a->shell || want_shell(c, a)) && (!a->key || want_key(c, a));
}

static bool is_own(const struct user_args *a)
{
    return text_is(a->user, a->all.own);
}

static bool loses_own_key(struct call *c, const struct user_args *a, const struct words *lost)
{
    struct public_key own;
    struct bytes line;

    if (!a->host->ssh || !a->host->identity ||
        fs_read(c->arena, arena_printf(c->arena, "%s.pub", a->host->identity), 64 * KIB, &line) < 0 ||
        !public_key_parse(c->arena, text_trim(c->arena, line.data), &own))
        return false;
    return ANY(key, lost, is_key(c->arena, *key, own.fingerprint));
}

static bool admit(struct call *c, const struct user_args *a)
{
    struct words lost = a->before && a->after ? changed_list(c->arena, &a->before->keys, &a->after->keys, true)
                                              : (struct words){0};

    if (is_own(a) && (!a->after || user_is_locked(&a->all, a->after) || !user_may_log_in(a->after) ||
                      loses_own_key(c, a, &lost)))
        return deny(c->w, "own_account",
                    "opsgate itself gets into %s %s%s, so this would lock it out." NEXT
                    "No approval changes that.",
                    a->host->name, lost.count ? "with that key of " : "as ", a->user);
    if (a->before && a->before->uid == 0 && (!a->after || user_is_locked(&a->all, a->after)))
        return deny(c->w, "own_account",
                    "Without root, cron and sudo stop working." NEXT
                    "To close root's logins, remove its keys or set PermitRootLogin.");
    if (!a->after && a->before->uid < FIRST_PERSON_UID && !c->restore)
        plan_block(
            c, "%s is a system account, which a package has made and needs. Lock it, or remove that package.",
            a->user);
    return true;
}

static void warn(struct call *c, const struct user_args *a)
{
    const struct user none = {0}, *before = a->before ? a->before : &none;

    if (!a->after) {
        plan_warn(c,
                  "Its home %s and its other files stay, and a later account that gets the uid %" PRId64
                  " would own them.",
                  before->home, before->uid);
        return;
    }
    EACH (group, &a->after->groups)
        if (group_gives_root(*group) && !words_have(&before->groups, *group))
            plan_warn(c, "A member of %s can become root. This hands out root.", *group);
    if (a->after->has_sudo && !before->has_sudo)
        plan_warn(c, "%s can then run anything as root, without a password. This hands out root.", a->user);
    if (ANY(key, &a->after->keys, !words_have(&before->keys, *key)))
        plan_warn(c, "Whoever has this key's private half can log in as %s.%s", a->user,
                  user_reaches_root(a->after) ? " This hands out root." : "");
    if (does(a, WORDS("unlock")) && user_reaches_root(a->after))
        plan_warn(c, "%s can become root. This hands out root.", a->user);
    if (does(a, WORDS("sudo")) && a->remove)
        plan_warn(c,
                  user_reaches_root(a->after) ? "%s can still become root through its groups."
                                              : "Rules for %s in other sudoers files stay.",
                  a->user);
    if (does(a, WORDS("lock", "groups", "remove_key")))
        plan_warn(c, "Sessions and programs that are running keep the rights that they have.");
}

static void keep_old(struct call *c, const struct user_args *a)
{
    static const char *const inverses[][2] = {{"add", "delete"},
                                              {"lock", "unlock"},
                                              {"unlock", "lock"},
                                              {"add_key", "remove_key"},
                                              {"remove_key", "add_key"}};
    const char *action = a->action;

    if (!a->after) {
        plan_destroys(c);
        plan_no_undo(c, "Its password and its place in the groups are not kept. A lock can be undone.");
        return;
    }
    for (size_t i = 0; i < COUNT(inverses); i++)
        action = text_is(a->action, inverses[i][0]) ? inverses[i][1] : action;
    json_t *undo = plan_undo(c, "user_manage",
                             a->before ? "plan_undo sets it as it was."
                                       : "plan_undo deletes the account. Its home stays."),
           *old = plan_save(c);
    put_text(undo, "action", action);
    put_text(undo, "user", a->user);
    if (!a->before)
        return;
    put_text(undo, "shell", does(a, WORDS("shell")) ? a->before->shell : NULL);
    put_bool(undo, "remove", does(a, WORDS("sudo")) && !a->remove);
    put_int(old, "uid", a->before->uid);
    put_int(old, "expires", a->before->expires);
    put_text(old, "had", a->before->password);
    const struct words lists[] = {changed_list(c->arena, &a->before->groups, &a->after->groups, true),
                                  changed_list(c->arena, &a->after->groups, &a->before->groups, true),
                                  changed_list(c->arena, &a->before->keys, &a->after->keys, true),
                                  changed_list(c->arena, &a->after->keys, &a->before->keys, true)};
    for (size_t i = 0; i < COUNT(lists); i++)
        put_words(old, WORDS("lost_groups", "new_groups", "lost_keys", "new_keys")[i], &lists[i]);
}

/* useradd would take over a home that is there, with whatever keys lie in it. */
static bool check_home(struct call *c, const struct user_args *a)
{
    struct survey *s = survey_new(c->w, a->host);

    survey_want_names(s, WORDS(path_as_glob(c->arena, a->wanted.home)));
    if (!survey_take(s, 0))
        return false;
    if (survey_has(s, "%s", a->wanted.home))
        plan_block(c, "%s is there already, and may hold another person's files and keys. Move it aside first.",
                   a->wanted.home);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct user_args *a = args;

    if (!a->all.as_root)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Changing accounts needs root on %s." NEXT "Set sudo: true for this host.", a->host->name);
    if (!want(c, a) || !admit(c, a))
        return false;
    struct words steps = user_steps(c->arena, a->before, a->after);
    json_t *change = plan_change(c, !a->before ? "create" : a->after ? "modify" : "delete", "user", a->user);
    put_text(change, "before", user_aspect(c->arena, &a->all, a->before, a->action));
    put_text(change, "after", user_aspect(c->arena, &a->all, a->after, a->action));
    plan_describe(c, "%s the account %s on %s%s%s.",
                  !a->before ? "Add"
                  : a->after ? "Change"
                             : "Delete",
                  a->user, a->host->name, a->before && a->after ? ": " : "",
                  a->before && a->after ? a->action : "");
    plan_rests_on(c, "account",
                  arena_printf(c->arena, "%" PRId64 "\n%s", a->wanted.uid, words_join(c->arena, &steps, "\n")));
    if (!steps.count)
        plan_nothing_to_do(c, "%s on %s is as asked already.", a->user, a->host->name);
    warn(c, a);
    if (is_own(a))
        guard_announce(c, a->host);
    keep_old(c, a);
    return a->before || check_home(c, a);
}

static bool run(struct call *c, void *args)
{
    const struct user_args *a = args;
    struct words steps = user_steps(c->arena, a->before, a->after);

    put_text(c->result, "user", a->user);
    if (!is_own(a) || !a->host->ssh)
        return ALL(line, &steps,
                   host_must(c->w, a->host,
                             &(struct command){
                                 .script = *line, .name = a->action, .changes = true, .timeout_ms = STEP_MS},
                             NULL));
    struct guard guard = {a->host, .then = user_steps(c->arena, a->after, a->before)};
    return guard_arm(c->w, &guard) &&
           guard_settle(c, &guard,
                        ALL(line, &steps,
                            guard_step(c->w, &guard, (struct command){.script = *line, .name = a->action})),
                        a->host);
}

static bool verify(struct call *c, void *args)
{
    const struct user_args *a = args;
    struct users all;

    if (!users_load(c, a->host, a->user, &all))
        return false;
    const struct user *now = FIND(one, &all, text_is(one->name, a->user));
    /* The host's own defaults may give a new account more groups or keys, or an expiry. */
    bool done = !now || !a->after ? !now && !a->after
                : a->before       ? !user_steps(c->arena, now, a->after).count
                                  : ALL(key, &a->after->keys, words_have(&now->keys, *key)) &&
                                  ALL(group, &a->after->groups, words_have(&now->groups, *group));
    const char *state = now ? user_aspect(c->arena, &all, now, a->action) : "deleted";
    say(c, "%s on %s: %s.", a->user, a->host->name, state);
    return done || fail(c->w, ERR_FAILED,
                        "%s on %s is not as planned: %s." NEXT "Something else manages this account too.",
                        a->user, a->host->name, state);
}

const struct tool tool_user_manage = {
    .name = "user_manage",
    .summary = "Change an account. lock closes password and key logins.",
    .example = "{\"host\":\"local\",\"action\":\"groups\",\"user\":\"deploy\",\"groups\":[\"www-data\"]}",
    .tier = TIER_RED,
    PARAMS(struct user_args, {HOST_FIELD(struct user_args)},
           {FIELD(struct user_args, action), .required = true, .help = "Which.",
            .choices =
                WORDS("add", "lock", "unlock", "groups", "shell", "sudo", "add_key", "remove_key", "delete")},
           {FIELD(struct user_args, user), .required = true, .syntax = syntax_name, .names = RESOURCE_USER,
            .help = "Its name."},
           {FIELD(struct user_args, groups), .aliases = WORDS("group"), .max = 100, .syntax = syntax_name,
            .help = "To join."},
           {FIELD(struct user_args, shell), .syntax = syntax_path, .help = "Absolute."},
           {FIELD(struct user_args, key), .aliases = WORDS("public_key", "fingerprint"),
            .help = "A public key; to remove, or its fingerprint."},
           {FIELD(struct user_args, remove), .help = "groups, sudo: take away."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
