/* What a tool's `resolve` and `plan` steps tell the gate. */
#pragma once

#include "gate/tool/call.h"

struct target {
    enum resource kind;
    const struct host *host;  /* where it is, if on a host */
    const char *name;         /* canonical */
    struct words aliases;     /* every other name that it goes by */
    const char *scope;        /* for its lock when it is on no host: a cluster or a provider */
    bool affected_only;       /* it is affected and not acted on: protection applies, and no lock is taken */
    bool takes_down;          /* a path whose content goes with it, or a host whose guests do */
    bool guessed;             /* from the words of a command: protection applies, and nobody is told of it */
    struct words addresses;   /* of a machine that is not connected to; a protected host may be there */
    struct words tags, pools; /* for protected.tags and protected.pools */
    const struct host
        *carrier; /* what carries it, when that is not connected to; for policy rules that name hosts */
    bool widened; /* the gate's own */
};

/* A RESOURCE_HOST target locks the whole host. The result stays valid for the call. */
struct target *target_add(struct call *c, enum resource kind, const struct host *host, const char *name);

void plan_describe(struct call *c, const char *format, ...) PRINTF(2);
/* `action` is create, modify, delete or no-op. Put `before` and `after` into the result. */
json_t *plan_change(struct call *c, const char *action, const char *resource_type, const char *resource_id);

struct edit {
    const char *path;
    struct bytes before, after;
    size_t supplied_at,
        supplied_length; /* the part of `after` that the caller wrote; the approver sees it unmasked */
};

void plan_diff(struct call *c, json_t *change, const struct edit *edit);
/* An approval is void when a warning appears that the plan did not have. */
void plan_warn(struct call *c, const char *format, ...) PRINTF(2);
/* A warning whose figures move by themselves: it counts as the same while its format is. */
void plan_mention(struct call *c, const char *format, ...) PRINTF(2);
/* A warning that only names targets of the plan. A later step may bring it, if those were shown. */
void plan_explain(struct call *c, const char *format, ...) PRINTF(2);
/* A reason why it cannot run, with the way out. Planning goes on, so that all are listed. */
void plan_block(struct call *c, const char *format, ...) PRINTF(2);
/* A fact whose change voids an approval: identity and content, not load or a passing state. `value` may be
 * NULL. */
void plan_rests_on(struct call *c, const char *name, const char *value);
/* These arguments weigh more than the tool's tier. No policy lowers TIER_BLACK. */
void plan_raise(struct call *c, enum tier tier, const char *format, ...) PRINTF(3);
/* These arguments destroy data or cost money, though the tool does not always. */
void plan_destroys(struct call *c);
/* It could cut opsgate off from the host. No grant covers it, and a plan of steps is guarded as a whole. */
void plan_risks_lockout(struct call *c);
/* What it will touch cannot be known, so the plan lists what is protected. */
void plan_reaches_anything(struct call *c);
/* Things are as asked already. The call succeeds with `changed: false`, and nothing runs. */
void plan_nothing_to_do(struct call *c, const char *format, ...) PRINTF(2);

/* The call that undoes this one. Put its arguments into the result; `host` is there already. */
json_t *plan_undo(struct call *c, const char *tool, const char *how);
/* An object for what the undo needs and nobody may see. It comes back as `restore` in the call. */
json_t *plan_save(struct call *c);
/* Only `run` learns this argument of the undo, and hands it to plan_undo_supply(). Until then there is none. */
void plan_undo_awaits(struct call *c, const char *argument);
/* Stores the undo at once, so call it before the change that it would take back. */
bool plan_undo_supply(struct call *c, const char *value);
/* Why there is no undo. */
void plan_no_undo(struct call *c, const char *why);
/*
 * For a change without an undo that makes a program read its files, such as a reload: the call to make once the
 * steps before it have been undone. Put its arguments into the result.
 */
json_t *plan_after_undo(struct call *c, const char *tool, const char *how);
/* Whether this is such a call. What has been stopped meanwhile is then left alone. */
bool call_follows_undo(const struct call *c);
