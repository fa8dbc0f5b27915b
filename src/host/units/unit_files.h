/*
 * A unit's files as they are on disk. systemd's NeedDaemonReload misses a new file that overrides the loaded
 * one, and sees a new folder of drop-ins only after something else has refreshed its cache.
 */
#pragma once

#include "host/units/units.h"

struct unit_files {
    const char *text; /* the unit file, then its drop-ins; NULL when there is none that can be read */
    bool changed;     /* since systemd loaded them */
};

bool unit_files_read(struct call *c, const struct host *host, const struct unit *unit, struct unit_files *ret);
