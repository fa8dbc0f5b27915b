/* The options of mount(8), as lists of words. */
#pragma once

#include "base/text.h"

const char *syntax_mount_options(const char *text);
/* `old` with each of `more` in place of what it overrules. */
struct words mount_options_merged(struct arena *a, const struct words *old, const struct words *more);
/* The first flag among `wanted` that is not in effect by the options that /proc/mounts shows, or NULL. */
const char *mount_option_missing(const struct words *shown, const struct words *wanted);
/* Whether each is a flag, which can be told from /proc/mounts. */
bool mount_options_are_flags(const struct words *options);
/* What brings back `shown` after a remount with `wanted`. False when that is not known. */
bool mount_options_inverse(struct arena *a, const struct words *shown, const struct words *wanted,
                           struct words *ret);
/* Whether one of them takes a right away, as ro and noexec do. */
bool mount_options_restrict(const struct words *options);
