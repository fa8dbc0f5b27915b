/* What a child process gets of our environment. */
#pragma once

#include "base/text.h"

/* `secret` names variables that no child gets from now on. `passed` has globs for further ones that all get. */
void environment_configure(const struct words *secret, const struct words *passed);
/*
 * What any program needs, and what `commands` needs: the variables that this text or a script in it names, and
 * those of the well-known helpers that it runs.
 */
const char *const *environment_for(struct arena *a, const char *commands);
