/* Masks what a program prints, whole or as a stream. Unlike redact(), it knows of text that lost its start. */
#pragma once

#include "redact/redact.h"

/* Text from a file, of which a part is secret wherever the whole turns up. */
struct excerpt {
    struct bytes text;
    struct span secret;
    bool is_line; /* it counts only as a line of its own, after what cat -n, grep or diff put before one */
};

struct excerpts {
    struct excerpt *items;
    size_t count;
};

struct masking {
    const struct excerpts *excerpts; /* may be NULL */
    bool has_fragments;              /* a key may come without its header, and a URL without its end */
};

/* The spans of redact_find(), also where NULs part the words as in /proc/PID/cmdline. */
struct spans masking_find(struct arena *a, struct bytes text);
/* Gives `text` itself when there is nothing to mask. */
struct bytes masking_apply(struct arena *a, const struct masking *masking, struct bytes text);

struct masked_stream {
    struct masking masking;
    struct buf held, ready; /* give both an arena */
    size_t passed;          /* of `held`: kept only as context */
    bool has_masked;
};

/* Takes the next data, and gives what is ready, valid until the next call. It holds under a MiB. */
struct bytes masked_stream_pass(struct masked_stream *stream, struct bytes data, bool is_last);
