/*
 * What a tool is. Schemas, argument checks, flags, help and the reference pages all derive from this struct.
 * docs/writing-a-tool.md walks through one.
 */
#pragma once

#include "config/config.h"

struct call;

enum resource {
    RESOURCE_HOST = 1,
    RESOURCE_GUEST,
    RESOURCE_SERVICE,
    RESOURCE_ARRAY,
    RESOURCE_DISK,
    RESOURCE_PATH,
    RESOURCE_SERVER,
    RESOURCE_CONTAINER,
    RESOURCE_USER,
    RESOURCE_OTHER
};

enum param_type { PARAM_TEXT = 1, PARAM_INT, PARAM_REAL, PARAM_BOOL, PARAM_HOST, PARAM_WORDS, PARAM_JSON };

struct param {
    const char *name;
    enum param_type type;
    size_t offset;
    const char
        *help; /* one short sentence; it names limits too, since some clients drop them from the schema */
    bool required;
    bool operand;                  /* optional, and yet the command line takes it without its flag */
    const char *preset;            /* the default, as a caller would write it */
    const char *const *preset_for; /* the actions that get the default; NULL is all */
    const char *const *choices;
    const char *const *aliases;
    int64_t min,
        max; /* of a number, or of a list's length; a `max` of 0 is no bound for a number, 1,000 for a list */
    size_t max_bytes;            /* of a text; 0 is 10,000 characters */
    bool free_text;              /* may be empty, and may hold line breaks and control characters */
    bool in_diff;                /* the plan's diff shows it, so plans and records give only its size */
    bool narrows;                /* without it a change takes in everything, so an empty value is refused */
    bool list;                   /* PARAM_JSON: a list of objects, not one */
    enum resource names;         /* what the text names, to be matched with the protected list as spelt */
    const struct param *members; /* PARAM_JSON: the object's keys; NULL lets any in */
    /* For each text. Returns what it must be ("an absolute path"), or NULL when it is that. */
    const char *(*syntax)(const char *text);
};

/* The field's C type picks the parameter's type, so the two cannot drift apart. */
#define FIELD(args, field) \
    .name = #field, \
    .type = _Generic(((args *)0)->field, const char *: PARAM_TEXT, int64_t: PARAM_INT, double: PARAM_REAL, \
                     bool: PARAM_BOOL, const struct host *: PARAM_HOST, struct words: PARAM_WORDS, \
                     const json_t *: PARAM_JSON), \
    .offset = offsetof(args, field)

#define HOST_FIELD(args) FIELD(args, host), .aliases = WORDS("controller_id", "node")
#define PATH_FIELD(args) \
    FIELD(args, path), .required = true, .syntax = syntax_path, .names = RESOURCE_PATH, .help = "Absolute."
#define OFFSET_FIELD(args) FIELD(args, offset), .help = "A next_offset."
/* For a tool whose only argument is its host. */
struct host_args {
    const struct host *host;
};

#define HOST_PARAMS PARAMS(struct host_args, {HOST_FIELD(struct host_args)})
#define PARAMS(args, ...) \
    .args_size = sizeof(args), .params = (const struct param[]) \
    { \
        __VA_ARGS__, \
        { \
            0 \
        } \
    }

const char *syntax_path(const char *text);
const char *syntax_moment(const char *text);
/* The milliseconds for a text that passed syntax_moment(); 0 for NULL. */
int64_t moment_ms(const char *text);

enum trait {
    TOOL_JOB = 1 << 0,           /* runs in a process of its own, and outlives the client */
    TOOL_CANCELLABLE = 1 << 1,   /* job_cancel may stop it halfway */
    TOOL_DESTROYS = 1 << 2,      /* destroys data or costs money: safe mode refuses it */
    TOOL_MAY_READ = 1 << 3,      /* `resolve` may find that this call changes nothing: see call_only_reads() */
    TOOL_FORWARDS = 1 << 4,      /* hands another call to the gate, which judges that one */
    TOOL_SET_UP = 1 << 5,        /* for a person alone: it is never listed, and runs while its toolset is off */
    TOOL_HOOK_TEXT = 1 << 6,     /* hooks written for it expect `tool_input` as a string of JSON */
    TOOL_ONE_AT_A_TIME = 1 << 7, /* over many hosts, each waits until the one before it is done */

    TOOL_WHILE_PAUSED = 1 << 8, /* it helps with an incident, and starts no work */

    /* Why a change has no `verify`. The gate refuses one that has neither. */
    TOOL_RUN_VERIFIES = 1 << 9, /* `run` sees the effect itself, as it follows the work or must take it back */
    TOOL_FREE_FORM = 1 << 10,   /* the effect that is meant is not known, so the program's status is all */
    TOOL_NO_READBACK = 1 << 11, /* the target cannot always be asked, and the result then says so */
    TOOL_OWN_STATE = 1 << 12,   /* it changes only opsgate's state, where the commit is the proof */

    TOOL_NEEDS_REASON = 1 << 16, /* for it, `reason` is not optional */
};

#define TOOL_NEEDS_NO_VERIFY (TOOL_RUN_VERIFIES | TOOL_FREE_FORM | TOOL_NO_READBACK | TOOL_OWN_STATE)

/* For a tool whose `action` argument picks between things of different weight. */
struct action {
    const char *name;
    enum tier tier;
    enum role role;
    unsigned traits;
};

/* `args` is the tool's own struct, filled from the arguments. Its other fields carry state between steps. */
typedef bool step(struct call *c, void *args);

/* MCP's annotations, where a specification fixes them. They are no basis for the gate. */
struct hints {
    bool read_only, destructive, idempotent;
};

struct tool {
    const char *name, *summary;
    const char *example; /* arguments, as JSON */
    enum tier tier;      /* unset when it has actions */
    enum role role;      /* unset: viewer for green, else operator */
    unsigned traits;
    const struct action *actions;
    const struct hints *hints; /* unset: they follow from the tier */
    const char *mode_param;    /* the name of an argument that is `plan` (the default) or `apply` */
    size_t args_size;
    const struct param *params;

    /* Each returns false after fail(). Only `run` and `verify` have a permit to change anything. */
    step *resolve; /* names the targets; optional for a read */
    step *plan;    /* describes the change and its undo; it runs again under the lock */
    step *run;
    step *verify; /* fails with ERR_FAILED unless the effect is there to be seen */

    /* In place of those four, for a plan of steps. Gives {steps, on_failure, host}, or NULL after fail(). */
    const json_t *(*steps)(struct call *c);
    /* Optional. What an `expect` may name of its result, though a call made now might not show it. */
    const char *const *fields;
    const json_t *definition; /* of a tool that the config defines */

    /* Optional. The secrets among the arguments that their names do not give away; they may be unchecked. */
    struct words (*secrets)(struct arena *a, const struct config *config, const json_t *arguments);
};

struct prompt {
    const char *name, *summary;
    const struct param *params; /* texts */
    const char *text;           /* with {name} for each argument */
    bool standing;              /* rules for a whole session: a client's system prompt, where it takes one */
};

struct escort;
struct gate;
struct health_family;
struct interviewer;
struct target;

struct toolset {
    const char *name;
    const struct tool *const *tools; /* these lists end in NULL, or in {0} */
    const struct setting *settings;  /* its keys in the config file */
    const char *const *borrows;      /* names of other toolsets' tools, which are on whenever this one is */
    bool always_on;                  /* the config cannot name it */
    const struct prompt *prompts;
    const struct health_family *const *health;
    /* Whether it is on when `toolsets` is not set. Contacts no host and starts no program. NULL is always. */
    bool (*detect)(struct arena *a, const struct config *config);
    /* Optional. Checks its programs and credentials with doctor_report(), whether it is on or not. */
    void (*doctor)(struct work *w, const struct config *config, bool on, json_t *checks);
    const struct interviewer *interviewer; /* optional: its questions in `opsgate init` */
    /* Optional. Adds the paths on this machine that it runs code from, beyond its `trusted` settings. */
    void (*trusted)(struct arena *a, const struct config *config, struct words *paths);

    /* Optional, for a toolset whose machines are hosts too. Adds the names and groups that the config tells of.
     */
    void (*host_names)(struct arena *a, const struct config *config, struct words *names);
    const char *const
        *groups; /* those that its machines are always in; rules may name them before it has any */
    /* Adds its machines. With `ask` it may ask an API which there are. What it added stands after a failure
     * too. */
    bool (*list_hosts)(struct work *w, const struct gate *gate, bool ask, struct hosts *hosts);
    /* Asked for a name that is no configured host. Leaves `*ret` alone when it is none of its own either. */
    bool (*find_host)(struct call *c, const char *name, const struct host **ret);
    /* Optional. Sees each target on a host before it is judged, and adds what it knows to stand behind it. */
    bool (*widen)(struct call *c, const struct target *target);
    const struct escort *escort; /* optional: what it does around a plan of steps */
    /* Optional. Adds the tools that the config defines. A failure stops the start. */
    bool (*add_tools)(struct work *w, struct gate *gate);
};
