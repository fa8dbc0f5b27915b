/* Making a filesystem, and mounting it now and at each boot. */
#include "base/digest.h"
#include "toolsets/storage/disks/usage.h"
#include "toolsets/storage/filesystems/mounting.h"
#include "toolsets/storage/storage.h"

#define XFS_SMALLEST (300 * (int64_t)MIB)

struct create_args {
    const struct host *host;
    const char *array_id, *mountpoint, *label;
    struct mounting m;
};

static bool create_resolve(struct call *c, void *args)
{
    struct create_args *a = args;

    if (!mounting_load(c, a->host, a->mountpoint, &a->m))
        return false;
    target_add(c, RESOURCE_PATH, a->host, a->m.folder.path)->takes_down = true;
    return mounting_find_device(c, &a->m, a->array_id);
}

/* NULL for a device that is not striped. */
static const char *stripe_of(struct arena *arena, const struct array *array)
{
    return array && array->strip_kib > 0 && array->data_drives > 0
               ? arena_printf(arena, "su=%" PRId64 "k,sw=%" PRId64, array->strip_kib, array->data_drives)
               : NULL;
}

static void add_entry(struct arena *arena, struct mounting *m, const char *uuid)
{
    m->fstab.after =
        with_line_added(arena, m->fstab.before,
                        mounting_line(arena, m, arena_printf(arena, "UUID=%s", uuid), "xfs", XFS_OPTIONS));
}

static bool create_plan(struct call *c, void *args)
{
    struct mounting *m = &((struct create_args *)args)->m;
    json_t *after = put_object(plan_change(c, "create", "filesystem", m->folder.path), "after");

    plan_describe(c, "Make an XFS filesystem on %s on %s, and mount it at %s.", mounting_label(c->arena, m),
                  m->host->name, m->folder.path);
    put_disk_identity(after, m->device);
    put_text(after, "stripe", stripe_of(c->arena, m->array));
    add_entry(c->arena, m, "(new)");
    file_edit_plan(c, &m->fstab);
    plan_no_undo(c, "filesystem_unmount takes it out of use.");
    plan_require_one_unused(c, m->layout, m->device, DORMANT_BLOCKS);
    if ((m->array ? m->array->size_bytes : m->device->size_bytes) < XFS_SMALLEST)
        plan_block(c, "XFS needs at least 300 MiB.");
    return mounting_check_folder(c, m, false);
}

/* Without -f, mkfs.xfs itself refuses a device that holds anything. */
static bool create_run(struct call *c, void *args)
{
    struct create_args *a = args;
    struct mounting *m = &a->m;
    const char *stripe = stripe_of(c->arena, m->array), *uuid = random_uuid(c->arena);
    struct words argv =
        words_of(c->arena, WORDS("mkfs.xfs", "-q", "-m", arena_printf(c->arena, "uuid=%s", uuid)));

    add_entry(c->arena, m, uuid);
    words_add_all(c->arena, &argv, stripe ? WORDS("-d", stripe) : NULL);
    /* It would cut a small striped device into groups that are too small for its own log. */
    if (stripe && m->array->size_bytes < 1024 * (int64_t)MIB)
        words_add_all(c->arena, &argv, WORDS("-d", "agcount=3"));
    words_add_all(c->arena, &argv, a->label ? WORDS("-L", a->label) : NULL);
    words_add(c->arena, &argv, m->device->path);
    progress(c, -1, "Making the filesystem");
    return layout_change(m->layout, words_argv(c->arena, &argv)) && mounting_run(c, m, &(struct words){0});
}

static bool create_verify(struct call *c, void *args)
{
    return mounting_verify(c, &((struct create_args *)args)->m, &(struct words){0});
}

static const char *syntax_label(const char *text)
{
    return strlen(text) <= 12 && *text != '-' && text_made_of(text, "._-") ? NULL
                                                                           : "up to 12 letters and digits";
}

const struct tool tool_filesystem_create = {
    .name = "filesystem_create",
    .summary = "Make XFS with quotas on a blank array, mount it and add it to fstab.",
    .example = "{\"host\":\"local\",\"array_id\":\"data\",\"mountpoint\":\"/srv/data\"}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_JOB | TOOL_DESTROYS,
    PARAMS(struct create_args, {HOST_FIELD(struct create_args)},
           {FIELD(struct create_args, array_id), .required = true, .aliases = WORDS("device", "disk_id"),
            .names = RESOURCE_ARRAY, .help = "An array, or a disk."},
           {MOUNTPOINT_FIELD(struct create_args)},
           {FIELD(struct create_args, label), .syntax = syntax_label, .help = "Up to 12 characters."}),
    .resolve = create_resolve,
    .plan = create_plan,
    .run = create_run,
    .verify = create_verify,
};
