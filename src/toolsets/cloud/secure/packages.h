#pragma once

#include "gate/tool/call.h"

/*
 * Installs with apt, once cloud-init and any other apt are done. The install outlives a lost connection.
 * `held_unit`, if not NULL, is kept from starting, so that it first runs under a revert.
 */
bool packages_install(struct call *c, const struct host *host, const char *const names[],
                      const char *held_unit);
