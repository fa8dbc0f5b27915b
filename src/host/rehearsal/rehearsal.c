#include "host/rehearsal/rehearsal.h"

#include "base/formats/mountinfo.h"
#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/files/file_risks.h"
#include "transport/files/many_files.h"

#include <signal.h>

/* Beyond the command's own time, to build the view and to read it. */
#define OVERHEAD_SECONDS 120
#define REPORT_LIMIT (32 * MIB)
#define OVERLAYS_LIMIT 100
#define TARGETS_LIMIT 50

static const char *const local_types[] = {"ext[234]", "xfs",   "btrfs",   "zfs", "f2fs",
                                          "bcachefs", "tmpfs", "overlay", NULL};
/* The view has its own. */
static const char *const own_trees[] = {"/proc", "/sys", "/dev", "/run", NULL};
/* Mounts of containers and snaps, of which there may be hundreds. */
static const char *const foreign_trees[] = {
    "/var/lib/docker/*", "/var/lib/containers/*", "/var/lib/kubelet/*", "/var/lib/lxc*", "/snap/*", NULL};

/* They act on what no file holds. Each would fail in the view, and so hide the rest of the command. */
static const char *const stand_ins[] = {
    "systemctl",
    "service",
    "systemd-run",
    "timedatectl",
    "hostnamectl",
    "loginctl",
    "kill",
    "pkill",
    "killall",
    "nft",
    "iptables",
    "ip6tables",
    "iptables-restore",
    "ufw",
    "firewall-cmd",
    "fail2ban-client",
    "ip",
    "nmcli",
    "netplan",
    "ifup",
    "ifdown",
    "sysctl",
    "modprobe",
    "rmmod",
    "mount",
    "umount",
    "swapon",
    "swapoff",
    "docker",
    "docker-compose",
    "podman",
    "kubectl",
    "qm",
    "pct",
    "virsh",
    "psql",
    "mysql",
    "mariadb",
    "mysqladmin",
    "redis-cli",
    "mongosh",
    "curl",
    "wget",
    "ssh",
    "scp",
    "exportfs",
    "mdadm",
    "zfs",
    "zpool",
    "lvextend",
    "lvcreate",
    "lvremove",
    "reboot",
    "shutdown",
    NULL,
};

bool rehearsal_stands_in_for(const char *program)
{
    return text_in(path_name(program), stand_ins);
}

static int by_point(const void *one, const void *other)
{
    const struct mountinfo_line *first = one, *second = other;
    int order = strcmp(first->point, second->point);

    return order ? order : (first->id < second->id) - (first->id > second->id);
}

/* Nothing on or below a network filesystem is so much as looked at. */
static bool add_mounts(struct call *c, const struct host *host, struct words *argv)
{
    struct words others = {0};
    struct output said;
    const char *last = NULL;
    size_t overlays = 0;

    if (!host_must(c->w, host, &(struct command){WORDS("cat", "/proc/self/mountinfo")}, &said))
        return false;
    struct mountinfo all = mountinfo_parse(c->arena, said.out.data);
    EACH (line, &all)
        line->id = line - all.items;
    SORT(&all, by_point);
    EACH (line, &all) {
        if (text_is(line->point, last) || path_covered_by(line->point, own_trees) ||
            text_matches_any(line->point, foreign_trees) ||
            ANY(other, &others, path_within(line->point, *other)))
            continue;
        bool is_local = text_matches_any(line->type, local_types) && overlays++ < OVERLAYS_LIMIT;
        if (!is_local)
            words_add(c->arena, &others, line->point);
        words_addf(c->arena, argv, "%s:%s",
                   !is_local         ? "other"
                   : line->read_only ? "ro"
                                     : "rw",
                   last = line->point);
    }
    return ANY(line, &all, text_is(line->point, "/")) ||
           fail(c->w, ERR_UNSUPPORTED,
                "%s shows no mount at /." NEXT "Approve or deny the command without a rehearsal.", host->name);
}

static int by_path(const void *one, const void *other)
{
    return strcmp(((const struct file_effect *)one)->path, ((const struct file_effect *)other)->path);
}

/* A file that was opened for writing is in the upper layer, though it may be as it was. */
static struct effects effects_between(struct arena *a, const struct path_states *before,
                                      const struct path_states *after)
{
    struct effects effects = {0};

    EACH (now, after) {
        const struct path_state *then = lookup_find(&before->by_path, (*now)->path);

        if (!text_is(state_key(a, then), state_key(a, *now)))
            *PUSH(a, &effects) = (struct file_effect){(*now)->path, then, *now};
    }
    EACH (then, before)
        if (!lookup_find(&after->by_path, (*then)->path))
            *PUSH(a, &effects) = (struct file_effect){(*then)->path, *then};
    SORT(&effects, by_path);
    return effects;
}

/* Whether the report came to its end. */
static bool read_report(struct arena *a, struct bytes report, struct rehearsal *ret)
{
    struct words fields = bytes_split(a, report, '\0');
    struct path_states before = {0}, after = {0}, *side = &after;
    const char *folder = "/";
    bool ended = false;

    for (size_t at = 0; at < fields.count && !ended;) {
        if (states_take(a, &fields, &at, folder, side))
            continue;
        const char *key = fields.items[at++], *value = at < fields.count ? fields.items[at] : "";
        ended = text_is(key, "end");
        if (text_is(key, "full"))
            ret->cut_short = "it filled the space that it had";
        if (text_in(key, WORDS("end", "full")))
            continue;
        at++;
        if (text_in(key, WORDS("before", "after"))) {
            side = text_is(key, "before") ? &before : &after;
            folder = value;
        } else if (text_is(key, "cannot")) {
            ret->cannot = text_trim(a, value);
        } else if (text_is(key, "status")) {
            ret->status = (int)text_int(value);
        } else if (text_is(key, "output")) {
            ret->output = value;
        } else if (text_is(key, "called")) {
            ret->called = text_split(a, value, "\n");
        } else if (text_is(key, "unseen")) {
            words_add(a, &ret->unseen, value);
        } else {
            break;
        }
    }
    ret->effects = effects_between(a, &before, &after);
    return ended;
}

bool rehearsal_run(struct call *c, const struct host *host, const char *command, int64_t timeout_ms,
                   struct rehearsal *ret)
{
    struct arena *a = c->arena;
    int64_t seconds = (timeout_ms + 999) / 1000;
    struct words noted = words_of(a, stand_ins);
    struct words argv = words_of(a, WORDS(command, arena_printf(a, "%" PRId64, seconds), rehearsal_enter_sh,
                                          rehearsal_before_sh, words_join(a, &noted, " ")));
    struct output said = {0};

    *ret = (struct rehearsal){.status = -1, .output = ""};
    if (!add_mounts(c, host, &argv))
        return false;
    progress(c, -1, "Rehearsing the command on %s", host->name);
    const char *inner =
        arena_printf(a, "exec %s </dev/null\n", shell_call(a, rehearsal_run_sh, words_argv(a, &argv)));
    if (!host_run(c->w, host,
                  &(struct command){WORDS(arena_printf(a, "%" PRId64, seconds + OVERHEAD_SECONDS)),
                                    rehearsal_start_sh, bytes_of(inner),
                                    (seconds + OVERHEAD_SECONDS + 10) * 1000, REPORT_LIMIT,
                                    .own_connection = true},
                  &said))
        return false;
    bool ended = read_report(a, said.out, ret);
    if (!ended && !said.out.length)
        ret->cut_short =
            arena_printf(a, "it ended without a report, as when it runs out of memory or processes. %.300s",
                         text_trim(a, said.err.data));
    else if (ret->status == 128 + SIGKILL && !ret->cut_short)
        ret->cut_short =
            arena_printf(a, "it was killed, after %" PRId64 " s or for its use of memory", seconds);
    else if ((!ended || ret->effects.count > REHEARSED_FILES_LIMIT) && !ret->cut_short)
        ret->cut_short = ended || said.truncated ? "it changes more than 20,000 files" : "its report broke off";
    return true;
}

bool rehearsal_name_targets(struct call *c, const struct host *host, const struct words *paths)
{
    struct words watched = protected_paths_with_own(c), real = {0};
    struct word_set units = {0};
    size_t named = 0;

    words_add(c->arena, &watched, HOST_WORK_FOLDER);
    if (paths->count && !files_resolve(&(struct file_view){c->w, host}, &watched, &real))
        return false;
    words_extend(c->arena, &watched, &real);
    const char *const *globs = words_argv(c->arena, &watched);
    struct protected_paths listed;
    if (!protected_paths_find(c, host, &listed))
        return false;
    EACH (path, paths) {
        const char *unit = unit_configured_by(c->arena, *path);

        /* opsgate's own paths count only on its own machine, so they must not crowd out the admin's. */
        if (protected_paths_cover(&listed, *path) || (path_covered_by(*path, globs) && named++ < TARGETS_LIMIT))
            target_add(c, RESOURCE_PATH, host, *path)->affected_only = true;
        if (protected_paths_cover(&listed, *path))
            break;
        if (unit && set_add(c->arena, &units, unit))
            target_add_candidate(c, (struct target){RESOURCE_SERVICE, host, unit});
    }
    return true;
}
