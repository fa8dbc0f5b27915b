/* What the readers of commands and of words share. */
#pragma once

#include "host/shell/script/syntax.h"

struct parser {
    struct arena *arena;
    const char *at;
    struct script *script;
    struct lookup functions; /* those that are complete, so that none can call itself */
    int depth;
    size_t listed_parts; /* made by brace lists */
    struct {
        const char *line_end, *after;
    } document; /* a here-document that was read ahead, and is yet to be stepped over */
    const char *fault;
};

/* The next `length` bytes are `what`. Always false. */
bool parser_reject(struct parser *p, size_t length, const char *what);
/* One level down. The caller takes it off `depth` again. */
bool parser_enter(struct parser *p);
bool ends_word(char byte);

/* Commands, up to a `)`, a closing keyword or the end. */
bool parse_list(struct parser *p, struct node *ret);
bool parse_token(struct parser *p, struct token *ret);
/* From `((` to `))`. */
bool parse_arithmetic(struct parser *p, struct token *ret);
/* Adds the words that the next one stands for, with its brace lists written out. */
bool parse_words(struct parser *p, struct tokens *to);
/* After `<<`: reads the delimiter, and gives the lines below without their last line break. */
bool parse_document(struct parser *p, struct token *ret);
struct token token_of(struct arena *a, const char *text);
