#include "host/health.h"
#include "host/mount_table.h"
#include "toolsets/linux/health/full_disk.h"
#include "toolsets/linux/linux.h"

/* Those of containers and of the kernel, as the patterns of a shell's `case`. */
#define PASSED_OVER \
    "/var/lib/docker/*|/var/lib/kubelet/*|/var/lib/containers/*|/run/credentials/*|/proc/*|/sys/*"

#define LOCAL_TYPES "ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs jfs vfat exfat ntfs3 tmpfs"
#define NETWORK_TYPES "nfs nfs4 cifs smb3 ceph fuse.glusterfs fuse.sshfs"

#define DISKS_EXAMINED 3

struct usage {
    const char *path;
    double block, blocks, free, available, inodes, free_inodes;
};

static bool parse_usage(const char *line, struct usage *ret)
{
    double *fields[] = {&ret->block,     &ret->blocks, &ret->free,
                        &ret->available, &ret->inodes, &ret->free_inodes};
    char *at = (char *)line;

    for (size_t i = 0; i < COUNT(fields); i++)
        *fields[i] = (double)strtoull(at, &at, 10);
    ret->path = at + (*at == ' ');
    return *ret->path == '/' && ret->blocks > 0 && ret->blocks * ret->block < 9e18 &&
           ret->available <= ret->blocks;
}

/* By their paths. */
struct mount_views {
    struct lookup here, outside; /* as we see them, and as the first process does */
};

static bool mounted_seen(struct health_run *k, struct mount_views *ret)
{
    struct arena *a = k->arena;
    struct mount_table here = parse_mounts(a, survey_file(k->survey, "/proc/mounts"));

    *ret = (struct mount_views){mounts_by_path(a, here),
                                mounts_by_path(a, parse_mounts(a, survey_file(k->survey, "/proc/1/mounts")))};
    return here.count || health_unreadable(k, "/proc/mounts");
}

static const char *check_id(struct health_run *k, const char *kind, const char *path)
{
    return arena_printf(k->arena, "%s_%s", kind, path[1] ? text_swap(k->arena, path + 1, "/", '_') : "rootfs");
}

/* Each look takes seconds, and a network mount is not walked at all. */
static void report_usage(struct health_run *k, const struct mounted *mount, double used, struct finding finding)
{
    struct words network = text_split(k->arena, NETWORK_TYPES, " ");
    size_t earlier = 0;

    EACH (other, &k->findings)
        earlier += other->status > HEALTH_OK;
    if (finding.status > HEALTH_OK && k->profile > PROFILE_QUICK && earlier < DISKS_EXAMINED &&
        !words_have(&network, mount->type))
        full_disk_explain(k, mount, text_starts(finding.check_id, "inodes_"), used, &finding);
    health_report(k, finding);
}

static void judge_usage(struct health_run *k, const struct usage *u, const struct mounted *mount)
{
    struct arena *a = k->arena;
    double used = u->blocks - u->free,
           percent = used + u->available > 0 ? 100 * used / (used + u->available) : 0;
    double inode_percent = u->inodes > 0 ? 100 * (u->inodes - u->free_inodes) / u->inodes : 0;
    const char *look = call_line(k->c, "file_list", WORDS("path", u->path)),
               *what = arena_printf(a, "%s (%s)", mount->source, mount->type);

    /* There are many small tmpfs mounts, and they matter only when full. */
    if (percent > 85 || !text_is(mount->type, "tmpfs"))
        report_usage(k, mount, used * u->block,
                     (struct finding){
                         check_id(k, "filesystem", u->path), arena_printf(a, "Space on %s", u->path),
                         health_above(percent, 85, 95),
                         arena_printf(a, "%.0f%% used, %s free", percent,
                                      text_size(a, (int64_t)(u->available * u->block))),
                         "at most 85% used", "Writes fail when it is full.",
                         arena_printf(a, "%s holds %s", what, text_size(a, (int64_t)(u->blocks * u->block))),
                         "Find what takes the space.", look});
    if (inode_percent > 85 || (u->inodes > 0 && !u->path[1]))
        report_usage(k, mount, u->inodes - u->free_inodes,
                     (struct finding){
                         check_id(k, "inodes", u->path), arena_printf(a, "Inodes on %s", u->path),
                         health_above(inode_percent, 85, 95), arena_printf(a, "%.0f%% used", inode_percent),
                         "at most 85% used", "No file can be made when they run out, whatever space is free.",
                         arena_printf(a, "%s has %.0f of %.0f left", what, u->free_inodes, u->inodes),
                         "Find the folder with a great many small files.", look});
}

/* A sandbox, such as our own service's, sees as read-only what the first process may write to. */
static bool is_read_only(const struct mount_views *mounted, const struct mounted *mount)
{
    const struct mounted *same = lookup_find(&mounted->outside, mount->path);

    return mounted_has_option(mount, "ro") &&
           (!same || !text_is(same->source, mount->source) || mounted_has_option(same, "ro"));
}

/* Not a finding, since one that stays UNKNOWN would keep the family's alerts from clearing. */
static void note_closed(struct health_run *k, const struct mount_views *mounted, const struct words *lines,
                        struct word_set *sources)
{
    struct words closed = {0};

    EACH (line, lines) {
        const char *path = text_after(*line, "closed ");
        const struct mounted *mount = path ? lookup_find(&mounted->here, path) : NULL;

        if (mount && !is_read_only(mounted, mount) && set_add(k->arena, sources, mount->source))
            words_add(k->arena, &closed, path);
    }
    if (closed.count)
        note(k->c,
             "The space on %s was not checked, since this account cannot reach it. That needs sudo: true.",
             closed.count == 1 ? closed.items[0]
                               : arena_printf(k->arena, "%s and %zu more", closed.items[0], closed.count - 1));
}

/* Gives the mounts that answered. */
static struct word_set judge_usages(struct health_run *k, const struct mount_views *mounted,
                                    const char *printed)
{
    struct words lines = text_split(k->arena, printed, "\n");
    struct word_set answered = {0}, sources = {0};
    struct usage usage;

    EACH (line, &lines) {
        bool valid = parse_usage(*line, &usage);
        const struct mounted *mount = lookup_find(&mounted->here, usage.path);

        if (!mount)
            continue;
        set_add(k->arena, &answered, mount->path);
        /* A read-only image is always full, and a bind mount repeats its source. */
        if (valid && !is_read_only(mounted, mount) &&
            (*mount->source != '/' || set_add(k->arena, &sources, mount->source)))
            judge_usage(k, &usage, mount);
    }
    note_closed(k, mounted, &lines, &sources);
    return answered;
}

static void want_filesystems(struct survey *s)
{
    survey_want(s, "stat", &(struct command){WORDS(LOCAL_TYPES, "local"), mounts_usage_sh});
}

static bool judge_filesystems(struct health_run *k)
{
    const char *printed = survey_text(k->survey, "stat");
    struct mount_views mounted;

    if (!printed || !mounted_seen(k, &mounted))
        return false;
    if (!judge_usages(k, &mounted, printed).words.count)
        return health_unreadable(k, "The use of the filesystems");
    const char *complaint = text_last_line(k->arena, survey_output(k->survey, "stat")->err.data);
    return !*complaint ||
           fail(k->c->w, ERR_FAILED,
                "A filesystem does not tell its use: %s" NEXT "Look for the cause in the kernel's log.",
                complaint);
}

const struct health_family health_filesystems = {"filesystems",    "Filesystems",
                                                 PROFILE_QUICK,    WORDS("/proc/mounts", "/proc/1/mounts"),
                                                 want_filesystems, judge_filesystems};

static bool judge_fstab(struct health_run *k)
{
    const char *fstab = survey_file(k->survey, "/etc/fstab");
    struct mount_table wanted = parse_mounts(k->arena, fstab);
    struct mount_views mounted;

    if (!fstab && survey_has(k->survey, "/etc/fstab"))
        return health_unreadable(k, "/etc/fstab");
    if (!mounted_seen(k, &mounted))
        return false;
    EACH (entry, &wanted) {
        const char *path = entry->path;
        const struct mounted *mount = lookup_find(&mounted.here, path);
        bool fell_back = mount && is_read_only(&mounted, mount) && !mounted_has_option(entry, "ro") &&
                         !strstr(entry->type, "iso9660");

        if (*entry->path != '/' || text_is(entry->type, "swap") || mounted_has_option(entry, "noauto"))
            continue;
        health_report(
            k,
            (struct finding){
                check_id(k, "mount", path), arena_printf(k->arena, "Mount %s", path),
                fell_back ? HEALTH_CRIT
                : mount   ? HEALTH_OK
                          : HEALTH_WARN,
                fell_back ? "read-only"
                : mount   ? "mounted"
                          : "not mounted",
                "mounted as in /etc/fstab",
                fell_back ? "Nothing can be written; the kernel does this after disk errors."
                          : "What is written there lands on the filesystem below.",
                arena_printf(k->arena, "/etc/fstab has %s on %s (%s)", entry->source, path, entry->type),
                "Look for the cause in the log.", call_line(k->c, "log_read", WORDS("priority", "warning"))});
    }
    return true;
}

const struct health_family health_fstab = {
    "mounts", "Filesystems", PROFILE_STANDARD, WORDS("/proc/mounts", "/proc/1/mounts", "/etc/fstab"),
    NULL,     judge_fstab};

static void want_network_mounts(struct survey *s)
{
    survey_want_last(s, "network mounts", &(struct command){WORDS(NETWORK_TYPES), mounts_usage_sh});
}

static bool judge_network_mounts(struct health_run *k)
{
    struct mount_table mounts = parse_mounts(k->arena, survey_file(k->survey, "/proc/mounts"));
    struct words types = text_split(k->arena, NETWORK_TYPES, " "),
                 passed_over = text_split(k->arena, PASSED_OVER, "|");
    const struct output *said = survey_output(k->survey, "network mounts");
    struct mount_views mounted;

    if (!mounted_seen(k, &mounted))
        return false;
    struct word_set answered = judge_usages(k, &mounted, said ? said->out.data : NULL);
    EACH (mount, &mounts)
        if (words_have(&types, mount->type) && !set_has(&answered, mount->path) &&
            !text_matches_any(mount->path, words_argv(k->arena, &passed_over)))
            health_report(
                k, (struct finding){check_id(k, "network_mount", mount->path),
                                    arena_printf(k->arena, "Network mount %s", mount->path),
                                    said ? HEALTH_CRIT : HEALTH_UNKNOWN,
                                    said ? "it does not answer" : "no answer in time from the network mounts",
                                    "answers at once", "Programs that touch it fail or hang.",
                                    said ? text_last_line(k->arena, said->err.data) : mount->source,
                                    "Check its server and the way there.",
                                    call_line(k->c, "log_read", WORDS("unit", "kernel"))});
    return true;
}

const struct health_family health_network_mounts = {"network_mounts",    "Filesystems",
                                                    PROFILE_DEEP,        WORDS("/proc/mounts"),
                                                    want_network_mounts, judge_network_mounts};
