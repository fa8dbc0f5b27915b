/* One inventory: the configured hosts, and the machines that toolsets know of. */
#pragma once

#include "gate/tool/call.h"

/* `*ret` is NULL for an unknown name. A toolset's machine joins the hosts of this call's config. */
bool inventory_find(struct call *c, const char *name, const struct host **ret);
/* The same for a machine that a toolset found by itself. */
void inventory_adopt(struct call *c, const struct host *found);
void inventory_adopt_all(struct call *c, const struct hosts *found);
/* The names and groups of the toolsets' machines, as far as the config tells. Contacts nothing. */
struct words inventory_names(struct arena *a, const struct gate *gate);

enum inventory_source {
    INVENTORY_KNOWN = 1, /* the config and the state; nothing is contacted */
    INVENTORY_ASKED,     /* clusters are asked for their nodes too, and the answer becomes known */
};

struct inventory {
    struct hosts hosts; /* with their groups; the configured ones first, and each name once */
    struct words gaps;  /* why some may be missing */
};

/* Every host. It never fails `w`. */
struct inventory inventory_list(const struct work *w, const struct gate *gate, enum inventory_source source);
/* A known host, for one who will not connect to it. NULL when there is none. */
const struct host *inventory_host(const struct work *w, const struct gate *gate, const char *name);
/* For a name, glob or group that an admin wrote: NULL when it means some host, else a hint with candidates. */
const char *inventory_doubt(struct arena *a, const struct gate *gate, const char *pattern);
