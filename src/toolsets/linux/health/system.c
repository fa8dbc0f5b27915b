/* Links, the clock, the kernel's log and upkeep. */
#include "host/health.h"
#include "host/reboot.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/network/interfaces.h"
#include "toolsets/linux/packages/updates.h"

static bool judge_links(struct health_run *k)
{
    struct interfaces interfaces;

    if (!interfaces_seen(k->c, k->survey, &interfaces))
        return false;
    EACH (link, &interfaces) {
        /* Some working drivers never say more than "unknown". */
        bool up = text_in(link->operstate, WORDS("up", "unknown")), errors = link->rx_errors || link->tx_errors;

        /* Switched off on purpose; or an empty bridge or an idle tap, which is down by nature. */
        if (!link->is_switched_on ||
            (!link->is_physical && !link->bond_mode &&
             (!up || text_matches_any(link->name, WORDS("veth*", "tap*", "fw*", "cali*")))))
            continue;
        health_report(
            k, (struct finding){arena_printf(k->arena, "network_link_%s", link->name),
                                arena_printf(k->arena, "Link %s", link->name),
                                !up      ? HEALTH_CRIT
                                : errors ? HEALTH_WARN
                                         : HEALTH_OK,
                                up && errors ? "up, with errors" : link->operstate, "up, without errors",
                                up ? "Packets are lost and sent again." : "No traffic passes.",
                                arena_printf(k->arena,
                                             "operstate %s; %" PRId64 " receive and %" PRId64
                                             " transmit errors since boot",
                                             link->operstate, link->rx_errors, link->tx_errors),
                                "Check the cable and the switch port.",
                                call_line(k->c, "log_read", WORDS("unit", "kernel", "text", link->name))});
    }
    return true;
}

const struct health_family health_links = {"network_links", "Network",  PROFILE_QUICK, NULL,
                                           interfaces_want, judge_links};

static void want_clock(struct survey *s)
{
    survey_want(s, "date", &(struct command){WORDS("date", "+%s")});
    survey_want(s, "timedatectl",
                &(struct command){WORDS("timedatectl", "show", "--property=NTPSynchronized")});
}

static bool judge_clock(struct health_run *k)
{
    const char *date = survey_text(k->survey, "date");
    const char *synced =
        date ? text_value(k->arena, survey_text(k->survey, "timedatectl"), "NTPSynchronized", '=') : NULL;

    if (!date || (!synced && !k->host->ssh))
        return k->c->w->failure.code ? false : health_unreadable(k, "The state of time synchronisation");
    double theirs = (double)text_int(date), ahead = theirs - (double)k->ended_ms / 1000,
           behind = (double)k->began_ms / 1000 - theirs - 1;
    double off = MAX(MAX(ahead, behind), 0);
    const char *sync = !synced                  ? "synchronisation not known"
                       : text_is(synced, "yes") ? "synchronised"
                                                : "not synchronised";
    health_report(
        k, (struct finding){"clock", "Clock",
                            MAX(health_above(off, 5, 300), text_is(synced, "no") ? HEALTH_WARN : HEALTH_OK),
                            off > 5 ? arena_printf(k->arena, "%.0f s %s opsgate's, %s", off,
                                                   ahead > 0 ? "ahead of" : "behind", sync)
                                    : sync,
                            "synchronised, and within 5 s of opsgate's",
                            "TLS, Kerberos and clusters fail on a wrong clock.", NULL,
                            "Run chrony or systemd-timesyncd, and check that it reaches its servers.",
                            call_line(k->c, "service_list", WORDS("text", "time"))});
    return true;
}

const struct health_family health_clock = {"clock", "System", PROFILE_STANDARD, NULL, want_clock, judge_clock};

static void want_kernel_log(struct survey *s)
{
    survey_want(s, "dmesg",
                &(struct command){.script = "[ -d /run/systemd/journal ] || { echo since boot; exec dmesg; }\n"
                                            "echo in the last 24 hours\n"
                                            "exec journalctl _TRANSPORT=kernel --since=-24h --priority=warning "
                                            "--lines=5000 --output=short-iso"});
}

static void report_lines(struct health_run *k, struct finding finding, const struct words *lines,
                         const char *const signs[])
{
    size_t count = 0;

    EACH (line, lines)
        if (text_matches_any(*line, signs)) {
            count++;
            finding.evidence = *line;
        }
    finding.status = count ? finding.status : HEALTH_OK;
    finding.actual = arena_printf(k->arena, "%zu %s", count, lines->items[0]);
    finding.expected = "none";
    finding.fix_hint = call_line(k->c, "log_read", WORDS("unit", "kernel", "priority", "warning"));
    health_report(k, finding);
}

static bool judge_kernel_log(struct health_run *k)
{
    struct words lines = text_split(k->arena, survey_text(k->survey, "dmesg"), "\n");

    if (!lines.count)
        return k->c->w->failure.code ? false : health_unreadable(k, "The kernel's log");
    /* journalctl only hints that this account sees no kernel messages. */
    const char *complaint = survey_output(k->survey, "dmesg")->err.data;
    if (strstr(complaint, "not seeing messages") || strstr(complaint, "No journal files"))
        return health_unreadable(k, "The kernel's log");
    report_lines(k,
                 (struct finding){"oom_kills", "Processes killed for lack of memory", HEALTH_WARN,
                                  .impact = "A service may be down or may have lost data.",
                                  .recommended_action = "Find what grew, and limit it or add memory."},
                 &lines, WORDS("*ut of memory: Kill*"));
    report_lines(k,
                 (struct finding){"io_errors", "Disk and filesystem errors", HEALTH_CRIT,
                                  .impact = "A disk may be failing, and data may be lost.",
                                  .recommended_action = "Check the disk's health and the backups."},
                 &lines,
                 WORDS("*I/O error, dev [!f]*", "*Buffer I/O error on dev [!f]*", "*critical medium error*",
                       "*EXT4-fs error*", "*XFS*orruption*", "*XFS*I/O error*", "*BTRFS error*",
                       "*Remounting filesystem read-only*", "*md/raid*Disk failure*"));
    return true;
}

const struct health_family health_kernel_log = {"kernel_log", "System",        PROFILE_STANDARD,
                                                NULL,         want_kernel_log, judge_kernel_log};

static bool judge_reboot(struct health_run *k)
{
    const char *why = reboot_due(k->arena, k->survey);

    if (!survey_file(k->survey, "/proc/sys/kernel/osrelease"))
        return health_unreadable(k, "/proc/sys/kernel/osrelease");
    health_report(k, (struct finding){"pending_reboot", "Pending reboot", why ? HEALTH_WARN : HEALTH_OK,
                                      why ? "a reboot is due" : "none", "none",
                                      "Installed fixes are not in effect.", why, "Plan a reboot."});
    return true;
}

const struct health_family health_reboot = {"pending_reboot", "System",    PROFILE_STANDARD, NULL,
                                            reboot_due_want,  judge_reboot};

static bool judge_updates(struct health_run *k)
{
    struct updates u;

    if (!updates_seen(k->c, k->host, k->survey, &u))
        return false;
    size_t all = json_array_size(u.packages), due = u.security_count + u.unrated_count;
    int64_t days = u.lists_age_seconds / 86400;
    const char *age =
        u.lists_age_seconds < 0
            ? arena_printf(k->arena, "The age of the lists of %s is not known.", u.manager)
            : arena_printf(k->arena, "The lists of %s are %" PRId64 " days old.", u.manager, days);
    const char *kinds = !u.knows_security ? ""
                        : u.unrated_count
                            ? arena_printf(k->arena, ", %zu known to be for security, %zu not known",
                                           u.security_count, u.unrated_count)
                            : arena_printf(k->arena, ", %zu for security", due);
    health_report(k, (struct finding){"package_updates", "Package updates",
                                      due                                    ? HEALTH_WARN
                                      : u.lists_age_seconds < 0 || days > 30 ? HEALTH_UNKNOWN
                                                                             : HEALTH_OK,
                                      arena_printf(k->arena, "%zu pending%s", all, kinds),
                                      "no security update pending, by fresh lists", "Known holes stay open.",
                                      age, "Refresh the lists and install the updates.",
                                      call_line(k->c, "package_updates", NULL)});
    return true;
}

const struct health_family health_updates = {"package_updates", "System",     PROFILE_DEEP, NULL,
                                             updates_want,      judge_updates};
