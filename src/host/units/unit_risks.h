/* What makes a unit dangerous to touch. */
#pragma once

#include "host/units/units.h"

/* Much else on the host, or in its cluster, depends on it. */
bool unit_carries_cluster(const char *name);
/* By its name alone: it powers off, reboots, suspends or leaves normal operation. */
bool unit_name_ends_uptime(const char *name);
/* By its commands, actions and dependencies too. `definition` is `systemctl show` or a unit file. */
bool unit_ends_uptime(struct arena *a, const struct unit *unit, const char *definition);
/* The command lines of the settings that start with `prefix`, such as "Exec". */
struct words unit_commands(struct arena *a, const char *definition, const char *prefix);
