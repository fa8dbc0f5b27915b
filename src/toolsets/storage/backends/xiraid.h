/* xiRAID, through its daemon's gRPC interface. */
#pragma once

#include "toolsets/storage/layout.h"

#define XIRAID_ADDRESS_FILE "/etc/xraid/net.conf"
#define XIRAID_SIGNATURE "xiRAID metadata"

/* By the host's settings; where they are silent, by whether it has XIRAID_ADDRESS_FILE. */
bool xiraid_is_on(const struct host *host, bool has_address_file);
/* The same without contacting the host, so only this machine's file counts. */
bool xiraid_is_known_on(const struct host *host);

/* The reply's JSON, or its text as a JSON string. NULL on failure. `request` may be NULL. */
json_t *xiraid_ask(struct work *w, const struct host *host, const char *method, const json_t *request);
/* As xiraid_ask(), for a reply that must be an object or empty. */
json_t *xiraid_show(struct work *w, const struct host *host, const char *method, const json_t *request);
bool xiraid_tell(struct work *w, const struct host *host, const char *method, const json_t *request);
json_t *xiraid_drives_request(struct arena *a, const struct block_list *drives);

bool xiraid_read_arrays(struct layout *layout);
bool xiraid_read_pools(struct layout *layout);
/* From each pool's name to its description. */
json_t *xiraid_pools(struct work *w, const struct host *host);
/* Without the key. */
json_t *xiraid_license(struct work *w, const struct host *host);
/* Gives a signature to each drive that holds an array which could be imported. */
void xiraid_find_metadata(struct layout *layout, const struct block_list *drives);
/* Puts each of `pairs` (a key, a method) into the result: null without xiRAID, or with a note on failure. */
void xiraid_put_replies(struct call *c, const struct host *host, const char *const pairs[]);
