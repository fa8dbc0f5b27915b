/* The keys of the shared gate. Every opsgate process reads the same file, so all of them know these. */
#pragma once

#include "config/config.h"

extern const struct setting shared_settings[];
