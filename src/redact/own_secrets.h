/* opsgate's own credentials are masked wherever they turn up, such as in a host's log or a guest's notes. */
#pragma once

#include "config/config.h"
#include "redact/redact.h"

/* Remembers a value for the life of the process. One that is short or could be a word is passed over. */
void own_secrets_add(const char *value);
/* Adds those in the environment and in the files that the config names. It runs no `*_command`. */
void own_secrets_load(const struct config *config);
/* Appends a span for each place where one stands, in no order. */
void own_secrets_find(struct arena *a, struct bytes text, struct spans *spans);
