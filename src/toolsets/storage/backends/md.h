/* Linux md: read from sysfs, changed with mdadm. */
#pragma once

#include "toolsets/storage/layout.h"

#define MDADM_FILES "/etc/mdadm/mdadm.conf", "/etc/mdadm.conf"
#define MD_TUNING "sync_speed_min", "sync_speed_max", "stripe_cache_size", "group_thread_cnt"

void md_want(struct survey *s);
void md_read(struct layout *layout);
/* The file in which arrays are noted for the next boot. */
const char *md_config_file(const struct layout *layout);
