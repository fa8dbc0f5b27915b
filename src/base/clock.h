#pragma once

#include "base/arena.h"

#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Milliseconds since 1970. */
int64_t clock_now_ms(void);
/* For deadlines: it never jumps. */
int64_t clock_steady_ms(void);
void clock_sleep_ms(int64_t ms);
/* "2026-01-31T08:00:00.000Z" */
const char *clock_iso(struct arena *a, int64_t ms);
/* "2026-01-31T08:00:00Z" */
const char *clock_iso_seconds(struct arena *a, int64_t seconds);
/* "90s", "15m", "1h30m", "2 days"; a bare number is seconds. */
bool clock_parse_duration(const char *text, int64_t *ret_ms);
/* ISO 8601 (UTC unless it has an offset), "today", "yesterday", or a time before `now_ms`: "2h", "2h ago". */
bool clock_parse_moment(const char *text, int64_t now_ms, int64_t *ret_ms);
