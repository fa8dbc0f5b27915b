/* The systemd journal. */
#pragma once

#include "gate/tool/call.h"
#include "transport/shell/survey.h"

extern const char *const journal_priorities[];

struct journal_query {
    const char *unit; /* a full name, or "kernel" */
    const char *priority, *text;
    int64_t since_ms, until_ms;
    const char *cursor; /* only entries older than this one */
    size_t limit, room_bytes;
};

/* Gives the newest entries that match, masked and oldest first. `*ret_cursor` is set when there may be older
 * ones. */
bool journal_read(struct call *c, const struct host *host, const struct journal_query *query, json_t **ret,
                  const char **ret_cursor);
/* Whether systemd only says there what the unit's state says too. */
bool journal_is_routine(const json_t *entry);
/* Puts a unit's last entries into the result as `logs`, without repeats and routine ones, or a note on why not.
 * It leaves the call's failure as it is. */
void journal_put_tail(struct call *c, const struct host *host, const char *unit, size_t count);

/* Within a survey: a unit's last entries, as journal_read() gives them. None when they cannot be read. */
void journal_want_tail(struct arena *a, struct survey *s, const char *unit, size_t count);
json_t *journal_tail_seen(struct call *c, const struct survey *s, const char *unit);
/* The same for the host's last five minutes, but NULL on failure. */
void journal_want_recent(struct survey *s);
json_t *journal_recent_seen(struct call *c, const struct host *host, const struct survey *s);

/* For one entry of any log: masks it, and cuts an overlong one. */
struct bytes journal_mask(struct arena *a, struct bytes message);
const char *journal_fit_message(struct arena *a, struct bytes message);
