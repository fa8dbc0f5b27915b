/* A YAML file, checked against a table of settings and turned into typed JSON. */
#pragma once

#include "base/json.h"
#include "base/work.h"

enum setting_type {
    SET_TEXT = 1,
    SET_PATH, /* on this machine: `~` is expanded, and a relative one starts at the file's folder */
    SET_BOOL,
    SET_INT,
    SET_REAL,
    SET_DURATION, /* becomes milliseconds */
    SET_MAP,      /* the keys in `members` */
    SET_NAMED,    /* names that the user picks, each a map of `members` */
    SET_DATA,     /* anything, for others to check; its texts are kept as they are written */
};

struct setting {
    const char *key;
    enum setting_type type;
    bool list; /* one value alone counts as a list of one; each map in a list gains its `line` */
    bool required;
    bool keeps_line;      /* of a SET_NAMED: each of its maps gains its `line` too */
    bool stands_alone;    /* of a map's first member: a single value in place of the map is this key's */
    bool trusted;         /* a path that opsgate relies on, so no tool may change it */
    bool secret;          /* a trusted path whose content no tool may show */
    bool secret_variable; /* it names a variable that no child process may get */
    const char *const *choices;
    int64_t min, max;
    const struct setting *members; /* ends with {0} */
    /* Gets each converted value. Returns what is wrong with it, or NULL. */
    const char *(*check)(struct arena *a, const json_t *value);
    /* Of a list of texts: one of config/patterns.h, whose patterns take the entry's place. */
    const char *(*expand)(struct arena *a, const char *entry, struct words *ret);
};

struct settings {
    json_t *values;
    json_t *entries; /* of the lists with `expand`, by dotted key: [{text, line, patterns}] */
    struct words trusted, secret, secret_variables;
};

bool settings_parse(struct work *w, const char *file, struct bytes text, const struct setting *table,
                    struct settings *ret);
/* Whether it can be a key of a SET_NAMED. */
bool setting_is_name(const char *name);
/* A new table with the rows of both. Where both have a key, its members are joined. Either may be NULL. */
struct setting *settings_join(struct arena *a, const struct setting *first, const struct setting *second);
