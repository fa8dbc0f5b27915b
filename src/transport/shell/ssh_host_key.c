#include "transport/shell/ssh_host_key.h"

#include "base/system/fs.h"
#include "base/system/process.h"
#include "transport/shell/ssh.h"

#include <fcntl.h>

/* By ssh itself and not ssh-keyscan, so that jump hosts and HostKeyAlias apply. The first value of an option
 * wins.
 */
static bool probe_result(struct work *w, const struct host *host, const char *const first[],
                         struct finished *ret)
{
    struct arena *a = w->arena;
    struct words argv = words_of(a, WORDS("ssh", "-o", "PreferredAuthentications=none")),
                 options = ssh_options(a, host);

    for (; first && *first; first++)
        words_add_all(a, &argv, WORDS("-o", *first));
    words_extend(a, &argv, &options);
    words_add_all(a, &argv, WORDS("--", host->ssh, "true"));
    return process_run(w, &(struct launch){words_argv(a, &argv), ssh_environment(a, host)}, bytes_of(""), 30000,
                       ret);
}

static bool describe(struct work *w, const struct host *host, struct host_key *key)
{
    struct arena *a = w->arena;
    struct finished done;

    if (!process_run(w, &(struct launch){WORDS("ssh-keygen", "-l", "-E", "sha256", "-f", key->file)},
                     bytes_of(""), 10000, &done))
        return false;
    /* 256 SHA256:... name (ED25519) */
    struct words parts = text_split(a, done.output.data, " ()\n");
    if (done.status != 0 || parts.count != 4)
        return fail(w, ERR_FAILED, "The host key of %s could not be read." NEXT "Log in once with ssh itself.",
                    host->name);
    key->fingerprint = parts.items[1];
    key->type = text_lower(a, parts.items[3]);
    return true;
}

static void remove_file(void *file)
{
    unlink(file);
}

static const char *temporary_file(struct arena *a)
{
    char *file = arena_printf(a, "%s/opsgate-key-XXXXXX", env_value("TMPDIR") ? env_value("TMPDIR") : "/tmp");
    SCOPED(fd_done) int fd = mkostemp(file, O_CLOEXEC);

    if (fd < 0)
        return NULL;
    arena_defer(a, remove_file, file);
    return file;
}

bool ssh_unknown_key(struct work *w, const struct host *host, struct host_key *ret)
{
    struct arena *a = w->arena;
    struct finished done;
    struct bytes line;

    *ret = (struct host_key){0};
    if (!probe_result(w, host, NULL, &done))
        return false;
    if (!text_matches(done.errors.data, "*No * host key is known for *"))
        return true;
    if (!(ret->file = temporary_file(a)))
        return fail(w, ERR_FAILED, "No temporary file could be made: %s." NEXT "Check TMPDIR or /tmp.",
                    strerror(errno));
    if (!probe_result(w, host,
                      WORDS("StrictHostKeyChecking=accept-new", "HashKnownHosts=no", "CheckHostIP=no",
                            arena_printf(a, "UserKnownHostsFile=%s", ret->file)),
                      &done))
        return false;
    if (fs_read(a, ret->file, MIB, &line) < 0 || !line.length)
        return ssh_fail(w, host, done.errors.data);
    ret->line = line.data;
    return describe(w, host, ret);
}
