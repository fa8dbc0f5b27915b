#include "toolsets/linux/file_risks.h"

#include "base/path.h"

#define IF_INSTALLED(program, command) "! command -v " program " >/dev/null || " command

/* sshd -t also wants host keys and a runtime folder, whose absence says nothing about the file. */
#define CHECK_SSHD \
    "command -v sshd >/dev/null || exit 0; said=$(sshd -t 2>&1) || " \
    "case $said in *' line '*|*terminating*) echo \"$said\" >&2; exit 1;; esac"

static const struct access_file access_files[] = {
    {"/etc/ssh/sshd_config*", ACCESS_SSHD, CHECK_SSHD},
    {"/etc/default/ssh", ACCESS_SSHD},
    {"/etc/systemd/system/ssh*", ACCESS_SSHD},
    {"/usr/lib/systemd/system/ssh*", ACCESS_SSHD},
    {"/etc/ssh", ACCESS_SSHD, NULL, true},
    {"/etc/pam.d", ACCESS_LOGIN, NULL, true},
    {"/etc/security", ACCESS_LOGIN, NULL, true},
    {"/etc/passwd", ACCESS_LOGIN, NULL, true},
    {"/etc/group", ACCESS_LOGIN, NULL, true},
    {"/etc/shells", ACCESS_LOGIN, NULL, true},
    {"/etc/nologin", ACCESS_LOGIN, NULL, true},
    {"/etc/nsswitch.conf", ACCESS_LOGIN, NULL, true},
    {"/etc/bash.bashrc", ACCESS_LOGIN, NULL, true},
    {"/etc/environment", ACCESS_LOGIN, NULL, true},
    {"/etc/ld.so.*", ACCESS_LOGIN, NULL, true},
    {"/etc/hosts.allow", ACCESS_LOGIN, NULL, true},
    {"/etc/hosts.deny", ACCESS_LOGIN, NULL, true},
    {"/etc/sudoers*", ACCESS_SUDO, IF_INSTALLED("visudo", "visudo -c -q -f \"$1\""), true},
    {"/etc/netplan", ACCESS_NETWORK},
    {"/etc/network", ACCESS_NETWORK},
    {"/etc/systemd/network", ACCESS_NETWORK},
    {"/etc/NetworkManager", ACCESS_NETWORK},
    {"/etc/sysconfig/network*", ACCESS_NETWORK},
    {"/etc/nftables.conf", ACCESS_FIREWALL, IF_INSTALLED("nft", "nft -c -f \"$1\"")},
    {"/etc/nftables*", ACCESS_FIREWALL},
    {"/etc/iptables", ACCESS_FIREWALL},
    {"/etc/sysconfig/ip*tables", ACCESS_FIREWALL},
    {"/etc/ufw", ACCESS_FIREWALL},
    {"/etc/default/ufw", ACCESS_FIREWALL},
    {"/etc/firewalld", ACCESS_FIREWALL},
};

const struct access_file *access_file_at(const char *path)
{
    for (size_t i = 0; i < COUNT(access_files); i++)
        if (path_covered(path, access_files[i].glob))
            return &access_files[i];
    return NULL;
}

const char *unit_configured_by(struct arena *a, const char *path)
{
    static const char *const own_folders[] = {"/etc/init.d", "/etc/default", "/etc/sysconfig", NULL};
    const char *folder = path_parent(a, path), *name = path_name(path);

    if (text_in(folder, own_folders))
        return name;
    if (!text_matches(path, "*/systemd/system*/*"))
        return NULL;
    if (text_ends(folder, ".d"))
        name = arena_strndup(a, path_name(folder), strlen(path_name(folder)) - 2);
    /* service.d and foo-.service.d reach many units. */
    if (text_is(name, "service"))
        return "*";
    return text_ends(name, "-.service")
               ? arena_printf(a, "%.*s*", (int)(strlen(name) - strlen(".service")), name)
               : name;
}

const char *file_caution(const char *path)
{
    if (path_covered_by(path, WORDS("/etc/fstab", "/etc/crypttab", "/boot", "/etc/default/grub*")))
        return "A mistake in this file can keep the host from booting, and no revert can guard against that.";
    if (path_covered_by(path, WORDS("/etc/pve/firewall", "/etc/pve/*/host.fw", "/etc/pve/corosync.conf")))
        return "Proxmox applies this file by itself across the cluster. It can lock you out, and no revert "
               "guards against that.";
    if (path_covered_by(path, WORDS("/etc/cron*", "/etc/profile*", "/etc/udev/rules.d", "/etc/logrotate.d",
                                    "/etc/apt/apt.conf.d", "/etc/rc.local", "*/bin", "*/sbin")))
        return "What this file says is run as a program, often by root, without a further approval.";
    return NULL;
}
