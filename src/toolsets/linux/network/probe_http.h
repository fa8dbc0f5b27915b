/* One HTTP request and its answer, as text. The host only carries the bytes, so no proxy or settings file has a
 * say. */
#pragma once

#include "base/json.h"
#include "host/probe/request.h"

struct bytes http_request_text(struct arena *a, const struct probe_request *request, const char *method);
/* Puts `status`, a few headers and the masked start of `body`. False when the answer is not HTTP. */
bool http_answer_put(struct arena *a, json_t *result, struct bytes answer, bool is_whole);
