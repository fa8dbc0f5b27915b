/* resize_disk, which also adds one. */
#include "toolsets/proxmox/api/tasks.h"
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/guests/reads.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct resize_args {
    struct subject s;
    const char *disk, *size, *storage, *mountpoint;
    int64_t bytes;
};

static const char *syntax_size(const char *text)
{
    int64_t bytes;

    return pve_size(text + (*text == '+'), &bytes) && isalpha((unsigned char)text[strlen(text) - 1])
               ? NULL
               : "a size with its unit, such as 40G, or +10G to add; a disk cannot shrink";
}

static bool size_of(struct arena *a, const json_t *config, const char *disk, int64_t *ret)
{
    const char *value = get_text(config, disk);

    return pve_is_disk_key(disk) && !text_matches_any(disk, WORDS("efidisk*", "tpmstate*")) &&
           !text_is(pve_property(a, value, "media"), "cdrom") && pve_size(pve_property(a, value, "size"), ret);
}

static bool fail_unknown(struct call *c, const struct resize_args *a)
{
    struct words disks = {0};
    int64_t bytes;

    EACH_MEMBER (key, value, a->s.g.config)
        if (size_of(c->arena, a->s.g.config, key, &bytes))
            words_addf(c->arena, &disks, "%s (%s)", key, text_size(c->arena, bytes));
    words_sort(&disks);
    return fail(c->w, ERR_NOT_FOUND,
                "%s has no disk %s that can grow." NEXT "It has %s. With `storage`, a disk is added.",
                a->s.g.label, a->disk, disks.count ? words_join(c->arena, &disks, ", ") : "none");
}

/* The number of places of that kind, or 0 when the guest has no such kind. */
static int places_for(const struct guest *g, const char *kind)
{
    if (!guest_is_vm(g))
        return text_is(kind, "mp") ? 256 : 0;
    return text_is(kind, "scsi")     ? 31
           : text_is(kind, "virtio") ? 16
           : text_is(kind, "sata")   ? 6
           : text_is(kind, "ide")    ? 4
                                     : 0;
}

static const char *kind_of(struct arena *a, const char *disk)
{
    return arena_strndup(a, disk, strcspn(disk, DIGITS));
}

/* A VM is known to have a driver only for the kind of disk that it has. */
static const char *usual_kind(struct arena *a, const struct guest *g)
{
    int64_t bytes;

    for (const char *const *kind = WORDS("scsi", "virtio", "sata", "ide"); guest_is_vm(g) && *kind; kind++)
        EACH_MEMBER (key, value, g->config)
            if (text_is(kind_of(a, key), *kind) && size_of(a, g->config, key, &bytes))
                return *kind;
    return guest_is_vm(g) ? "scsi" : "mp";
}

/* To write over a key would detach the disk that it holds. */
static bool choose_place(struct call *c, struct resize_args *a)
{
    const struct guest *g = &a->s.g;
    bool any = text_is(a->disk, "new");
    const char *kind = any ? usual_kind(c->arena, g) : kind_of(c->arena, a->disk);

    for (int i = 0; i < places_for(g, kind); i++) {
        const char *key = arena_printf(c->arena, "%s%d", kind, i);

        if ((any || text_is(key, a->disk)) && !get(g->config, key)) {
            a->disk = key;
            return true;
        }
    }
    return fail(c->w, ERR_INVALID_ARGUMENT,
                "%s has no free place %s." NEXT
                "Give disk: new, or leave `storage` out to grow a disk. migrate_guest moves one.",
                g->label, any ? kind : a->disk);
}

static bool add_plan(struct call *c, struct resize_args *a)
{
    const struct guest *g = &a->s.g;

    pve_size(a->size + (*a->size == '+'), &a->bytes);
    if (!a->bytes || a->bytes % PVE_GIB)
        return fail(c->w, ERR_INVALID_ARGUMENT, "A new disk has whole GiB." NEXT "Give a size such as 32G.");
    if (guest_is_vm(g) == (a->mountpoint != NULL))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "Only a container's disk has a mountpoint, and it needs one." NEXT "%s `mountpoint`.",
                    guest_is_vm(g) ? "Leave out" : "Give");
    if (!choose_place(c, a) || !storage_check(a->s.p, g->node, a->storage, guest_disk_content(g)))
        return false;
    plan_describe(c, "Add the empty disk %s of %s on %s to %s on %s%s%s.", a->disk,
                  text_size(c->arena, a->bytes), a->storage, g->label, g->node, a->mountpoint ? ", at " : "",
                  a->mountpoint ? a->mountpoint : "");
    put_text(change_of(&a->s, "create", NULL, text_size(c->arena, a->bytes)), "disk", a->disk);
    change_rests_on(&a->s);
    plan_rests_on(c, "place", a->disk);
    change_needs_quorum(a->s.p);
    plan_no_undo(c, "opsgate removes no disk from a guest.");
    EACH_MEMBER (key, value, a->mountpoint ? g->config : NULL)
        if (pve_is_disk_key(key) &&
            text_is(pve_property(c->arena, json_string_value(value), "mp"), a->mountpoint))
            plan_block(c, "%s is mounted at %s already.", key, a->mountpoint);
    if (a->mountpoint)
        plan_warn(c, "The new disk hides whatever the container has under %s.", a->mountpoint);
    return true;
}

/* A container's further disks stay out of backups unless they ask. */
static bool add_run(struct call *c, struct resize_args *a)
{
    json_t *fields = new_object(c->arena);

    put_printf(fields, a->disk, "%s:%" PRId64 "%s", a->storage, a->bytes / PVE_GIB,
               a->mountpoint ? arena_printf(c->arena, ",mp=%s,backup=1", a->mountpoint) : "");
    put_text(fields, "digest", get_text(a->s.g.config, "digest"));
    put_text(c->result, "disk", a->disk);
    return change_guest(&a->s, guest_is_vm(&a->s.g) ? "POST" : "PUT", "/config", fields);
}

static bool add_verify(struct call *c, struct resize_args *a)
{
    const char *disk = get_text(a->s.g.config, a->disk);

    if (!text_is(pve_disk_storage(c->arena, disk), a->storage))
        return change_unseen(c, "%s has no disk %s on %s", a->s.g.label, a->disk, a->storage);
    guest_put_pending(a->s.p, &a->s.g);
    put_text(c->result, "volume", pve_property(c->arena, disk, NULL));
    put_amount(c->result, "size_gb", (double)a->bytes / PVE_GIB);
    say(c, "%s has the new disk %s.%s%s", a->s.g.label, a->disk,
        get(get(c->result, "pending"), a->disk) ? " It appears when the guest is restarted." : "",
        guest_is_vm(&a->s.g) ? " It must still be formatted inside the guest." : "");
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct resize_args *a = args;
    const struct guest *g = &a->s.g;
    bool adds = *a->size == '+';
    int64_t now;

    if (a->storage)
        return add_plan(c, a);
    if (a->mountpoint)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "mountpoint is for a new disk." NEXT "Give `storage` too, or leave it out.");
    if (!size_of(c->arena, g->config, a->disk, &now))
        return fail_unknown(c, a);
    pve_size(a->size + adds, &a->bytes);
    a->bytes = (a->bytes + (adds ? now : 0) + 1023) / 1024 * 1024;
    const char *before = text_size(c->arena, now), *after = text_size(c->arena, a->bytes);
    if (a->bytes < now)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "The disk %s of %s has %s, and cannot shrink to %s." NEXT
                    "Give a larger size, or +%s to add that much.",
                    a->disk, g->label, before, after, a->size);
    if (a->bytes == now)
        plan_nothing_to_do(c, "The disk %s of %s has %s already.", a->disk, g->label, before);
    plan_describe(c, "Grow the disk %s of %s on %s from %s to %s.", a->disk, g->label, g->node, before, after);
    put_text(change_of(&a->s, "modify", before, after), "disk", a->disk);
    change_rests_on(&a->s);
    plan_rests_on(c, "disk", get_text(g->config, a->disk));
    change_needs_quorum(a->s.p);
    plan_no_undo(c, "A disk cannot shrink again.");
    return true;
}

/* The whole size is sent, never the step, so that nothing can add it twice. */
static bool run(struct call *c, void *args)
{
    struct resize_args *a = args;
    json_t *fields = new_object(c->arena);
    const char *unit = "KMGT";
    int64_t amount = a->bytes / 1024;

    if (a->storage)
        return add_run(c, a);
    for (; unit[1] && amount % 1024 == 0; unit++)
        amount /= 1024;
    put_text(fields, "disk", a->disk);
    put_printf(fields, "size", "%" PRId64 "%c", amount, *unit);
    put_text(fields, "digest", get_text(a->s.g.config, "digest"));
    put_text(c->result, "disk", a->disk);
    return change_guest(&a->s, "PUT", "/resize", fields);
}

/* When a container's filesystem does not grow with its disk, the task still ends with OK. */
static bool verify_filesystem(struct call *c, const struct resize_args *a)
{
    enum { LINES_SEARCHED = 50 };
    const char *upid = get_text(c->result, "upid");
    struct words lines = {0};

    if (upid && !task_log(a->s.p, upid, LINES_SEARCHED, &lines))
        note(c, "Whether its filesystem grew too is not known. %s", work_clear_error(c->w));
    EACH (line, &lines)
        if (strstr(*line, "Failed to update the container's filesystem"))
            return fail(c->w, ERR_FAILED,
                        "The disk %s has grown, and its filesystem has not. %s" NEXT
                        "A person must check it and run resize2fs on the node.",
                        a->disk, *line);
    return true;
}

static bool verify(struct call *c, void *args)
{
    struct resize_args *a = args;
    int64_t now = 0;

    if (!guest_read(a->s.p, &a->s.g))
        return false;
    if (a->storage)
        return add_verify(c, a);
    if (!guest_is_vm(&a->s.g) && !verify_filesystem(c, a))
        return false;
    if (!size_of(c->arena, a->s.g.config, a->disk, &now) || now < a->bytes)
        return change_unseen(c, "the disk %s has %s", a->disk, text_size(c->arena, now));
    put_amount(c->result, "size_gb", (double)now / PVE_GIB);
    say(c, "The disk %s of %s has %s.%s", a->disk, a->s.g.label, text_size(c->arena, now),
        guest_is_vm(&a->s.g) ? " The partition and filesystem must still be grown inside the guest." : "");
    return true;
}

static const char *syntax_mountpoint(const char *text)
{
    return text_matches(text, "/?*") && text_made_of(text, "/._-") && !strstr(text, "/..")
               ? NULL
               : "an absolute path of letters, digits and ._-";
}

const struct tool tool_resize_disk = {
    .name = "resize_disk",
    .summary = "Grow a Proxmox guest's disk, or add one.",
    .example = "{\"guest\":\"web\",\"disk\":\"scsi0\",\"size\":\"+10G\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct resize_args, {SUBJECT_GUEST},
           {FIELD(struct resize_args, disk), .required = true, .help = "As scsi0 or rootfs, or new."},
           {FIELD(struct resize_args, size), .required = true, .syntax = syntax_size,
            .help = "40G, or +10G to add."},
           {FIELD(struct resize_args, storage), .syntax = syntax_pve_storage, .help = "Adds it there."},
           {FIELD(struct resize_args, mountpoint), .syntax = syntax_mountpoint,
            .help = "Of a container's new disk."},
           {SUBJECT_CLUSTER}),
    .resolve = change_resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
