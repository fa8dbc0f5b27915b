/* What drives say of themselves, through nvme-cli and smartctl. */
#pragma once

#include "host/health.h"
#include "toolsets/storage/disks/blocks.h"

struct smart {
    const char *source;
    json_t *health; /* a value that the drive does not give is null */
    enum health status;
    const char *summary;
    bool asleep;
};

/* smart.sh prints what these read. */
/* From each device's path to what the script printed for it. */
json_t *smart_sections(struct arena *a, const char *printed);
/* Fails with ERR_UNSUPPORTED when the disk has no SMART, and ERR_NOT_FOUND when the program is missing. */
bool smart_parse(struct work *w, const struct block *disk, const char *section, struct smart *ret);
/* Runs a read-only program that prints a JSON object. NULL on failure. */
json_t *drive_json(struct work *w, const struct host *host, const char *const argv[]);
