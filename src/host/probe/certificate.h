/* Certificates, as `openssl x509 -noout -subject -issuer -enddate` prints them on a host. */
#pragma once

#include "base/text.h"

/* In seconds since 1970. 0 when the text has none. */
int64_t certificate_end(struct arena *a, const char *printed);
/* Negative once it has expired. */
int64_t certificate_days_left(int64_t end_s);
