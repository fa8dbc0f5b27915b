/* Ordering, finding, rebooting and deleting machines. */
#include "base/lookup.h"
#include "host/wait.h"
#include "toolsets/cloud/providers/client.h"

#include <arpa/inet.h>

#define POLLS_TO_GO_DOWN 5

/* An address goes on to ssh and into URLs, so nothing else may pass for one. */
static const char *address_or_null(int family, const char *text)
{
    struct in6_addr parsed;

    return text && inet_pton(family, text, &parsed) == 1 && !text_in(text, WORDS("0.0.0.0", "::")) ? text
                                                                                                   : NULL;
}

static const char *or_unknown(const char *text)
{
    return text ? text : "unknown";
}

static bool take_machine(struct account *account, const json_t *item, struct machine *ret)
{
    struct machine m = {.id = reply_id(account->arena, get(item, "id"))};

    /* An id goes on into a file's name and the options of ssh. */
    if (!client_is_id(account, m.id))
        return client_fail_shape(account, "the server's id");
    account->driver->read_machine(account->arena, item, &m);
    m.ip = address_or_null(AF_INET, m.ip);
    m.ipv6 = address_or_null(AF_INET6, m.ipv6);
    m.name = m.name ? m.name : "";
    m.region = or_unknown(m.region);
    m.size = or_unknown(m.size);
    m.status = m.state == MACHINE_UP ? "running" : or_unknown(m.status);
    *ret = m;
    return true;
}

static const char *machine_path(struct account *account, const char *id)
{
    return client_path(account, &account->driver->machines, NULL, id);
}

bool machine_get(struct account *account, const char *id, struct machine *ret)
{
    const char *path = machine_path(account, id);
    const json_t *item;

    return path && client_get_item(account, path, account->driver->machines.one, id, &item) &&
           take_machine(account, item, ret);
}

bool machine_list(struct account *account, const char *tag, struct machines *ret)
{
    const struct driver *driver = account->driver;
    struct ask listing = {.path = driver->machines.path};
    const json_t *items, *others = NULL;

    *ret = (struct machines){0};
    if (tag && driver->narrow)
        driver->narrow(account->arena, tag, &listing);
    if (!client_list(account, &listing, driver->machines.many, &items))
        return false;
    if (driver->other_machines &&
        !client_list(account,
                     &(struct ask){.path = arena_printf(account->arena, "%s%s", driver->machines.path,
                                                        driver->other_machines)},
                     driver->machines.many, &others))
        return false;
    json_t *all = keep(account->arena, json_copy((json_t *)items));
    struct word_set seen = {0};
    json_array_extend(all, (json_t *)others);
    EACH_ITEM (item, all) {
        struct machine machine = {0};

        if (!take_machine(account, item, &machine))
            return false;
        if (set_add(account->arena, &seen, machine.id) && (!tag || words_have(&machine.tags, tag)))
            *PUSH(account->arena, ret) = machine;
    }
    return true;
}

bool machine_at(struct account *account, const char *ip, struct machine *ret)
{
    struct machines all;

    *ret = (struct machine){0};
    if (!machine_list(account, NULL, &all))
        return false;
    EACH (machine, &all)
        if (!ret->id && ip && (text_is(machine->ip, ip) || text_is(machine->ipv6, ip)))
            *ret = *machine;
    return true;
}

struct search {
    const char *tag;
    struct machine *found;
};

static enum poll_result look_for_tag(struct account *account, void *context)
{
    const struct search *search = context;
    struct machines tagged;

    if (!machine_list(account, search->tag, &tagged))
        return client_missed(account);
    if (!tagged.count)
        return POLLED_NOT_YET;
    *search->found = tagged.items[0];
    return POLLED_DONE;
}

bool machine_create(struct account *account, const struct order *order, struct machine *ret)
{
    const struct collection *machines = &account->driver->machines;
    json_t *body = new_object(account->arena);
    const json_t *reply;

    if (strlen(order->user_data) > USER_DATA_LIMIT)
        return fail(account->w, ERR_INVALID_ARGUMENT,
                    "The first-boot script is over %d bytes." NEXT "Shorten the settings that go into it.",
                    USER_DATA_LIMIT);
    account->driver->write_order(account, order, body);
    bool accepted = client_send(account, &(struct ask){"POST", machines->path, body}, &reply);
    if (accepted && take_machine(account, machines->one ? get(reply, machines->one) : reply, ret)) {
        account->created = ret->id;
        account->creation = client_job(account, reply);
        return true;
    }
    if (!accepted && account->w->failure.code != ERR_OUTCOME_UNKNOWN)
        return false;
    const char *why = work_clear_error(account->w);
    if (client_poll(account, account->retry_ms, "it", look_for_tag, &(struct search){order->tag, ret}))
        return true;
    work_clear_error(account->w);
    return fail(account->w, ERR_OUTCOME_UNKNOWN,
                "%s No server with the tag %s has been seen since, but one may yet appear." NEXT
                "Do not order again yet: server_info status looks for that tag.",
                why, order->tag);
}

static enum poll_result look_for_up(struct account *account, void *context)
{
    struct machine *machine = context;

    if (!machine_get(account, machine->id, machine))
        return client_missed(account);
    return machine->state == MACHINE_UP && machine->ip ? POLLED_DONE : POLLED_NOT_YET;
}

static enum poll_result look_at_new_machine(struct account *account, void *context)
{
    const struct machine *machine = context;

    if (account->creation && text_is(account->created, machine->id)) {
        if (client_look_at_job(account, (void *)account->creation) == POLLED_DONE)
            account->creation = NULL;
        if (account->job_failed)
            return POLLED_FAILED;
        work_clear_error(account->w);
    }
    return look_for_up(account, context);
}

bool machine_await(struct account *account, struct machine *machine, int64_t timeout_ms)
{
    return client_poll(account, timeout_ms, "the server as running, with an address", look_at_new_machine,
                       machine);
}

/* A status code alone does not tell a passing refusal from a final one. */
static bool was_occupied(struct account *account, const char *id)
{
    struct failure refusal = account->w->failure;
    struct machine machine = {0};

    if (account->occupied && refusal.code == ERR_CONFLICT)
        return true;
    if (account->status == 401 || account->status == 403 ||
        (refusal.code != ERR_INVALID_ARGUMENT && refusal.code != ERR_PRECONDITION_FAILED))
        return false;
    work_clear_error(account->w);
    bool busy = machine_get(account, id, &machine) && machine.busy;
    account->w->failure = refusal;
    return busy;
}

bool machine_change(struct account *account, const char *id, const struct ask *ask, const json_t **ret)
{
    for (struct wait wait = wait_for(5 * account->retry_ms, 2 * account->poll_ms, 2 * account->poll_ms);
         wait_next(account->w, &wait);) {
        work_clear_error(account->w);
        if (client_send(account, ask, ret))
            return true;
        if (!was_occupied(account, id))
            break;
    }
    return false;
}

bool machine_delete(struct account *account, const char *id)
{
    const char *path = machine_path(account, id);
    const json_t *reply = NULL;

    if (!path)
        return false;
    bool sent = machine_change(account, id, &(struct ask){"DELETE", path}, &reply);
    return client_finish_delete(account, path, sent, reply);
}

static enum poll_result look_for_down(struct account *account, void *context)
{
    return look_for_up(account, context) == POLLED_DONE ? POLLED_NOT_YET : POLLED_DONE;
}

bool machine_reboot(struct account *account, const char *id, struct machine *ret)
{
    const struct driver *driver = account->driver;
    const char *path = machine_path(account, id);
    json_t *body = driver->reboot_type ? new_object(account->arena) : NULL;
    const json_t *reply;

    if (!path)
        return false;
    if (body)
        put_text(body, "type", driver->reboot_type);
    struct ask ask = {"POST", arena_printf(account->arena, "%s%s", path, driver->reboot_path), body};
    if (!machine_change(account, id, &ask, &reply))
        return false;
    const char *job = client_job(account, reply);
    *ret = (struct machine){.id = id};
    if (!job) {
        /* The first `running` may be from before the reboot. Some providers never show anything else. */
        client_poll(account, POLLS_TO_GO_DOWN * account->poll_ms, "it", look_for_down, ret);
        work_clear_error(account->w);
    }
    return (client_follow(account, job) &&
            client_poll(account, account->job_ms, "the server as running", look_for_up, ret)) ||
           client_fail_unconfirmed(account, "reboot", "server_info status shows the server's state.");
}
