#include "host/revert/lockout.h"

#include "base/formats/path.h"
#include "host/files/file_risks.h"
#include "host/files/system_paths.h"

#define IF_INSTALLED(program, command) "! command -v " program " >/dev/null || " command
#define CHECK_NFT IF_INSTALLED("nft", "nft -c -f \"$1\"")
#define CHECK_SUDOERS IF_INSTALLED("visudo", "visudo -c -q -f \"$1\"")
/* sshd -t also wants host keys and a runtime folder, whose absence says nothing about the file. */
#define CHECK_SSHD \
    "command -v sshd >/dev/null || exit 0; said=$(sshd -t 2>&1) || " \
    "case $said in *' line '*|*terminating*) echo \"$said\" >&2; exit 1;; esac"

#define AT_ONCE LOCKOUT_AT_ONCE
#define OPTIONAL LOCKOUT_OPTIONAL
#define UNSAVED LOCKOUT_UNSAVED
#define FILES(...) ((const struct lockout_file[]){__VA_ARGS__, {0}})
#define PARTS(...) ((const struct lockout_part[]){__VA_ARGS__, {0}})

/*
 * The first file that covers a path counts. A unit's own files, and its settings in /etc/default,
 * /etc/sysconfig or /etc/conf.d, count too; they are listed where a role's revert should save them.
 */
const struct lockout_area lockout_areas[] = {
    {"network", "the network",
     PARTS({"network", WORDS("systemd-networkd.*"),
            FILES({"/etc/systemd/network"}, {"/etc/systemd/networkd.conf*"},
                  {"/usr/lib/systemd/network", UNSAVED})},
           {"NetworkManager", WORDS("NetworkManager.*"),
            FILES({"/etc/NetworkManager"}, {"/usr/lib/NetworkManager", UNSAVED})},
           {"netplan", WORDS("netplan*", "systemd-networkd.*", "NetworkManager.*"), FILES({"/etc/netplan"}),
            .generated = true},
           {"ifupdown", WORDS("networking.*", "ifup@*", "ifupdown*"), FILES({"/etc/network"})},
           {"ifcfg", WORDS("network.*", "wicked*", "NetworkManager.*"),
            FILES({"/etc/sysconfig/network*"}, {"/etc/wicked"})},
           {"dhcpcd", WORDS("dhcpcd*"), FILES({"/etc/dhcpcd.conf"})},
           {"links",
            WORDS("dhclient*", "wpa_supplicant*", "iwd.*", "openvswitch*", "ovs-*", "frr.*", "bird*",
                  "wg-quick@*", "openvpn*", "tailscaled.*", "zerotier*", "strongswan*", "ipsec.*", "netbird*"),
            FILES({0})}),
     WORDS("network*", "*netplan*", "vpn", "interfaces"),
     WORDS("netplan", "nmcli", "network_connections", "networkd", "networkctl", "NetworkManager", "ifup",
           "ifdown")},

    {"firewall", "the firewall",
     PARTS({"nftables", WORDS("nftables.*"),
            FILES({"/etc/nftables.conf", OPTIONAL, CHECK_NFT},
                  {"/etc/sysconfig/nftables.conf", OPTIONAL, CHECK_NFT}, {"/etc/nftables.nft", 0, CHECK_NFT},
                  {"/etc/nftables*"})},
           {"iptables", WORDS("iptables.*", "ip6tables.*", "netfilter-persistent.*"),
            FILES({"/etc/iptables"}, {"/etc/sysconfig/iptables", OPTIONAL},
                  {"/etc/sysconfig/ip6tables", OPTIONAL}, {"/etc/sysconfig/ip*tables*"}, {"/etc/awall"})},
           {"ufw", WORDS("ufw.*"), FILES({"/etc/ufw"}, {"/etc/default/ufw"})},
           {"firewalld", WORDS("firewalld.*"), FILES({"/etc/firewalld"}, {"/usr/lib/firewalld", UNSAVED})},
           {"shorewall", WORDS("shorewall*"), FILES({"/etc/shorewall*"})},
           {"pve-firewall", WORDS("pve-firewall.*", "proxmox-firewall.*"), FILES({0})}),
     WORDS("*firewall*", "*ufw*", "*nftables*", "*iptables*", "*fail2ban*"),
     WORDS("ufw", "firewalld", "firewall_lib", "iptables", "ip6tables", "nft", "nftables")},

    {"login", "logins",
     PARTS({"accounts", WORDS(NULL),
            FILES({"/etc/pam.d", AT_ONCE}, {"/etc/pam.conf", AT_ONCE}, {"/etc/security", AT_ONCE},
                  {"/etc/authselect", AT_ONCE}, {"/etc/nsswitch.conf", AT_ONCE}, {"/etc/login.defs", AT_ONCE},
                  {"/etc/shells", AT_ONCE}, {"/etc/selinux/config", AT_ONCE},
                  {"/etc/nologin", AT_ONCE | OPTIONAL}, {"/etc/hosts.allow", AT_ONCE | OPTIONAL},
                  {"/etc/hosts.deny", AT_ONCE | OPTIONAL}, {"/etc/ld.so.preload", AT_ONCE | OPTIONAL},
                  {"/etc/ld.so.*", AT_ONCE | UNSAVED}, {"/etc/passwd", AT_ONCE | UNSAVED},
                  {"/etc/group", AT_ONCE | UNSAVED}, {"/run/nologin", AT_ONCE | UNSAVED},
                  {"/usr/lib/pam.d", AT_ONCE | UNSAVED}, {"/usr/etc/pam.d", AT_ONCE | UNSAVED},
                  {"/usr/etc/security", AT_ONCE | UNSAVED}, {"/usr/etc/nsswitch.conf", AT_ONCE | UNSAVED},
                  {"/usr/etc/login.defs*", AT_ONCE | UNSAVED})},
           /* What a shell reads before it runs a command from SSH. RHEL's bashrc reads profile.d. */
           {"shells", WORDS(NULL),
            FILES({"/etc/environment", AT_ONCE}, {"/etc/bashrc", AT_ONCE}, {"/etc/bash.bashrc*", AT_ONCE},
                  {"/etc/bash", AT_ONCE}, {"/etc/profile*", AT_ONCE}, {"/etc/zshenv", AT_ONCE},
                  {"/etc/zsh", AT_ONCE}, {"/etc/csh.cshrc", AT_ONCE}, {"/etc/fish", AT_ONCE},
                  {"/usr/etc/bash.bashrc", AT_ONCE | UNSAVED}, {"/usr/etc/profile*", AT_ONCE | UNSAVED},
                  {"/usr/etc/environment", AT_ONCE | UNSAVED}, {"/root/.bashrc", AT_ONCE | UNSAVED},
                  {"/root/.zshenv", AT_ONCE | UNSAVED}, {"/home/*/.bashrc", AT_ONCE | UNSAVED},
                  {"/home/*/.zshenv", AT_ONCE | UNSAVED})},
           {"sssd", WORDS("sssd.*"), FILES({"/etc/sssd"})}),
     WORDS("pam*", "*hardening*", "ad_integration"), WORDS("pamd", "authselect")},

    {"sudo", "sudo",
     PARTS({"sudo", WORDS(NULL),
            FILES({"/etc/sudoers", AT_ONCE, CHECK_SUDOERS}, {"/etc/sudoers.d", AT_ONCE, CHECK_SUDOERS},
                  {"/etc/sudoers*", AT_ONCE, CHECK_SUDOERS}, {"/etc/sudo.conf", AT_ONCE},
                  {"/etc/sudo-ldap.conf", AT_ONCE}, {"/usr/etc/sudoers*", AT_ONCE | UNSAVED, CHECK_SUDOERS},
                  {"/usr/etc/sudo.conf", AT_ONCE | UNSAVED})}),
     WORDS("sudo*"), WORDS("sudoers")},

    {LOCKOUT_SSHD, "sshd",
     PARTS(
         {LOCKOUT_SSHD, WORDS("ssh.*", "sshd.*", "ssh@*", "sshd@*"),
          FILES(
              {"/etc/ssh/sshd_config*", 0, CHECK_SSHD}, {"/etc/ssh/sshd_not_to_be_run"}, {"/etc/ssh", AT_ONCE},
              {"/usr/etc/ssh/sshd_config*", UNSAVED, CHECK_SSHD}, {"/usr/etc/ssh", AT_ONCE | UNSAVED},
              {"/etc/default/ssh"}, {"/etc/sysconfig/ssh*"}, {"/etc/conf.d/sshd"}, {"/etc/crypto-policies"},
              {"/usr/share/crypto-policies/*/opensshserver*", UNSAVED},
              {"/etc/systemd/system/ssh.service", OPTIONAL}, {"/etc/systemd/system/ssh.service.d", OPTIONAL},
              {"/etc/systemd/system/ssh.socket", OPTIONAL}, {"/etc/systemd/system/ssh.socket.d", OPTIONAL},
              {"/etc/systemd/system/sshd.service", OPTIONAL}, {"/etc/systemd/system/sshd.service.d", OPTIONAL},
              {"/etc/systemd/system/ssh*"}, {"/usr/lib/systemd/system/ssh*", UNSAVED},
              {"/root/.ssh", AT_ONCE | UNSAVED}, {"/home/*/.ssh", AT_ONCE | UNSAVED})},
         {"dropbear", WORDS("dropbear*"), FILES({"/etc/dropbear"}, {"/etc/default/dropbear"})}),
     WORDS("*sshd*", "*openssh*", "ssh_hardening", "crypto_policies"), WORDS("sshd", "sshd_config")},
    {0},
};

static const struct lockout_risk *risk_of(struct arena *a, const struct lockout_area *area,
                                          const struct lockout_part *part, const struct lockout_file *file)
{
    struct lockout_risk *risk = NEW(a, struct lockout_risk);

    *risk = (struct lockout_risk){area->name, part->name, file->check, file->traits & AT_ONCE};
    return risk;
}

static const struct lockout_risk *risk_of_unit_file(struct arena *a, const char *path)
{
    const char *unit = unit_configured_by(a, path);

    if (!unit)
        return NULL;
    /* A drop-in for every service is one for sshd. */
    if (text_is(unit, "*"))
        unit = "sshd.service";
    if (!strchr(unit, '.'))
        unit = arena_printf(a, "%s.service", unit);
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; part->name; part++)
            if (text_matches_any(unit, part->units))
                return risk_of(a, area, part, &(struct lockout_file){0});
    return NULL;
}

const struct lockout_risk *lockout_of_file(struct arena *a, const char *path)
{
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; part->name; part++)
            for (const struct lockout_file *file = part->files; file->glob; file++)
                if (path_covered(path, file->glob))
                    return risk_of(a, area, part, file);
    return risk_of_unit_file(a, path);
}

const struct lockout_risk *lockout_around_file(struct arena *a, const char *path)
{
    static const struct lockout_risk on_the_way = {"login", .takes_effect_at_once = true};
    const struct lockout_risk *risk = lockout_of_file(a, path);

    if (risk)
        return risk;
    return path_is_system_program(path) || text_is(path_parent(a, path), "/home") ||
                   text_is(path_parent(a, path), "/dev") ||
                   text_in(path,
                           WORDS("/", "/etc", "/home", "/root", "/usr", "/var", "/run", "/dev", "/tmp",
                                 "/run/sshd", "/var/empty", "/var/empty/sshd", "/etc/shadow", "/etc/gshadow"))
               ? &on_the_way
               : NULL;
}

const struct lockout_area *lockout_of_unit(const char *name)
{
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; part->name; part++)
            if (text_matches_any(name, part->units))
                return area;
    return NULL;
}

void lockout_parts_of_unit(struct arena *a, const char *name, struct words *direct, struct words *generated)
{
    for (const struct lockout_area *area = lockout_areas; area->name; area++)
        for (const struct lockout_part *part = area->parts; part->name; part++)
            if (text_matches_any(name, part->units))
                words_add_once(a, part->generated ? generated : direct, part->name);
}
