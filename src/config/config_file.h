#pragma once

#include "config/config.h"

/* Sets `file`, which stays NULL when there is none. Fails on one that is meant as the config and would be
 * ignored. */
bool config_locate(struct work *w, const char *given, struct config *config);
/* Refuses a file that someone else may write, and notes it as a source. `what` names its kind in messages. */
bool config_read_trusted(struct work *w, struct config *config, const char *what, const char *file,
                         struct bytes *ret);
/* Whether loading it again would read anything else. */
bool config_has_changed(const struct config *config);
