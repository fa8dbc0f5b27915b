#include "toolsets/linux/users/user_steps.h"

#include "transport/shell/host.h"

static void add_step(struct arena *a, struct words *steps, const char *const argv[])
{
    words_add(a, steps, shell_line(a, argv));
}

/* sudo passes over a file with a dot in its name, and no account's name has a plus. */
const char *user_sudo_file(struct arena *a, const char *name)
{
    return arena_printf(a, "/etc/sudoers.d/opsgate-%s", text_swap(a, name, ".", '+'));
}

static void add_key_steps(struct arena *a, struct words *steps, const char *verb, const struct user *has,
                          const struct user *lacks)
{
    EACH (key, &has->keys)
        if (!words_have(&lacks->keys, *key))
            words_addf(a, steps, "setpriv --reuid %s --regid \"$(id -g %s)\" --clear-groups %s",
                       shell_word(a, has->name), shell_word(a, has->name),
                       shell_line(a, WORDS("sh", "-c", user_key_sh, "sh", verb, has->home, *key)));
}

static void add_group_steps(struct arena *a, struct words *steps, const char *flag, const struct user *has,
                            const struct user *lacks)
{
    EACH (group, &has->groups)
        if (!words_have(&lacks->groups, *group))
            add_step(a, steps, WORDS("gpasswd", flag, has->name, *group));
}

static void add_login_steps(struct arena *a, struct words *steps, const struct user *from,
                            const struct user *to)
{
    if (!text_is(from->shell, to->shell))
        add_step(a, steps, WORDS("usermod", "--shell", to->shell, to->name));
    if (from->expires != to->expires)
        add_step(a, steps, WORDS("chage", "--expiredate", arena_printf(a, "%" PRId64, to->expires), to->name));
    if (text_is(from->password, "locked") && text_is(to->password, "set"))
        add_step(a, steps, WORDS("usermod", "--unlock", to->name));
    if (text_in(from->password, WORDS("set", "empty")) && text_in(to->password, WORDS("locked", "none")))
        add_step(a, steps, WORDS("usermod", "--lock", to->name));
}

struct words user_steps(struct arena *a, const struct user *from, const struct user *to)
{
    const struct user *either = from ? from : to;
    struct user bare = {either->name, either->home, either->shell, .password = "none", .expires = -1};
    struct words steps = {0};

    /* With the usual "!" for no password, an sshd without PAM would refuse its keys too. */
    if (!from)
        add_step(a, &steps,
                 WORDS("useradd", "--create-home", "--home-dir", to->home, "--shell", to->shell, "--password",
                       "*", to->name));
    if (from && from->has_sudo && !(to && to->has_sudo))
        add_step(a, &steps, WORDS("rm", "-f", user_sudo_file(a, from->name)));
    if (!to) {
        add_step(a, &steps, WORDS("userdel", from->name));
        return steps;
    }
    from = from ? from : &bare;
    add_login_steps(a, &steps, from, to);
    add_group_steps(a, &steps, "--add", to, from);
    add_group_steps(a, &steps, "--delete", from, to);
    add_key_steps(a, &steps, "add", to, from);
    add_key_steps(a, &steps, "remove", from, to);
    if (to->has_sudo && !from->has_sudo)
        words_add(a, &steps,
                  shell_call(a, user_sudo_sh,
                             WORDS(user_sudo_file(a, to->name),
                                   arena_printf(a, "%s ALL=(ALL:ALL) NOPASSWD: ALL", to->name))));
    return steps;
}

const char *user_aspect(struct arena *a, const struct users *all, const struct user *user, const char *action)
{
    bool whole = text_in(action, WORDS("add", "delete"));
    struct words parts = {0};

    if (!user)
        return NULL;
    if (whole)
        words_addf(a, &parts, "home %s", user->home);
    if (whole || text_is(action, "shell"))
        words_addf(a, &parts, "shell %s", user->shell);
    if (text_ends(action, "lock"))
        words_add(a, &parts,
                  user_is_locked(all, user)        ? "locked by a past expiry date"
                  : text_is(user->password, "set") ? "open to its password and keys"
                                                   : "open to its keys");
    if (whole || text_is(action, "groups"))
        words_addf(a, &parts, "groups: %s", user->groups.count ? words_join(a, &user->groups, ", ") : "none");
    if (text_is(action, "sudo") || (whole && user->has_sudo))
        words_add(a, &parts,
                  user->has_sudo ? "sudo for everything, without a password" : "no sudo from opsgate");
    if (whole || text_ends(action, "_key")) {
        EACH (key, &user->keys)
            words_add(a, &parts, public_key_text(a, *key));
        words_add_all(a, &parts, WORDS(user->keys.count ? NULL : "no keys"));
    }
    return words_join(a, &parts, "; ");
}
