/* Where each MCP client keeps its settings, what it hides from a server, and how it is told of a URL. */
#pragma once

#include "base/json.h"
#include "base/work.h"

struct client_setup {
    const char *client;
    const char *os; /* of the client's machine; NULL when it is not told */
    bool is_elsewhere;
};

/* The file that the client reads. `usual` is that on Linux. */
const char *client_file(struct arena *a, const struct client_setup *setup, const char *usual);
/* Fails when a new `file` would hide settings that the client reads now. */
bool client_file_hides_none(struct work *w, const struct client_setup *setup, const char *file);
/* Puts into an entry with a command what ssh needs of the environment, and the client would drop. */
void client_pass_environment(const struct client_setup *setup, json_t *entry);
/* A sentence on the variables that the client still drops, or NULL. */
const char *client_environment_note(const struct client_setup *setup);
/* The entry for a shared gate, whose token the client takes from OPSGATE_TOKEN. NULL on failure. */
json_t *client_url_entry(struct work *w, const struct client_setup *setup, const char *gate_url);
/* Adds the header for the compact list of tools to such an entry. */
void client_ask_for_compact(const struct client_setup *setup, json_t *entry);
