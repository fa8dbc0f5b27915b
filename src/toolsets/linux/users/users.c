#include "toolsets/linux/users/users.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "transport/shell/host.h"

static void take_user(struct arena *a, const char *entry, struct users *all)
{
    struct words f = bytes_split(a, bytes_of(entry), ':');

    /* Without a shell, it is /bin/sh. Lines that start with + or - are NIS's. */
    if (f.count >= 6 && text_is_digits(f.items[2]) && text_is_digits(f.items[3]) && !strchr("+-#", *entry))
        *PUSH(a, all) =
            (struct user){f.items[0],           f.items[5],           f.count > 6 ? f.items[6] : "/bin/sh",
                          text_int(f.items[2]), text_int(f.items[3]), .expires = -1};
}

static void take_group(struct arena *a, const char *entry, struct users *all, const struct lookup *by_name)
{
    struct words f = bytes_split(a, bytes_of(entry), ':'),
                 members = text_split(a, f.count > 3 ? f.items[3] : NULL, ",");

    if (f.count)
        words_add(a, &all->groups, f.items[0]);
    EACH (member, &members) {
        struct user *user = lookup_find(by_name, *member);

        if (user)
            words_add_once(a, &user->groups, f.items[0]);
    }
}

static void take_fact(struct arena *a, const char *kind, const char *fact, struct user *user)
{
    struct words f = bytes_split(a, bytes_of(fact), ':');
    struct public_key key;

    if (text_is(kind, "shadow") && f.count) {
        user->password = f.items[0];
        user->expires = f.count > 1 && text_is_digits(f.items[1]) ? text_int(f.items[1]) : -1;
    }
    if (text_is(kind, "key") && public_key_parse(a, fact, &key))
        words_add_once(a, &user->keys, fact);
    user->has_sudo |= text_is(kind, "sudo");
    user->keys_unseen |= text_is(kind, "unseen");
}

struct users users_parse(struct arena *a, const char *printed)
{
    struct words lines = text_split(a, printed, "\n"),
                 me = text_split(a, text_after(lines.count ? lines.items[0] : NULL, "me "), " ");
    struct users all = {.own = me.count ? me.items[0] : NULL,
                        .as_root = me.count == 2 && text_is(me.items[1], "0")};

    EACH (line, &lines)
        if (text_starts(*line, "user "))
            take_user(a, text_after(*line, "user "), &all);
    struct lookup by_name = LOOKUP_BY(a, &all, name);
    EACH (line, &lines) {
        const char *kind = arena_strndup(a, *line, strcspn(*line, " ")),
                   *rest = strchr(*line, ' ') ? strchr(*line, ' ') + 1 : "";
        struct user *user = lookup_find(&by_name, arena_strndup(a, rest, strcspn(rest, ":")));

        if (text_is(kind, "group"))
            take_group(a, rest, &all, &by_name);
        else if (text_is(kind, "shell") && *rest == '/')
            words_add(a, &all.shells, rest);
        else if (text_is(kind, "today"))
            all.today = text_int(rest);
        else if (user)
            take_fact(a, kind, strchr(rest, ':') ? strchr(rest, ':') + 1 : "", user);
    }
    return all;
}

bool users_load(struct call *c, const struct host *host, const char *name, struct users *ret)
{
    struct output said;

    if (!host_must(c->w, host,
                   &(struct command){WORDS(name), users_look_sh, .name = "The listing of accounts",
                                     .timeout_ms = 120000},
                   &said))
        return false;
    *ret = users_parse(c->arena, said.out.data);
    return ret->count ||
           fail(c->w, ERR_FAILED, "/etc/passwd on %s shows no account." NEXT "Check that file.", host->name);
}

bool user_is_locked(const struct users *all, const struct user *user)
{
    return user->expires > 0 && user->expires <= all->today;
}

bool user_may_log_in(const struct user *user)
{
    return !text_in(path_name(user->shell), WORDS("nologin", "false", "true", "sync", "shutdown", "halt"));
}

bool group_gives_root(const char *name)
{
    return text_in(name, WORDS("root", "sudo", "wheel", "admin", "docker", "lxd", "incus-admin", "libvirt",
                               "disk", "shadow", "staff"));
}

bool user_reaches_root(const struct user *user)
{
    return user->uid == 0 || user->has_sudo || ANY(group, &user->groups, group_gives_root(*group));
}

struct target user_as_target(struct arena *a, const struct host *host, const struct user *user)
{
    return (struct target){RESOURCE_USER, host, user->name,
                           words_of(a, WORDS(user->uid < 0 ? NULL : arena_printf(a, "%" PRId64, user->uid)))};
}

/* RFC 4253: a key's data starts with its type, after four bytes of length. */
static bool is_key_of_type(struct bytes data, const char *type)
{
    size_t length = strlen(type);

    return data.length > 4 + length + 16 && length < 256 &&
           !memcmp(data.data, (const char[]){0, 0, 0, (char)length}, 4) && !memcmp(data.data + 4, type, length);
}

bool public_key_parse(struct arena *a, const char *line, struct public_key *ret)
{
    struct words f = text_split(a, *line == '#' ? NULL : line, " \t\r");

    for (size_t i = 0; i + 1 < f.count; i++) {
        struct bytes data = text_matches_any(f.items[i], WORDS("ssh-*", "ecdsa-*", "sk-*"))
                                ? base64_decode(a, f.items[i + 1])
                                : bytes_of("");

        if (!is_key_of_type(data, f.items[i]))
            continue;
        const char *digest = base64_of(a, hex_decode(a, digest_sha256(a, data)));
        *ret =
            (struct public_key){f.items[i], arena_printf(a, "SHA256:%.*s", (int)strcspn(digest, "="), digest),
                                words_join(a, &(struct words){f.items + i + 2, f.count - i - 2}, " "), i > 0};
        return true;
    }
    return false;
}

const char *public_key_text(struct arena *a, const char *line)
{
    struct public_key key;

    if (!public_key_parse(a, line, &key))
        return "no key";
    return arena_printf(a, "%s %.100s%s(%s%s)", key.fingerprint, key.comment, *key.comment ? " " : "", key.type,
                        key.has_options ? ", with options" : "");
}
