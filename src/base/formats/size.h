/* Sizes as admins write them. */
#pragma once

#include "base/text.h"

/* "512M", "1.5G", "+2GiB" or "10 GB", all in powers of 1024. The unit is needed. From 1 MiB to 1 PiB. */
bool size_parse(const char *text, int64_t *ret);
