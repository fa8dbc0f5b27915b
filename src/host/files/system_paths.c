#include "host/files/system_paths.h"

#include "base/formats/path.h"

const char *const system_trees[] = {
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/usr",
    "/etc",
    "/boot",
    "/efi",
    "/dev",
    "/proc",
    "/sys",
    "/run",
    "/snap",
    "/nix",
    "/vmlinuz*",
    "/initrd.img*",
    "/var/lib/dpkg",
    "/var/lib/rpm",
    "/var/lib/dnf",
    "/var/lib/zypp",
    "/var/lib/pacman",
    "/var/lib/snapd",
    "/var/lib/systemd",
    "/var/lib/pve-cluster",
    "/var/lib/corosync",
    "/var/lib/ceph",
    "/var/lib/etcd",
    "/var/lib/kubelet",
    "/var/lib/docker",
    "/var/lib/containerd",
    "/var/lib/containers",
    "/var/lib/lxc",
    "/var/lib/mysql",
    "/var/spool/cron",
    NULL,
};

/* Within those trees, and yet of no use to the system. */
static const char *const scratch[] = {"/dev/shm/*", "/var/lib/systemd/coredump/*", NULL};

/* What is in them may go, but not they themselves. */
static const char *const system_folders[] = {
    "/",        "/home",     "/root",    "/opt",       "/srv",     "/tmp",       "/mnt",         "/media",
    "/var",     "/var/lib",  "/var/log", "/var/cache", "/var/tmp", "/var/spool", "/var/backups", "/var/mail",
    "/var/run", "/var/lock", NULL,
};

/* Large, tempting, and fatal to what owns them, wherever they are. */
static const char *const live_data[] = {"*/pg_wal",
                                        "*/pg_xlog",
                                        "*/PG_VERSION",
                                        "*/ibdata1",
                                        "*/vm-[0-9]*-disk-*",
                                        "*/base-[0-9]*-disk-*",
                                        "*/subvol-[0-9]*-disk-*",
                                        NULL};

static bool is_home(struct arena *a, const char *path)
{
    return text_is(path_parent(a, path), "/home");
}

bool path_is_system(struct arena *a, const char *path)
{
    return text_in(path, system_folders) || is_home(a, path) ||
           (path_covered_by(path, system_trees) && !path_is_scratch(path));
}

bool path_is_scratch(const char *path)
{
    return text_matches_any(path, scratch);
}

bool path_is_live_data(const char *path)
{
    return path_covered_by(path, live_data);
}

bool path_is_system_top(struct arena *a, const char *path)
{
    return text_in(path, system_folders) || text_in(path, system_trees) ||
           text_in(path_parent(a, path), WORDS("/usr", "/usr/local"));
}

bool path_must_stay(struct arena *a, const char *path)
{
    if (path_is_system_top(a, path) ||
        text_in(path,
                WORDS("/etc/passwd", "/etc/group", "/etc/shadow", "/etc/gshadow", "/etc/fstab", "/etc/sudoers",
                      "/etc/systemd", "/etc/systemd/system", "/etc/alternatives", "/etc/pve")) ||
        path_covered_by(path, WORDS("/run/systemd", "/run/udev", "/run/dbus")))
        return true;
    return path_is_system(a, path) &&
           !path_covered_by(path, WORDS("/etc", "/run", "/usr/local", "/var/spool/cron"));
}

bool path_has_many_owners(struct arena *a, const char *path)
{
    return (path_is_system_top(a, path) && !text_is(path, "/var/lib/mysql")) ||
           path_covered_by(path, WORDS("/dev", "/var/lib/docker/overlay2", "/var/lib/containerd",
                                       "/var/lib/containers/storage/overlay", "/var/lib/lxc"));
}

bool path_is_system_program(const char *path)
{
    return path_covered_by(path, WORDS("/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib",
                                       "/usr/lib64", "/usr/libexec"));
}
