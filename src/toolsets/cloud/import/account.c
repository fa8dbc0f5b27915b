/* The servers that an account at a provider already has. */
#include "toolsets/cloud/import/intake.h"
#include "toolsets/cloud/providers/provider.h"

static const char *without_last_hyphens(struct arena *a, const char *text, size_t limit)
{
    size_t length = MIN(strlen(text), limit);

    while (length && text[length - 1] == '-')
        length--;
    return arena_strndup(a, text, length);
}

const char *name_from_label(struct arena *a, const char *label)
{
    struct buf name = {a};

    for (const char *at = text_lower(a, label); *at; at++)
        if ((*at >= 'a' && *at <= 'z') || (*at >= '0' && *at <= '9'))
            buf_char(&name, *at);
        else if (name.length && (*at == '-' || name.data[name.length - 1] != '-'))
            buf_char(&name, '-');
    const char *plain = without_last_hyphens(a, buf_text(&name), 63);
    return syntax_server_name(plain) ? without_last_hyphens(a, arena_printf(a, "server-%s", plain), 63) : plain;
}

/* Labels may repeat at a provider, and here a name means one machine. */
static void choose_name(struct call *c, const struct intake *in, const struct machine *machine,
                        struct server *server)
{
    server->name = name_from_label(c->arena, machine->name);
    if (intake_has_name(in, server->name) || registry_name_clash(c, &in->registered, server))
        server->name =
            name_from_label(c->arena, arena_printf(c->arena, "%.40s %.20s", server->name, machine->id));
}

static bool is_on_order(const struct intake *in, const struct machine *machine)
{
    return ANY(tag, &machine->tags, lookup_find(&in->registered.orders, *tag));
}

bool intake_from_account(struct call *c, const char *provider, struct intake *in)
{
    struct account *account = account_open(c->w, c->config, provider);
    struct machines machines;

    if (!account || !machine_list(account, NULL, &machines))
        return false;
    EACH (machine, &machines) {
        const char *what = arena_printf(c->arena, "%.80s (%s)", machine->name, machine->id);
        struct server server = {.provider = provider,
                                .id = machine->id,
                                .ip = machine->ip,
                                .region = machine->region,
                                .size = machine->size,
                                .created_ms = machine->created_ms};

        choose_name(c, in, machine, &server);
        if (is_on_order(in, machine))
            intake_skip(in, what,
                        "It belongs to a pending order. server_info with action status completes that record.");
        else if (!machine->ip)
            intake_skip(in, what, "It has no public IPv4 address.");
        else if (text_is(intake_offer(c, in, &server, what), server.name) &&
                 !text_is(server.name, machine->name))
            put_text(in->labels, server.name, machine->name);
    }
    return true;
}
