/* A copy of the record for syslog or the journal, when `audit.syslog` is on. */
#pragma once

#include "gate/gate.h"

/* Sends the next records that no process has sent yet. It never waits: what is not taken now goes later. */
bool syslog_forward(struct work *w, const struct gate *gate);
