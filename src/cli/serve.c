#include "http/serve.h"
#include "base/log.h"
#include "base/system/fs.h"
#include "cli/command.h"
#include "config/running.h"
#include "http/remote.h"
#include "mcp/stdio_server.h"

static void say_serving(void *context, const char *url, const char *token)
{
    (void)context, (void)token;
    log_line("Serving MCP at %s/mcp and the console at %s/", url, url);
}

static int serve_stdio(struct cli *cli, bool compact)
{
    struct remote remote;

    if (remote_is_set() ? !remote_open(cli->w, &remote) : !cli_open_gate(cli))
        return cli_fail(cli);
    if (isatty(STDIN_FILENO))
        fputs("opsgate is waiting for an MCP client on standard input. `opsgate connect` sets one up; Ctrl-C "
              "ends this.\n",
              stderr);
    if (!cli->gate) {
        remote_relay(&remote, compact);
        return 0;
    }
    running_announce(cli->arena, &cli->gate->config, RUNNING_STDIO);
    mcp_serve_stdio(cli->gate, &(struct caller){fs_user(cli->arena), cli->gate->config.role, "llm", "stdio"},
                    compact);
    return 0;
}

static int serve(struct cli *cli, const json_t *flags)
{
    struct http_options options = {get_text(flags, "http"), cli->config_file, cli->toolsets,
                                   .ready = say_serving, .compact = get_bool(flags, "compact")};

    if (options.address)
        return http_serve(cli->w, &options) ? 0 : cli_fail(cli);
    cli->json = false; /* standard output belongs to the protocol */
    return serve_stdio(cli, options.compact);
}

const struct subcommand command_serve = {
    "serve", "Serve an MCP client on standard input and output, or many over HTTP", NULL,
    FLAGS(
        {"http", PARAM_TEXT, .help = "ADDR:PORT. Be the shared gate: /mcp, the console and /metrics."},
        {"compact", PARAM_BOOL, .help = "List at most 30 tools, with tool_search and tool_call for the rest."}),
    serve};

static void show_console(void *context, const char *url, const char *token)
{
    struct cli *cli = context;
    json_t *envelope = cli_success(cli, "Open this address and sign in with the token. Ctrl-C ends both.");

    put_text(envelope, "url", url);
    put_text(envelope, "token", token);
    cli_finish(cli, envelope);
    fflush(stdout);
}

static const char *syntax_port(const char *text)
{
    int64_t port;

    return text_to_int(text, &port) && port >= 0 && port <= 65535 ? NULL : "a number from 0 to 65535";
}

static int console(struct cli *cli, const json_t *flags)
{
    struct http_options options = {
        arena_printf(cli->arena, "127.0.0.1:%" PRId64, text_int(get_text(flags, "port"))),
        cli->config_file,
        cli->toolsets,
        true,
        show_console,
        cli};
    struct remote remote;

    if (!remote_is_set())
        return http_serve(cli->w, &options) ? 0 : cli_fail(cli);
    return remote_open(cli->w, &remote)
               ? cli_finish(cli, cli_success(cli, "The shared gate has its own console, at %s/", remote.url))
               : cli_fail(cli);
}

const struct subcommand command_console = {
    "console", "Open the web console on this machine, over the local state", NULL,
    FLAGS({"port", PARAM_INT, .syntax = syntax_port, .help = "On 127.0.0.1. Without it, a free one."}),
    console};
