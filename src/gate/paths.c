#include "gate/paths.h"

#include "base/fs.h"
#include "base/path.h"
#include "gate/pipeline.h"

/* Each covers what lies below it too, and `*` crosses slashes. */
static const char *const secret_paths[] = {
    "/etc/shadow*",
    "/etc/gshadow*",
    "/etc/security/opasswd*",
    "/var/backups/*shadow*",
    "/etc/ssh/*_key",
    "/etc/ssl/private",
    "/etc/pki/*/private",
    "/etc/pki/entitlement",
    "/etc/wireguard",
    "/etc/pve/priv",
    "/etc/pve/nodes/*/priv",
    "/etc/corosync/authkey",
    "/etc/letsencrypt/archive",
    "/etc/letsencrypt/keys",
    "/etc/letsencrypt/accounts",
    "/etc/ipsec.secrets",
    "/etc/ipsec.d/private",
    "/etc/swanctl/private",
    "/etc/NetworkManager/system-connections",
    "/etc/wpa_supplicant/*.conf",
    "/etc/ppp/*-secrets",
    "/etc/kubernetes/pki",
    "/etc/kubernetes/*.conf",
    "/etc/rancher/*/*.yaml",
    "/etc/credstore*",
    "/etc/cryptsetup-keys.d",
    "/etc/dropbear",
    "/etc/apt/auth.conf*",
    "/etc/mysql/debian.cnf",
    "/etc/opsgate",
    "/etc/krb5kdc/stash",
    "/run/secrets",
    "/run/credentials",
    "/run/opsgate",
    "/boot/initr*",
    /* Memory, in its many forms. */
    "/proc/*/environ",
    "/proc/*/mem",
    "/proc/*/pagemap",
    "/proc/*/map_files",
    "/proc/*/root",
    "/proc/*/cwd",
    "/proc/*/fd/*",
    "/proc/kcore",
    "/proc/vmcore",
    "/proc/keys",
    "/sys/firmware/efi/efivars",
    "/sys/firmware/qemu_fw_cfg",
    "/sys/firmware/ibft",
    "/sys/class/iscsi_session/*/password*",
    "/sys/devices/*/iscsi_session/*/password*",
    "/sys/kernel/config/target/*/auth",
    /* Reading these takes the data away from whoever waits for it, or touches hardware. */
    "/proc/kmsg",
    "/sys/kernel/debug",
    "/sys/kernel/tracing",
    "/sys/devices/*/resource[0-9]*",
    "/sys/devices/*/rom",
    "/sys/class/zram-control/hot_add",
    "*/.ssh",
    "*/.gnupg",
    "*/.aws",
    "*/.kube",
    "*/.docker",
    "*/.azure",
    "*/.config/gcloud",
    "*/.config/opsgate",
    "*/.local/state/opsgate",
    NULL,
};

static const char *const secret_names[] = {
    ".env",      ".env.*",      "*.env",      "*.key",        "*.key.*",   "*-key.pem",  "*_key.pem",
    "key.pem",   "privkey*",    "*.p12",      "*.pfx",        "*.jks",     "*.keystore", "*.keytab",
    "*.keyring", "*.kdbx",      "*.ppk",      "*.secret",     "*.secrets", "id_rsa*",    "id_dsa*",
    "id_ecdsa*", "id_ed25519*", ".netrc",     ".pgpass",      ".my.cnf",   "*htpasswd",  ".git-credentials",
    ".npmrc",    ".pypirc",     ".*_history", ".vault-token", "smbpasswd", NULL,
};

static bool is_secret(struct arena *a, const struct config *config, const char *path)
{
    const char *name = text_lower(a, path_name(path));

    return path_covered_by(path, secret_paths) || path_covered_by(path, config->secret) ||
           path_covered_by(path, words_argv(a, &config->secret_files)) ||
           (text_matches_any(name, secret_names) && !text_ends(name, ".pub"));
}

#define SECRET "it is a secret"

const char *path_refusal(struct arena *a, const struct config *config, const char *path)
{
    if (is_secret(a, config, path))
        return SECRET;
    return path_covered_by(path, config->readable) ? NULL : "it is outside files.readable";
}

/* Proxmox keeps all of /etc/pve from other users, secret or not. */
static bool is_private_setting(const struct file_info *file)
{
    if (!path_within(file->path, "/etc") || path_within(file->path, "/etc/pve"))
        return false;
    return (file->exists && !(file->mode & S_IROTH)) ||
           (file->closed_folder && path_within(file->closed_folder, "/etc"));
}

/* These are links into /run on most systems, and everyone expects to read them. */
static bool is_usual_link(const char *spelt, const char *real)
{
    return text_is(spelt, "/etc/resolv.conf") && text_matches(real, "/run/*resolv.conf");
}

static bool refuse(struct call *c, const char *path, const char *real, const char *why)
{
    bool outside = strstr(why, "files.readable");

    return deny(
        c->w, outside ? "files.readable" : "files.secret",
        "The content of %s%s may not be read or written: %s." NEXT "%s", path,
        text_is(path, real) ? "" : arena_printf(c->arena, " (which is %s)", real), why,
        outside ? "The admin can add its folder to files.readable. file_list shows names and sizes anywhere."
                : "No approval changes that. file_list shows its name, size and mode.");
}

static bool refusal_as_resolved(struct call *c, const struct host *host, const char *spelt,
                                const struct file_info *file, const char **ret)
{
    const char *why = path_refusal(c->arena, c->config, file->path), *same = NULL;
    struct words secrets = {0}, folders = {0};

    EACH (own, &c->config->secret_files)
        if (!host->ssh && !host->root)
            words_add(c->arena, &secrets, *own);
    for (const char *const *secret = c->config->secret; *secret; secret++)
        if (**secret == '/')
            words_add(c->arena, &secrets, *secret);
    if (!file_same_as(c->w, host, file->path, &secrets, false, &same))
        return false;
    *ret = same                       ? SECRET
           : is_private_setting(file) ? "only its owner or group may read it, which under /etc marks a secret"
                                      : why;
    if (*ret != why || !why || text_is(why, SECRET))
        return true;
    /* A readable folder may itself be a link, as /var/log to another disk. */
    folders = words_of(c->arena, c->config->readable);
    if (!file_same_as(c->w, host, file->path, &folders, false, &same))
        return false;
    if (same || (is_usual_link(spelt, file->path) && path_covered_by(spelt, c->config->readable)))
        *ret = NULL;
    return true;
}

bool path_admit(struct call *c, const struct host *host, const char *path, struct file_info *ret)
{
    const char *spelt = path_clean(c->arena, path), *why;

    if (is_secret(c->arena, c->config, spelt))
        return refuse(c, path, path, SECRET);
    if (!file_inspect(c->w, host, path, ret))
        return false;
    words_add(c->arena, &target_add(c, RESOURCE_PATH, host, ret->path)->aliases, spelt);
    if (!refusal_as_resolved(c, host, spelt, ret, &why))
        return false;
    /* Of two reasons to refuse, "protected" is the one that no setting of files.readable lifts. */
    return !why || (protect_as_resolved(passage_of(c)) && refuse(c, path, ret->path, why));
}

bool path_require_file(struct call *c, const struct host *host, const struct file_info *file)
{
    if (file->obstacle)
        return fail(c->w, ERR_FAILED,
                    "Cannot look at %s on %s: %s." NEXT
                    "Check the path. If the account lacks the rights, set sudo: true for this host.",
                    file->path, host->name, file->obstacle);
    if (!file->exists)
        return fail(c->w, ERR_NOT_FOUND, "There is no file %s on %s." NEXT "file_list shows what is in %s.",
                    file->path, host->name, path_parent(c->arena, file->path));
    return S_ISREG(file->mode) ||
           fail(c->w, ERR_INVALID_ARGUMENT, "%s on %s is a %s, not a file." NEXT "file_list shows it.",
                file->path, host->name, file_type_name(file->mode));
}
