/* The questions of `opsgate init`, which toolsets add to. Answers gather in a draft; nothing here writes a
 * file.
 */
#pragma once

#include "gate/tool/tool.h"

struct private_file {
    const char *path;
    struct bytes content;
};

struct interview {
    struct work *w;
    struct arena *arena;
    const json_t *flags;
    json_t *unused;     /* the flags that no question has taken yet */
    const char *folder; /* of the config */
    json_t *draft, *comments;
    struct hosts reached; /* this machine, and those that let us in */
    struct {
        struct private_file *items;
        size_t count;
    } files;

    /* The front's. `read` is NULL when nobody is there to ask, and false after fail(). */
    void (*show)(struct interview *i, const char *text);
    bool (*read)(struct interview *i, const char *prompt, bool hidden, const char **ret);
};

struct interviewer {
    const struct param *flags; /* that answer its questions; ends with {0} */
    bool (*ask)(struct interview *i);
};

struct query {
    const char *flag, *prompt;
    const char *preset; /* for an empty answer, and when nobody is there */
    bool required;
    const char *(*check)(struct arena *a, const json_t *value); /* as that of a setting */
};

void interview_tell(struct interview *i, const char *format, ...) PRINTF(2);
/* The flag's value, or NULL. */
const json_t *interview_flag(struct interview *i, const char *name);

/* Each takes the flag if it was given, and else asks until the answer passes. `*ret` is NULL for no answer. */
bool interview_text(struct interview *i, struct query query, const char **ret);
/* Parted by commas. */
bool interview_list(struct interview *i, struct query query, struct words *ret);
/* `*answer` holds the default. */
bool interview_yes(struct interview *i, const char *prompt, bool *answer);
/* From the file that the flag names, or typed without echo. */
bool interview_secret(struct interview *i, const char *flag, const char *prompt, const char **ret);
/* Asks for the names under `protected.<kind>`; the flag is protect_<kind>. */
bool interview_protect(struct interview *i, const char *kind, struct query query);

struct unknown_key {
    const char *what;        /* "the host key of nas" */
    const char *fingerprint; /* as it showed it */
    const char *how_to_check, *flag;
    struct words vouched; /* the fingerprints that flags gave for it */
};

/* True only when a flag or a person confirms that very fingerprint. There is no default, and --yes is no
 * answer.
 */
bool interview_trust(struct interview *i, const struct unknown_key *unknown);
/* After a failure of one part: tells a person, and is true when they can go on without that part. */
bool interview_go_on(struct interview *i);

/* The map under a top-level key, made on first use with its comment. */
json_t *interview_section(struct interview *i, const char *key, const char *comment);
json_t *interview_host(struct interview *i, const char *name);
/* Where the content will be saved, for its owner alone. It never takes the place of another file. */
const char *interview_save(struct interview *i, const char *name, const char *content);
/* The draft as commented YAML. */
const char *interview_yaml(const struct interview *i);
