#include "host/units/unit_risks.h"

#include "base/formats/path.h"

bool unit_carries_cluster(const char *name)
{
    static const char *const units[] = {
        "corosync*",     "pacemaker*",
        "pve-cluster.*", "pve-ha-*",
        "pve-guests.*",  "watchdog*",
        "ceph*",         "etcd*",
        "kubelet.*",     "k3s*",
        "rke2-*",        "consul.*",
        "nomad.*",       "keepalived.*",
        "drbd*",         "gluster*",
        "patroni*",      "sbd.*",
        "dlm.*",         "iscsi*",
        "open-iscsi.*",  "multipathd.*",
        "xiraid*",       "libvirt-guests.*",
        "dbus*",         "systemd-logind.*",
        "user@*",        NULL,
    };

    return text_matches_any(name, units);
}

bool unit_name_ends_uptime(const char *name)
{
    static const char *const ends[] = {
        "reboot",
        "poweroff",
        "halt",
        "kexec",
        "shutdown",
        "soft-reboot",
        "suspend",
        "hibernate",
        "hybrid-sleep",
        "suspend-then-hibernate",
        "exit",
        "final",
        "emergency",
        "rescue",
        "ctrl-alt-del",
        "runlevel0",
        "runlevel1",
        "runlevel6",
        "initrd-switch-root",
        "initrd-cleanup",
        "factory-reset",
        "system-update",
        "system-update-cleanup",
        "umount",
    };
    const char *stem = text_starts(name, "systemd-") ? name + strlen("systemd-") : name;

    for (size_t i = 0; i < COUNT(ends); i++)
        if (text_in(text_after(stem, ends[i]), WORDS(".service", ".target")))
            return true;
    return false;
}

struct words unit_commands(struct arena *a, const char *definition, const char *prefix)
{
    struct words lines = text_split(a, definition, "\n"), commands = {0};

    EACH (each, &lines) {
        const char *line = text_trim(a, *each), *value = strchr(line, '='), *argv = strstr(line, "argv[]=");
        const char *end = argv ? strstr(argv, " ; ignore_errors") : NULL;

        if (!value || !text_starts(line, prefix) || text_starts(line, "ExecMain"))
            continue;
        value = argv ? argv + strlen("argv[]=") : value + 1 + strspn(value + 1, " -+!:@");
        words_add(a, &commands, end ? arena_strndup(a, value, (size_t)(end - value)) : value);
    }
    return commands;
}

/* The word must be the program or systemctl's verb: `redis-cli shutdown` ends only Redis. */
static bool command_ends_uptime(struct arena *a, const char *command)
{
    struct words parts = text_split(a, command, ";&|()`");

    EACH (part, &parts) {
        struct words words = text_split(a, *part, " \t\"'");

        EACH (word, &words) {
            const char *name = path_name(*word);

            if (unit_name_ends_uptime(name) || (!text_is(name, "exit") && !text_is(name, "umount") &&
                                                unit_name_ends_uptime(arena_printf(a, "%s.target", name))))
                return true;
            if (**word != '-' &&
                !text_in(name, WORDS("sh", "bash", "dash", "sudo", "env", "exec", "nohup", "then", "else", "do",
                                     "systemctl", "start", "isolate", "busybox")))
                break;
        }
    }
    return false;
}

bool unit_ends_uptime(struct arena *a, const struct unit *unit, const char *definition)
{
    struct unit defined = {unit->id, definition};
    struct words commands = unit_commands(a, definition, "Exec");
    struct words pulled =
        unit_relatives(a, &defined, WORDS("Names", "Requires", "Wants", "BindsTo", "Triggers", "OnSuccess"));

    EACH (name, &pulled)
        if (unit_name_ends_uptime(*name))
            return true;
    EACH (command, &commands)
        if (command_ends_uptime(a, *command))
            return true;
    return unit_name_ends_uptime(unit->id) ||
           !text_in(unit_property(a, &defined, "SuccessAction"), WORDS("", "none"));
}
