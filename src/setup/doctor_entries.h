#pragma once

#include "config/config.h"

/* Adds to `matched`, as doctor_match_entries() does, the host's paths, services, disks and arrays. */
bool doctor_look_for_entries(struct work *w, const struct config *config, const struct host *host,
                             json_t *matched);
/* Reports what matched on no host, and the rules that never apply. */
void doctor_check_entries(struct arena *a, const struct config *config, const struct hosts *hosts,
                          json_t *matched, json_t *checks);
