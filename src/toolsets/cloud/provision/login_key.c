#include "toolsets/cloud/provision/login_key.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "base/system/process.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/providers/provider.h"
#include "toolsets/cloud/servers.h"

#include <fcntl.h>

static bool run(struct work *w, const char *const argv[], struct finished *ret)
{
    return process_run(w, &(struct launch){argv}, bytes_of(""), 20000, ret);
}

static const char *held_by_agent(struct work *w, const char *file)
{
    struct work aside = {w->arena};
    struct finished agent;
    struct bytes line;

    if (fs_read(w->arena, text_ends(file, ".pub") ? file : arena_printf(w->arena, "%s.pub", file), 64 * KIB,
                &line) < 0)
        return NULL;
    const char *key = public_key_bare(w->arena, line.data);
    return key && run(&aside, WORDS("ssh-add", "-L"), &agent) && strstr(agent.output.data, key) ? key : NULL;
}

/* From the private key itself, since a .pub beside it may belong to another. */
static bool read_key(struct work *w, const char *file, struct login_key *ret)
{
    struct finished done;

    if (!run(w, WORDS("ssh-keygen", "-y", "-P", "", "-f", file), &done))
        return false;
    const char *key = done.status == 0 ? public_key_bare(w->arena, done.output.data) : held_by_agent(w, file);
    if (!key)
        return fail(
            w, ERR_PRECONDITION_FAILED,
            "Nothing could log in to a new server with the key %s: %s" NEXT
            "Set cloud.ssh.identity to a private key that only you can read. One with a passphrase must "
            "be in the SSH agent.",
            file, text_last_line(w->arena, done.errors.data));
    *ret = (struct login_key){file, key};
    return true;
}

bool login_key_choose(struct work *w, const struct config *config, struct login_key *ret)
{
    const char *configured = get_text(cloud_setting(config, "ssh"), "identity");

    if (configured)
        return read_key(w, configured, ret);
    if (store_postgres_settings(config))
        return fail(
            w, ERR_PRECONDITION_FAILED,
            "Gates that share a store must log in to a new server with the same key, and none is named." NEXT
            "Set cloud.ssh.identity on every gate.");
    for (const char *const *usual = WORDS("~/.ssh/id_ed25519", "~/.ssh/id_rsa", "~/.ssh/id_ecdsa"); *usual;
         usual++) {
        const char *file = fs_absolute(w->arena, *usual, NULL);

        if (access(file, F_OK) == 0 && read_key(w, file, ret))
            return true;
        work_clear_error(w);
    }
    *ret = (struct login_key){path_join(w->arena, servers_folder(w->arena, config), "id_ed25519")};
    return access(ret->file, F_OK) < 0 || read_key(w, ret->file, ret);
}

static bool is_synced(const char *file)
{
    SCOPED(fd_done) int fd = open(file, O_RDONLY | O_CLOEXEC);

    return fd >= 0 && fsync(fd) == 0;
}

bool login_key_ensure(struct work *w, struct login_key *key)
{
    const char *draft = arena_printf(w->arena, "%s.%s", key->file, random_hex(w->arena, 4));
    struct finished done;

    if (key->public)
        return true;
    fs_make_folders(w->arena, path_parent(w->arena, key->file), 0700);
    if (!run(w, WORDS("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "opsgate", "-f", draft), &done))
        return false;
    /* A link never replaces: of two provisions at once, both use the key that came first. */
    bool placed = done.status == 0 && is_synced(draft) && (link(draft, key->file) == 0 || errno == EEXIST);
    const char *cause = done.status ? text_last_line(w->arena, done.errors.data) : strerror(errno);
    unlink(draft);
    unlink(arena_printf(w->arena, "%s.pub", draft));
    if (!placed)
        return fail(w, ERR_FAILED,
                    "Cannot make the key %s, so nothing was bought: %s" NEXT
                    "Set cloud.ssh.identity to a key of your own.",
                    key->file, cause);
    return read_key(w, key->file, key);
}
