/* The URLs under `endpoints:`, and who may look at them. */
#pragma once

#include "gate/tool/plan.h"
#include "transport/http/probe.h"

#define USUAL_WARN_DAYS 21

struct site {
    const char *name;  /* as the admin gave it, or else the label */
    const char *label; /* the URL without its query */
    struct probe_target target;
    const struct host *host; /* that serves it, if one is known to */
    int64_t status, warn_days;
    bool optional; /* a port that need not be open */

    /* After sites_visit(). */
    struct probe_result seen;
    struct failure failure;
};

struct sites {
    struct site *items;
    size_t count;
};

extern const struct setting endpoint_settings[];

struct site site_at(struct arena *a, const char *url);
struct sites sites_listed(const struct call *c, const struct hosts *hosts);
/* Whose health and reach it counts towards: its host, or else this machine. */
const struct host *site_host(const struct call *c, const struct site *site);
/* Under `protected.reads: deny`, the protected machine that it leads to; else NULL. It logs in nowhere. */
const struct target *site_hidden_machine(struct call *c, const struct hosts *hosts, const struct site *site);
/* Side by side. */
void sites_visit(struct call *c, struct sites *sites);
/* Negative once its certificate has expired. */
int64_t site_days_left(const struct site *site);
