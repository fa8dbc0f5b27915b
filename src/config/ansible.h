/* Hosts and groups from Ansible's inventory files. No program is run, and no template is evaluated. */
#pragma once

#include "config/config.h"

/*
 * Reads files and folders in their order. `*ret` has an entry for each host, in the form of those under
 * `hosts`, with `ssh_extra` and `unusable` besides. What was read joins the config's trusted paths.
 */
bool ansible_read(struct work *w, const struct words *sources, struct config *config, json_t **ret);
