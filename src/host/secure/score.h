/* The audit of a host's SSH logins. */
#pragma once

#include "host/secure/posture.h"

/* Puts `checks`, the score and the message into the result. */
bool score_logins(struct call *c, const struct posture *p, bool *ret_needs_hardening);
