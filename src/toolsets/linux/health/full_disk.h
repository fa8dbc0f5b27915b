/* What fills a filesystem, and where there is room for it. */
#pragma once

#include "host/health.h"
#include "host/mount_table.h"

/* Adds to the evidence and the next step of its finding. It looks for about five seconds at most. */
void full_disk_explain(struct health_run *k, const struct mounted *mount, bool of_inodes, double used,
                       struct finding *finding);
