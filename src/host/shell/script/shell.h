/* The state of a running script, for the parts of the interpreter. */
#pragma once

#include "host/shell/script/interpreter.h"

struct variable {
    const char *name;
    struct words values; /* none when it is not set */
    enum origin origin;
    size_t changed; /* by the shell's clock */
};

struct variables {
    struct variable *items;
    size_t count;
};

/* What a subshell has a copy of. The folder is the variable PWD, and a function's arguments are @. */
struct scope {
    struct arena *arena;
    struct variables variables;
    struct variables *shadowed; /* by `local`, in a function */
    struct words settings;      /* exported */
    bool errexit, nounset, pipefail;
    int loops;
};

struct sink {
    struct buf text;
    bool is_captured;
};

/* NULL is /dev/null. */
struct streams {
    struct bytes *in;
    struct sink *out, *err;
    bool in_is_for_read; /* of a loop over lines, which no program in it may take away */
};

enum flow { FLOW_ON, FLOW_CONTINUE, FLOW_BREAK, FLOW_RETURN, FLOW_EXIT, FLOW_STOP };

struct shell {
    struct arena *arena;
    const struct script *script;
    const struct script_host *host;
    bool foresees;
    struct scope *scope;
    struct streams streams;
    struct variables environment; /* as far as it was looked up */
    int status;
    enum flow flow;
    int64_t loops_to_leave;
    int conditions, depth;
    bool computed; /* a value of the host's went into the present command, even if it gave no word */
    bool saw_masks;
    size_t clock, steps, spent, printed;
    const char *fault;
};

/* A text with the least trusted origin of its parts. */
struct text {
    const char *text;
    enum origin origin;
};

/* Every function that gives a bool gives false when the flow is no longer FLOW_ON. */

/* variables.c */
bool shell_refuse(struct shell *sh, const char *format, ...) PRINTF(2);
/* An error as a shell would have it: it is printed, and ends the subshell. */
bool shell_error(struct shell *sh, const char *format, ...) PRINTF(2);
/* Counts memory and work against the script's bound. */
bool shell_spend(struct shell *sh, size_t bytes);
bool shell_write(struct shell *sh, struct sink *to, struct bytes text);
struct variable *variable_find(const struct variables *variables, const char *name);
/* Also one of the session. `name` is NULL in the result when nothing ever sets it. */
bool variable_get(struct shell *sh, const char *name, struct variable *ret);
void variable_put(struct shell *sh, const char *name, struct words values, enum origin origin);
/* As the script does it: some names are settings of the programs, and are judged as such. */
bool variable_assign(struct shell *sh, const char *name, struct words values, enum origin origin);
bool variable_export(struct shell *sh, const char *name);
/* While foreseeing: what was set since then may or may not have been. */
void variables_forget(struct shell *sh, size_t since);
const char *shell_folder(const struct shell *sh);
const char *shell_separators(const struct shell *sh);
/* ORIGIN_HOST, or ORIGIN_UNKNOWN while foreseeing. */
enum origin shell_host_origin(const struct shell *sh);

/* expand.c */
bool expand_words(struct shell *sh, const struct tokens *tokens, struct phrase *ret);
/* With the names that the globs match. */
bool expand_list(struct shell *sh, const struct tokens *tokens, struct phrase *ret);
bool expand_text(struct shell *sh, const struct token *token, struct text *ret);
/* For fnmatch(). */
bool expand_pattern(struct shell *sh, const struct token *token, struct text *ret);

/* arithmetic.c */
bool arithmetic_evaluate(struct shell *sh, const char *sum, int64_t *ret);

/* interpreter.c */
/* Runs it in a subshell, and gives what it printed. */
bool shell_capture(struct shell *sh, const struct node *node, struct bytes *ret);
bool shell_assign_all(struct shell *sh, const struct node *node);
/* Has the host run one program of the interpreter's own choice. */
bool shell_try(struct shell *sh, const char *folder, struct phrase words);

/* builtins.c */
bool builtin_run(struct shell *sh, const struct node *node, const struct phrase *words);
/* Makes the variable the function's own. */
void builtin_shadow(struct shell *sh, struct variables *shadowed, const char *name);
void builtin_restore(struct shell *sh, const struct variables *shadowed);
