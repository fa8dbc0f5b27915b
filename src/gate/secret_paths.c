#include "gate/secret_paths.h"

#include "base/path.h"
#include "transport/host.h"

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
    HOST_WORK_FOLDER,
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

bool path_is_secret(struct arena *a, const struct config *config, const char *path)
{
    const char *name = text_lower(a, path_name(path));

    return path_covered_by(path, secret_paths) || path_covered_by(path, config->secret) ||
           path_covered_by(path, words_argv(a, &config->secret_files)) ||
           (text_matches_any(name, secret_names) && !text_ends(name, ".pub"));
}

const char *path_secret_below(const char *folder)
{
    for (const char *const *secret = secret_paths; *secret; secret++)
        if (path_within(*secret, folder))
            return *secret;
    return NULL;
}

struct words paths_listed_as_secret(struct arena *a, const struct config *config, const struct host *host)
{
    struct words secrets = words_of(a, host->ssh || host->root ? NULL : words_argv(a, &config->secret_files));

    for (const char *const *secret = config->secret; *secret; secret++)
        if (**secret == '/')
            words_add(a, &secrets, *secret);
    return secrets;
}
