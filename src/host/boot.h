/* Proof that a host has rebooted: the kernel makes a new id at each boot. */
#pragma once

#include "transport/shell/host.h"

struct boot_mark {
    const char *id; /* NULL when the host did not answer; its uptime is then the proof */
    int64_t made_ms;
};

/* Call it just before the reboot is asked for. It never fails, since a host that hangs needs a reboot most. */
struct boot_mark boot_mark(struct arena *a, const struct host *host);
/* Until a new login finds a boot that began after the mark. ERR_OUTCOME_UNKNOWN when none does in time. */
bool boot_await_new(struct work *w, const struct host *host, const struct boot_mark *mark, int64_t timeout_ms);
