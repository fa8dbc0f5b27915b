/*
 * volume_grow. From the bottom up, each where needed: a partition, LVM's physical volume, its logical volume,
 * and the filesystem. Every size is absolute and only goes up, so a call that was cut short is finished by the
 * next.
 */
#include "base/formats/size.h"
#include "gate/tool/plan.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/space/partitions.h"
#include "transport/shell/host.h"

#define LOOK_MS 120000
#define GROW_MS 3600000
/* A filesystem leaves a remainder of its device unused. */
#define SLACK (8 * (int64_t)MIB)

struct volume {
    const char *text; /* from volume_look.sh */
    const char *point, *type, *device;
    int64_t bytes, device_bytes;
};

struct grow_args {
    const struct host *host;
    const char *path, *by;

    struct volume v;
    int64_t more_bytes; /* 0 takes all */
    int64_t device_goal;
    struct {
        struct command *items;
        size_t count;
    } commands;
};

static const char *syntax_by(const char *text)
{
    return text_is(text, "all") || size_parse(text, &(int64_t){0}) ? NULL
                                                                   : "a size such as 512M or 10G, or all";
}

static int64_t figure(const char *text)
{
    return MAX(0, MIN(text_int(text), (int64_t)1 << 60));
}

static bool look(struct call *c, const struct host *host, const char *path, struct volume *ret)
{
    struct arena *a = c->arena;
    struct output said;

    if (!host_must(c->w, host,
                   &(struct command){WORDS(path), volume_look_sh, .timeout_ms = LOOK_MS, .name = "findmnt"},
                   &said))
        return false;
    const char *text = said.out.data;
    *ret = (struct volume){text, text_value(a, text, "point", '='), text_value(a, text, "type", '='),
                           text_value(a, text, "device", '=')};
    if (!ret->point || !ret->type)
        return fail(c->w, ERR_NOT_FOUND,
                    "%s on %s is not on a mounted filesystem." NEXT "Give a mount point, or a path below one.",
                    path, host->name);
    if (!text_is(text_value(a, text, "uid", '='), "0"))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "Only root can see the volumes of %s." NEXT
                    "Log in as root, or set sudo: true for this host.",
                    host->name);
    if (!ret->device || !text_in(ret->type, WORDS("ext3", "ext4", "xfs", "btrfs")) ||
        figure(text_value(a, text, "members", '=')) > 1)
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s on %s is %s, and only ext4, XFS or btrfs on one device can be grown." NEXT
                    "Use that filesystem's own tools.",
                    ret->point, host->name, ret->type);
    return (!__builtin_mul_overflow(figure(text_value(a, text, "sectors", '=')), 512, &ret->device_bytes) &&
            !__builtin_mul_overflow(figure(text_value(a, text, "blocks", '=')),
                                    figure(text_value(a, text, "block_size", '=')), &ret->bytes) &&
            ret->bytes > 0 && MAX(ret->bytes, ret->device_bytes) < (int64_t)1 << 60) ||
           fail(c->w, ERR_FAILED,
                "The size of the %s filesystem at %s cannot be read. %.300s" NEXT
                "Its tools may have to be installed.",
                ret->type, ret->point, text_trim(a, said.err.data));
}

static bool resolve(struct call *c, void *args)
{
    struct grow_args *a = args;

    if (!text_is(a->by, "all"))
        size_parse(a->by, &a->more_bytes);
    if (!look(c, a->host, a->path, &a->v))
        return false;
    target_add(c, RESOURCE_PATH, a->host, a->v.point);
    target_add(c, RESOURCE_DISK, a->host, a->v.device);
    return true;
}

static json_t *add_step(struct call *c, struct grow_args *a, const char *kind, const char *name, int64_t from,
                        int64_t to, struct command command)
{
    json_t *change = plan_change(c, "modify", kind, name);
    struct words argv = words_of(c->arena, command.argv);

    put_text(change, "before", text_size(c->arena, from));
    put_text(change, "after", text_size(c->arena, to));
    plan_rests_on(c, arena_printf(c->arena, "%s %s", kind, name),
                  arena_printf(c->arena, "%" PRId64 " %" PRId64, from, to));
    *PUSH(c->arena, &a->commands) =
        (struct command){words_argv(c->arena, &argv), command.script, .timeout_ms = GROW_MS, .changes = true,
                         .name = command.script ? "sfdisk" : argv.items[0]};
    return change;
}

static void put_room(struct call *c, json_t *change, int64_t before, int64_t taken)
{
    put_text(change, "free_before", text_size(c->arena, before));
    put_text(change, "free_after", text_size(c->arena, before - taken));
}

static bool look_at_partition(struct call *c, const struct grow_args *a, const char *device,
                              struct partition *ret)
{
    struct output said;

    if (!host_must(c->w, a->host,
                   &(struct command){WORDS(device), partition_look_sh, .timeout_ms = LOOK_MS, .name = "sfdisk"},
                   &said))
        return false;
    *ret = partition_read(c->arena, said.out.data);
    return true;
}

static void grow_partition(struct call *c, struct grow_args *a, const char *device, const struct partition *p,
                           int64_t bytes)
{
    target_add(c, RESOURCE_DISK, a->host, p->disk);
    plan_rests_on(c, p->disk, p->table);
    put_room(c,
             add_step(c, a, "partition", device, p->bytes, bytes,
                      (struct command){partition_arguments(c->arena, p, bytes), partition_grow_sh}),
             p->most_bytes - p->bytes, bytes - p->bytes);
}

static void block_for_room(struct call *c, const struct grow_args *a, int64_t room, const char *since)
{
    if (room < SLACK)
        plan_block(c,
                   "%s has no room to grow, since %s. Enlarge the disk first; a SCSI disk then needs a rescan.",
                   a->v.point, since);
    else
        plan_block(c, "%s can grow by only %s, since %s. Give less, or all.", a->v.point,
                   text_size(c->arena, room), since);
}

static bool plan_partition(struct call *c, struct grow_args *a)
{
    struct partition p;

    if (!look_at_partition(c, a, a->v.device, &p))
        return false;
    int64_t most = p.own.number ? p.most_bytes : a->v.device_bytes,
            wanted = a->more_bytes ? a->v.bytes + a->more_bytes : most;
    /* A disk that grew by just that much loses a little to its table. */
    if (wanted > most + 2 * (int64_t)MIB || most - a->v.bytes < SLACK) {
        block_for_room(
            c, a, most - a->v.bytes,
            p.disk ? p.limit
                   : arena_printf(c->arena, "%s is neither a partition nor an LVM volume", a->v.device));
    } else if (MIN(wanted, most) > a->v.device_bytes) {
        a->device_goal = partition_fit(&p, wanted);
        grow_partition(c, a, a->v.device, &p, a->device_goal);
    }
    return true;
}

/* Grows physical volumes whose disks have grown, until the group has `needed` free. */
static bool gain_room(struct call *c, struct grow_args *a, int64_t extent, int64_t needed, int64_t *free_bytes)
{
    struct words lines = text_split(c->arena, a->v.text, "\n");

    EACH (line, &lines) {
        struct words fields = text_split(c->arena, text_after(*line, "physical="), "|");
        struct partition p;

        if (*free_bytes >= needed || fields.count != 5 || *fields.items[0] != '/')
            continue;
        const char *device = fields.items[0];
        if (!look_at_partition(c, a, device, &p))
            return false;
        int64_t size = figure(fields.items[1]), most = p.disk ? p.most_bytes : figure(fields.items[2]),
                /* A second copy of LVM's records lies at the end. */
            usable = (most - figure(fields.items[3]) * (figure(fields.items[4]) > 1 ? 3 : 1)) / extent * extent;
        if (usable - size < MAX(extent, SLACK))
            continue;
        if (p.disk && most > p.bytes)
            grow_partition(c, a, device, &p, most);
        target_add(c, RESOURCE_DISK, a->host, device);
        add_step(c, a, "physical_volume", device, size, usable, (struct command){WORDS("pvresize", device)});
        *free_bytes = MIN(*free_bytes + usable - size, (int64_t)1 << 60);
    }
    return true;
}

/* LVM knows best what a mirror, a stripe or a snapshot allows. */
static bool rehearse(struct call *c, const struct grow_args *a, const char *size, const char *name)
{
    struct output said;

    if (!host_run(c->w, a->host,
                  &(struct command){WORDS("lvextend", "--test", "--size", size, name), .timeout_ms = LOOK_MS},
                  &said))
        return false;
    if (said.status != 0)
        plan_block(c, "lvextend would refuse: %.500s", text_trim(c->arena, said.err.data));
    return true;
}

static bool plan_logical_volume(struct call *c, struct grow_args *a)
{
    struct words fields = text_split(c->arena, text_value(c->arena, a->v.text, "volume", '='), "|");
    int64_t extent = fields.count == 6 ? figure(fields.items[4]) : 0;

    if (!extent)
        return fail(c->w, ERR_FAILED, "lvs on %s does not show %s." NEXT "Look there at what it prints.",
                    a->host->name, a->v.device);
    const char *group = fields.items[0], *name = arena_printf(c->arena, "%s/%s", group, fields.items[1]),
               *layout = fields.items[5];
    int64_t free_bytes = figure(fields.items[3]),
            needed = a->more_bytes
                         ? MAX(0, a->v.bytes + a->more_bytes - a->v.device_bytes + extent - 1) / extent * extent
                         : INT64_MAX;
    bool is_linear = text_is(layout, "linear"), is_thin = text_is(layout, "thin");

    target_add(c, RESOURCE_OTHER, a->host, arena_printf(c->arena, "the volume group %s", group));
    plan_rests_on(c, "volume", fields.items[2]);
    if (!is_linear && !a->more_bytes)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is a %s volume, so how much all is cannot be told." NEXT "Give a size as by.", name,
                    layout);
    if (is_linear && !gain_room(c, a, extent, needed, &free_bytes))
        return false;
    int64_t taken = a->more_bytes ? needed : free_bytes, room = a->v.device_bytes + free_bytes - a->v.bytes;
    if (!is_thin && (taken > free_bytes || (!a->more_bytes && room < SLACK))) {
        block_for_room(
            c, a, room,
            arena_printf(c->arena, "the volume group %s has %s free", group, text_size(c->arena, free_bytes)));
        return true;
    }
    if (!taken)
        return true;
    a->device_goal += taken;
    const char *size = arena_printf(c->arena, "%" PRId64 "b", a->device_goal);
    if (!a->commands.count && !rehearse(c, a, size, name))
        return false;
    json_t *change = add_step(c, a, "logical_volume", name, a->v.device_bytes, a->device_goal,
                              (struct command){WORDS("lvextend", "--size", size, name)});
    if (is_linear)
        put_room(c, change, free_bytes, taken);
    if (is_thin)
        plan_warn(c, "%s is a thin volume. Its pool does not grow, and all its volumes stop when that is full.",
                  name);
    else if (taken == free_bytes)
        plan_warn(c, "This takes all the free space of %s, so none is left for snapshots or other volumes.",
                  group);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct grow_args *a = args;
    const struct volume *v = &a->v;
    struct words options = text_split(c->arena, text_value(c->arena, v->text, "options", '='), ",");

    a->device_goal = v->device_bytes;
    plan_no_undo(c, "A volume is never shrunk.");
    if (words_have(&options, "ro"))
        plan_block(c, "%s is mounted read-only. filesystem_mount can remount it.", v->point);
    if (!(text_starts(text_value(c->arena, v->text, "mapping", '='), "LVM-") ? plan_logical_volume(c, a)
                                                                             : plan_partition(c, a)))
        return false;
    plan_describe(c, "Grow %s on %s from %s to %s.", v->point, a->host->name, text_size(c->arena, v->bytes),
                  text_size(c->arena, a->device_goal));
    if (a->more_bytes && a->device_goal - v->bytes > a->more_bytes + 8 * SLACK)
        plan_warn(
            c, "The filesystem is smaller than its device, and grows to fill it. That is more than was asked.");
    const char *member =
        arena_printf(c->arena, "%" PRId64 ":max", figure(text_value(c->arena, v->text, "member", '=')));
    add_step(c, a, "filesystem", v->point, v->bytes, a->device_goal,
             (struct command){text_is(v->type, "xfs") ? WORDS("xfs_growfs", "-d", v->point)
                              : text_is(v->type, "btrfs")
                                  ? WORDS("btrfs", "filesystem", "resize", member, v->point)
                                  : WORDS("resize2fs", v->device)});
    return true;
}

static bool run(struct call *c, void *args)
{
    const struct grow_args *a = args;

    EACH (command, &a->commands) {
        progress(c, -1, "%s", command->name);
        if (host_must(c->w, a->host, command, NULL))
            continue;
        return command != a->commands.items && fail(c->w, c->w->failure.code,
                                                    "The steps before %s were made, and stay. %s" NEXT
                                                    "Remove that cause. The same call then does the rest.",
                                                    command->name, c->w->failure.message);
    }
    return true;
}

static bool verify(struct call *c, void *args)
{
    const struct grow_args *a = args;
    struct volume now;

    if (!look(c, a->host, a->v.point, &now))
        return false;
    put_text(c->result, "mountpoint", now.point);
    put_text(c->result, "device", now.device);
    put_int(c->result, "size_bytes_before", a->v.bytes);
    put_int(c->result, "size_bytes", now.bytes);
    if (now.bytes <= a->v.bytes || now.device_bytes < a->device_goal)
        return fail(c->w, ERR_FAILED,
                    "%s has %s on a device of %s, where %s was planned." NEXT
                    "A filesystem takes no very small step. If the partition has "
                    "not grown, the kernel may see it only after a reboot.",
                    now.point, text_size(c->arena, now.bytes), text_size(c->arena, now.device_bytes),
                    text_size(c->arena, a->device_goal));
    say(c, "%s on %s has grown from %s to %s.", now.point, a->host->name, text_size(c->arena, a->v.bytes),
        text_size(c->arena, now.bytes));
    return true;
}

const struct tool tool_volume_grow = {
    .name = "volume_grow",
    .summary = "Grow a filesystem with its LVM volume or partition.",
    .example = "{\"host\":\"local\",\"path\":\"/srv\",\"by\":\"10G\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct grow_args, {HOST_FIELD(struct grow_args)}, {PATH_FIELD(struct grow_args)},
           {FIELD(struct grow_args, by), .preset = "all", .narrows = true, .syntax = syntax_by,
            .help = "Such as 10G."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
