/* Which hosts a first config has, and how to get into each. */
#include "base/formats/path.h"
#include "base/formats/url.h"
#include "base/lookup.h"
#include "base/system/fs.h"
#include "setup/init.h"
#include "transport/shell/host.h"
#include "transport/shell/ssh.h"
#include "transport/shell/ssh_host_key.h"

#include <pwd.h>

static bool is_host_name(const char *name)
{
    return setting_is_name(name) && strcasecmp(name, "local") != 0;
}

/* [name=][user@]host[:port] */
static bool parse_host(struct arena *a, const char *text, struct host *ret)
{
    const char *equals = strchr(text, '='), *login = equals ? equals + 1 : text, *at = strrchr(login, '@');
    const char *user = arena_strndup(a, login, at ? (size_t)(at + 1 - login) : 0), *place = at ? at + 1 : login;
    struct url url;

    if (!url_parse_authority(a, place, &url) || !url.port || *login == '-' || *login == '@' || *place == '-' ||
        !text_made_of(user, "._-@"))
        return false;
    /* As typed, since ssh tells the letter case of aliases apart. */
    const char *machine = arena_strndup(a, place + (*place == '['), strlen(url.host));
    ret->name = equals ? arena_strndup(a, text, (size_t)(equals - text)) : machine;
    ret->ssh = arena_printf(a, "%s%s", user, machine);
    ret->port = MAX(url.port, 0);
    return is_host_name(ret->name);
}

static const char *path_flag(struct interview *i, const char *name)
{
    const char *path = json_string_value(interview_flag(i, name));

    return path ? fs_absolute(i->arena, path, NULL) : NULL;
}

/* ssh looks in the account's home, whatever HOME says. */
static bool ssh_finds(struct arena *a, const char *file)
{
    const struct passwd *account = getpwuid(geteuid());

    return account && text_is(file, path_join(a, account->pw_dir, ".ssh/config"));
}

struct words init_offered_hosts(struct arena *a, const char *ssh_config)
{
    struct words aliases = ssh_aliases(a, ssh_config), offered = {0};

    EACH (alias, &aliases)
        if (is_host_name(*alias))
            words_add(a, &offered, *alias);
    return offered;
}

const char *init_choose_hosts(struct arena *a, const struct words *answers, const struct words *offered,
                              const struct host *usual, struct hosts *ret)
{
    struct words typed = text_split(a, words_join(a, answers, " "), " ");
    struct word_set chosen = {0}, names = {0};
    int64_t number;

    *ret = (struct hosts){0};
    EACH (word, &typed)
        if (strcasecmp(*word, "all") == 0)
            EACH (alias, offered)
                set_add(a, &chosen, *alias);
        else if (!text_to_int(*word, &number))
            set_add(a, &chosen, *word);
        else if (number >= 1 && number <= (int64_t)offered->count)
            set_add(a, &chosen, offered->items[number - 1]);
        else
            return *word;
    EACH (word, &chosen.words) {
        struct host host = *usual;

        if (!parse_host(a, *word, &host) || !set_add(a, &names, text_lower(a, host.name)))
            return *word;
        *PUSH(a, ret) = host;
    }
    return NULL;
}

static bool ask_which(struct interview *i, struct hosts *ret)
{
    struct host usual = {.identity = path_flag(i, "identity"),
                         .known_hosts = path_flag(i, "known_hosts"),
                         .ssh_config = path_flag(i, "ssh_config")};
    const char *file = usual.ssh_config ? usual.ssh_config : fs_absolute(i->arena, "~/.ssh/config", NULL), *bad;
    struct words offered = init_offered_hosts(i->arena, file), answers;
    bool asks = i->read && !get(i->flags, "host");

    if (access(file, R_OK) == 0)
        usual.ssh_config = ssh_finds(i->arena, file) ? NULL : file;
    else if (usual.ssh_config)
        return fail(i->w, ERR_INVALID_ARGUMENT, "Cannot read %s: %s." NEXT "Correct --ssh-config.", file,
                    strerror(errno));
    if (asks && offered.count)
        interview_tell(i, "\nThe hosts in %s:", file);
    for (size_t at = 0; asks && at < offered.count; at++)
        interview_tell(i, "%4zu  %s", at + 1, offered.items[at]);
    struct query query = {"host", offered.count ? "Hosts to manage: numbers, all, or name=user@host:port"
                                                : "Hosts to manage, as name=user@host:port"};
    while (interview_list(i, query, &answers)) {
        if (!(bad = init_choose_hosts(i->arena, &answers, &offered, &usual, ret)))
            return true;
        work_fail(i->w, ERR_INVALID_ARGUMENT, NULL,
                  "`%s` is no host, or its name is taken." NEXT
                  "Give an alias, or [name=][user@]host[:port]. The name local is this machine's.",
                  bad);
        if (!asks || !interview_go_on(i))
            break;
    }
    return false;
}

static bool log_in(struct interview *i, const struct host *host, bool *ret_is_root)
{
    struct output said;

    if (!host_must(i->w, host, &(struct command){WORDS("id", "-u"), .own_connection = true}, &said))
        return false;
    *ret_is_root = text_is(text_trim(i->arena, said.out.data), "0");
    return true;
}

/* --host-key NAME=FINGERPRINT is for that host, and a bare one for any. */
static struct words vouched_for(struct interview *i, const struct host *host)
{
    struct words given = get_words(i->arena, i->flags, "host_key"), own = {0};

    EACH (one, &given)
        words_add_all(
            i->arena, &own,
            WORDS(strchr(*one, '=') ? text_after(*one, arena_printf(i->arena, "%s=", host->name)) : *one));
    return own;
}

/* After a login has failed. It stays failed unless the key was unknown, and is now confirmed. */
static bool meet(struct interview *i, struct host *host, struct host_key *key)
{
    struct arena *a = i->arena;
    struct work aside = {a, i->w->should_stop};

    if (i->w->failure.cause != CAUSE_HOST_KEY)
        return false;
    if (!ssh_unknown_key(&aside, host, key))
        i->w->failure = aside.failure;
    if (aside.failure.code || !key->line)
        return false;
    work_clear_error(i->w);
    struct unknown_key unknown = {
        arena_printf(a, "the host key of %s", host->name), key->fingerprint,
        arena_printf(a, "Compare it on the host's own console: ssh-keygen -lf /etc/ssh/ssh_host_%s_key.pub",
                     key->type),
        "host_key", vouched_for(i, host)};
    if (!interview_trust(i, &unknown)) {
        key->line = NULL;
        return false;
    }
    host->known_hosts = key->file;
    return true;
}

static bool ask_sudo(struct interview *i, struct host *host)
{
    struct words named = get_words(i->arena, i->flags, "sudo");
    bool is_root;

    host->sudo = words_have(&named, host->name) || words_have(&named, "all");
    if (!get(i->flags, "sudo") &&
        !interview_yes(i,
                       arena_printf(i->arena, "You are not root on %s. Work there through sudo?", host->name),
                       &host->sudo))
        return false;
    if (!host->sudo || log_in(i, host, &is_root))
        return true;
    host->sudo = false;
    return interview_go_on(i);
}

static void put_host(struct interview *i, const struct host *host, const char *key_line)
{
    json_t *entry = interview_host(i, host->name);

    put_text(entry, "ssh", host->ssh);
    if (host->port)
        put_int(entry, "port", host->port);
    put_text(entry, "identity", host->identity);
    put_text(entry, "ssh_config", host->ssh_config);
    put_text(entry, "known_hosts",
             key_line ? interview_save(i, arena_printf(i->arena, "%s.hostkey", host->name), key_line)
                      : host->known_hosts);
    if (host->sudo)
        put_bool(entry, "sudo", true);
}

static bool add_host(struct interview *i, struct host *host)
{
    struct host_key key = {0};
    bool is_root = false, keeps = false;

    interview_tell(i, "Logging in to %s...", host->name);
    if (log_in(i, host, &is_root) || (meet(i, host, &key) && log_in(i, host, &is_root))) {
        if (!is_root && !ask_sudo(i, host))
            return false;
        *PUSH(i->arena, &i->reached) = *host;
        keeps = true;
    } else if (!interview_go_on(i) ||
               !interview_yes(i, arena_printf(i->arena, "Keep %s in the config anyway?", host->name), &keeps)) {
        return false;
    }
    if (keeps)
        put_host(i, host, key.line);
    return true;
}

static bool check_sudo_names(struct interview *i, const struct hosts *chosen)
{
    struct words named = get_words(i->arena, i->flags, "sudo"), known = words_of(i->arena, WORDS("all"));

    EACH (host, chosen)
        words_add(i->arena, &known, host->name);
    EACH (name, &named)
        if (!words_have(&known, *name))
            return fail(i->w, ERR_INVALID_ARGUMENT, "--sudo names %s, which is none of the hosts." NEXT "%s",
                        *name, text_suggest(i->arena, *name, &known));
    return true;
}

bool init_ask_hosts(struct interview *i)
{
    struct hosts chosen = {0};

    *PUSH(i->arena, &i->reached) = (struct host){"local"};
    if (!ask_which(i, &chosen) || !check_sudo_names(i, &chosen))
        return false;
    EACH (host, &chosen) {
        interview_flag(i, "sudo");
        interview_flag(i, "host_key");
        if (!add_host(i, host))
            return false;
    }
    return true;
}
