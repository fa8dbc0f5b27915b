#include "toolsets/cloud/provision/orders.h"

#include "base/clock.h"
#include "base/digest.h"
#include "host/wait.h"
#include "toolsets/cloud/hosts.h"
#include "toolsets/cloud/registry.h"

int64_t order_doubt_ms(const struct config *config, const struct server *server)
{
    int64_t whole_ms = config_number(config, "cloud", "order_timeout", 120000);

    return MIN(MAX(server->created_ms + whole_ms - clock_now_ms(), 0), whole_ms);
}

bool order_follow(struct call *c, struct server *server, const struct machine *machine)
{
    const char *ip = machine->ip ? machine->ip : server->ip;
    const char *size = text_is(machine->size, "unknown") ? server->size : machine->size;

    if (text_is(server->id, machine->id) && text_is(server->ip, ip) && text_is(server->size, size))
        return true;
    server->id = machine->id;
    server->ip = ip;
    server->size = size;
    server->host = server_host(c->arena, c->config, server);
    return servers_update(c->w, c->store, server);
}

/* `ret->id` stays NULL only when a look that began after the time of doubt found nothing. */
static bool find_earlier(struct call *c, struct account *account, const struct server *server,
                         struct machine *ret)
{
    struct machines tagged;

    if (server->id)
        return machine_get(account, server->id, ret);
    for (struct wait wait = wait_for(order_doubt_ms(c->config, server), 5000, 5000); wait_next(c->w, &wait);) {
        if (!machine_list(account, server->tag, &tagged))
            return false;
        if (tagged.count) {
            *ret = tagged.items[0];
            return true;
        }
        progress(c, 5, "Making sure that the earlier order for %s made nothing", server->name);
    }
    return !c->w->failure.code;
}

/* A second attempt keeps the tag, so that the first one's machine is recognised however late it comes. */
static bool store_intent(struct call *c, struct server *server)
{
    SCOPED(transaction_done) struct transaction t = {0};

    if (!transaction_begin(&t, c->w, c->store, SYNCED) ||
        (server->uid && !servers_delete(c->w, c->store, server)))
        return false;
    server->tag =
        server->tag ? server->tag : arena_printf(c->arena, OPSGATE_TAG "-%s", random_hex(c->arena, 10));
    server->state = SERVER_PENDING;
    server->attended = true;
    server->created_ms = 0;
    return servers_register(c, &(struct servers){server, 1}) && transaction_commit(&t);
}

static bool take_over(struct call *c, struct server *server, const struct machine *machine)
{
    put_bool(c->result, "resumed", true);
    return order_follow(c, server, machine) && servers_set_state(c->w, c->store, server, SERVER_PENDING) &&
           servers_attend(c->w, c->store, server, true);
}

bool order_place(struct call *c, struct account *account, struct order *order, struct server *server,
                 struct machine *ret)
{
    bool is_repeat = server->uid != NULL;
    struct work aside = {c->arena};

    *ret = (struct machine){0};
    if (is_repeat && !find_earlier(c, account, server, ret))
        return false;
    if (ret->id)
        return take_over(c, server, ret);
    progress(c, 10, "Ordering %s", server->name);
    if (!account_add_key(account, order->key, &order->key) || !store_intent(c, server))
        return false;
    order->tag = server->tag;
    if (machine_create(account, order, ret))
        return order_follow(c, server, ret) ||
               fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "%s was bought, as %s, and that could not be stored. %s" NEXT
                    "server_info with action status finds it by its tag.",
                    server->name, ret->id, c->w->failure.message);
    if (c->w->failure.code == ERR_OUTCOME_UNKNOWN)
        return false;
    if (is_repeat ? servers_set_state(&aside, c->store, server, SERVER_UNSEEN)
                  : servers_delete(&aside, c->store, server))
        server->uid = NULL;
    return false;
}
