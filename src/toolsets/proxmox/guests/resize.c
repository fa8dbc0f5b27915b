/* resize_disk. */
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/proxmox.h"

struct resize_args {
    struct subject s;
    const char *disk, *size;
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
    return fail(c->w, ERR_NOT_FOUND, "%s has no disk %s that can grow." NEXT "It has %s.", a->s.g.label,
                a->disk, disks.count ? words_join(c->arena, &disks, ", ") : "none");
}

static bool plan(struct call *c, void *args)
{
    struct resize_args *a = args;
    const struct guest *g = &a->s.g;
    bool adds = *a->size == '+';
    int64_t now;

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

    for (; unit[1] && amount % 1024 == 0; unit++)
        amount /= 1024;
    put_text(fields, "disk", a->disk);
    put_printf(fields, "size", "%" PRId64 "%c", amount, *unit);
    put_text(fields, "digest", get_text(a->s.g.config, "digest"));
    put_text(c->result, "disk", a->disk);
    return change_guest(&a->s, "PUT", "/resize", fields);
}

static bool verify(struct call *c, void *args)
{
    struct resize_args *a = args;
    int64_t now = 0;

    if (!guest_read(a->s.p, &a->s.g))
        return false;
    if (!size_of(c->arena, a->s.g.config, a->disk, &now) || now < a->bytes)
        return change_unseen(c, "the disk %s has %s", a->disk, text_size(c->arena, now));
    put_amount(c->result, "size_gb", (double)now / PVE_GIB);
    say(c, "The disk %s of %s has %s.%s", a->disk, a->s.g.label, text_size(c->arena, now),
        guest_is_vm(&a->s.g) ? " The partition and filesystem must still be grown inside the guest." : "");
    return true;
}

const struct tool tool_resize_disk = {
    .name = "resize_disk",
    .summary = "Grow a Proxmox guest's disk.",
    .example = "{\"guest\":\"web\",\"disk\":\"scsi0\",\"size\":\"+10G\"}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct resize_args, {SUBJECT_GUEST},
           {FIELD(struct resize_args, disk), .required = true, .help = "As scsi0 or rootfs."},
           {FIELD(struct resize_args, size), .required = true, .syntax = syntax_size,
            .help = "40G, or +10G to add."},
           {SUBJECT_CLUSTER}),
    .resolve = change_resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
