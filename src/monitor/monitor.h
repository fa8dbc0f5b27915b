/* What a server does by itself: health checks on a schedule, webhooks, and catching syslog up. */
#pragma once

#include "gate/gate.h"

struct monitor;

/* Both arguments must outlive it. */
struct monitor *monitor_start(const struct gate *gate, const char *console_url);
/* Stops what is under way, waits for it, and frees the monitor. */
void monitor_stop(struct monitor *monitor);
