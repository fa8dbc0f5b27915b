/* Scheduled backups. */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

/*
 * Which guests a vzdump task was asked to save and where to, in a form that is the same for each run of a job.
 * Proxmox keeps no link from a task to its job, so this is read from the log. NULL when that does not tell.
 */
const char *backup_task_selection(struct pve *p, const char *upid);
/* The IDs of the jobs that name this guest by its VMID. None when they cannot be read. */
struct words backup_jobs_naming(struct pve *p, const struct guest *g);
/* The result of get_backups with `jobs`. With a `vmid`, it has only the jobs that save that guest. */
bool backup_jobs_list(struct pve *p, int64_t vmid, int64_t offset);
