#pragma once

#include "base/json.h"

/* Appends {name, labels, value, timestamp?} for each sample in Prometheus' text format. Returns how many lines
 * were none. */
size_t prometheus_parse(struct arena *a, const char *text, json_t *samples);
