/* One piece of work: its memory, whether it should stop, and why it failed. */
#pragma once

#include "base/arena.h"

enum error {
    ERR_NONE,
    ERR_INVALID_ARGUMENT,
    ERR_NOT_FOUND,
    ERR_PRECONDITION_FAILED,
    ERR_CONFLICT,
    ERR_UNSUPPORTED,
    ERR_UNAVAILABLE,
    ERR_TIMEOUT,
    ERR_FAILED,
    ERR_INTERNAL,
    ERR_PERMISSION_DENIED,
    ERR_APPROVAL_REQUIRED,
    ERR_OUTCOME_UNKNOWN,
};

/* For the few failures that a caller must tell from others of their code. */
enum cause { CAUSE_OTHER, CAUSE_HOST_KEY, CAUSE_LOGIN_REFUSED, CAUSE_SERVICE_DOWN, CAUSE_LOCKED_OUT };

struct failure {
    enum error code;
    const char *message, *hint;
    const char *rule; /* with ERR_PERMISSION_DENIED */
    enum cause cause;
};

struct work {
    struct arena *arena;
    /* Optional. Asked during waits, a few times a second. */
    bool (*should_stop)(void *context);
    void *stop_context;
    struct failure failure;
    struct permit *permit; /* to send changes: see store/audit/intent.h */
};

/* For a read that may fail by itself: it stops with `w`, and has no permit. */
struct work work_beside(const struct work *w, struct arena *a);
/* It has the same permit, a failure of its own, and cannot be stopped. */
struct work work_for_cleanup(const struct work *w);

/* Parts the message from the hint in a format: "No host %s." NEXT "Add it under hosts." */
#define NEXT "\x1e"
#define REPORT_IT "This is a fault in opsgate. Please report it."

void work_fail(struct work *w, enum error code, const char *rule, const char *format, ...) PRINTF(4);

/* Both record the failure and are false, so a function can `return fail(...)`. */
#define fail(w, code, ...) (work_fail(w, code, NULL, __VA_ARGS__), (bool)false)
#define deny(w, rule, ...) (work_fail(w, ERR_PERMISSION_DENIED, rule, __VA_ARGS__), (bool)false)

/* Gives the present failure its cause. Always false. */
bool work_fail_because(struct work *w, enum cause cause);
/* Copies a failure whose arena is about to end. Always false. */
bool work_adopt(struct work *w, const struct failure *failure);
/* Clears the failure, for a caller that goes on without that part, and returns its message. */
const char *work_clear_error(struct work *w);
bool work_stopped(const struct work *w);
/* False, with a failure, when the work was stopped meanwhile. */
bool work_sleep(struct work *w, int64_t ms);
bool work_fail_stopped(struct work *w);

const char *error_name(enum error code);
enum error error_named(const char *name);
int error_exit_status(enum error code);
