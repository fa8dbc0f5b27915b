#pragma once

#include "config/settings.h"

/* Every key that config_load() takes, given the same `extra`. */
const struct setting *config_table(struct arena *a, const struct setting *extra);
