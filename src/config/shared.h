/* The keys of the shared gate. Every opsgate process reads the same file, so all of them know these. */
#pragma once

#include "config/config.h"

extern const struct setting shared_settings[];

/* A number or a duration of one top-level map, or `usual` when it is not set. */
int64_t config_number(const struct config *config, const char *map, const char *key, int64_t usual);
