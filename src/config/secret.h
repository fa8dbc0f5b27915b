/* A secret that the config names by NAME_env, NAME_file or NAME_command. */
#pragma once

#include "config/config.h"

/* Its three rows in a table of settings. */
#define SECRET_SETTINGS(name) \
    {name "_env", SET_TEXT, .secret_variable = true}, {name "_file", SET_PATH, .secret = true}, \
    { \
        name "_command", SET_TEXT \
    }

/* How many of the three `map` has. */
int secret_sources(struct arena *a, const json_t *map, const char *name);
/* `*ret` is NULL when `map` has none of the three. The value is one line, without blanks around it. */
bool secret_read(struct work *w, const json_t *map, const char *name, const char **ret);
bool secret_read_file(struct work *w, const char *file, const char **ret);
