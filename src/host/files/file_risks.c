#include "host/files/file_risks.h"

#include "base/formats/path.h"
#include "host/revert/lockout.h"

#include <sys/stat.h>

static const char *const run_as_programs[] = {"/etc/cron*",
                                              "/etc/profile*",
                                              "/etc/udev/rules.d",
                                              "/etc/logrotate.d",
                                              "/etc/apt/apt.conf.d",
                                              "/etc/rc.local",
                                              "*/bin",
                                              "*/sbin",
                                              NULL};

const char *unit_configured_by(struct arena *a, const char *path)
{
    static const char *const own_folders[] = {"/etc/init.d", "/etc/default", "/etc/sysconfig", "/etc/conf.d",
                                              NULL};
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

bool file_hands_out_root(struct arena *a, const char *path, mode_t mode, int64_t uid, int64_t gid)
{
    bool is_open = uid != 0 || (gid != 0 && (mode & S_IWGRP)) || (mode & S_IWOTH);

    if (!is_open || !(S_ISREG(mode) || S_ISDIR(mode)) ||
        path_covered_by(path, WORDS("/home/*", "/srv", "/var/www")))
        return false;
    return path_covered_by(path, run_as_programs) ||
           path_covered_by(path, WORDS("/root", "/etc/systemd", "/var/spool/cron/*root")) ||
           unit_configured_by(a, path) || lockout_around_file(a, path);
}

const char *file_caution(const char *path)
{
    if (path_covered_by(
            path, WORDS("/etc/fstab", "/etc/crypttab", "/boot", "/etc/default/grub*", "/etc/selinux/config")))
        return "A mistake in this file can keep the host from booting, and no revert can guard against that.";
    if (path_covered_by(path, WORDS("/etc/pve/firewall", "/etc/pve/*/host.fw", "/etc/pve/corosync.conf")))
        return "Proxmox applies this file by itself across the cluster. It can lock you out, and no revert "
               "guards against that.";
    if (path_covered_by(path, run_as_programs) || path_within(path, "/var/spool/cron"))
        return "What this file says is run as a program, often by root, without a further approval.";
    return NULL;
}
