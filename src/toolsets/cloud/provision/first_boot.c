#include "toolsets/cloud/provision/first_boot.h"

#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/coolify.h"

#define STATE_FILE "/var/lib/opsgate/first-boot"
#define BOOT_MARK "/run/opsgate-first-boot"

static const char opening[] =
    "export HOME=/root USER=root DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l\n"
    "export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\n"
    "install -m 600 /dev/null " FIRST_BOOT_LOG "\n"
    "exec >>" FIRST_BOOT_LOG " 2>&1\n"
    "mkdir -p /var/lib/opsgate\n"
    "state() { echo \"$1\" >" STATE_FILE ".new && mv " STATE_FILE ".new " STATE_FILE "; }\n"
    "step() { doing=$1; echo \"== $1\"; state \"running: $1\"; }\n"
    "touch " BOOT_MARK "\n"
    "trap 'state \"failed: $doing\"' EXIT\n"
    "set -e\n"
    "apt_get() {\n"
    "  apt-get -qy -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-confdef \\\n"
    "    -o Dpkg::Options::=--force-confold \"$@\" </dev/null\n"
    "}\n"
    "allow() { for number; do ufw allow \"$number/tcp\"; done; }\n"
    "if [ \"$user\" != root ]; then\n"
    "  step 'adding the user'\n"
    "  id \"$user\" || useradd -m -s /bin/bash -p '*' \"$user\"\n"
    "  echo \"$user ALL=(ALL) NOPASSWD: ALL\" | install -D -m 440 /dev/stdin /etc/sudoers.d/90-opsgate\n"
    "  home=$(getent passwd \"$user\" | cut -d: -f6)\n"
    "  install -d -m 700 -o \"$user\" \"$home/.ssh\"\n"
    "  echo \"$key\" >>\"$home/.ssh/authorized_keys\"\n"
    "  chown \"$user\" \"$home/.ssh/authorized_keys\"\n"
    "fi\n"
    "if [ \"$port\" != 22 ]; then\n"
    "  step 'opening the SSH port'\n"
    "  printf 'Port %s\\n' 22 \"$port\" >/etc/ssh/sshd_config.d/10-opsgate-port.conf\n"
    "  if command -v ufw; then allow \"$port\"; fi\n"
    "  if systemctl -q is-active ssh.socket; then\n"
    "    systemctl daemon-reload; systemctl restart ssh.socket\n"
    "  else systemctl reload-or-restart ssh; fi\n"
    "fi\n"
    "step 'reading the package lists'\n"
    "tries=0\n"
    "until apt_get update --error-on=any; do [ $((tries += 1)) -lt 30 ]; sleep 2; done\n";

static const char for_bare[] =
    "step 'upgrading packages'\n"
    "apt_get upgrade\n"
    "step 'installing ufw, fail2ban and unattended-upgrades'\n"
    "mkdir -p /etc/fail2ban/jail.d\n"
    "printf '[sshd]\\nenabled = true\\nbackend = systemd\\nport = 22,%s\\n' \"$port\" "
    ">/etc/fail2ban/jail.d/opsgate-first-boot.conf\n"
    "apt_get install ufw fail2ban python3-systemd unattended-upgrades\n"
    "printf 'APT::Periodic::%s \"1\";\\n' Update-Package-Lists Unattended-Upgrade "
    ">/etc/apt/apt.conf.d/20auto-upgrades\n"
    "step 'starting the firewall and fail2ban'\n"
    "allow $(printf '%s\\n' 22 \"$port\" 80 443 | sort -un)\n"
    "ufw --force enable\n"
    "systemctl enable --now fail2ban unattended-upgrades\n";

/*
 * The admin's password is made on the server, so that it is in no request and no record. The installer deletes
 * each authorized key whose comment holds its name, and the provider's copy of ours may have such a comment.
 */
static const char for_coolify[] =
    "step 'downloading the installer'\n"
    "command -v curl || apt_get install curl ca-certificates\n"
    "installer=$(mktemp)\n"
    "curl -fsSL --proto-redir =https --retry 5 -m 120 -o \"$installer\" --url \"$installer_url\"\n"
    "[ \"$(head -c 2 \"$installer\")\" = '#!' ]\n"
    "bash -n \"$installer\"\n"
    "if [ \"$admin_email\" ]; then\n"
    "  export ROOT_USERNAME=admin ROOT_USER_EMAIL=$admin_email\n"
    "  export ROOT_USER_PASSWORD=Aa1-$(head -c 18 /dev/urandom | base64 | tr +/ xy)\n"
    "  printf '%s\\n' \"$ROOT_USER_EMAIL\" \"$ROOT_USER_PASSWORD\" | install -m 600 "
    "/dev/stdin " COOLIFY_ADMIN_FILE "\n"
    "fi\n"
    "step 'running the installer'\n"
    "[ \"$user\" != root ] || ! grep -qs \"$key .*coolify\" ~/.ssh/authorized_keys || printf '\\n%s\\n' "
    "\"$key\" >>~/.ssh/authorized_keys\n"
    "bash \"$installer\" </dev/null\n"
    "rm \"$installer\"\n"
    "step 'opening the ports of Coolify'\n"
    "if command -v ufw; then allow 22 80 443 8000 6001 6002; fi\n";

const char *first_boot_script(struct arena *a, const struct config *config, bool bare, const char *public_key)
{
    const json_t *ssh = cloud_setting(config, "ssh");
    const char *user = get_text(ssh, "user"),
               *email = get_text(cloud_setting(config, "coolify"), "admin_email");
    struct buf script = {a};

    buf_printf(&script, "#!/bin/bash\nuser=%s\nport=%" PRId64 "\nkey=%s\n", shell_word(a, user ? user : "root"),
               get(ssh, "port") ? get_int(ssh, "port") : 22, shell_word(a, public_key));
    if (!bare)
        buf_printf(&script, "installer_url=%s\nadmin_email=%s\n", shell_word(a, cloud_installer_url(config)),
                   shell_word(a, email ? email : ""));
    buf_add(&script, opening);
    buf_add(&script, bare ? for_bare : for_coolify);
    buf_add(&script, "trap - EXIT\nstate 'done'\n");
    return buf_text(&script);
}

/* sshd answers before cloud-init gets to the script. One that a reboot cut short is not run again. */
static const char state_script[] =
    "[ -e " BOOT_MARK " ] && word=running || word=failed\n"
    "sed \"s/^running/$word/\" " STATE_FILE " 2>/dev/null ||\n"
    "  if [ -e /run/cloud-init/status.json ] && [ ! -e /run/cloud-init/result.json ]; then\n"
    "    echo 'running: waiting for cloud-init'\n"
    "  else echo unseen; fi\n";

struct readiness first_boot_look(const struct work *w, const struct server *server)
{
    struct arena *a = w->arena;
    struct work aside = {a, w->should_stop, w->stop_context};
    struct output said;

    if (!host_must(&aside, server->host, &(struct command){.script = state_script, .limit = 4 * KIB}, &said)) {
        const char *why = work_clear_error(&aside);

        return (struct readiness){strstr(why, "Permission denied") ? READY_REFUSES_LOGIN : READY_NOT_YET, why};
    }
    const char *outcome = text_trim(a, said.out.data), *running = text_after(outcome, "running: ");
    if (running)
        return (struct readiness){READY_NOT_YET, arena_printf(a, "Its first boot is at: %s.", running)};
    const char *failure =
        text_starts(outcome, "failed")
            ? arena_printf(a, "Its first boot %s. The output is in " FIRST_BOOT_LOG " there.", outcome)
            : NULL;
    if (server_is_bare(server))
        return (struct readiness){READY_YES, failure, outcome};
    struct coolify_start start = coolify_started(&aside, server->host);
    if (start.done)
        return (struct readiness){READY_YES, failure ? failure : start.why, outcome};
    if (failure)
        return (struct readiness){READY_NEVER, failure, outcome};
    return (struct readiness){READY_NOT_YET, start.why, outcome};
}
