/* Our entry, merged into the settings file of an MCP client. All else in the file stays. */
#pragma once

#include "base/json.h"
#include "base/work.h"

/* Both give the file's new text, or NULL when it cannot be kept whole. `file` is for the message. */
const char *merge_toml(struct work *w, const char *file, struct bytes old, const json_t *entry);
/* `defaults` holds top-level members that are added where the file lacks them. */
const char *merge_json(struct work *w, const char *file, struct bytes old, const char *section,
                       const json_t *entry, const json_t *defaults);
