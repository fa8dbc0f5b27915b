#include "toolsets/storage/disks/widen.h"

#include "toolsets/storage/disks/usage.h"

static void widen_upwards(struct call *c, struct layout *layout, struct block *block)
{
    struct uses uses = uses_of(layout, block);

    EACH (use, &uses) {
        if (use->in.array)
            target_array(c, layout, use->in.array)->affected_only = true;
        if (text_in(use->mount_path, WORDS("/", "/boot", "/boot/efi", "/efi", "/usr", "/var", "/sysroot")))
            plan_block(c, "%s The system runs from it, so name another disk.", use->what);
        else if (use->mount_path)
            target_if_protected(c, layout->host, use->mount_path, true);
    }
}

bool disk_widen(struct call *c, const struct target *target)
{
    if (target->kind != RESOURCE_DISK || target->aliases.count || !text_starts(target->name, "/dev/"))
        return true;
    struct layout *layout = layout_load(c->w, target->host, LAYOUT_FILES | LAYOUT_ZFS | LAYOUT_DATASETS);
    struct block *block = layout ? layout_block(layout, target->name) : NULL;
    if (!block)
        return c->w->failure.code == ERR_NOT_FOUND && work_clear_error(c->w);
    target_disk(c, layout, block)->affected_only = true;
    target_carriers(c, layout, &(struct block_list){&block, 1});
    if (target->takes_down)
        widen_upwards(c, layout, block);
    return true;
}
