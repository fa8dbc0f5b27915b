#include "gate/tool/secret_paths.h"

#include "base/formats/path.h"
#include "transport/shell/host.h"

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
    "/sys/kernel/config/nvmet/hosts/*/dhchap_*key",
    "/sys/devices/*/dhchap_*secret",
    "/proc/sys/net/ipv4/tcp_fastopen_key",
    "/proc/sys/net/ipv6/conf/*/stable_secret",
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

/* What editors, package managers and people put after the name of a copy. */
static const char *const copy_marks[] = {"bak*",  "bkp",   "bk",    "backup*", "old*",     "orig*",
                                         "save*", "copy*", "prev*", "new",     "tmp",      "sw[op]",
                                         "dpkg",  "dist",  "ucf",   "rpm*",    "pac[ns]*", "disabled",
                                         "gz",    "xz",    "bz2",   "zst",     "[0-9]*",   NULL};
#define BETWEEN_MARKS ".-_~# ()"
#define MOST_MIXED_NAMES 6

/* org.gnome.keyring.service and process.env.js are no copies. */
static const char *const other_kinds[] = {"*.pub",   "*.service", "*.socket", "*.conf", "*.d",  "*.log",
                                          "*.rules", "*.xml",     "*.html",   "*.md",   "*.js", "*.py",
                                          "*.so",    "*.h",       "*.crt",    "*.csr",  NULL};

/* The name that app.conf.bak, app.conf.2024-05-01~ or #app.conf# was copied from. */
static const char *original_name(struct arena *a, const char *name)
{
    char *original = arena_strdup(a, name + (*name == '#' || (*name == '.' && text_matches(name, "*.sw[op]"))));

    for (size_t end = strlen(original); end > 1;) {
        size_t mark = end;

        while (mark > 1 && !strchr(BETWEEN_MARKS, original[mark - 1]))
            mark--;
        if (mark == 1 || (mark < end && !text_matches_any(text_lower(a, original + mark), copy_marks)))
            break;
        original[end = mark - 1] = '\0';
    }
    return original;
}

/* Whatever follows a secret's name, as in .env-staging or .pgpass.before-move, makes no less of a secret. */
static bool is_secret_name(struct arena *a, const char *spelt)
{
    char *name = text_lower(a, spelt);

    if (strstr(name, ".pub"))
        return !text_ends(original_name(a, name), ".pub") && text_matches_any(name, secret_names);
    if (text_matches_any(name, secret_names) || text_matches_any(original_name(a, name), secret_names))
        return true;
    for (size_t end = text_matches_any(name, other_kinds) ? 0 : strlen(name); end-- > 1;) {
        if (!strchr(BETWEEN_MARKS, name[end]))
            continue;
        name[end] = '\0';
        if (text_matches_any(name, secret_names))
            return true;
    }
    return false;
}

static bool is_listed(struct arena *a, const struct config *config, const char *path)
{
    const char *folder = path_parent(a, path);
    bool is_public_key = text_ends(path, ".pub") && text_ends(folder, "/.ssh");

    return path_covered_by(is_public_key ? path_parent(a, folder) : path, secret_paths) ||
           path_covered_by(path, config->secret) || path_covered_by(path, words_argv(a, &config->secret_files));
}

/*
 * Any name of a path may be that of a copy, while another only looks like one, as in /srv/app-2/keys.old. So
 * each mixture of names as spelt and as they were is tried, among the last few that bear a mark.
 */
static bool is_copy_of_listed(struct arena *a, const struct config *config, const char *path)
{
    struct words spelt = text_split(a, path, "/"), originals = {0};
    size_t marked[MOST_MIXED_NAMES], count = 0;

    EACH (name, &spelt)
        words_add(a, &originals, original_name(a, *name));
    for (size_t i = MIN(spelt.count, originals.count); i-- > 0 && count < MOST_MIXED_NAMES;)
        if (!text_is(spelt.items[i], originals.items[i]))
            marked[count++] = i;
    if (count && is_listed(a, config, arena_printf(a, "/%s", words_join(a, &originals, "/"))))
        return true;
    for (unsigned mixture = 1; mixture < 1U << count; mixture++) {
        struct words names = words_of(a, words_argv(a, &spelt));

        for (size_t i = 0; i < count; i++)
            if (mixture >> i & 1)
                names.items[marked[i]] = originals.items[marked[i]];
        if (is_listed(a, config, arena_printf(a, "/%s", words_join(a, &names, "/"))))
            return true;
    }
    return false;
}

bool path_is_secret(struct arena *a, const struct config *config, const char *path)
{
    return is_listed(a, config, path) || is_secret_name(a, path_name(path)) ||
           is_copy_of_listed(a, config, path);
}

bool path_is_log(const char *path)
{
    /* An installer leaves its answers beside its logs, with the first passwords. */
    if (path_covered_by(path, WORDS("/var/log/installer", "/var/log/anaconda")))
        return false;
    return path_within(path, "/var/log") ||
           text_matches_any(path_name(path),
                            WORDS("*[._-]log", "*[._-]log[.-][0-9]*", "*.log.[gx]z", "*.log.old")) ||
           (text_matches_any(path, WORDS("*/log/*", "*/logs/*")) && !strstr(path, "/etc/"));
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
