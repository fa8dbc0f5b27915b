/* What is known of the config file before one is read. */
#pragma once

#include "config/settings.h"

#define CONFIG_SYSTEM_FILE "/etc/opsgate/config.yaml"

/* Every key that config_load() takes, given the same `extra`. */
const struct setting *config_table(struct arena *a, const struct setting *extra);
