/* The table of programs that only read. programs/README.md describes its text. */
#pragma once

#include "base/lookup.h"

enum kind {
    KIND_NONE,
    KIND_TEXT,
    KIND_ANY,
    KIND_CHOICE,
    KIND_PATTERN,
    KIND_FILTER,
    KIND_PAIR,
    KIND_PATH,
    KIND_DEVICE,
    KIND_MEASURED,
    KIND_FILE,
    KIND_TREE,
    KIND_ONLY,
    KIND_SKIPPED,
    KIND_SKIPPED_FOLDER,
    KIND_AWK,
    KIND_AWK_SETTING,
    KIND_SED,
    KIND_JQ,
    KIND_SQL,
    KIND_TEMPLATE,
    KIND_FORMAT,
    KIND_COMMAND,
    KIND_EXEC,
};

/* What an operand or an option's value may be. */
struct slot {
    enum kind kind;
    struct words choices; /* globs; one that starts with ! refuses */
    bool optional, repeats;
};

enum option_effect {
    EFFECT_NEEDED = 1 << 0,
    EFFECT_DEEP = 1 << 1,
    EFFECT_FOLLOWS = 1 << 2,
    EFFECT_RESHAPES = 1 << 3,
    EFFECT_NEVER = 1 << 4,
    EFFECT_INSPECTS = 1 << 5,
    EFFECT_NAMES = 1 << 6,
    EFFECT_ASKS = 1 << 7,
};

struct option {
    const char *name;
    struct slot value;
    unsigned effects;
};

enum manner {
    MANNER_WHOLE = 1 << 0,
    MANNER_ORDERED = 1 << 1,
    MANNER_PLAIN = 1 << 2,
    MANNER_NUMERIC = 1 << 3,
    MANNER_LINES = 1 << 4,
    MANNER_BUILTIN = 1 << 5,
    MANNER_CONFIDES = 1 << 6,
    MANNER_ELEVATES = 1 << 7,
    MANNER_FEEDS = 1 << 8,
    MANNER_PS = 1 << 9,
    MANNER_UNPACKS = 1 << 10,
    MANNER_HOMELESS = 1 << 11,
    MANNER_COPIES = 1 << 12,
    MANNER_COMPARES = 1 << 13,
    MANNER_FILTERS = 1 << 14,
    MANNER_JOINS = 1 << 15,
    MANNER_SEARCHES = 1 << 16,
    MANNER_DIGESTS = 1 << 17,
    MANNER_GUARDED = 1 << 18,
    MANNER_INCLUDES = 1 << 19,
    MANNER_PROBES = 1 << 20,
    MANNER_SENDS = 1 << 21,
    MANNER_INTRUDES = 1 << 22,
};

struct entry {
    bool runs; /* else it only lends its options to its subcommands */
    unsigned manners;
    const char *remark; /* why it, or more of it, is not listed */
    struct {
        struct slot *items;
        size_t count;
    } operands;
    struct {
        struct option *items;
        size_t count;
    } options;
};

/* One way to call an entry: for the program and each subcommand, the words that may stand there. */
struct form {
    struct words *items;
    size_t count;
    const struct entry *entry;
};

struct forms {
    struct form *items;
    size_t count;
};

struct table {
    struct forms forms;
    struct words programs;
    struct lookup forms_by_program;
};

/* Returns NULL, or the first fault in the text. */
const char *table_parse(struct arena *a, const char *text, struct table *ret);
/* The built-in table, parsed on first use. */
const struct table *table_builtin(void);
/* NULL for a program that is not listed. */
const struct forms *table_find(const struct table *table, const char *program);
