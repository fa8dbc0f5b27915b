/* The one place where the command line chooses between the gate in this process and one at OPSGATE_URL. */
#include "gate/admin/api.h"

#include "cli/command.h"
#include "http/remote.h"

json_t *cli_admin_in(struct arena *a, struct cli *cli, const char *operation, const json_t *params)
{
    struct work w = {a};
    struct remote remote;

    if (remote_is_set()) {
        struct caller caller = cli_callbacks(cli);

        return remote_open(&w, &remote) ? remote_admin(a, &remote, &caller, operation, params)
                                        : envelope_of_failure(a, &w.failure);
    }
    if (!cli->gate && !cli_open_gate(cli))
        return cli_failure(cli);
    /* In `a`, so that following the log does not pile up memory. */
    struct cli here = *cli;
    here.arena = a;
    struct caller caller = cli_caller(&here);
    return admin_serve(a, cli->gate, &caller, operation, params);
}

json_t *cli_admin(struct cli *cli, const char *operation, const json_t *params)
{
    return cli_admin_in(cli->arena, cli, operation, params);
}

static int pause_changes(struct cli *cli, const json_t *flags)
{
    return cli_finish(cli, cli_admin(cli, "pause", flags));
}

const struct subcommand command_pause = {
    "pause", "Stop every change, until resume", WORDS("reason"),
    FLAGS({"reason", PARAM_TEXT, .help = "Whoever asks for a change is told this."}), pause_changes};

static int resume(struct cli *cli, const json_t *flags)
{
    return cli_finish(cli, cli_admin(cli, "resume", flags));
}

const struct subcommand command_resume = {"resume", "Let changes run again after a pause", .run = resume};
