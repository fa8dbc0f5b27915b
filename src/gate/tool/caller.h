/* Who makes a call, and what they may see. */
#pragma once

#include "config/config.h"
#include "store/plans.h"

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
    struct words hosts;     /* the names, globs and groups that it is limited to; none means all */
    bool approver;          /* a person, who may decide on plans */
    const char *token;      /* the hash of its token, which tells it from others that had the same name */
    int64_t after_record;   /* the records up to this one are older than that token */
    const char *started_by; /* the approver who makes this call in its name */
};

/* A NULL `host` is one that no limited caller reaches. */
MUST_CHECK bool caller_reaches(const struct caller *caller, const struct host *host);
/* Whether it may see everyone's plans, jobs and records, or only its own. */
MUST_CHECK bool caller_sees_all(const struct caller *caller);
/* For a plan or a job, by its principal and its token. */
MUST_CHECK bool caller_owns(const struct caller *caller, const char *principal, const char *token);
MUST_CHECK bool caller_sees(const struct caller *caller, const char *principal, const char *token);
/* Narrows a search to the records that it may see. Refuses one that asks for another's. */
struct audit_filter;
MUST_CHECK bool caller_confine_search(struct work *w, const struct caller *caller, struct audit_filter *filter);
