#pragma once

#include "host/shell/sketch.h"

/* Why the command never runs, as a sentence that names the words; NULL when it is not on the blocklist. */
const char *blocklist_reason(struct arena *a, const char *text, const struct sketch *sketch);
