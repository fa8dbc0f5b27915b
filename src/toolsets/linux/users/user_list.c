#include "base/clock.h"
#include "gate/tool/protection.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/users/users.h"

struct list_args {
    const struct host *host;
    const char *user;
    int64_t offset;
};

static void put_row(struct call *c, json_t *row, const struct users *all, const struct user *user)
{
    put_text(row, "name", user->name);
    put_int(row, "uid", user->uid);
    put_text(row, "home", user->home);
    put_text(row, "shell", user->shell);
    put_words(row, "groups", &user->groups);
    if (user->password) {
        put_bool(row, "locked", user_is_locked(all, user));
        put_text(row, "login",
                 text_is(user->password, "set")     ? "password or key"
                 : text_is(user->password, "empty") ? "without a password"
                                                    : "key only");
    }
    if (user->expires > 1 && user->expires < 3000000)
        put_printf(row, "expires", "%.10s", clock_iso_seconds(c->arena, user->expires * 86400));
    if (user->has_sudo)
        put_bool(row, "sudo", true);
    if (user->keys_unseen)
        return;
    json_t *keys = put_array(row, "fingerprints");
    EACH (key, &user->keys)
        push_text(keys, public_key_text(c->arena, *key));
}

static bool run(struct call *c, void *args)
{
    const struct list_args *a = args;
    json_t *rows = new_array(c->arena);
    struct words names = {0};
    struct users all;

    if (!users_load(c, a->host, a->user, &all))
        return false;
    EACH (user, &all) {
        struct target target = user_as_target(c->arena, a->host, user);

        if (target_is_hidden(c, &target))
            continue;
        words_add(c->arena, &names, user->name);
        if (a->user ? text_is(a->user, user->name) : user_may_log_in(user) || user->keys.count)
            put_row(c, push_object(rows), &all, user);
    }
    if (a->user && !json_array_size(rows))
        return fail(c->w, ERR_NOT_FOUND, "There is no local account %s on %s." NEXT "%s", a->user,
                    a->host->name, text_suggest(c->arena, a->user, &names));
    if (!all.as_root)
        note(c,
             "Without root, locks and the keys of other accounts are not seen. Set sudo: true for this host.");
    say(c, a->user ? "%zu local account%s on %s." : "%zu local account%s on %s with a shell or a key.",
        json_array_size(rows), plural(json_array_size(rows)), a->host->name);
    result_page(c, "users", rows, a->offset, 0);
    return true;
}

const struct tool tool_user_list = {
    .name = "user_list",
    .summary = "List accounts with groups, locks and key fingerprints.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)},
           {FIELD(struct list_args, user), .names = RESOURCE_USER, .help = "Only this one."},
           {OFFSET_FIELD(struct list_args)}),
    .run = run,
};
