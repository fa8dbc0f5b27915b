#pragma once

#include "base/common.h"

/* One line on stderr, for whoever runs a server. Control characters are made visible. */
void log_line(const char *format, ...) PRINTF(1);
