#pragma once

#include "config/settings.h"

/* For the `check` of settings. */
const char *wake_check_mac(struct arena *a, const json_t *value);
const char *wake_check_address(struct arena *a, const json_t *value);
const char *wake_check_relay(struct arena *a, const json_t *value);
