/* Paths as text. Nothing here touches a disk. */
#pragma once

#include "base/text.h"

/* An absolute path without `.`, `..`, doubled or trailing slashes. */
const char *path_clean(struct arena *a, const char *path);
const char *path_join(struct arena *a, const char *folder, const char *name);
const char *path_parent(struct arena *a, const char *path);
const char *path_name(const char *path);
/* Whether `path` is `folder` or lies below it. */
bool path_within(const char *path, const char *folder);
/* Whether the path, or a folder above it, is `pattern` or matches it as a glob. */
bool path_covered(const char *path, const char *pattern);
/* The first of `patterns` that covers the path, or NULL. */
const char *path_covered_by(const char *path, const char *const patterns[]);
/* The path with a backslash before each character that is special in a glob. */
const char *path_as_glob(struct arena *a, const char *path);
