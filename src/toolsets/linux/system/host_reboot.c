#include "gate/tool/protection.h"
#include "host/boot.h"
#include "host/mount_table.h"
#include "host/reboot.h"
#include "toolsets/linux/linux.h"
#include "transport/shell/identity.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
#define KERNEL "/proc/sys/kernel/osrelease"
#define BOOT_MS (INT64_C(20) * 60000)

struct reboot_args {
    const struct host *host;
    struct identity identity;
    struct boot_mark mark;
};

static bool resolve(struct call *c, void *args)
{
    const struct reboot_args *a = args;

    whole_host_target(c, a->host)->takes_down = true;
    return true;
}

static void take_proxmox_guest(struct call *c, const json_t *row, struct words *running)
{
    const char *id = arena_printf(c->arena, "%" PRId64, get_int(row, "vmid")), *name = get_text(row, "name");
    struct target guest = {RESOURCE_GUEST,
                           NULL,
                           id,
                           words_of(c->arena, WORDS(name)),
                           .tags = text_split(c->arena, get_text(row, "tags"), ";, "),
                           .pools = words_of(c->arena, WORDS(get_text(row, "pool")))};

    target_add_candidate(c, guest);
    if (!text_is(get_text(row, "status"), "stopped"))
        words_addf(c->arena, running, "%s %s (%s)", text_is(get_text(row, "type"), "lxc") ? "CT" : "VM", id,
                   name ? name : "unnamed");
}

static void check_guests(struct call *c, const struct reboot_args *a, const struct survey *s)
{
    const char *listed = survey_text(s, "pvesh"), *others = listed ? survey_text(s, "virsh or lxc-ls") : NULL,
               *hostname = a->identity.hostname;
    const json_t *rows = others && *listed ? json_parse(c->arena, bytes_of(listed), NULL) : NULL;
    struct words running = text_split(c->arena, others, "\n");

    if (!others || (*listed && (!json_is_array(rows) || !hostname))) {
        plan_block(c, "Whether guests run on %s cannot be told. %s", a->host->name,
                   others ? "pvesh gave no list." : work_clear_error(c->w));
        return;
    }
    EACH (name, &running)
        target_add(c, RESOURCE_GUEST, NULL, *name)->affected_only = true;
    EACH_ITEM (row, rows)
        if (!get_text(row, "node") ||
            strcasecmp(get_text(row, "node"), arena_strndup(c->arena, hostname, strcspn(hostname, "."))) == 0)
            take_proxmox_guest(c, row, &running);
    reboot_block_for_guests(c, a->host->name, &running);
}

static void check_quorum(struct call *c, const struct host *host, const struct survey *s)
{
    const struct output *said = survey_output(s, "corosync");
    struct votes votes;

    if (votes_seen(c->arena, s, &votes))
        reboot_block_for_quorum(c, host->name, votes);
    else if (said && strstr(said->err.data, "Cannot initialize"))
        plan_warn(c, "corosync does not run on %s, so its cluster is without its vote already.", host->name);
    else if (!said || said->out.length || (said->status && said->status != 127))
        plan_block(c, "Whether the cluster of %s keeps its quorum cannot be told: see corosync-quorumtool -s.",
                   host->name);
}

static void warn_of_boot_troubles(struct call *c, const struct survey *s)
{
    struct mount_table wanted = parse_mounts(c->arena, survey_file(s, "/etc/fstab"));
    struct lookup mounted = mounts_by_path(c->arena, parse_mounts(c->arena, survey_file(s, "/proc/mounts")));
    struct words lines = text_split(c->arena, survey_file(s, "/etc/crypttab"), "\n");

    EACH (entry, &wanted)
        if (*entry->path == '/' && !lookup_find(&mounted, entry->path) &&
            !mounted_has_option(entry, "noauto") && !mounted_has_option(entry, "nofail"))
            plan_warn(c, "%s is in /etc/fstab and is not mounted. If it cannot be, the boot stops there.",
                      entry->path);
    EACH (line, &lines) {
        struct words f = text_split(c->arena, text_after_bom(*line), " \t\r");

        if (f.count >= 2 && *f.items[0] != '#' && (f.count == 2 || text_in(f.items[2], WORDS("none", "-"))))
            plan_warn(c, "The encrypted volume %s may ask for its passphrase at the console.", f.items[0]);
    }
    reboot_warn_of_protected(c);
}

static bool plan(struct call *c, void *args)
{
    struct reboot_args *a = args;
    struct survey *s = survey_new(c->w, a->host);

    survey_want_files(s, WORDS(BOOT_ID, "/etc/fstab", "/etc/crypttab", "/proc/mounts"));
    reboot_due_want(s);
    votes_want(s);
    survey_want(s, "id", &(struct command){WORDS("id", "-u")});
    installs_want(s);
    survey_want(s, "virsh or lxc-ls", &(struct command){.script = host_other_guests_sh});
    survey_want(s, "pvesh", &(struct command){.script = host_proxmox_sh});
    if (!host_identify(c->w, a->host, &a->identity) || !survey_take(s, 60000))
        return false;
    const char *user = survey_text(s, "id"), *due = reboot_due(c->arena, s);
    if (!user)
        return false;
    if (text_int(user) != 0)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "A reboot needs root on %s." NEXT "Set sudo: true for this host.", a->host->name);
    plan_describe(c, "Reboot %s. %s", a->host->name, due ? due : "No update asks for it.");
    plan_change(c, "modify", "host", a->host->name);
    plan_rests_on(c, "boot", survey_file(s, BOOT_ID));
    plan_no_undo(c, "A reboot cannot be taken back.");
    if (a->identity.is_this_machine)
        reboot_warn_of_own_machine(c, a->host->name);
    reboot_block_for_installs(c, a->host->name, s);
    check_guests(c, a, s);
    check_quorum(c, a->host, s);
    warn_of_boot_troubles(c, s);
    return true;
}

static bool run(struct call *c, void *args)
{
    struct reboot_args *a = args;
    bool own = a->identity.is_this_machine;
    struct output said;

    a->mark = boot_mark(c->arena, a->host);
    put_text(c->result, "boot_id_before", a->mark.id);
    if (!host_run(c->w, a->host, &(struct command){WORDS(own ? "later" : ""), host_reboot_sh, .changes = true},
                  &said))
        /* The reboot often takes the reply with it. */
        return !own && c->w->failure.code == ERR_OUTCOME_UNKNOWN && work_clear_error(c->w);
    if (said.status != 0 && (own || said.status < 128))
        return host_fail(c->w, a->host, "The reboot", &said);
    return !own || reboot_fail_unverifiable(c, a->host->name);
}

/* Over a group, the next host must not go down while this one is still starting its services. */
static void report_start(struct call *c, const struct host *host)
{
    struct survey *s = survey_new(c->w, host);

    survey_want_files(s, WORDS(BOOT_ID, KERNEL));
    survey_want_last(
        s, "systemd",
        &(struct command){.script =
                              "[ -d /run/systemd/system ] || exit\n"
                              "until state=$(systemctl is-system-running); case $state in "
                              "''|initializing|starting) false;; *) :;; esac; do sleep 1; done; echo $state"});
    if (!survey_take(s, 300000)) {
        note(c, "How far it has started is not known. %s", work_clear_error(c->w));
        return;
    }
    const struct output *said = survey_output(s, "systemd");
    const char *state = said ? text_trim(c->arena, said->out.data) : "starting";
    put_text(c->result, "boot_id", survey_file(s, BOOT_ID));
    put_text(c->result, "kernel", survey_file(s, KERNEL));
    put_text(c->result, "state", *state ? state : NULL);
    if (*state && !text_is(state, "running"))
        suggest(c, "Not every service is up.", "health_run_check", NULL);
}

static bool verify(struct call *c, void *args)
{
    const struct reboot_args *a = args;

    progress(c, -1, "Waiting for %s to come back", a->host->name);
    if (!boot_await_new(c->w, a->host, &a->mark, BOOT_MS))
        return false;
    put_text(c->result, "verified_by", a->mark.id ? "boot_id" : "uptime");
    report_start(c, a->host);
    say(c, "%s has rebooted and is back.", a->host->name);
    return true;
}

const struct tool tool_host_reboot = {
    .name = "host_reboot",
    .summary = "Reboot a host and wait until it is back.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_BLACK,
    .traits = TOOL_JOB | TOOL_ONE_AT_A_TIME,
    PARAMS(struct reboot_args, {HOST_FIELD(struct reboot_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
