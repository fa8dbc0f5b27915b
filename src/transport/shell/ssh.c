#include "transport/shell/ssh.h"

#include "base/system/process.h"

/* On the command line, where they beat whatever the user's SSH config says. */
static const char *const fixed_options[] = {
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "NoHostAuthenticationForLocalhost=no",
    "UpdateHostKeys=no",
    "ControlMaster=no",
    "ControlPath=none",
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "RequestTTY=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ConnectTimeout=15",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    "LogLevel=ERROR",
};

/* ssh splits an option's value at blanks and expands % in it. */
static const char *file_option(struct arena *a, const char *name, const char *path)
{
    struct buf option = {a};

    buf_printf(&option, "%s=\"", name);
    for (; *path; path++) {
        if (strchr("%\"\\", *path))
            buf_char(&option, *path == '%' ? '%' : '\\');
        buf_char(&option, *path);
    }
    buf_char(&option, '"');
    return option.data;
}

struct words ssh_options(struct arena *a, const struct host *host)
{
    struct words options = {0};

    if (host->ssh_config)
        words_add_all(a, &options, WORDS("-F", host->ssh_config));
    /* The first value of an option wins. A key that has changed is still refused. */
    if (host->pinned_as)
        words_add_all(a, &options,
                      WORDS("-o", "StrictHostKeyChecking=accept-new", "-o", "CheckHostIP=no", "-o",
                            arena_printf(a, "HostKeyAlias=%s", host->pinned_as)));
    for (size_t i = 0; i < COUNT(fixed_options); i++)
        words_add_all(a, &options, WORDS("-o", fixed_options[i]));
    if (host->port)
        words_add_all(a, &options, WORDS("-o", arena_printf(a, "Port=%d", host->port)));
    if (host->identity)
        words_add_all(a, &options,
                      WORDS("-o", file_option(a, "IdentityFile", host->identity), "-o", "IdentitiesOnly=yes"));
    if (host->known_hosts)
        words_add_all(a, &options, WORDS("-o", file_option(a, "UserKnownHostsFile", host->known_hosts)));
    EACH (option, &host->ssh_extra)
        words_add_all(a, &options, WORDS("-o", *option));
    return options;
}

static const char *login_by_hand(struct arena *a, const struct host *host)
{
    struct words line = words_of(a, WORDS("ssh"));

    if (host->ssh_config)
        words_add_all(a, &line, WORDS("-F", host->ssh_config));
    if (host->port)
        words_add_all(a, &line, WORDS("-p", arena_printf(a, "%d", host->port)));
    if (host->identity)
        words_add_all(a, &line, WORDS("-i", host->identity));
    if (host->known_hosts)
        words_add_all(a, &line, WORDS("-o", arena_printf(a, "UserKnownHostsFile=%s", host->known_hosts)));
    if (host->pinned_as)
        words_add_all(a, &line, WORDS("-o", arena_printf(a, "HostKeyAlias=%s", host->pinned_as)));
    words_add(a, &line, host->ssh);
    return shell_line(a, words_argv(a, &line));
}

bool ssh_fail(struct work *w, const struct host *host, const char *errors)
{
    static const struct {
        const char *sign, *cause, *next;
        enum cause kind;
    } causes[] = {
        {"IDENTIFICATION HAS CHANGED", "its host key has changed",
         "That may be an attack. If the host was reinstalled, a person removes the old key with ssh-keygen -R "
         "and checks the new one",
         CAUSE_HOST_KEY},
        {"Host key verification failed", "its host key is not known",
         "A person must check and accept the key once", CAUSE_HOST_KEY},
        {"UNPROTECTED PRIVATE KEY", "others may read the private key, so ssh ignores it",
         "Run chmod 600 on the key, then try"},
        {"Permission denied", NULL,
         "Check the user and the key. A key with a passphrase needs an agent, and SSH_AUTH_SOCK in the "
         "client's settings. Try",
         CAUSE_LOGIN_REFUSED},
        {"", NULL, "Check that the host is up, and its address and port. Try"},
    };
    const char *said = text_last_line(w->arena, errors);
    size_t i = 0;

    while (!strstr(errors, causes[i].sign))
        i++;
    work_fail(w, ERR_UNAVAILABLE, NULL, "Cannot reach %s over SSH: %s" NEXT "%s: %s", host->name,
              causes[i].cause ? arena_printf(w->arena, "%s.", causes[i].cause)
              : *said         ? said
                              : "it did not answer in time.",
              causes[i].next, login_by_hand(w->arena, host));
    return work_fail_because(w, causes[i].kind);
}

bool ssh_settings(struct work *w, const struct host *host, const char **ret)
{
    struct words argv = words_of(w->arena, WORDS("ssh", "-G")), options = ssh_options(w->arena, host);
    struct finished done;

    words_extend(w->arena, &argv, &options);
    words_add_all(w->arena, &argv, WORDS("--", host->ssh));
    if (!process_run(w, &(struct launch){words_argv(w->arena, &argv), ssh_environment(w->arena, host)},
                     bytes_of(""), 10000, &done))
        return false;
    *ret = done.output.data;
    return done.status == 0 || ssh_fail(w, host, done.errors.data);
}
