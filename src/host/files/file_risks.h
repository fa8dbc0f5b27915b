/* What a file's path says about the effect of changing it. */
#pragma once

#include "base/text.h"

/* The unit that the file defines or configures, or NULL. It may be a glob. */
const char *unit_configured_by(struct arena *a, const char *path);
/* Why a write there deserves a second look, or NULL. */
const char *file_caution(const char *path);
