/* What a file's path says about the effect of changing it. */
#pragma once

#include "base/text.h"

/* The unit that the file defines or configures, or NULL. It may be a glob. */
const char *unit_configured_by(struct arena *a, const char *path);
#define HANDS_OUT_ROOT "decides what root runs, and another account could change it. This hands out root."
/* Whether root acts on what the file says, while with these rights another account may write it. */
bool file_hands_out_root(struct arena *a, const char *path, mode_t mode, int64_t uid, int64_t gid);
/* Why a write there deserves a second look, or NULL. */
const char *file_caution(const char *path);
