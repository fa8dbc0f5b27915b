#include "host/revert/guard.h"

#include "base/clock.h"
#include "base/digest.h"
#include "host/wait.h"

/* What the host has decided. */
enum verdict { UNREACHED, UNDECIDED, KEPT, REVERTED, PARTLY_REVERTED };

void guard_announce(struct call *c, const struct host *host)
{
    plan_risks_lockout(c);
    if (host->ssh)
        plan_warn(c, "It is reverted unless a new SSH login gets in within %" PRId64 " s.",
                  host->revert_ms / 1000);
    else
        plan_warn(c, "This is opsgate's own machine, so no new login can prove that access still works, and a "
                     "lock-out is not reverted.");
}

bool guard_arm(struct work *w, struct guard *guard)
{
    struct arena *a = w->arena;
    struct buf then = {a};

    EACH (line, &guard->then)
        buf_printf(&then, "(%s\n) || failed=1\n", *line);
    buf_add(&then, "[ -z \"$failed\" ]");
    guard->folder = arena_printf(a, HOST_WORK_FOLDER "/revert-%s", random_hex(a, 6));
    struct words argv = words_of(
        a, WORDS(guard->folder, arena_printf(a, "%" PRId64, guard->host->revert_ms / 1000), revert_sh,
                 then.data, words_join(a, &guard->proves, " "), words_join(a, &guard->may_involve, " ")));
    words_extend(a, &argv, &guard->files);
    if (!host_must(w, guard->host, &(struct command){words_argv(a, &argv), revert_arm_sh, .changes = true},
                   NULL))
        return fail(
            w, ERR_FAILED,
            "Nothing was changed, because the revert that guards against a lock-out could not be armed. %s" NEXT
            "%s",
            w->failure.message, w->failure.hint);
    guard->fires_ms = clock_steady_ms() + guard->host->revert_ms;
    return true;
}

bool guard_postpone(struct work *w, struct guard *guard)
{
    struct work aside = work_for_cleanup(w);

    if (!host_must(
            &aside, guard->host,
            &(struct command){WORDS(guard->folder), revert_postpone_sh, .timeout_ms = 15000, .changes = true},
            NULL))
        return false;
    guard->fires_ms = clock_steady_ms() + 2 * guard->host->revert_ms;
    return true;
}

bool guard_step(struct work *w, struct guard *guard, struct command command)
{
    if (!guard_postpone(w, guard))
        return fail(w, ERR_UNAVAILABLE,
                    "%s stopped answering, or the revert's time ran out, in the middle of the change." NEXT
                    "Try again when the host is less busy.",
                    guard->host->name);
    command.changes = true;
    command.timeout_ms = guard->host->revert_ms * 5 / 6;
    return host_must(w, guard->host, &command, NULL);
}

bool guard_keep_unproven(struct work *w, const struct guard *guard, const char *name)
{
    return host_must(w, guard->host,
                     &(struct command){WORDS(guard->folder, name), revert_keep_sh, .changes = true}, NULL);
}

/* Never disturbs the caller's failure. */
static enum verdict decide(struct work *w, const struct host *host, const struct guard *guard, const char *wish,
                           bool new_login)
{
    struct work aside = work_for_cleanup(w);
    struct output said;

    if (!host_must(&aside, host,
                   &(struct command){WORDS(guard->folder, wish), revert_decide_sh, .changes = true,
                                     .own_connection = new_login, .timeout_ms = 120000},
                   &said))
        return UNREACHED;
    const char *word = text_trim(w->arena, said.out.data);
    if (!*word)
        return UNDECIDED;
    host_run(&aside, host, &(struct command){WORDS(guard->folder), revert_tidy_sh, .changes = true}, &said);
    return text_is(word, "kept") ? KEPT : text_is(word, "reverted") ? REVERTED : PARTLY_REVERTED;
}

void guard_drop(struct work *w, const struct guard *guard)
{
    decide(w, guard->host, guard, "drop", false);
}

/* Where no connection is left to ask on, the timer does it, and a new login sees that. */
static enum verdict revert(struct work *w, const struct guard *guard)
{
    struct work aside = work_for_cleanup(w);
    enum verdict verdict = decide(w, guard->host, guard, "revert", false);

    for (struct wait wait = {guard->fires_ms + 60000, 2000, 2000};
         verdict <= UNDECIDED && wait_next(&aside, &wait);)
        verdict = decide(w, guard->host, guard, "look", true);
    return verdict;
}

static bool fail_unseen(struct work *w, const struct guard *guard, const char *what, enum verdict verdict,
                        const char *cause)
{
    return fail(w, ERR_OUTCOME_UNKNOWN,
                "%s, and its revert %s.%s%s" NEXT
                "Check the host, from its console if need be. The revert's files are in %s.",
                what, verdict == PARTLY_REVERTED ? "did not fully work" : "was not seen to work",
                cause ? " " : "", cause ? cause : "", guard->folder);
}

static bool prove(struct work *w, const struct guard *guard, const struct host *way_in)
{
    struct work aside = work_for_cleanup(w);
    enum verdict verdict = UNREACHED;

    /* Half of the time is for getting in; a daemon that restarts needs a moment. */
    for (struct wait wait = wait_for(MIN((guard->fires_ms - clock_steady_ms()) / 2, 20000), 1000, 1000);
         verdict == UNREACHED && wait_next(&aside, &wait);)
        verdict = decide(w, way_in, guard, "confirm", true);
    if (verdict == KEPT)
        return true;
    const char *what = arena_printf(w->arena, "No new login to %s got in after the change", way_in->name);
    if (verdict <= UNDECIDED)
        verdict = revert(w, guard);
    if (verdict == REVERTED)
        work_fail(w, ERR_FAILED, NULL,
                  "%s, so it was reverted." NEXT
                  "The change would have locked opsgate out. Correct it and try again.",
                  what);
    else
        fail_unseen(w, guard, what, verdict, NULL);
    return work_fail_because(w, CAUSE_LOCKED_OUT);
}

bool guard_settle(struct call *c, const struct guard *guard, bool done, const struct host *way_in)
{
    struct failure cause = c->w->failure;

    if (done) {
        progress(c, -1, "Waiting for a new login");
        return prove(c->w, guard, way_in);
    }
    enum verdict verdict = revert(c->w, guard);
    if (verdict != REVERTED)
        return fail_unseen(c->w, guard, "The change failed", verdict, cause.message);
    if (cause.code == ERR_OUTCOME_UNKNOWN)
        return fail(c->w, ERR_FAILED,
                    "%s stopped answering during the change, so it was reverted." NEXT
                    "The change may have locked opsgate out. Check the host's own rules before trying again.",
                    guard->host->name);
    return fail(c->w, ERR_FAILED, "%s %s" NEXT "%s",
                guard->reverted ? guard->reverted : "The change was reverted.", cause.message, cause.hint);
}

bool guard_run(struct call *c, struct guard *guard, step *act, void *args)
{
    if (!guard_arm(c->w, guard))
        return false;
    if (!act(c, args) && c->w->failure.code == ERR_OUTCOME_UNKNOWN)
        work_clear_error(c->w);
    return guard_settle(c, guard, !c->w->failure.code, guard->host);
}
