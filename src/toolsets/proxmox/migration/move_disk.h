/* Moving a guest's disk to another storage: the steps of migrate_guest with `disk`. */
#pragma once

#include "toolsets/proxmox/guests/change.h"

struct disk_move {
    const char *disk, *storage;
    bool delete_source;
};

bool move_disk_plan(struct subject *s, const struct disk_move *move);
bool move_disk_run(struct subject *s, const struct disk_move *move);
bool move_disk_verify(struct subject *s, const struct disk_move *move);
