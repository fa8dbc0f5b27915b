#include "toolsets/storage/disk_widen.h"

#include "toolsets/storage/usage.h"

static void widen_upwards(struct call *c, struct site *site, struct block *block)
{
    struct uses uses = uses_of(site, block);

    EACH (use, &uses) {
        if (use->in.array)
            target_array(c, site, use->in.array)->bystander = true;
        if (text_in(use->mount_path, WORDS("/", "/boot", "/boot/efi", "/efi", "/usr", "/var", "/sysroot")))
            plan_block(c, "%s The system runs from it, so name another disk.", use->what);
        else if (use->mount_path)
            target_if_protected(c, site->host, use->mount_path, true);
    }
}

bool disk_widen(struct call *c, const struct target *target)
{
    if (target->kind != RESOURCE_DISK || target->aliases.count || !text_starts(target->name, "/dev/"))
        return true;
    struct site *site = site_load(c->w, target->host, SITE_FILES | SITE_ZFS | SITE_DATASETS);
    struct block *block = site ? site_block(site, target->name) : NULL;
    if (!block)
        return c->w->failure.code == ERR_NOT_FOUND && work_forgive(c->w);
    target_disk(c, site, block)->bystander = true;
    target_carriers(c, site, &(struct block_list){&block, 1});
    if (target->takes_down)
        widen_upwards(c, site, block);
    return true;
}
