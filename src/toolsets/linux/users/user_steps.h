/* From an account as it is to the account as it shall be. The way back is the same, with the two swapped. */
#pragma once

#include "toolsets/linux/users/users.h"

/* Shell lines, in order. NULL stands for an account that is absent. Empty when the two do not differ. */
struct words user_steps(struct arena *a, const struct user *from, const struct user *to);
const char *user_sudo_file(struct arena *a, const char *name);
/* What an action is about, for the plan: "key only, in sudo". */
const char *user_aspect(struct arena *a, const struct users *all, const struct user *user, const char *action);
