/* The answers of many hosts, made short enough to read without saying anything that is not so. */
#pragma once

#include "base/json.h"

/* Stands for each host's own name. */
#define FOLD_HOST "{host}"

struct host_answer {
    const char *host;
    const json_t *envelope;
};

struct answers {
    struct host_answer *items;
    size_t count;
};

/* Puts `answers` into the result in about `room` bytes: failures first, then from the rarest to the usual. */
void fold_answers(struct arena *a, const struct answers *answers, size_t room, json_t *result);
/* The text with FOLD_HOST wherever the name stands as a word. */
const char *fold_without_name(struct arena *a, const char *text, const char *host);
