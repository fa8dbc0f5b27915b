/* Which hosts the monitor watches, and whose health a caller may see. */
#pragma once

#include "gate/gate.h"

int64_t fleet_period_ms(const struct config *config);
bool fleet_is_monitored(const struct config *config);
bool fleet_watches(struct arena *a, const struct config *config, const struct host *host);
/* `host` may be NULL, for one that has left the config. */
bool fleet_shows(struct arena *a, const struct gate *gate, const struct caller *caller,
                 const struct host *host);
/* Fails when `monitor.hosts` names what is no host and no group. */
bool fleet_check_config(struct work *w, const struct gate *gate);
