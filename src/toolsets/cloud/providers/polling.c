/* Following what a provider has accepted to its end. */
#include "host/wait.h"
#include "toolsets/cloud/providers/client.h"

enum poll_result client_missed(const struct account *account)
{
    enum error code = account->w->failure.code;

    return code == ERR_NOT_FOUND || code == ERR_UNAVAILABLE || code == ERR_TIMEOUT ? POLLED_NOT_YET
                                                                                   : POLLED_FAILED;
}

bool client_poll(struct account *account, int64_t timeout_ms, const char *awaited,
                 enum poll_result (*look)(struct account *account, void *context), void *context)
{
    const char *last = NULL;

    for (struct wait wait = wait_for(timeout_ms, account->poll_ms, 5 * account->poll_ms);
         wait_next(account->w, &wait);) {
        enum poll_result seen = look(account, context);

        if (seen != POLLED_NOT_YET)
            return seen == POLLED_DONE;
        last = account->w->failure.code ? work_clear_error(account->w) : NULL;
    }
    return !account->w->failure.code &&
           fail(account->w, ERR_TIMEOUT,
                "After %" PRId64 " s, %s does not show %s.%s%s" NEXT "Look again in a while.",
                timeout_ms / 1000, account->provider->title, awaited, last ? " " : "", last ? last : "");
}

const char *client_job(struct account *account, const json_t *reply)
{
    const char *job = account->driver->job_of ? account->driver->job_of(account->arena, reply) : NULL;

    return job && text_made_of(job, "") ? job : NULL;
}

enum poll_result client_look_at_job(struct account *account, void *job)
{
    const json_t *action;

    if (!client_get(account, arena_printf(account->arena, "/actions/%s", (const char *)job), "action", &action))
        return client_missed(account);
    const char *status = get_text(action, "status");
    if (!text_is(status, account->driver->job_failed))
        return text_is(status, account->driver->job_done) ? POLLED_DONE : POLLED_NOT_YET;
    struct complaint why = account->driver->read_complaint(account->arena, action);
    work_fail(account->w, ERR_FAILED, NULL,
              "%s reports that its job %s failed: %s." NEXT "Look at the server's state before trying again.",
              account->provider->title, (const char *)job,
              why.message ? client_quote(account, why.message) : "it gives no reason");
    account->job_failed = true;
    return POLLED_FAILED;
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

static enum poll_result look_for_absence(struct account *account, void *path)
{
    if (client_send(account, &(struct ask){.path = path}, NULL))
        return POLLED_NOT_YET;
    if (account->w->failure.code != ERR_NOT_FOUND)
        return client_missed(account);
    work_clear_error(account->w);
    return POLLED_DONE;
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
