/* The second line of defence: masks values that look like secrets, and keeps their names and the line count. */
#pragma once

#include "base/json.h"

#define REDACTED "[REDACTED]"

struct span {
    size_t at, length;
};

struct spans {
    struct span *items; /* in order, apart, and each within one line */
    size_t count;
};

/* Without the codes that colour a terminal's text. */
struct bytes without_colours(struct arena *a, struct bytes text);
struct spans redact_find(struct arena *a, struct bytes text);
struct bytes redact_spans(struct arena *a, struct bytes text, const struct spans *spans);
struct bytes redact(struct arena *a, struct bytes text);
/*
 * In place, at any depth. A text under a key such as `password` is masked whole, unless it is a path or a
 * reference. A `diff` is passed over: its maker masks both sides first, since a hunk alone does not show that
 * it lies within a key.
 */
void redact_json(json_t *value);
/* The same, but where a text holds `spared`, that part of it stays. `spared` may be NULL. */
void redact_json_except(json_t *value, const char *spared);
/* For a caller's arguments, where `diff` is a key like any other. */
void redact_json_strictly(json_t *value);
/* Whether redact_json() would mask anything. */
bool redact_json_is_needed(const json_t *value);
bool redact_is_secret_name(struct bytes name);
