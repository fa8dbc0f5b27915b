/* Scripts in a VM, through its guest agent. */
#pragma once

#include "toolsets/proxmox/guests/change.h"
#include "transport/shell/host.h"

/* Proxmox takes 64 KiB in a request, and the input is encoded twice on its way. */
#define AGENT_INPUT_LIMIT (32 * KIB)

struct agent {
    struct call *call;
    struct pve *pve;
    const struct guest *guest;
};

/* The `run` of a `struct place`, whose context is a `struct agent`. */
bool agent_run(void *agent, const struct command *command, bool exact, struct output *ret);
/* Passes a reply of the agent on. It may refuse within a reply that has succeeded: then NULL, after failing. */
const json_t *agent_reply(struct pve *p, const json_t *reply);
