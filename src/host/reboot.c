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
    survey_want_names(
        s, WORDS("/run/reboot-required", "/run/reboot-needed", "/boot/vmlinuz-*", "/lib/modules/[0-9]*"));
    survey_want(s, "renewed packages", &(struct command){.script = reboot_renewed_sh});
}

static size_t run_length(const char *at, bool of_digits)
{
    size_t length = 0;

    while (of_digits ? isdigit((unsigned char)at[length]) : isalpha((unsigned char)at[length]))
        length++;
    return length;
}

int kernel_compare(const char *one, const char *other)
{
    for (;;) {
        while (*one && !isalnum((unsigned char)*one))
            one++;
        while (*other && !isalnum((unsigned char)*other))
            other++;
        if (!*one || !*other)
            return (*one != 0) - (*other != 0);
        bool is_number = isdigit((unsigned char)*one);
        if (is_number != (isdigit((unsigned char)*other) != 0))
            return is_number ? 1 : -1;
        one += strspn(one, "0");
        other += strspn(other, "0");
        size_t length = run_length(one, is_number), other_length = run_length(other, is_number);
        int by_length = (length > other_length) - (length < other_length),
            order = is_number && by_length ? by_length : strncmp(one, other, MIN(length, other_length));
        if (order || by_length)
            return order ? order : by_length;
        one += length;
        other += length;
    }
}

static const char *newer_kernel(struct arena *a, const struct survey *s, const char *running)
{
    struct words kernels = survey_paths(s, "/boot/vmlinuz-[0-9]*");
    const char *flavour = strrchr(running, '-'), *newest = running;

    EACH (kernel, &kernels) {
        const char *version = path_name(*kernel) + strlen("vmlinuz-");

        if (kernel_compare(version, newest) > 0 &&
            (!flavour || !isalpha((unsigned char)flavour[1]) || text_ends(version, flavour)))
            newest = version;
    }
    if (newest != running)
        return arena_printf(a, "The kernel %s is installed, and %s is running.", newest, running);
    /* On Alpine and Arch the kernel's file has no version in its name, and an upgrade takes the old modules
     * away. */
    if (survey_paths(s, "/boot/vmlinuz-[a-z]*").count && survey_paths(s, "/lib/modules/*").count &&
        !survey_has(s, "/lib/modules/%s", running))
        return arena_printf(a, "The kernel %s is running, and another has replaced it.", running);
    return NULL;
}

const char *reboot_due(struct arena *a, const struct survey *s)
{
    const char *running = survey_file(s, "/proc/sys/kernel/osrelease"),
               *packages = survey_file(s, "/run/reboot-required.pkgs"),
               *why = running ? newer_kernel(a, s, running) : NULL;
    const struct output *said = survey_output(s, "renewed packages");
    struct words lines = text_split(a, said ? said->out.data : NULL, "\n"), renewed = {0};

    if (survey_has(s, "/run/reboot-required") || survey_has(s, "/run/reboot-needed"))
        return arena_printf(a, "The package manager asks for one. %s",
                            packages ? text_swap(a, packages, "\n", ' ') : "");
    EACH (line, &lines)
        if (text_starts(*line, "renewed "))
            words_add(a, &renewed, text_after(*line, "renewed "));
    return why || !renewed.count ? why
                                 : arena_printf(a, "These were installed since the last boot: %s.",
                                                words_join(a, &renewed, ", "));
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
    survey_want(s, "package locks", &(struct command){.script = locks_held_sh});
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
