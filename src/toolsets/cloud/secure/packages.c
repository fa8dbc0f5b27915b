#include "toolsets/cloud/secure/packages.h"

#include "transport/shell/host.h"

/* One stale source fails the update, and need not stop the install. */
static const char install_script[] =
    "held=$1; shift; log=$(mktemp /run/opsgate-apt.XXXXXX) || exit\n"
    "apt() {\n"
    "  systemd-run --quiet --wait --collect -p StandardOutput=\"append:$log\" -E "
    "DEBIAN_FRONTEND=noninteractive "
    "-E NEEDRESTART_MODE=l apt-get -qq -y -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-confold "
    "\"$@\"\n"
    "}\n"
    "if [ -f /run/cloud-init/status.json ] && [ ! -f /run/cloud-init/result.json ]; then\n"
    "  timeout 600 cloud-init status --wait >/dev/null\n"
    "fi\n"
    "apt update\n"
    "[ -z \"$held\" ] || systemctl -q --runtime --no-reload mask \"$held\"\n"
    "apt install --no-remove --no-upgrade --no-install-recommends \"$@\"; status=$?\n"
    "[ -z \"$held\" ] || systemctl -q --runtime unmask \"$held\"\n"
    "tail -n 6 \"$log\" >&2; rm -f \"$log\"; exit $status\n";

bool packages_install(struct call *c, const struct host *host, const char *const names[], const char *held_unit)
{
    struct words argv = words_of(c->arena, WORDS(held_unit ? held_unit : ""));

    words_add_all(c->arena, &argv, names);
    progress(c, -1, "Installing %s", names[0]);
    return host_must(c->w, host,
                     &(struct command){words_argv(c->arena, &argv), install_script, .changes = true,
                                       .timeout_ms = 1800000, .name = "apt-get install"},
                     NULL);
}
