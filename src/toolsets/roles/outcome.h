/* From Ansible's report to a few lines that a reader can act on. */
#pragma once

#include "toolsets/roles/request.h"

/* Without secrets, on one line, and short. */
const char *outcome_text(struct call *c, const struct request *r, const char *text);
/* The last result with this status, or NULL. */
const json_t *outcome_last(const struct ansible_report *report, const char *status);
/* Fails unless the play came to its end, be it with a failed task. */
bool outcome_is_whole(struct call *c, const struct request *r, const struct ansible_play *play,
                      const struct ansible_report *report);
/* Fills in the result of a real run, and fails unless the role ran and succeeded. */
bool outcome_tell(struct call *c, const struct request *r, const struct ansible_play *play,
                  const struct ansible_report *report);
