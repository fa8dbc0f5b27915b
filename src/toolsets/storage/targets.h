/* Disks and arrays as the targets of a plan, under every name that they go by. */
#pragma once

#include "gate/tool/plan.h"
#include "toolsets/storage/layout.h"

/* Both also bind the plan to the target's identity. */
struct target *target_disk(struct call *c, struct layout *layout, const struct block *block);
struct target *target_array(struct call *c, struct layout *layout, const struct array *array);
/* For a change to a pool, whose layout was loaded with LAYOUT_DATASETS. */
void plan_require_datasets_seen(struct call *c, const struct array *array);
/* To write to a device is to write to the arrays, disks and files beneath it, so their protection applies. */
void target_carriers(struct call *c, struct layout *layout, const struct block_list *list);
/* Makes the path an affected target only if it is protected, for a change that may affect thousands. True if
 * so. */
bool target_if_protected(struct call *c, const struct host *host, const char *path, bool takes_down);
/* The disk that `id` is or lies on, as a target. NULL on failure. */
const struct block *resolve_whole_disk(struct call *c, const struct host *host, const char *id);
void put_disk_identity(json_t *row, const struct block *block);
/* Whether protection keeps it out of a list. */
bool disk_is_hidden(struct call *c, const struct block *block);
bool array_is_hidden(struct call *c, const struct array *array);

/* Turns a failure to find something into a blocker. False for any other failure. */
bool plan_block_if_missing(struct call *c);
/* After a failed `run`: when only the reply was lost, `verify` may still see the change. */
bool read_back(struct call *c, void *args, step *verify);
