/* The timeline of system_get_changes, and what reads each source into it. */
#pragma once

#include "gate/tool/call.h"

struct event {
    int64_t time_ms, first_ms; /* by the host's clock; the two differ for a run of several */
    const char *kind;          /* package, file, unit, login, sudo, account, boot or opsgate */
    const char *subject;       /* the path or the unit */
    const char *what;
    const char *by;      /* NULL when the source does not say */
    const char *plan_id; /* its own plan, or the one during which it happened */
    size_t count;        /* 0 once it has become a part of another */
};

struct events {
    struct event *items;
    size_t count;
};

/* Each takes what its script or journalctl printed. */
void events_of_packages(struct arena *a, const char *printed, struct events *all);
void events_of_files(struct call *c, const char *printed, struct events *all);
void events_of_units(struct call *c, const struct words *newest_first, const char *boot_id, struct events *all);
void events_of_logins(struct arena *a, const char *printed, struct events *all);

/* The journal's ids for a unit that started, stopped, reloaded or failed, and for the end of a boot. */
#define MESSAGE_STARTED "39f53479d3a045ac8e11786248231fbf"
#define MESSAGE_STOPPED "9d1aaa27d60140bd96365438aad20286"
#define MESSAGE_RELOADED "7b05ebc668384222baa8881179cfda54"
#define MESSAGE_FAILED "d9b373ed55a64feb8242e02dbe79a49c"
#define MESSAGE_BOOTED "b07a249cd024414a82dd00cd181378ff"
