/* Calls one function of the provider interface, and prints what came of it: provider-probe PROVIDER VERB JSON
 */
#include "toolsets/cloud/providers/provider.h"

#include "../support/permit.h"

static void show_machine(const struct machine *machine, json_t *into)
{
    put_text_or_null(into, "id", machine->id);
    put_text(into, "name", machine->name);
    put_text(into, "region", machine->region);
    put_text(into, "size", machine->size);
    put_text_or_null(into, "ip", machine->ip);
    put_text_or_null(into, "ipv6", machine->ipv6);
    put_text(into, "status", machine->status);
    put_int(into, "created", machine->created_ms);
    put_text(into, "state", WORDS("changing", "up", "off")[machine->state]);
    put_int(into, "disk", machine->disk_gb);
    put_words(into, "tags", &machine->tags);
}

static bool order(struct work *w, struct account *account, const json_t *in, json_t *out)
{
    const struct provider *provider = account_provider(account);
    struct order order = {get_text(in, "name"), get(in, "region") ? get_text(in, "region") : provider->region,
                          get(in, "size") ? get_text(in, "size") : provider->starter, get_text(in, "userData"),
                          get_text(in, "tag")};
    struct machine machine;
    struct size size;

    if (!order_quote(account, &order, &size, NULL))
        return false;
    put_text(out, "price", price_text(w->arena, size.price));
    if (!account_add_key(account, get_text(in, "key"), &order.key) ||
        !machine_create(account, &order, &machine))
        return false;
    bool is_up = machine_await(account, &machine, get_int(in, "waitMs"));
    show_machine(&machine, out);
    return is_up;
}

static bool list(struct account *account, const json_t *in, json_t *out)
{
    struct machines machines;

    if (!machine_list(account, get_text(in, "tag"), &machines))
        return false;
    put_array(out, "machines");
    EACH (machine, &machines)
        show_machine(machine, push_object(get(out, "machines")));
    return true;
}

static bool act(struct work *w, struct account *account, const char *verb, const json_t *in, json_t *out)
{
    const char *id = get_text(in, "id");
    struct machine machine;

    if (text_is(verb, "order"))
        return order(w, account, in, out);
    if (text_is(verb, "list"))
        return list(account, in, out);
    if (text_is(verb, "delete"))
        return machine_delete(account, id);
    bool found = text_is(verb, "reboot") ? machine_reboot(account, id, &machine)
                 : text_is(verb, "at")   ? machine_at(account, get_text(in, "ip"), &machine)
                                         : machine_get(account, id, &machine);
    if (found)
        show_machine(&machine, out);
    return found;
}

int main(int argc, char **argv)
{
    static const struct setting accounts[] = {PROVIDER_SETTINGS, {0}},
                                settings[] = {{"cloud", SET_MAP, .members = accounts}, {0}};
    SCOPED(arena_done) struct arena arena = {0};
    struct work w = {&arena};
    json_t *out = new_object(&arena);
    struct config config;

    if (argc != 4)
        return 2;
    struct account *account =
        config_load(&w, NULL, settings, &config) && take_permit(&w, store_new(&arena, &config))
            ? account_open(&w, &config, argv[1])
            : NULL;
    put_bool(out, "success", account && act(&w, account, argv[2], json_revive(&arena, argv[3]), out));
    if (w.failure.code) {
        put_text(out, "code", error_name(w.failure.code));
        put_text(out, "error", w.failure.message);
        put_text(out, "hint", w.failure.hint);
    }
    return puts(json_compact(&arena, out)) < 0;
}
