/* The compact rows of lists, from rows of /cluster/resources. */
#pragma once

#include "toolsets/proxmox/api/values.h"

void put_guest_row(struct arena *a, json_t *to, const json_t *row);
void put_node_row(struct arena *a, json_t *to, const json_t *row);
void put_storage_row(struct arena *a, json_t *to, const json_t *row);
/* Load and use, from a row or from a guest's status. */
void put_usage(json_t *to, const json_t *row);
