/* Proof that a host has rebooted: the kernel makes a new id at each boot. */
#pragma once

#include "transport/host.h"

bool boot_id(struct work *w, const struct host *host, const char **ret);
/* Until a new login finds another id than `before`. ERR_OUTCOME_UNKNOWN when none does in time. */
bool boot_await_new(struct work *w, const struct host *host, const char *before, int64_t timeout_ms);
