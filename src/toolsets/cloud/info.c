#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/servers.h"

struct info_args {
    const char *action;
    int64_t offset;
};

static bool list(struct call *c, void *args)
{
    const struct info_args *a = args;
    json_t *rows = new_array(c->arena);
    struct servers servers;

    if (!servers_visible(c, &servers))
        return false;
    EACH (server, &servers)
        server_describe(c->arena, server, push_object(rows));
    say(c, "%zu server%s registered.", servers.count, plural(servers.count));
    result_page(c, "servers", rows, a->offset, 0);
    return true;
}

const struct tool tool_server_info = {
    .name = "server_info",
    .summary = "List cloud servers, Coolify or bare.",
    .example = "{\"action\":\"list\"}",
    .tier = TIER_GREEN,
    .hints = &hints_of_a_read,
    PARAMS(
        struct info_args,
        {FIELD(struct info_args, action), .required = true, .choices = WORDS("list"), .help = "What to show."},
        {OFFSET_FIELD(struct info_args)}),
    .run = list,
};
