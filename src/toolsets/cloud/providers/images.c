/* Snapshots, as the providers keep them. */
#include "base/clock.h"
#include "toolsets/cloud/providers/client.h"

/* The name is the mark: opsgate-MACHINE-MILLISECONDS. */
#define NAME_PREFIX "opsgate-"
#define TIME_DIGITS 13

const char *snapshot_name_owner(struct arena *a, const char *name)
{
    const char *owner = name ? text_after(name, NAME_PREFIX) : NULL, *time = owner ? strrchr(owner, '-') : NULL;

    if (!time || strspn(time + 1, DIGITS) != TIME_DIGITS || time[1 + TIME_DIGITS])
        return NULL;
    return arena_strndup(a, owner, (size_t)(time - owner));
}

bool account_snapshot_price(struct account *account, struct price *ret, bool *ret_is_live)
{
    const struct driver *driver = account->driver;

    *ret = (struct price){driver->snapshot_dollars, "USD"};
    *ret_is_live = driver->snapshot_price != NULL;
    return !driver->snapshot_price || driver->snapshot_price(account, ret);
}

static bool take_snapshot(struct account *account, const json_t *item, struct cloud_snapshot *ret)
{
    *ret = (struct cloud_snapshot){.id = reply_id(account->arena, get(item, "id"))};
    if (!ret->id || !account->driver->read_snapshot(account->arena, item, ret))
        return false;
    ret->name = ret->name ? ret->name : "";
    ret->status = ret->status ? ret->status : "unknown";
    return true;
}

bool account_snapshots(struct account *account, struct cloud_snapshots *ret)
{
    const struct driver *driver = account->driver;
    const char *path = arena_printf(account->arena, "%s%s", driver->snapshots.path,
                                    driver->snapshot_query ? driver->snapshot_query : "");
    const json_t *items;

    *ret = (struct cloud_snapshots){0};
    if (!client_list(account, &(struct ask){.path = path, .header = driver->snapshot_header},
                     driver->snapshots.many, &items))
        return false;
    EACH_ITEM (item, items) {
        struct cloud_snapshot snapshot;

        if (take_snapshot(account, item, &snapshot))
            *PUSH(account->arena, ret) = snapshot;
    }
    return true;
}

static const char *snapshot_path(struct account *account, const char *id)
{
    return client_path(account, &account->driver->snapshots, account->driver->snapshot_id_prefix, id);
}

bool account_snapshot(struct account *account, const char *id, struct cloud_snapshot *ret)
{
    const char *path = snapshot_path(account, id);
    const json_t *item;

    return path && client_get_item(account, path, account->driver->snapshots.one, id, &item) &&
           (take_snapshot(account, item, ret) ||
            fail(account->w, ERR_NOT_FOUND,
                 "%s at %s is no snapshot of a server." NEXT "Take an id from the list.", id,
                 account->provider->title));
}

/* By its name until the id is known: some replies name only a job, and some are lost. */
static enum poll_result look_for_snapshot(struct account *account, void *context)
{
    struct cloud_snapshot *wanted = context, seen;
    struct cloud_snapshots all;

    if (wanted->id) {
        if (!account_snapshot(account, wanted->id, &seen))
            return client_missed(account);
        *wanted = seen;
        return POLLED_DONE;
    }
    if (!account_snapshots(account, &all))
        return client_missed(account);
    EACH (snapshot, &all)
        if (text_is(snapshot->name, wanted->name))
            *wanted = *snapshot;
    return wanted->id ? POLLED_DONE : POLLED_NOT_YET;
}

struct watch {
    struct cloud_snapshot *snapshot;
    int64_t missing_since_ms;
};

static enum poll_result look_for_end(struct account *account, void *context)
{
    struct watch *watch = context;
    enum poll_result seen = look_for_snapshot(account, watch->snapshot);

    if (account->w->failure.code != ERR_NOT_FOUND) {
        watch->missing_since_ms = clock_steady_ms();
    } else if (clock_steady_ms() - watch->missing_since_ms > account->retry_ms) {
        /* An image that could not be made is dropped without a word. */
        work_clear_error(account->w);
        watch->snapshot->state = SNAPSHOT_FAILED;
        watch->snapshot->status = "gone";
        return POLLED_DONE;
    }
    return seen == POLLED_DONE && watch->snapshot->state == SNAPSHOT_PENDING ? POLLED_NOT_YET : seen;
}

static bool start_snapshot(struct account *account, const char *id, struct cloud_snapshot *snapshot,
                           const char **ret_job)
{
    const char *wrapper = account->driver->snapshots.one;
    const json_t *reply;
    struct ask ask;

    if (!client_path(account, &account->driver->machines, NULL, id) ||
        !account->driver->ask_snapshot(account, id, snapshot->name, &ask))
        return false;
    if (machine_change(account, id, &ask, &reply)) {
        snapshot->id = reply_id(account->arena, get(wrapper ? get(reply, wrapper) : reply, "id"));
        *ret_job = client_job(account, reply);
        return true;
    }
    if (account->w->failure.code != ERR_OUTCOME_UNKNOWN)
        return false;
    work_clear_error(account->w);
    return client_poll(account, account->retry_ms, snapshot->name, look_for_snapshot, snapshot) ||
           client_fail_unconfirmed(account, "order for a snapshot",
                                   "It may yet appear, and be billed: see snapshot-list before trying again.");
}

bool machine_take_snapshot(struct account *account, const char *id, struct cloud_snapshot *ret)
{
    const char *job = NULL;

    *ret = (struct cloud_snapshot){
        .name = arena_printf(account->arena, NAME_PREFIX "%s-%" PRId64, id, clock_now_ms()),
        .status = "pending",
        .machine_id = id,
    };
    if (!start_snapshot(account, id, ret, &job))
        return false;
    if (!client_follow(account, job) || !client_poll(account, account->job_ms, "the snapshot as complete",
                                                     look_for_end, &(struct watch){ret, clock_steady_ms()})) {
        if (account->w->failure.code != ERR_TIMEOUT)
            return client_fail_unconfirmed(account, "order for a snapshot", "snapshot-list shows how it went.");
        work_clear_error(account->w);
    }
    return ret->state != SNAPSHOT_FAILED ||
           fail(account->w, ERR_FAILED,
                "%s could not make the snapshot %s: it is %s." NEXT
                "Its console tells why; the disk may be over the account's limit for images.",
                account->provider->title, ret->id, ret->status);
}

bool account_delete_snapshot(struct account *account, const char *id)
{
    const char *path = snapshot_path(account, id);
    const json_t *reply = NULL;

    if (!path)
        return false;
    bool sent = client_send(account, &(struct ask){"DELETE", path}, &reply);
    return client_finish_delete(account, path, sent, reply);
}
