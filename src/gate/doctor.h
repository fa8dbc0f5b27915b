/* The list that `opsgate doctor` shows, which toolsets add to. */
#pragma once

#include "config/config.h"

enum diagnosis { DIAGNOSIS_OK = 1, DIAGNOSIS_WARN, DIAGNOSIS_FAIL };

/* `fix` may be NULL. */
void doctor_report(json_t *checks, const char *name, enum diagnosis diagnosis, const char *detail,
                   const char *fix);
/* Reports the work's failure, and clears it. */
void doctor_report_failure(json_t *checks, const char *name, struct work *w);
