/* The part of the shell's language that opsgate understands in full, as a tree. */
#pragma once

#include "base/lookup.h"
#include "host/shell/grammar.h"

enum part_kind { PART_TEXT, PART_VARIABLE, PART_HOME, PART_COMMAND, PART_ARITHMETIC };

/* A word as it was typed. */
struct token {
    struct part *items;
    size_t count;
};

struct part {
    enum part_kind kind;
    bool quoted;
    const char *text;     /* or the name of the variable or the user */
    const char *modifier; /* of a variable: one such as :- or %% */
    char all;             /* @ or *, for every item of a list */
    bool counts;          /* ${#name} */
    struct token inner;   /* after the modifier, or the sum */
    const struct node *command;
};

struct tokens {
    struct token *items;
    size_t count;
};

struct assignment {
    const char *name;
    struct tokens values;
    bool is_list;
};

enum node_kind {
    NODE_SIMPLE,
    NODE_PIPELINE,
    NODE_LIST,
    NODE_SUBSHELL,
    NODE_IF,    /* conditions and bodies in turn, and perhaps a last body */
    NODE_WHILE, /* a condition and a body */
    NODE_FOR,
    NODE_CASE, /* each child is a list, with its patterns as its words */
};

enum input_kind { INPUT_NONE, INPUT_FILE, INPUT_TEXT, INPUT_COMMAND };

struct node {
    enum node_kind kind;
    struct tokens words;
    struct {
        struct assignment *items;
        size_t count;
    } assignments;
    struct {
        struct node *items;
        size_t count;
    } children;
    const char *name;            /* a loop's variable, or a command's first word if that is plain text */
    const struct node *function; /* that it calls */
    const char *joint;           /* to the next in its list: && || ; */
    bool negated;                /* by ! or until */
    struct words redirections;   /* as in a stage */
    enum input_kind input_kind;
    struct token input;
};

struct script {
    struct node body;
    struct word_set names; /* of the variables that it sets anywhere */
    bool has_brace_list;
};

/* Returns NULL, or what is outside the grammar. */
const char *script_parse(struct arena *a, const char *text, struct script *ret);
/* For a script of nothing but programs, typed words and joints. Returns NULL, or what more it has. */
const char *script_flatten(struct arena *a, const struct script *script, struct line *ret);
/* NULL unless all of it is typed text. */
const char *token_text(struct arena *a, const struct token *token);
