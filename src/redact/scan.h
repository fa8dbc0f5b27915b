/*
 * The search for secrets. scan.c walks the text once, line by line and word by word, and offers each word to
 * the rules below. A rule only adds spans, so none can hide a secret from another.
 *
 * The time is linear because a rule reads at most LOOK_AHEAD bytes to make up its mind, and the walk passes
 * over whatever a rule has read beyond that.
 */
#pragma once

#include "redact/redact.h"
#include "redact/sieve.h"
#include "redact/values.h"

#define LOOK_AHEAD 256

/* What the lines below a name are. */
enum block_kind {
    BLOCK_NONE,
    BLOCK_VALUE,     /* perhaps its value, or a list of values */
    BLOCK_TEXT,      /* YAML's | and >: all that is indented more */
    BLOCK_MEMBERS,   /* a map whose values are all secret */
    BLOCK_ARGUMENT,  /* a flag's value, as the next item of a list or after a backslash */
    BLOCK_ANNOUNCED, /* after a sentence such as "Use this password to log in:" */
    BLOCK_QUOTED,    /* all up to `end` */
};

struct block {
    enum block_kind kind;
    enum name_kind name;
    long indent;
    const char *end;
};

/* A name and its value as two settings side by side: `name: DB_PASSWORD`, `value: x`. */
struct pair {
    enum name_kind name;
    int lines_left;
    struct bytes early_value; /* one that came before any name */
};

struct scan {
    struct arena *arena;
    const char *text, *end;
    struct spans spans;

    const char *line, *line_end; /* the end is before any CR LF */
    const char *margin;          /* after the file name or the line number that grep or cat put first */
    const char *statement;       /* after the indent, comment marks, a list's dash, or "export" */
    bool in_comment;
    struct bytes previous; /* the word before this one on the line */
    const char *masked_to; /* by mask_long() */
    const char *quotes_read;
    char open_quote; /* at `quotes_read` */

    struct block block;
    struct pair pair;
    const struct program *program; /* whose arguments these are */
    bool in_key;
    const char *key_floor; /* no key starts before this */
    const char *document_end;
    bool document_is_secret;
};

/* A value as a shell or a config file would read it. */
struct argument {
    struct bytes text; /* without its quotes */
    const char *next;
    bool quoted;
};

/* The text has no colours. */
struct spans scan_text(struct arena *a, struct bytes text);
void mask(struct scan *s, struct bytes secret);

/* The rules. Those that give a place have dealt with all before it; NULL says that the rule does not apply. */
const char *scan_statement(struct scan *s, struct bytes name, enum name_kind kind);
const char *scan_header(struct scan *s, const char *value, enum name_kind kind);
const char *scan_token(struct scan *s, struct bytes word);
const char *scan_hash(struct scan *s, const char *at);
const char *scan_url(struct scan *s, const char *colon);
const char *scan_webhook(struct scan *s, struct bytes host);
void scan_login(struct scan *s, const char *at_sign);
void scan_login_word(struct scan *s, struct bytes word);
void scan_url_word(struct scan *s, struct bytes word);
void scan_phrases(struct scan *s, struct bytes word);
void scan_program(struct scan *s, struct bytes word);
void scan_flag(struct scan *s, struct bytes flag);
void scan_pair(struct scan *s, struct bytes word);
void scan_row(struct scan *s);
void scan_block_name(struct scan *s, struct bytes word);
void scan_block_line(struct scan *s);
void scan_key_marker(struct scan *s, const char *at);
void scan_key_line(struct scan *s);

/* Each adds the words that its rule starts from. */
void sieve_tokens(struct sieve *sieve);
void sieve_phrases(struct sieve *sieve);
void sieve_programs(struct sieve *sieve);
void sieve_logins(struct sieve *sieve);
void sieve_url_words(struct sieve *sieve);
void sieve_pairs(struct sieve *sieve);
void sieve_blocks(struct sieve *sieve);

/* The value of `name` is on the lines below. */
void block_open(struct scan *s, enum block_kind kind, const char *name, enum name_kind name_kind);
/* Of YAML's | and >, triple quotes and here-documents. False when `value` opens none. */
bool block_opens_at(struct scan *s, const char *value, const char *name, enum name_kind name_kind);
void pair_note_name(struct scan *s, struct bytes name, enum name_kind kind);
/* Masks the text of the XML element whose start tag goes on at `at`. */
const char *scan_element(struct scan *s, const char *at, enum name_kind kind);

/* Whether `name` follows the < of an XML tag, with or without a namespace. */
bool is_element_name(const struct scan *s, struct bytes name);
/* Whether the table of programs has it. */
bool is_program(struct bytes word);
/* "-v" and "--port", but not a random password that starts with a dash. */
bool is_flag(struct bytes word);

/* The quote that is open at `at`, or 0. */
char quote_at(struct scan *s, const char *at);
/* `list_mark` is the comma, semicolon or ampersand between the settings of this line, or 0. */
struct argument read_argument(struct scan *s, const char *at, const char *limit, char list_mark);
/* The same, for an argument that will be masked, and so may be of any length. */
const char *mask_argument(struct scan *s, const char *at, char list_mark);
/* Masks a value that was read up to the horizon, and what more there is of it. */
void mask_long(struct scan *s, struct bytes value);
/* The argument after the one that ends at `at`, also in a list such as ["a", "b"]. NULL when there is none. */
const char *next_argument(const struct scan *s, const char *at);
/* Whether the marks at `at` are followed by a setting of its own, as in ",uid=1000". */
bool starts_setting(const struct scan *s, const char *at, bool may_be_bare);

/* A NUL parts the arguments in /proc. */
static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\0';
}

static inline struct bytes rest_of_line(const struct scan *s, const char *at)
{
    return between(at, s->line_end);
}

static inline const char *horizon(const struct scan *s, const char *at)
{
    return s->line_end - at > LOOK_AHEAD ? at + LOOK_AHEAD : s->line_end;
}

static inline struct bytes ahead(const struct scan *s, const char *at)
{
    return between(at, horizon(s, at));
}

/* A newline for a place outside the line. */
static inline char byte_at(const struct scan *s, const char *at, long offset)
{
    return (char)(offset >= s->line - at && offset < s->line_end - at ? at[offset] : '\n');
}

static inline const char *skip(const struct scan *s, const char *at, const char *set)
{
    return at + run_length(ahead(s, at), NULL, set);
}

static inline const char *skip_blanks(const struct scan *s, const char *at)
{
    return at + run_length(ahead(s, at), is_blank, "");
}

static inline bool is_not_blank(char byte)
{
    return !is_blank(byte);
}

/* Up to the next blank. */
static inline struct bytes field_at(const struct scan *s, const char *at)
{
    return (struct bytes){at, run_length(ahead(s, at), is_not_blank, "")};
}

static inline struct bytes word_at(const struct scan *s, const char *at)
{
    return (struct bytes){at, run_length(ahead(s, at), is_alnum, "_-.")};
}

static inline struct bytes trim_end(struct bytes text, const char *set)
{
    while (text.length && is_one_of(end_of(text)[-1], set))
        text.length--;
    return text;
}

/* Whether only blanks, a semicolon or a comment follow. */
static inline bool ends_statement(const struct scan *s, const char *at)
{
    const char *next = skip(s, at, " \t;");

    return next == s->line_end || (*next == '#' && next > at);
}
