/* Tells words that people write from strings that a generator made. */
#pragma once

#include "base/text.h"

enum texture {
    TEXTURE_WORD,       /* letters that could be read aloud: "postgres", "Denied" */
    TEXTURE_IDENTIFIER, /* such words with digits or marks: "etcd-cluster-1", "hunter2" */
    TEXTURE_RANDOM,     /* "qzkvhtbw", "9f86d081", "Zq7!xT" */
};

enum texture texture_of(struct bytes text);

/* Whether it has capitals, small letters and digits in one piece, as password rules demand: "Summer2024". */
bool is_mixed(struct bytes text);

/* Whether `list`, words with one space between them, has `word` in any letter case. */
bool listed(const char *list, struct bytes word);
/* "expired", "denied", "unexpected": how a message goes on after a colon. */
bool is_status_word(struct bytes word);
/* "the", "for", "policy": what follows "password" in a sentence. Status words are among them. */
bool is_sentence_word(struct bytes word);

/* These go by ASCII whatever the locale, and cost no call. */
static inline bool is_lower(char byte)
{
    return byte >= 'a' && byte <= 'z';
}

static inline bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static inline bool is_letter(char byte)
{
    return is_lower(byte) || is_upper(byte);
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_alnum(char byte)
{
    return is_letter(byte) || is_digit(byte);
}

static inline bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

static inline char lower(char byte)
{
    return (char)(is_upper(byte) ? byte | ' ' : byte);
}

static inline bool is_one_of(char byte, const char *set)
{
    while (*set && *set != byte)
        set++;
    return *set;
}

static inline struct bytes between(const char *from, const char *to)
{
    return (struct bytes){from, (size_t)(to - from)};
}

static inline const char *end_of(struct bytes text)
{
    return text.length ? text.data + text.length : text.data;
}

static inline bool has_byte(struct bytes text, char byte)
{
    return memchr(text.data, byte, text.length);
}

/* In any letter case. */
static inline bool starts_with(struct bytes text, const char *prefix)
{
    size_t at = 0;

    while (prefix[at] && at < text.length && lower(text.data[at]) == lower(prefix[at]))
        at++;
    return !prefix[at];
}

/* Of the run at the start of `text` of bytes that pass `test` or are in `others`. `test` may be NULL. */
static inline size_t run_length(struct bytes text, bool (*test)(char), const char *others)
{
    size_t at = 0;

    while (at < text.length && ((test && test(text.data[at])) || is_one_of(text.data[at], others)))
        at++;
    return at;
}

static inline bool made_of(struct bytes text, bool (*test)(char), const char *others)
{
    return text.length && run_length(text, test, others) == text.length;
}
