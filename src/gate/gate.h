/* The gate, as a front sees it. */
#pragma once

#include "gate/tool/tool.h"
#include "store/plans.h"

struct registered_tool {
    const struct tool *tool;
    const struct toolset *toolset;
    bool on;
};

struct gate {
    struct config config;
    struct store *store;
    const struct toolset *const *toolsets; /* those that are on */
    struct {
        struct registered_tool *items;
        size_t count;
    } offers;
};

/* What a person is asked. */
struct question {
    const char *plan_id;
    const json_t *plan;       /* the approver's view */
    const char *name_to_type; /* set when it cannot be undone */
};

struct answer {
    enum { ANSWER_NONE, ANSWER_YES, ANSWER_NO } kind;
    enum via via;
};

struct caller {
    const char *principal;
    enum role role;
    const char *source;    /* llm, user, api or monitor */
    const char *transport; /* stdio, http, console or cli */

    /* All optional. */
    void *context;
    bool (*should_stop)(void *context);
    void (*progress)(void *context, int percent, const char *message);
    struct answer (*ask)(void *context, struct arena *a, const struct question *question);
    struct words hosts;   /* the names, globs and groups that it is limited to; none means all */
    bool approver;        /* a person, who may decide on plans */
    const char *token;    /* the hash of its token, which tells it from others that had the same name */
    int64_t after_record; /* the records up to this one are older than that token */
};

/* A NULL `host` is one that no limited caller reaches. */
bool caller_reaches(const struct caller *caller, const struct host *host);
/* Whether it may see everyone's plans, jobs and records, or only its own. */
bool caller_sees_all(const struct caller *caller);
/* For a plan or a job, by its principal and its token. */
bool caller_owns(const struct caller *caller, const char *principal, const char *token);
bool caller_sees(const struct caller *caller, const char *principal, const char *token);
/* Narrows a search to the records that it may see. Refuses one that asks for another's. */
struct audit_filter;
bool caller_confine_search(struct work *w, const struct caller *caller, struct audit_filter *filter);

/* Loads the config. It touches neither a host nor the state folder. The gate lives as long as the work's arena.
 */
struct gate *gate_open(struct work *w, const char *config_file, const struct toolset *const toolsets[]);
/* Every tool that is built in, whatever the config says; for help and the reference. */
struct gate *gate_catalogue(struct arena *a, const struct toolset *const toolsets[]);

/* By any spelling, whether its toolset is on or not. NULL when unknown. */
const struct registered_tool *gate_find(const struct gate *gate, const char *name);
/* Whether the role can use at least a part of it. */
bool gate_offers(const struct gate *gate, const struct registered_tool *offer, enum role role);

/* The one way in. Returns the result's envelope, which lives in `a`. `arguments` may be NULL. */
json_t *gate_call(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                  const json_t *arguments);
/* The verdict that gate_call() would reach, without running or storing anything. */
json_t *gate_explain(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                     const json_t *arguments);
/* The least role that may make this call. 0 for a tool that is not offered. Nothing is run or stored. */
enum role gate_role_for(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                        const json_t *arguments);
/* Opens a connection for a job to come. A failure is left for that job to meet. */
void gate_log_in(struct arena *a, const struct gate *gate, const char *host_name);
/* Runs a queued job to its end. `claimed` is called once this process has taken it over. */
bool gate_run_job(struct work *w, const struct gate *gate, const char *job_id, void (*claimed)(void *),
                  void *context);

json_t *envelope_of_failure(struct arena *a, const struct failure *failure);
enum error envelope_error(const json_t *envelope);
