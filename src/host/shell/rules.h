/* The admin's `commands` settings. */
#pragma once

#include "config/settings.h"

extern const struct setting command_settings[];

/* Whether a rule of commands.allow admits exactly these words. */
bool rules_allow(struct arena *a, const struct words *rules, const struct words *words);
/* The rule of commands.deny that these words fall under, or NULL. */
const char *rules_deny(struct arena *a, const struct words *rules, const struct words *words);
