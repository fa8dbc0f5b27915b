/* The record's hash chain, for the files of the store that write, check and archive it. */
#pragma once

#include "store/audit/audit.h"
#include "store/engine/sql.h"

#define FIRST_LINK "0000000000000000000000000000000000000000000000000000000000000000"
#define CHAIN_COLUMNS 12
/* The tool of the record that vouches for a pruned start. */
#define PRUNE_TOOL "log_prune"

/* `row` holds the columns before the hash, in table order. */
const char *chain_hash(struct arena *a, const char *previous, const struct value row[]);

/* Whether a record of that kind is written outside the chain, and so may lapse. */
bool chain_leaves_out(const char *principal, const char *source, const char *plan_id);

/* A place in the chain: just after record `seq`, whose hash is `head`. */
struct walk {
    int64_t seq;
    char head[sizeof FIRST_LINK];
    const char *known_head; /* optional */
    bool met_known_head;
    int64_t records; /* how many steps it has taken */
};

void walk_move(struct walk *walk, int64_t seq, const char *head);
/* Takes the next row. Returns what is wrong with it, or NULL. */
const char *walk_step(struct arena *a, struct walk *walk, const json_t *row);
/* Moves to just before the first record that the store holds. */
bool walk_begin(struct work *w, struct store *s, struct walk *walk);
/* Checks the stored rows up to `last_seq`, a page at a time. With a file, writes each to it as a line. */
bool walk_store(struct work *w, struct store *s, struct walk *walk, int64_t last_seq, FILE *copy);

/* Searches skip whole spans of this many records. */
#define SPAN_RECORDS 512

/* Adds the records that are in no span yet to the tables that searches use. */
bool spans_extend(struct work *w, struct store *s);
/* Takes the records up to `last_seq` out of those tables. It comes before their removal. */
bool spans_cut(struct work *w, struct store *s, int64_t last_seq);
/* Of the spans that end in that range, removes those whose records have all lapsed. */
bool spans_drop_empty(struct work *w, struct store *s, int64_t first_seq, int64_t last_seq);
