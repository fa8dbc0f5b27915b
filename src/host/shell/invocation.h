/* A program's words, sorted into subcommands, options and operands by its entries in the table. */
#pragma once

#include "host/shell/grammar.h"
#include "host/shell/table.h"

/* An operand, or an option's value. */
struct value {
    const struct slot *slot;
    const char *text;
    struct word *word; /* NULL when it is only a part of its word */
    size_t count;      /* of the words from there on that make up a command */
    bool is_operand;
    bool is_late;              /* an option's value after an operand: some C libraries take it for an operand */
    const struct word *source; /* the word that it is, or is a part of */
};

struct values {
    struct value *items;
    size_t count;
};

struct invocation {
    const char *name; /* with its subcommands */
    const struct entry *entry;
    unsigned manners, effects;
    struct values values;
};

/* Returns NULL, or the word that the table does not list, in a phrase. */
const char *invocation_sort(struct arena *a, const struct forms *forms, struct word *words, size_t count,
                            struct invocation *ret);
