/* Having a node fetch an ISO or a container template. */
#pragma once

#include "toolsets/proxmox/guests/guests.h"

/* From `url` with its `checksum`, or `template` from Proxmox's catalogue, which has the checksums. */
struct download {
    const char *node, *storage, *url, *checksum, *filename, *template;
    const char *content, *volid; /* after download_resolve() */
};

const char *syntax_download_url(const char *text);
const char *syntax_checksum(const char *text);
const char *syntax_download_name(const char *text);

/* The catalogue as a result. `node` may be NULL. */
bool download_list_templates(struct pve *p, const char *node, int64_t offset);

/* Fills in what was left out, and makes the node a target. */
bool download_resolve(struct pve *p, struct download *d);
bool download_plan(struct pve *p, const struct download *d);
bool download_run(struct pve *p, const struct download *d);
