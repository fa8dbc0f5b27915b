/* Following what a provider has accepted to its end. */
#include "base/clock.h"
#include "toolsets/cloud/providers/client.h"

enum sighting client_missed(const struct account *account)
{
    enum error code = account->w->failure.code;

    return code == ERR_NOT_FOUND || code == ERR_UNAVAILABLE || code == ERR_TIMEOUT ? SIGHTING_WAIT
                                                                                   : SIGHTING_FAILED;
}

bool client_poll(struct account *account, int64_t timeout_ms, const char *awaited,
                 enum sighting (*look)(struct account *account, void *context), void *context)
{
    int64_t start = clock_steady_ms();

    for (;;) {
        enum sighting sighting = look(account, context);
        int64_t waited = clock_steady_ms() - start;

        if (sighting != SIGHTING_WAIT)
            return sighting == SIGHTING_DONE;
        const char *last = account->w->failure.code ? work_clear_error(account->w) : NULL;
        if (waited >= timeout_ms)
            return fail(account->w, ERR_TIMEOUT,
                        "After %" PRId64 " s, %s does not show %s.%s%s" NEXT "Look again in a while.",
                        waited / 1000, account->provider->title, awaited, last ? " " : "", last ? last : "");
        /* Long waits ask less often, to spare the account's quota. */
        int64_t pause = MIN(account->poll_ms + waited / 20, 5 * account->poll_ms);
        if (!work_sleep(account->w, MIN(pause, timeout_ms - waited)))
            return false;
    }
}

const char *client_job(struct account *account, const json_t *reply)
{
    const char *job = account->driver->job_of ? account->driver->job_of(account->arena, reply) : NULL;

    return job && text_made_of(job, "") ? job : NULL;
}

enum sighting client_look_at_job(struct account *account, void *job)
{
    const json_t *action;

    if (!client_get(account, arena_printf(account->arena, "/actions/%s", (const char *)job), "action", &action))
        return client_missed(account);
    const char *status = get_text(action, "status");
    if (!text_is(status, account->driver->job_failed))
        return text_is(status, account->driver->job_done) ? SIGHTING_DONE : SIGHTING_WAIT;
    struct complaint why = account->driver->read_complaint(account->arena, action);
    work_fail(account->w, ERR_FAILED, NULL,
              "%s reports that its job %s failed: %s." NEXT "Look at the server's state before trying again.",
              account->provider->title, (const char *)job,
              why.message ? client_quote(account, why.message) : "it gives no reason");
    account->job_failed = true;
    return SIGHTING_FAILED;
}

bool client_follow(struct account *account, const char *job)
{
    return !job || client_poll(account, account->job_ms, "the end of its job", client_look_at_job, (void *)job);
}

bool client_fail_unconfirmed(struct account *account, const char *change, const char *next)
{
    if (account->job_failed)
        return false;
    const char *why = work_clear_error(account->w);
    return fail(account->w, ERR_OUTCOME_UNKNOWN, "The %s was sent, and its end was not seen. %s" NEXT "%s",
                change, why, next);
}

static enum sighting look_for_absence(struct account *account, void *path)
{
    if (client_send(account, &(struct ask){.path = path}, NULL))
        return SIGHTING_WAIT;
    if (account->w->failure.code != ERR_NOT_FOUND)
        return client_missed(account);
    work_clear_error(account->w);
    return SIGHTING_DONE;
}

bool client_finish_delete(struct account *account, const char *path, bool sent, const json_t *reply)
{
    if (!sent && account->w->failure.code != ERR_OUTCOME_UNKNOWN)
        return false;
    if (!sent)
        work_clear_error(account->w);
    return (client_follow(account, sent ? client_job(account, reply) : NULL) &&
            client_poll(account, sent ? account->job_ms : account->retry_ms, "it as gone", look_for_absence,
                        (void *)path)) ||
           client_fail_unconfirmed(account, "deletion", "It may still be billed. List again in a while.");
}
