#include "host/packages/package_risks.h"

#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/containers/containers.h"
#include "host/units/units.h"

bool package_is_vital(const char *name)
{
    return text_in(name, WORDS("openssh-server", "sudo", "systemd", "systemd-sysv", "proxmox-ve", "pve-manager",
                               "proxmox-backup-server", "proxmox-mailgateway"));
}

bool package_carries_access(const char *name)
{
    return text_matches_any(name, WORDS("openssh", "openssh-server*", "sudo-*", "network-manager", "iproute",
                                        "iproute2", "isc-dhcp-client", "dhcp-client", "systemd-networkd",
                                        "ifenslave", "bridge-utils", "vlan", "wireguard-tools", "tailscale",
                                        "libpam-modules*", "libpam-runtime", "pam", "dbus", "dbus-broker",
                                        "udev", "systemd-udev", "grub*", "shim*", "initramfs-tools*", "dracut",
                                        "lvm2", "mdadm", "cryptsetup*", "apt", "dnf", "zypper", "rpm"));
}

const char *packages_needing_reboot(const struct packages *moves)
{
    EACH (p, moves)
        if (p->move != MOVE_REMOVE &&
            text_matches_any(p->name,
                             WORDS("linux-image-*", "proxmox-kernel-[0-9]*", "pve-kernel-[0-9]*", "kernel",
                                   "kernel-core", "kernel-default", "kernel-uek", "libc6", "glibc", "systemd",
                                   "dbus", "dbus-broker", "*-microcode", "microcode_ctl", "ucode-*")))
            return p->name;
    return NULL;
}

static bool refuse(struct call *c, const char *package, const char *kind, const char *thing)
{
    protection_refuse(c, arena_printf(c->arena, "change the package %s, and with it the %s", package, kind),
                      thing);
    c->w->failure.hint = "No approval changes that. Name other packages, or have the admin hold this one back.";
    return false;
}

static bool service_is_protected(struct call *c, const char *name)
{
    return target_is_protected(c, &(struct target){RESOURCE_SERVICE, NULL, name});
}

/* postgresql-15 restarts postgresql, whose units are in another package. */
static bool admit_name(struct call *c, const char *package)
{
    char *stem = arena_strdup(c->arena, package);

    for (char *at = stem; *at; at++)
        if (*at == '-' && isdigit((unsigned char)at[1]))
            *at = '\0';
    return (!service_is_protected(c, stem) && !service_is_protected(c, package)) ||
           refuse(c, package, "service", stem);
}

static bool admit_files(struct call *c, const struct words *lines, const struct protected_paths *paths,
                        const struct lookup *units)
{
    const char *package = "";

    EACH (line, lines) {
        const char *name = path_name(*line);

        if (**line != '/')
            package = *line;
        else if (text_matches_any(*line, WORDS("*/systemd/system/*.*", "/etc/init.d/*")) &&
                 (lookup_find(units, name) || service_is_protected(c, name)))
            return refuse(c, package, "service", name);
        /* A folder is shared by many packages, and is listed right before what is in it. */
        else if (protected_paths_cover(paths, *line) &&
                 !(line + 1 < lines->items + lines->count && path_within(line[1], *line)))
            return refuse(c, package, "path", *line);
    }
    return true;
}

/* The runtime whose containers stop with this move, or NULL. Podman has no daemon for an upgrade to restart. */
static const char *runtime_stopped_by(const struct package *p)
{
    if (p->move != MOVE_INSTALL && text_in(p->name, WORDS("docker", "docker.io", "docker-ce", "docker-ee",
                                                          "docker-engine", "docker-stable", "moby-engine",
                                                          "containerd", "containerd.io", "moby-containerd")))
        return "docker";
    return p->move == MOVE_REMOVE && text_is(p->name, "podman") ? "podman" : NULL;
}

static bool admit_runtimes(struct call *c, const struct host *host, const struct packages *moves)
{
    EACH (p, moves) {
        const char *running = NULL;

        if (runtime_stopped_by(p) && !protected_container_running(c, host, runtime_stopped_by(p), &running))
            return false;
        if (running)
            return refuse(c, p->name, "container", running);
    }
    return true;
}

bool packages_admit(struct call *c, const struct host *host, const struct manager *manager,
                    const struct packages *moves)
{
    struct words services = protected_entries(c, RESOURCE_SERVICE), present = {0};
    struct units units; /* what those names stand for, as ssh.service for sshd */
    struct protected_paths paths;
    struct output said;

    if (!admit_runtimes(c, host, moves))
        return false;
    if (!services.count && !protection_covers_any(c, RESOURCE_PATH))
        return true;
    EACH (p, moves) {
        if (!admit_name(c, p->name))
            return false;
        if (p->move != MOVE_INSTALL)
            words_add(c->arena, &present,
                      text_is(manager->name, "apt") && p->arch
                          ? arena_printf(c->arena, "%s:%s", p->name, p->arch)
                          : p->name);
    }
    if (!protected_paths_find(c, host, &paths) || !units_among(c, host, &services, &units) ||
        !host_must(c->w, host,
                   &(struct command){words_argv(c->arena, &present), manager->list_files, .timeout_ms = 300000,
                                     .limit = 128 * MIB},
                   &said))
        return false;
    struct words lines = text_split(c->arena, said.out.data, "\n");
    struct lookup by_id = LOOKUP_BY(c->arena, &units, id);
    return admit_files(c, &lines, &paths, &by_id);
}
