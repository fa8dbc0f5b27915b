#pragma once

#include "gate/gate.h"

/* Checks one host through the gate, and stores what it saw. */
bool task_check_host(struct work *w, const struct gate *gate, const char *host);
/* Removes the records of old checks, and old plans. */
bool task_drop_old(struct work *w, const struct gate *gate);
/* Tells one entry of `notify` what it has not heard yet. It stops at the first failure; the rest stays due. */
bool task_notify(struct work *w, const struct gate *gate, const json_t *webhook, const char *console_url);
