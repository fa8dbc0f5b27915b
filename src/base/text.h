/* Strings and lists of strings. */
#pragma once

#include "base/buf.h"

#define DIGITS "0123456789"
#define BOM "\xef\xbb\xbf"

struct words {
    const char **items;
    size_t count;
};

/* NULL equals only NULL. */
bool text_is(const char *text, const char *other);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* What follows `prefix`, or NULL when the text starts otherwise. */
const char *text_after(const char *text, const char *prefix);
/* Past the byte order mark that some editors put first. */
const char *text_after_bom(const char *text);
bool text_in(const char *text, const char *const list[]);
/* Shell-style globs, in which `*` also crosses `/`. */
bool text_matches(const char *text, const char *glob);
bool text_matches_any(const char *text, const char *const globs[]);
/* Whether every byte is an ASCII letter, a digit or one of `others`. */
bool text_made_of(const char *text, const char *others);
/* One digit or more, and nothing else. */
bool text_is_digits(const char *text);
/* Of the letters, digits and underscores at `at`. */
size_t text_name_length(const char *at);
char *text_trim(struct arena *a, const char *text);
char *text_lower(struct arena *a, const char *text);
/* Each byte of `from` becomes `to`. */
char *text_swap(struct arena *a, const char *text, const char *from, char to);
const char *text_last_line(struct arena *a, const char *text);

/* The whole text must be the value. */
bool text_to_int(const char *text, int64_t *ret);
bool text_to_real(const char *text, double *ret);
/* true, yes, on, 1 and their opposites, in any letter case. */
bool text_to_bool(const char *text, bool *ret);
/* The number at the start of a text that a kernel or a program wrote; 0 for NULL. */
int64_t text_int(const char *text);
/* "s", unless `count` is 1. */
const char *plural(size_t count);
/* "1.5 GiB" */
const char *text_size(struct arena *a, int64_t bytes);

/* The value in the first line that reads `key`, optional blanks, `separator`, value. NULL when none does. */
const char *text_value(struct arena *a, const char *text, const char *key, char separator);

void words_add(struct arena *a, struct words *list, const char *word);
void words_addf(struct arena *a, struct words *list, const char *format, ...) PRINTF(3);
void words_add_all(struct arena *a, struct words *list, const char *const more[]);
void words_extend(struct arena *a, struct words *list, const struct words *more);
/* These two search the list. For one that can be long, see base/lookup.h. */
void words_add_once(struct arena *a, struct words *list, const char *word);
bool words_have(const struct words *list, const char *word);
void words_sort(struct words *list);
const char *words_join(struct arena *a, const struct words *list, const char *between);
/* As an array that ends in NULL. */
const char *const *words_argv(struct arena *a, const struct words *list);
struct words words_of(struct arena *a, const char *const list[]);
/* Splits at any of `separators` and drops empty parts. NULL gives an empty list. */
struct words text_split(struct arena *a, const char *text, const char *separators);
/* Splits at `separator` and keeps empty parts, except a last one. */
struct words bytes_split(struct arena *a, struct bytes text, char separator);

/* The candidate that `typed` is most likely a slip for, or NULL when none is close. */
const char *text_nearest(const char *typed, const struct words *candidates);
/* "Did you mean X?", else the candidates, for the hint of an error. */
const char *text_suggest(struct arena *a, const char *typed, const struct words *candidates);

/* One word for a POSIX shell. The only place that quotes. */
const char *shell_word(struct arena *a, const char *word);
const char *shell_line(struct arena *a, const char *const argv[]);
/* A line that runs the script in a shell of its own, with these arguments. */
const char *shell_call(struct arena *a, const char *script, const char *const argv[]);
