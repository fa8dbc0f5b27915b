#include "host/reboot.h"

#include "base/formats/path.h"
#include "gate/tool/protection.h"

struct target *whole_host_target(struct call *c, const struct host *host)
{
    struct target *target = target_add(c, RESOURCE_HOST, host, host->name);

    target_add_candidate(c, (struct target){RESOURCE_GUEST, NULL, host->name});
    return target;
}

void reboot_due_want(struct survey *s)
{
    survey_want_files(s, WORDS("/proc/sys/kernel/osrelease", "/run/reboot-required.pkgs"));
    survey_want_names(s, WORDS("/run/reboot-required", "/run/reboot-needed", "/boot/vmlinuz-[0-9]*"));
}

const char *reboot_due(struct arena *a, const struct survey *s)
{
    const char *running = survey_file(s, "/proc/sys/kernel/osrelease"),
               *packages = survey_file(s, "/run/reboot-required.pkgs"), *why = NULL;
    struct words kernels = survey_paths(s, "/boot/vmlinuz-*");

    if (survey_has(s, "/run/reboot-required") || survey_has(s, "/run/reboot-needed"))
        return arena_printf(a, "The package manager asks for one. %s",
                            packages ? text_swap(a, packages, "\n", ' ') : "");
    if (!running)
        return NULL;
    EACH (kernel, &kernels) {
        const char *version = path_name(*kernel) + strlen("vmlinuz-"), *flavour = strrchr(running, '-');

        if (strverscmp(version, running) > 0 &&
            (!flavour || !isalpha((unsigned char)flavour[1]) || text_ends(version, flavour)))
            why = arena_printf(a, "The kernel %s is installed, and %s is running.", version, running);
    }
    return why;
}

void votes_want(struct survey *s)
{
    survey_want(
        s, "corosync",
        &(struct command){.script = "[ ! -e /etc/corosync/corosync.conf ] || exec corosync-quorumtool -s"});
}

bool votes_seen(struct arena *a, const struct survey *s, struct votes *ret)
{
    const struct output *said = survey_output(s, "corosync");

    return said && votes_parse(a, said->out.data, ret);
}

bool votes_parse(struct arena *a, const char *printed, struct votes *ret)
{
    struct words lines = text_split(a, printed, "\n");

    *ret = (struct votes){text_int(text_value(a, printed, "Total votes", ':')),
                          text_int(text_value(a, printed, "Quorum", ':')), -1};
    EACH (line, &lines) {
        struct words f = text_split(a, *line, " ");

        if (f.count >= 4 && text_is(f.items[f.count - 1], "(local)"))
            ret->own = text_int(f.items[1]);
    }
    return ret->needed > 0 && ret->own >= 0 && ret->present >= ret->own;
}

void reboot_block_for_quorum(struct call *c, const char *name, struct votes votes)
{
    if (votes.present < votes.needed)
        plan_warn(c, "The cluster of %s has no quorum as it is.", name);
    else if (votes.present - votes.own < votes.needed)
        plan_block(c,
                   "Without %s the cluster has %" PRId64 " of the %" PRId64
                   " votes that its quorum needs, and nodes with HA guests would reset themselves. Bring the "
                   "other nodes back, or add a QDevice.",
                   name, votes.present - votes.own, votes.needed);
}

void installs_want(struct survey *s)
{
    survey_want(s, "package locks", &(struct command){.script = reboot_installing_sh});
}

void reboot_block_for_installs(struct call *c, const char *name, const struct survey *s)
{
    const struct output *held = survey_output(s, "package locks");

    if (!held)
        plan_block(c, "Whether packages are being installed on %s cannot be told: it did not answer in time.",
                   name);
    else if (held->out.length)
        plan_block(c, "Packages are being installed on %s. Wait until that has ended.", name);
}

void reboot_block_for_guests(struct call *c, const char *name, const struct words *running)
{
    if (running->count)
        plan_block(c, "These guests run on %s: %s. Migrate or stop them first.", name,
                   words_join(c->arena, running, ", "));
}

void reboot_warn_of_own_machine(struct call *c, const char *name)
{
    plan_warn(c, "opsgate itself runs on %s. It goes down too, so it cannot verify this reboot.", name);
}

bool reboot_fail_unverifiable(struct call *c, const char *name)
{
    return fail(c->w, ERR_OUTCOME_UNKNOWN,
                "%s has taken the request to reboot. opsgate runs on it, and so cannot verify the reboot." NEXT
                "When opsgate is back, look at the uptime. Do not ask again before that.",
                name);
}

void reboot_warn_of_protected(struct call *c)
{
    struct words services = protected_entries(c, RESOURCE_SERVICE);

    if (services.count)
        plan_warn(c, "Every service stops meanwhile, and so do these protected ones if they run there: %s.",
                  words_join(c->arena, &services, ", "));
}
