/* Which waiting plans and standing alerts each webhook has been told of. What it has not is due. */
#pragma once

#include "store/store.h"

/* The oldest first, each with its `subject`: {id} for plans, and whole rows for alerts. NULL on failure. */
json_t *notices_due_plans(struct work *w, struct store *s, const char *webhook);
json_t *notices_due_alerts(struct work *w, struct store *s, const char *webhook);
bool notices_mark_sent(struct work *w, struct store *s, const char *webhook, const char *subject);
/* Drops what was noted of plans that wait no more, and of alerts that have cleared. */
bool notices_forget_ended(struct work *w, struct store *s);
