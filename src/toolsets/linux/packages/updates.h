/* Pending package updates, from the lists that the host has already. Nothing is downloaded. */
#pragma once

#include "gate/tool/call.h"
#include "transport/shell/survey.h"

struct updates {
    const char *manager;
    json_t *packages;    /* {name, installed?, available, security?} */
    bool knows_security; /* the manager can tell, though perhaps not for every package */
    size_t security_count;
    size_t unrated_count;      /* those without `security` */
    int64_t lists_age_seconds; /* -1 when not known */
};

void updates_want(struct survey *s);
bool updates_seen(struct call *c, const struct host *host, const struct survey *s, struct updates *ret);
/* Both of the above. `also_refused` adds the newer versions that zypper would not take. */
bool updates_read(struct call *c, const struct host *host, bool also_refused, struct updates *ret);
/* Pure: reads what the script of updates_want() printed. */
struct updates updates_parse(struct arena *a, const char *printed);
