#include "toolsets/linux/file_risks.h"

#include "base/path.h"

#define IF_INSTALLED(program, command) "! command -v " program " >/dev/null || " command

/* sshd -t also wants host keys and a runtime folder, whose absence says nothing about the file. */
#define CHECK_SSHD \
    "command -v sshd >/dev/null || exit 0; said=$(sshd -t 2>&1) || " \
    "case $said in *' line '*|*terminating*) echo \"$said\" >&2; exit 1;; esac"

static const struct access_file access_files[] = {
    {"/etc/ssh/sshd_config*", "sshd", CHECK_SSHD},
    {"/etc/default/ssh", "sshd"},
    {"/etc/systemd/system/ssh*", "sshd"},
    {"/usr/lib/systemd/system/ssh*", "sshd"},
    {"/etc/ssh", "sshd", NULL, true},
    {"/etc/pam.d", "login", NULL, true},
    {"/etc/security", "login", NULL, true},
    {"/etc/passwd", "login", NULL, true},
    {"/etc/group", "login", NULL, true},
    {"/etc/shells", "login", NULL, true},
    {"/etc/nologin", "login", NULL, true},
    {"/etc/nsswitch.conf", "login", NULL, true},
    {"/etc/bash.bashrc", "login", NULL, true},
    {"/etc/environment", "login", NULL, true},
    {"/etc/ld.so.*", "login", NULL, true},
    {"/etc/hosts.allow", "login", NULL, true},
    {"/etc/hosts.deny", "login", NULL, true},
    {"/etc/sudoers*", "sudo", IF_INSTALLED("visudo", "visudo -c -q -f \"$1\""), true},
    {"/etc/netplan", "network"},
    {"/etc/network", "network"},
    {"/etc/systemd/network", "network"},
    {"/etc/NetworkManager", "network"},
    {"/etc/sysconfig/network*", "network"},
    {"/etc/nftables.conf", "firewall", IF_INSTALLED("nft", "nft -c -f \"$1\"")},
    {"/etc/nftables*", "firewall"},
    {"/etc/iptables", "firewall"},
    {"/etc/sysconfig/ip*tables", "firewall"},
    {"/etc/ufw", "firewall"},
    {"/etc/default/ufw", "firewall"},
    {"/etc/firewalld", "firewall"},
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
