#include "mcp/stdio_server.h"

#include "mcp/server.h"
#include "mcp/stdio_lines.h"

struct client {
    struct mcp_session session;
    struct mcp_link link;
};

static void send_message(void *context, const json_t *message)
{
    (void)context;
    stdio_send(message);
}

static void respond(struct mcp_request *request, const json_t *response)
{
    if (response)
        stdio_send(response);
    mcp_release(request);
}

static void serve(void *request)
{
    respond(request, mcp_serve(request));
}

static void take_line(void *context, struct bytes line, struct workers *workers)
{
    struct client *client = context;
    struct mcp_request *request = mcp_accept(&client->session, line, client->link);

    if (!mcp_may_block(request))
        serve(request);
    else if (!workers_submit(workers, serve, request))
        respond(request, mcp_turn_away(request));
}

static void close_session(void *client)
{
    mcp_session_close(&((struct client *)client)->session);
}

void mcp_serve_stdio(const struct gate *gate, const struct caller *caller, bool compact)
{
    struct client client = {.link = {send_message, .gate = gate, .caller = caller, .compact = compact}};

    mcp_session_init(&client.session);
    client.session.may_elicit = !json_is_false(get(get(gate->config.settings, "approval"), "elicit"));
    stdio_read_lines(&(struct line_handler){take_line, close_session, &client});
}
