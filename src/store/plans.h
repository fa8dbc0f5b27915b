/* Stored plans. The table in plans.c says which state may follow which. */
#pragma once

#include "store/store.h"

enum plan_state {
    PLAN_NONE,
    PLAN_DRAFT, /* a dry run, or one that nobody has been asked about yet */
    PLAN_PENDING,
    PLAN_APPROVED,
    PLAN_RUNNING,
    PLAN_APPLIED,
    PLAN_FAILED,
    PLAN_UNKNOWN,
    PLAN_DENIED,
    PLAN_STALE,
    PLAN_EXPIRED,
};

const char *plan_state_name(enum plan_state state);

/* How a plan was approved or denied. */
enum via {
    VIA_NONE,
    VIA_TERMINAL,
    VIA_YES_FLAG,
    VIA_DIALOG,
    VIA_CONSOLE,
    VIA_API,
    VIA_CHAT,
    VIA_HOOK,
    VIA_GRANT
};

/* NULL for VIA_NONE, which is also what an unknown name gives. */
const char *via_name(enum via via);
enum via via_named(const char *name);

struct DESIGNATED stored_plan {
    const char *id;
    enum plan_state state;
    const char *principal, *source, *tool, *host, *tier;
    struct words hosts; /* all that it touches */
    bool undoable, has_parts;
    bool hosts_unknown;      /* it is older than that list */
    const char *request;     /* a digest of who asked for what */
    const char *fingerprint; /* a digest of all that it rests on */
    json_t *view;            /* without secrets */
    int64_t created_ms, expires_ms;
    const char *undo_of;
    const char *decided_by, *reason;
    enum via decided_via;
    int approvers;              /* how many people it needs, if more than one */
    const char *first_approver; /* of two */
    const char *started_by;     /* the approver who ran it for its asker */
    const char *job_id;
    json_t *result;
    const char *machine, *boot; /* see plan_bind() */
    const char *token;          /* the hash of the token that asked, if one did */
};

struct stored_plans {
    struct stored_plan *items;
    size_t count;
};

/* Whether it may still run. */
bool plan_is_open(const struct stored_plan *plan);
/* Whether it may still run, and somebody has said yes. */
bool plan_has_approval(const struct stored_plan *plan);
/* Whether it ran, and has ended. */
bool plan_has_run(const struct stored_plan *plan);
/* For a plan that can no longer run. Always false. */
bool plan_fail_spent(struct work *w, const char *id, enum plan_state state);

/* For a plan about this machine itself, before it is added: on a shared store no other may run or undo it. */
void plan_bind(const struct store *s, struct stored_plan *plan);
/* Fails with ERR_PRECONDITION_FAILED when it is bound to another machine. */
MUST_CHECK bool plan_is_ours(struct work *w, const struct store *s, const struct stored_plan *plan);

/* Fails with ERR_PERMISSION_DENIED when its token has been revoked. */
bool plans_add(struct work *w, struct store *s, const struct stored_plan *plan);
/* Fails with ERR_NOT_FOUND. */
bool plans_get(struct work *w, struct store *s, const char *id, struct stored_plan *ret);
/* The open or running plan for a request, or a denied one whose asker has not heard yet. No id when none. */
bool plans_for_request(struct work *w, struct store *s, const char *request, const char *token,
                       struct stored_plan *ret);

struct plan_filter {
    const char *state;             /* NULL: any */
    const char *principal, *token; /* with a principal, only its plans that were made with that token or none */
    int64_t offset, limit;
    bool oldest_first;
};

bool plans_list(struct work *w, struct store *s, const struct plan_filter *filter, struct stored_plans *ret);
/* Those that were decided or have ended, without parts, newest first. `host` and `before` (an id) are optional.
 */
bool plans_history(struct work *w, struct store *s, const char *host, const char *before, int64_t limit,
                   struct stored_plans *ret);
/* Whatever the offset and the limit. */
bool plans_count(struct work *w, struct store *s, const struct plan_filter *filter, int64_t *ret);

/* These fail with ERR_CONFLICT when the plan is in no state that may lead there. */
bool plans_move(struct work *w, struct store *s, struct stored_plan *plan, enum plan_state state);
/* Makes it stale, and erases what it kept. */
bool plans_retire(struct work *w, struct store *s, struct stored_plan *plan);
MUST_CHECK bool plans_decide(struct work *w, struct store *s, struct stored_plan *plan, bool approved,
                             const char *by, enum via via, const char *reason);

/* Notes which token gave the approval. NULL: none did. */
bool plans_note_approver(struct work *w, struct store *s, const char *id, const char *token);
/* The plan goes on waiting, for the second. */
bool plans_note_first_approver(struct work *w, struct store *s, struct stored_plan *plan, const char *by,
                               const char *token);
/* It waits again, with nobody's approval. Fails with ERR_CONFLICT once it has begun. */
bool plans_unapprove(struct work *w, struct store *s, struct stored_plan *plan);
/* Of a plan that is about to run. NULL: its asker runs it. */
bool plans_note_starter(struct work *w, struct store *s, const char *id, const char *by);
/* For a revocation: the token's open plans end, and those that it approved wait again. `*ret` has both. */
bool plans_withdraw(struct work *w, struct store *s, const char *token, const char *reason,
                    struct stored_plans *ret);

/* Why a stale plan never ran. */
bool plans_note_reason(struct work *w, struct store *s, const char *id, const char *reason);
bool plans_mark_told(struct work *w, struct store *s, const char *id);
/* Erases all that the plan kept but its undo data. */
bool plans_finish(struct work *w, struct store *s, const char *id, enum plan_state state, const json_t *result);

/* What must stay out of the record: exact arguments, the approver's view, undo data. Erased at `expires_ms`. */
bool plans_keep_secret(struct work *w, struct store *s, const char *id, const char *name, const json_t *value,
                       int64_t expires_ms);
/* `*ret` is NULL once it has been erased. */
bool plans_secret(struct work *w, struct store *s, const char *id, const char *name, json_t **ret);
bool plans_erase_secrets(struct work *w, struct store *s, const char *id);
/* Of the parts that were stored for this plan, in their order. */
bool plans_part_ids(struct work *w, struct store *s, const char *id, struct words *ret);
/* Where one of those parts runs now. */
bool plans_running_hosts(struct work *w, struct store *s, const char *id, struct words *ret);
/* The plan that has undone this one, or is doing so. No id when none. */
bool plans_undo_of(struct work *w, struct store *s, const char *id, struct stored_plan *ret);
/* Whether what its undo needs is still kept, and no undo of it has been applied. */
bool plans_can_undo(struct work *w, struct store *s, const char *id, bool *ret);
/* The same of any of its parts, but for those that rolled others back. */
bool plans_can_undo_part(struct work *w, struct store *s, const char *id, bool *ret);
/* Whether one of its parts has run, and has not been undone. */
bool plans_part_stands(struct work *w, struct store *s, const char *id, bool *ret);

/* The plan that ran under an idempotency key, and the request it was for. Both NULL when the key is new. */
bool plans_key_lookup(struct work *w, struct store *s, const char *principal, const char *token,
                      const char *key, const char **ret_plan_id, const char **ret_request);
bool plans_key_bind(struct work *w, struct store *s, const char *key, const struct stored_plan *plan);
