/* Every word of every result is looked up. A sieve turns most away at a glance, before a table is walked. */
#pragma once

#include "base/buf.h"

struct sieve {
    uint32_t bits[1024];
};

/* The low five bits of a letter are the same in both cases. */
static inline unsigned letters_key(char first, char second, char third)
{
    return ((unsigned)first & 31) << 10 | ((unsigned)second & 31) << 5 | ((unsigned)third & 31);
}

/* `word` is not empty. */
static inline unsigned word_key(struct bytes word)
{
    return letters_key(*word.data, (char)(word.data[word.length / 2] + 7 * (word.length & 31)),
                       word.data[word.length - 1]);
}

static inline void sieve_add(struct sieve *sieve, unsigned key)
{
    sieve->bits[key / 32] |= 1U << key % 32;
}

static inline bool sieve_passes(const struct sieve *sieve, unsigned key)
{
    return sieve->bits[key / 32] >> key % 32 & 1;
}

/* `list` has words with one space between them. */
static inline void sieve_add_words(struct sieve *sieve, const char *list)
{
    for (const char *end; *list; list = *end ? end + 1 : end) {
        end = strchrnul(list, ' ');
        sieve_add(sieve, word_key((struct bytes){list, (size_t)(end - list)}));
    }
}
