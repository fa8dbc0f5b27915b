#include "toolsets/storage/backends/xiraid.h"
#include "toolsets/storage/disks/smart.h"
#include "toolsets/storage/disks/usage.h"
#include "toolsets/storage/lenient_json.h"
#include "toolsets/storage/storage.h"

#define OACS_FORMAT (1 << 1)
#define FNA_ALL_NAMESPACES 3

struct erase_args {
    const struct host *host;
    const char *disk_id, *mode;
    bool dangerous;
    struct layout *layout;
    struct block *disk;
    struct block_list hit;
    struct words format; /* flags that keep the namespace's present layout */
};

static bool formats(const struct erase_args *a)
{
    return text_is(a->mode, "nvme_format");
}

static void add_other_namespaces(struct call *c, struct erase_args *a)
{
    const char *name = a->disk->name;
    const char *family = arena_strndup(c->arena, name, (size_t)(strrchr(name, 'n') + 1 - name));

    EACH (other, &a->layout->blocks.all)
        if (*other != a->disk && !(*other)->disk && block_is_nvme(*other) &&
            (text_starts((*other)->name, family) ||
             (a->disk->serial && text_is((*other)->serial, a->disk->serial))))
            *PUSH(c->arena, &a->hit) = *other;
}

static bool read_layout(struct call *c, struct erase_args *a)
{
    const json_t *space = drive_json(c->w, a->host, WORDS("nvme", "id-ns", a->disk->path, "-o", "json"));
    int64_t flbas, dps;

    if (!space)
        return false;
    if (!lenient_int(get(space, "flbas"), &flbas) || !lenient_int(get(space, "dps"), &dps))
        return fail(c->w, ERR_FAILED, "nvme does not show the sector format of %s." NEXT "Check nvme id-ns.",
                    a->disk->path);
    a->format =
        words_of(c->arena, WORDS(arena_printf(c->arena, "--lbaf=%d", (int)((flbas & 15) | (flbas >> 1 & 48))),
                                 arena_printf(c->arena, "--ms=%d", (int)(flbas >> 4 & 1)),
                                 arena_printf(c->arena, "--pi=%d", (int)(dps & 7)),
                                 arena_printf(c->arena, "--pil=%d", (int)(dps >> 3 & 1))));
    return true;
}

/* Where the drive cannot be asked how far a format reaches, it is taken to reach all its namespaces. */
static bool find_reach(struct call *c, struct erase_args *a)
{
    const json_t *controller = NULL;

    if (!block_is_nvme(a->disk) || a->disk->disk)
        return fail(c->w, ERR_UNSUPPORTED,
                    "nvme_format takes a whole NVMe namespace, and %s is not one." NEXT
                    "drive_clean removes its metadata; opsgate has no full erase for it.",
                    a->disk->path);
    if (!a->host->root &&
        (!(controller = drive_json(c->w, a->host, WORDS("nvme", "id-ctrl", a->disk->path, "-o", "json"))) ||
         !read_layout(c, a)))
        return false;
    if (!(lenient_int_or(get(controller, "oacs"), OACS_FORMAT) & OACS_FORMAT))
        return fail(c->w, ERR_UNSUPPORTED, "%s has no format command." NEXT "drive_clean removes its metadata.",
                    a->disk->path);
    if (lenient_int_or(get(controller, "fna"), FNA_ALL_NAMESPACES) & FNA_ALL_NAMESPACES) {
        add_other_namespaces(c, a);
        plan_warn(
            c, "A format of this drive hits all its namespaces, also any that are not attached to this host.");
    }
    return true;
}

static bool erase_resolve(struct call *c, void *args)
{
    struct erase_args *a = args;

    if (!(a->layout = layout_load(c->w, a->host, LAYOUT_ALL | LAYOUT_DATASETS)))
        return false;
    if (!(a->disk = layout_block(a->layout, a->disk_id)))
        return plan_block_if_missing(c);
    *PUSH(c->arena, &a->hit) = a->disk;
    if (formats(a) && !find_reach(c, a))
        return false;
    EACH (block, &a->hit) {
        target_disk(c, a->layout, *block);
        if ((*block)->array)
            target_array(c, a->layout, (*block)->array);
    }
    return true;
}

static bool erase_plan(struct call *c, void *args)
{
    const struct erase_args *a = args;
    struct words labels = {0};

    EACH (block, &a->hit) {
        put_disk_identity(put_object(plan_change(c, "delete", "disk_data", (*block)->path), "before"), *block);
        words_add(c->arena, &labels, block_label(c->arena, *block));
    }
    const char *what = labels.count ? words_join(c->arena, &labels, ", ") : a->disk_id;
    if (formats(a))
        plan_describe(c, "On %s, erase all data in the NVMe namespace%s %s.", a->host->name,
                      plural(labels.count), what);
    else
        plan_describe(c, "On %s, remove the metadata only of %s. The data stays readable.", a->host->name,
                      what);
    plan_warn(c, "This cannot be undone.");
    plan_require_unused(c, a->layout, &a->hit, DORMANT_WARNS);
    if (!a->dangerous)
        plan_block(c, "Erasing needs dangerous: true.");
    return true;
}

/* The partitions first: their signatures would come back with a new table of the same layout. */
static bool clean(struct call *c, const struct erase_args *a)
{
    struct words argv = words_of(c->arena, WORDS("wipefs", "--all", "--quiet"));
    bool has_signatures = a->disk->partitions.count;

    if (a->layout->backend == &xiraid_backend && !a->disk->array &&
        !xiraid_tell(c->w, a->host, "drive_clean", xiraid_drives_request(c->arena, &a->hit)))
        return false;
    EACH (signature, &a->disk->signatures)
        has_signatures |= !text_is(signature->type, XIRAID_SIGNATURE);
    EACH (part, &a->disk->partitions)
        if ((*part)->signatures.count)
            words_add(c->arena, &argv, (*part)->path);
    words_add(c->arena, &argv, a->disk->path);
    return !has_signatures || layout_change(a->layout, words_argv(c->arena, &argv));
}

static bool erase_run(struct call *c, void *args)
{
    const struct erase_args *a = args;
    struct words argv = words_of(c->arena, WORDS(a->disk->path));

    if (!formats(a))
        return clean(c, a);
    words_extend(c->arena, &argv, &a->format);
    progress(c, -1, "Formatting %s", a->disk->path);
    return host_must(c->w, a->host,
                     &(struct command){words_argv(c->arena, &argv), nvme_format_sh, .changes = true,
                                       .timeout_ms = 15000000, .name = "nvme format"},
                     NULL);
}

static bool erase_verify(struct call *c, void *args)
{
    const struct erase_args *a = args;
    struct layout *layout = layout_load(c->w, a->host, LAYOUT_FILES);
    struct block *disk = layout ? layout_block(layout, a->disk->path) : NULL;

    if (!disk)
        return false;
    usage_probe(layout, &(struct block_list){&disk, 1});
    if (disk->unreadable)
        return fail(c->w, ERR_UNAVAILABLE, "%s" NEXT "Look at it with disk_list.", disk->unreadable);
    if (disk->signatures.count)
        return fail(c->w, ERR_FAILED, "%s still holds %s." NEXT "Look at it with disk_list.", disk->path,
                    disk->signatures.items->type);
    say(c, formats(a) ? "Erased %s." : "Removed the metadata of %s. Its data was not erased.",
        block_label(c->arena, disk));
    put_bool(c->result, "data_erased", formats(a));
    EACH (block, &a->hit)
        put_disk_identity(push_object(put_array(c->result, "disks")), *block);
    return true;
}

const struct tool tool_disk_secure_erase = {
    .name = "disk_secure_erase",
    .summary = "Erase an unused disk, or only its metadata.",
    .example = "{\"host\":\"local\",\"disk_id\":\"/dev/nvme1n1\",\"mode\":\"nvme_format\",\"dangerous\":true}",
    .tier = TIER_RED,
    .role = ROLE_ADMIN,
    .traits = TOOL_JOB | TOOL_DESTROYS,
    .mode_param = "mcp_mode",
    PARAMS(struct erase_args, {HOST_FIELD(struct erase_args)}, {DISK_FIELD(struct erase_args)},
           {FIELD(struct erase_args, mode), .choices = WORDS("nvme_format", "drive_clean"),
            .preset = "drive_clean", .help = "drive_clean: metadata only."},
           {FIELD(struct erase_args, dangerous), .help = "Must be true."}),
    .resolve = erase_resolve,
    .plan = erase_plan,
    .run = erase_run,
    .verify = erase_verify,
};
