/*
 * The record: one row for a read or a refusal, two for a change (its intent, then its outcome).
 *
 * Rows are numbered from 1. A row's hash is the SHA-256 of the previous row's hash (64 zeros
 * before the first) and of its own columns in table order, each written as "<length>:<text>", or "-" when it is
 * NULL. Once old rows are pruned, the mark "pruned" holds the number and hash of the last of them.
 *
 * The monitor's checks are no links: such a row repeats the previous row's hash, and is listed in the table
 * audit_lapsing. So it can be removed when it is old, which leaves a gap in the numbers and the chain whole.
 */
#pragma once

#include "store/store.h"

struct DESIGNATED record {
    const char *principal, *source, *tool, *host, *tier;
    const char *outcome; /* ok, refused, failed, unknown, pending or intent */
    const json_t *arguments;
    int64_t duration_ms;
    const char *plan_id;
    const json_t *detail;
};

bool audit_add(struct work *w, struct store *s, const struct record *record);

struct audit_filter {
    const char *tool; /* a glob */
    const char *host, *principal, *outcome, *plan_id, *text;
    int64_t since_ms, until_ms;
    int64_t after_seq, before_seq;
    int64_t limit;
    bool oldest_first;
    bool without_reads; /* leaves out the green calls that were not refused */
    const char *token;  /* leaves out the steps of plans that the principal made with another token */
};

/* Records as users see them. NULL on failure. */
json_t *audit_find(struct work *w, struct store *s, const struct audit_filter *filter);

struct chain {
    int64_t records;
    const char *head;
    int64_t pruned; /* how many came before the first of them */
};

/* Fails with ERR_FAILED at the first flaw. `known_head` (optional) must be the hash of some row. */
bool audit_verify(struct work *w, struct store *s, const char *known_head, struct chain *ret);
