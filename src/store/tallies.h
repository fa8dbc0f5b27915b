/* Counts over the state, for the console and the metrics. */
#pragma once

#include "store/store.h"

/* `*ret` is {last_record, last_sample, pending_plans, active_jobs}. */
bool tallies_now(struct work *w, struct store *s, json_t **ret);
/* {source, tier, outcome, calls, duration_ms} for the records in a range. NULL on failure. */
json_t *tallies_of_records(struct work *w, struct store *s, int64_t after_seq, int64_t last_seq);
