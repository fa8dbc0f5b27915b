/* Which paths hold secrets, by their names alone. */
#pragma once

#include "config/config.h"

/* A copy of a secret is one too. */
bool path_is_secret(struct arena *a, const struct config *config, const char *path);
bool path_is_log(const char *path);
/* A well-known secret that would lie below the folder, or NULL. */
const char *path_secret_below(const char *folder);
/* The absolute ones that the config names on this host, which links may give other names. */
struct words paths_listed_as_secret(struct arena *a, const struct config *config, const struct host *host);
