/* What the files of the command line share. */
#pragma once

#include "gate/describe.h"
#include "gate/gate.h"

struct cli {
    struct work *w;
    struct arena *arena;
    const struct toolset *const *toolsets;
    const struct gate *catalogue;
    const struct gate *gate; /* set by cli_open_gate() */
    const char *config_file;
    bool json, yes, help;
    json_t *gathered;       /* while set, cli_finish() puts the envelope here and prints nothing */
    const char *grant_span; /* of `approve --for` */
};

/* A subcommand that is not a tool. `run` gets its flags and operands by name, as texts, and gives the exit
 * status. */
struct subcommand {
    const char *name, *summary;  /* without a summary it is left out of the help */
    const char *const *operands; /* in order; they are also in `flags` */
    const struct param *flags;
    int (*run)(struct cli *cli, const json_t *flags);
    bool interviews; /* it also takes the flags of the toolsets' interviewers */
};

#define FLAGS(...) \
    .flags = (const struct param[]) \
    { \
        __VA_ARGS__, \
        { \
            0 \
        } \
    }

extern const struct subcommand *const subcommands[];
extern const struct subcommand command_serve, command_call, command_explain, command_tools, command_plans,
    command_approve, command_deny, command_log, command_connect, command_doctor, command_completion,
    command_complete, command_reference, command_manual, command_interface, command_run_job, command_token,
    command_console, command_pause, command_resume, command_init, command_store, command_grants;

/* cli.c */
bool cli_open_gate(struct cli *cli);
/* Prints the envelope, and gives its exit status. */
int cli_finish(struct cli *cli, const json_t *envelope);
/* The work's failure as an envelope. */
json_t *cli_failure(struct cli *cli);
int cli_fail(struct cli *cli);
json_t *cli_success(struct cli *cli, const char *format, ...) PRINTF(2);
/* The tool whose name the first words spell, or NULL. `*ret_used` is how many words that took. */
const struct tool *cli_find_tool(struct cli *cli, const char *const words[], size_t *ret_used);
const struct subcommand *cli_find_subcommand(const char *name);

/* flags.c */
const char *syntax_count(const char *text);

struct grammar {
    const char *name;
    struct params flags;
    struct words operands;
    bool open; /* unknown flags are passed on, for the gate to refuse */
};

struct grammar grammar_of_tool(struct arena *a, const struct tool *tool);
struct grammar grammar_of_subcommand(const struct cli *cli, const struct subcommand *subcommand);
/* Takes the flag at `words[0]` if it is one that every command has. Returns how many words it took, or -1. */
int flags_take_common(struct cli *cli, const char *const words[]);
/* NULL on failure. */
json_t *flags_parse(struct cli *cli, const struct grammar *grammar, const char *const words[]);
const char *flag_spelling(struct arena *a, const struct param *param);

/* calls.c */
/* Nobody, but with the terminal's callbacks. */
struct caller cli_callbacks(struct cli *cli);
/* Whoever has the gate's own account is a person to it, and may approve. */
struct caller cli_caller(struct cli *cli);
int cli_call(struct cli *cli, const char *tool, const json_t *arguments);

/* admin_api.c: an operation of gate/admin/api.h, here or at OPSGATE_URL. Both give an envelope. */
json_t *cli_admin(struct cli *cli, const char *operation, const json_t *params);
json_t *cli_admin_in(struct arena *a, struct cli *cli, const char *operation, const json_t *params);

/* connect.c */
struct words connect_clients(struct arena *a);

/* doctor_setup.c */
void doctor_check_setup(struct cli *cli, json_t *checks);
void doctor_check_remote(struct cli *cli, json_t *checks);

/* approvals.c */
/* Shows the plan, asks, and passes the answer on. The envelope of the decision, or of why there is none. */
json_t *cli_review(struct cli *cli, const char *plan_id, bool preview, FILE *shown_unasked);
struct answer cli_ask(void *cli, struct arena *a, const struct question *question);

/* store.c, for `opsgate log`. Both give the exit status. `folder` and `known_head` may be NULL. */
int cli_prune(struct cli *cli, const char *moment, const char *folder);
int cli_verify_archive(struct cli *cli, const char *path, const char *known_head);

/* interface.c */
const char *setting_type_name(const struct setting *setting);

/* help.c */
const char *help_usage(struct arena *a, const struct grammar *grammar);
const char *help_flag(struct arena *a, const struct grammar *grammar, const struct param *flag);
const char *help_details(struct arena *a, const struct param *param);
const char *help_weight(struct arena *a, const struct tool *tool);
void help_overview(struct cli *cli, bool with_tools);
void help_tool(struct cli *cli, const struct tool *tool);
void help_subcommand(struct cli *cli, const struct subcommand *subcommand);
/* Lists the tools whose names start with the word. False when there are none. */
bool help_family(struct cli *cli, const char *word);
