#include "base/fs.h"
#include "cli/command.h"
#include "mcp/stdio_server.h"

static int serve(struct cli *cli, const json_t *flags)
{
    (void)flags;
    cli->json = false; /* standard output belongs to the protocol */
    if (!cli_open_gate(cli))
        return cli_fail(cli);
    if (isatty(STDIN_FILENO))
        fputs("opsgate is waiting for an MCP client on standard input. `opsgate connect` sets one up; Ctrl-C "
              "ends this.\n",
              stderr);
    mcp_serve_stdio(cli->gate, &(struct caller){fs_user(cli->arena), cli->gate->config.role, "llm", "stdio"});
    return 0;
}

const struct subcommand command_serve = {"serve", "Serve an MCP client on standard input and output",
                                         .run = serve};
