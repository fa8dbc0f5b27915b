/*
 * The entries of protected, files and policy. Each function adds the names or globs that one entry stands for,
 * with {a,b} and ranges written out. It returns what is wrong with an entry that could never match as it is
 * meant.
 */
#pragma once

#include "base/text.h"

const char *patterns_of_names(struct arena *a, const char *entry, struct words *ret);
/* A group may have any name, so these are checked against the inventory later. */
const char *patterns_of_hosts(struct arena *a, const char *entry, struct words *ret);
const char *patterns_of_services(struct arena *a, const char *entry, struct words *ret);
const char *patterns_of_guests(struct arena *a, const char *entry, struct words *ret);
const char *patterns_of_paths(struct arena *a, const char *entry, struct words *ret);
/* One without a leading / matches in any folder. */
const char *patterns_of_secrets(struct arena *a, const char *entry, struct words *ret);

/* What is wrong with a pattern that matches no known host and cannot be a machine's name or address. */
const char *pattern_host_problem(struct arena *a, const char *pattern);
