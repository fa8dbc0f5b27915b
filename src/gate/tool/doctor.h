/* The list that `opsgate doctor` shows, which toolsets add to. */
#pragma once

#include "gate/tool/tool.h"

enum diagnosis { DIAGNOSIS_OK = 1, DIAGNOSIS_WARN, DIAGNOSIS_FAIL };

/* `fix` may be NULL. */
void doctor_report(json_t *checks, const char *name, enum diagnosis diagnosis, const char *detail,
                   const char *fix);
/* Reports the work's failure, and clears it. */
void doctor_report_failure(json_t *checks, const char *name, struct work *w);

/* Notes in `matched` which patterns of a list, such as "protected.hosts", stand for one of the names. */
void doctor_match_entries(struct arena *a, const struct config *config, const char *key, enum resource kind,
                          struct words names, json_t *matched);
/* Warns of the others, which match "nothing `where`". */
void doctor_report_unmatched(struct arena *a, const struct config *config, const char *key,
                             const json_t *matched, const char *where, json_t *checks);
