/* Which paths the system, or a database, cannot do without. All take a clean path, and go by its name alone. */
#pragma once

#include "base/text.h"

/* With all that is below them. */
extern const char *const system_trees[];

/* It is in one of those trees, or is a folder such as /var or a home. */
bool path_is_system(struct arena *a, const char *path);
bool path_is_scratch(const char *path);
bool path_is_live_data(const char *path);
/* Such a tree or folder itself. */
bool path_is_system_top(struct arena *a, const char *path);
/* It may not even be moved aside. Settings, runtime files and what was installed by hand may. */
bool path_must_stay(struct arena *a, const char *path);
/* One mode or owner for all below it would break the system. */
bool path_has_many_owners(struct arena *a, const char *path);
/* One of the distribution's programs and libraries. */
bool path_is_system_program(const char *path);
