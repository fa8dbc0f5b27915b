#include "base/work.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *name;
    int exit_status;
} errors[] = {
    [ERR_NONE] = {"OK", 0},
    [ERR_INVALID_ARGUMENT] = {"INVALID_ARGUMENT", 2},
    [ERR_NOT_FOUND] = {"NOT_FOUND", 1},
    [ERR_PRECONDITION_FAILED] = {"PRECONDITION_FAILED", 1},
    [ERR_CONFLICT] = {"CONFLICT", 1},
    [ERR_UNSUPPORTED] = {"UNSUPPORTED", 1},
    [ERR_UNAVAILABLE] = {"UNAVAILABLE", 1},
    [ERR_TIMEOUT] = {"TIMEOUT", 1},
    [ERR_FAILED] = {"FAILED", 1},
    [ERR_INTERNAL] = {"INTERNAL", 1},
    [ERR_PERMISSION_DENIED] = {"PERMISSION_DENIED", 3},
    [ERR_APPROVAL_REQUIRED] = {"APPROVAL_REQUIRED", 4},
    [ERR_OUTCOME_UNKNOWN] = {"OUTCOME_UNKNOWN", 5},
};

void work_fail(struct work *w, enum error code, const char *rule, const char *format, ...)
{
    va_list arguments, again;
    const char *next = strstr(format, NEXT);

    va_start(arguments, format);
    va_copy(again, arguments);
    char *whole = arena_vprintf(w->arena, format, arguments);
    w->failure = (struct failure){code, whole, NULL, rule};
    if (next) {
        /* Measured from the format, so that a separator inside an argument cannot forge a hint. */
        char *first = arena_vprintf(w->arena, arena_strndup(w->arena, format, (size_t)(next - format)), again);

        w->failure.message = first;
        w->failure.hint = whole + strlen(first) + 1;
    }
    va_end(again);
    va_end(arguments);
}

struct work work_beside(const struct work *w, struct arena *a)
{
    return (struct work){.arena = a, .should_stop = w->should_stop, .stop_context = w->stop_context};
}

struct work work_for_cleanup(const struct work *w)
{
    return (struct work){.arena = w->arena, .permit = w->permit};
}

bool work_adopt(struct work *w, const struct failure *failure)
{
    w->failure = (struct failure){failure->code, arena_strdup(w->arena, failure->message),
                                  arena_strdup(w->arena, failure->hint), arena_strdup(w->arena, failure->rule),
                                  failure->cause};
    return false;
}

bool work_fail_because(struct work *w, enum cause cause)
{
    w->failure.cause = cause;
    return false;
}

const char *work_clear_error(struct work *w)
{
    const char *message = w->failure.message;

    w->failure = (struct failure){0};
    return message;
}

bool work_stopped(const struct work *w)
{
    return memory_exceeded() || (w->should_stop && w->should_stop(w->stop_context));
}

bool work_fail_stopped(struct work *w)
{
    return fail(w, ERR_FAILED, "The call was cancelled." NEXT "Repeat it if it is still wanted.");
}

bool work_sleep(struct work *w, int64_t ms)
{
    for (int64_t end = clock_steady_ms() + ms; (ms = end - clock_steady_ms()) > 0;) {
        if (work_stopped(w))
            return work_fail_stopped(w);
        clock_sleep_ms(MIN(ms, 100));
    }
    return true;
}

const char *error_name(enum error code)
{
    return errors[code].name;
}

enum error error_named(const char *name)
{
    for (size_t code = 0; name && code < COUNT(errors); code++)
        if (text_is(errors[code].name, name))
            return (enum error)code;
    return name ? ERR_INTERNAL : ERR_NONE;
}

int error_exit_status(enum error code)
{
    return errors[code].exit_status;
}
