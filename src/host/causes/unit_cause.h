/* Why units are down: the decisive line of each one's log, and what opsgate can see for itself. */
#pragma once

#include "host/causes/diagnosis.h"
#include "host/units/units.h"

struct unit_cause {
    const char *name; /* in full; the rest is filled in */
    const char *line; /* of its latest run, masked; NULL when there is none */
    struct diagnosis diagnosis;
};

struct unit_causes {
    struct unit_cause *items;
    size_t count;
};

/* Two round trips, however many there are. It never fails: what could not be looked at gets a note. */
void unit_causes_find(struct call *c, const struct host *host, struct unit_causes *causes);
