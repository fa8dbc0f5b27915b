/* A secret that the config names by NAME_env, NAME_file or NAME_command. */
#pragma once

#include "config/config.h"

/* `*ret` is NULL when `map` has none of the three. The value is one line, without blanks around it. */
bool secret_read(struct work *w, const json_t *map, const char *name, const char **ret);
bool secret_read_file(struct work *w, const char *file, const char **ret);
