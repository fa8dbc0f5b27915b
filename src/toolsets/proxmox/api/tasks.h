/* Proxmox's tasks. The ID of one says that it began, and no more. */
#pragma once

#include "host/wait.h"
#include "toolsets/proxmox/api/api.h"

/* The defaults of task_timeout and settle_timeout. */
#define TASK_MS (INT64_C(12) * 3600000)
#define SETTLE_MS INT64_C(300000)

#define PVE_WAIT(timeout_ms) wait_for(timeout_ms, 250, 2000)

const char *syntax_upid(const char *text);
/* Field 1 is the node, 5 the type and 6 the ID. */
const char *upid_field(struct arena *a, const char *upid, size_t field);
/* running, succeeded, warnings or failed. `exit_status` is NULL while it runs. */
const char *task_verdict(const char *exit_status);
/* The exit status in a row of a task list, or NULL while it runs. */
const char *task_row_exit(struct arena *a, const json_t *row);
void task_put_row(struct arena *a, json_t *to, const json_t *row);

/* `*ret_exit` is NULL while it runs. */
bool task_look(struct pve *p, const char *upid, const char **ret_exit);
/* A guest's newest task whose type matches, and that came after the task `after` if that is set. NULL when none
 * is seen. */
const json_t *task_latest(struct pve *p, const char *node, const char *vmid, const char *glob,
                          const char *after);
/* None when the log cannot be read. */
struct words task_first_lines(struct pve *p, const char *upid, int count);
/* The last `count` lines. */
bool task_log(struct pve *p, const char *upid, int64_t count, struct words *ret);
/* Waits for the end and fails unless it is a success. A deadline or a lost poll is ERR_OUTCOME_UNKNOWN. */
bool task_await(struct pve *p, const char *upid);

/* As many of the last lines as the result has room for. */
void put_last_lines(struct call *c, const char *key, struct words lines);
