#include "toolsets/roles/guard.h"

#include "base/clock.h"
#include "toolsets/linux/file_risks.h"

struct area {
    const char *access, *what;
    const char *const *names;    /* globs for roles */
    const char *const *words;    /* modules, programs and units in a role's code or variables */
    const char *const *existing; /* put back if they were there */
    const char *const *files;    /* put back, or removed if they were not */
    const char *before, *after;  /* shell text, run in the revert's folder */
};

static const struct area areas[] = {
    {ACCESS_NETWORK, "the network", WORDS("network*", "*netplan*", "vpn", "interfaces"),
     WORDS("netplan", "nmcli", "network_connections", "networkd", "networkctl", "NetworkManager", "ifup",
           "ifdown"),
     WORDS("/etc/netplan", "/etc/network", "/etc/systemd/network", "/etc/NetworkManager",
           "/etc/sysconfig/network", "/etc/sysconfig/network-scripts"),
     .after = "if has netplan; then netplan apply || whole=\n"
              "else for unit in systemd-networkd NetworkManager networking network wicked; do\n"
              "  ! active $unit || systemctl restart $unit || whole=; done; fi\n"},
    {ACCESS_FIREWALL, "the firewall", WORDS("*firewall*", "*ufw*", "*nftables*", "*iptables*", "*fail2ban*"),
     WORDS("ufw", "firewalld", "firewall_lib", "iptables", "ip6tables", "nft", "nftables"),
     WORDS("/etc/firewalld", "/etc/ufw", "/etc/default/ufw", "/etc/nftables", "/etc/iptables"),
     WORDS("/etc/nftables.conf", "/etc/sysconfig/nftables.conf", "/etc/sysconfig/iptables",
           "/etc/sysconfig/ip6tables"),
     "for unit in firewalld nftables; do ! active $unit || : >was-active-$unit; done\n"
     "! has nft || nft -s list ruleset >nft-rules 2>/dev/null || rm -f nft-rules\n"
     "! has iptables-save || iptables-save >iptables-rules 2>/dev/null || rm -f iptables-rules\n",
     "for unit in firewalld nftables; do\n"
     "  if [ -f was-active-$unit ]; then systemctl restart $unit || whole=\n"
     "  elif active $unit; then systemctl disable --now $unit || whole=; fi\n"
     "done\n"
     "if ! has ufw; then :\n"
     "elif grep -qs '^ENABLED=yes' /etc/ufw/ufw.conf; then ufw --force enable && ufw reload || whole=\n"
     "else ufw disable || whole=; fi\n"
     "if [ -f was-active-firewalld ]; then :\n"
     "elif [ -f nft-rules ] && { [ \"$(nft -s list ruleset)\" = \"$(cat nft-rules)\" ] ||\n"
     "  { echo 'flush ruleset'; cat nft-rules; } | nft -f -; }; then :\n"
     "elif [ -f iptables-rules ]; then { printf '*filter\\n:INPUT ACCEPT\\n:OUTPUT ACCEPT\\nCOMMIT\\n'; cat "
     "iptables-rules; } | iptables-restore || whole=\n"
     "elif [ -f nft-rules ]; then whole=; fi\n"},
    {ACCESS_LOGIN, "logins", WORDS("pam*", "*hardening*", "ad_integration"), WORDS("pamd", "authselect"),
     WORDS("/etc/pam.d", "/etc/security", "/etc/authselect", "/etc/nsswitch.conf"),
     WORDS("/etc/nologin", "/etc/hosts.allow", "/etc/hosts.deny")},
    {ACCESS_SUDO, "sudo", WORDS("sudo*"), WORDS("sudoers"), WORDS("/etc/sudoers", "/etc/sudoers.d")},
    {ACCESS_SSHD, "sshd", WORDS("*sshd*", "*openssh*", "ssh_hardening", "crypto_policies"),
     WORDS("sshd", "sshd_config"),
     WORDS("/etc/ssh", "/etc/default/ssh", "/etc/sysconfig/sshd", "/etc/crypto-policies"),
     .after = "systemctl reset-failed ssh sshd\n"
              "systemctl restart ssh || systemctl restart sshd || service ssh restart || service sshd restart "
              "|| whole=\n"},
};

#define HELPERS "has() { command -v $1 >/dev/null; }; active() { systemctl -q is-active $1 2>/dev/null; }\n"

static bool touches(const struct area *area, const struct request *r, const json_t *words,
                    const struct words *paths)
{
    if (text_matches_any(r->role->short_name, area->names))
        return true;
    for (const char *const *word = area->words; *word; word++)
        if (get(words, *word))
            return true;
    EACH (path, paths) {
        const struct access_file *file = text_starts(*path, "/") ? access_file_at(*path) : NULL;

        if (file && text_is(file->what, area->access))
            return true;
    }
    return false;
}

static unsigned areas_touched(struct arena *a, const struct request *r, struct words *ret_names)
{
    const char *text = arena_printf(a, "%s\n%s", r->source.code, json_compact(a, r->variables));
    const json_t *words = identifiers_in(a, text);
    struct words paths = text_split(a, text, " \t\r\n\"'=:,;<>[](){}\\");
    unsigned touched = 0;

    for (size_t i = 0; i < COUNT(areas); i++)
        if (touches(&areas[i], r, words, &paths)) {
            touched |= 1U << i;
            words_add(a, ret_names, areas[i].what);
        }
    return touched;
}

/* `*ret_is_root` is whether the account may put them back. */
static bool find_files(struct guard *guard, unsigned touched, bool *ret_is_root)
{
    static const char script[] = "id -u; for path; do [ ! -e \"$path\" ] || echo \"$path\"; done";
    struct arena *a = guard->w->arena;
    struct words candidates = {0}, always = {0};
    struct output said;

    for (size_t i = 0; i < COUNT(areas); i++)
        if (touched & 1U << i) {
            words_add_all(a, &candidates, areas[i].existing);
            words_add_all(a, &always, areas[i].files);
        }
    if (!host_must(guard->w, guard->host, &(struct command){words_argv(a, &candidates), script}, &said))
        return false;
    *ret_is_root = text_starts(said.out.data, "0\n");
    guard->files = text_split(a, strchr(said.out.data, '\n'), "\n");
    words_add_all(a, &guard->files, words_argv(a, &always));
    return true;
}

bool guard_plan(struct call *c, const struct request *r, struct guard *ret)
{
    struct ansible_play play = request_play(c, r);
    struct words names = {0};
    unsigned touched = areas_touched(c->arena, r, &names);
    const char *risk = arena_printf(c->arena, "This role may change %s, and so can cut off SSH.",
                                    words_join(c->arena, &names, ", "));
    bool is_root = false;

    *ret = (struct guard){c->w, ansible_acting_host(c->arena, &play)};
    if (!touched)
        return true;
    if (r->host->ssh && !find_files(ret, touched, &is_root))
        return false;
    ret->areas = is_root ? touched : 0;
    plan_rests_on(c, "guarded", arena_printf(c->arena, "%u", ret->areas));
    if (is_root)
        plan_warn(c, "%s Unless a new login gets in afterwards, these are put back, and nothing else: %s.",
                  risk, words_join(c->arena, &ret->files, ", "));
    else
        plan_warn(c, "%s Nothing is reverted: %s.", risk,
                  r->host->ssh ? "that needs root, or sudo: true for this host"
                               : "on opsgate's own machine no new login can prove that access still works");
    return true;
}

bool guard_arm(struct guard *guard)
{
    struct arena *a = guard->w->arena;
    struct buf before = {a}, after = {a};

    if (!guard->areas)
        return true;
    buf_add(&before, HELPERS "cd \"$1\" || exit\n");
    buf_add(&after, HELPERS "whole=yes\n");
    for (size_t i = 0; i < COUNT(areas); i++)
        if (guard->areas & 1U << i) {
            buf_add(&before, areas[i].before ? areas[i].before : "");
            buf_add(&after, areas[i].after ? areas[i].after : "");
        }
    buf_add(&after, "[ -n \"$whole\" ]");
    guard->tried_ms = guard->heard_ms = clock_steady_ms();
    if (!revert_arm(guard->w, guard->host, &(struct revert_plan){words_argv(a, &guard->files), after.data},
                    &guard->revert))
        return false;
    if (host_must(guard->w, guard->host,
                  &(struct command){WORDS(guard->revert.folder), before.data, .changes = true}, NULL))
        return true;
    revert_drop(guard->w, guard->host, &guard->revert);
    return false;
}

bool guard_hold(void *context)
{
    struct guard *guard = context;
    int64_t now = clock_steady_ms();

    if (!guard->areas)
        return true;
    if (now - guard->tried_ms >= guard->host->revert_ms / 4) {
        guard->tried_ms = now;
        if (revert_postpone(guard->w, guard->host, &guard->revert))
            guard->heard_ms = now;
    }
    return clock_steady_ms() - guard->heard_ms < guard->host->revert_ms;
}

bool guard_settle(struct guard *guard)
{
    if (!guard->areas)
        return true;
    /* So that the login has the whole delay. A host that is out of reach must not be waited for once more. */
    if (clock_steady_ms() - guard->heard_ms < guard->host->revert_ms)
        revert_postpone(guard->w, guard->host, &guard->revert);
    return revert_confirm(guard->w, guard->host, guard->host, &guard->revert);
}
