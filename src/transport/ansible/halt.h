/* Ending a run halfway. A signal is not enough: workers leave their group, and remote tasks never hear it. */
#pragma once

#include "base/system/process.h"
#include "config/config.h"

/* Ends Ansible and the processes of run `id` on the host. Returns why some may be left, or NULL. */
const char *ansible_halt(struct arena *a, pid_t controller, const struct host *host, const char *id);
