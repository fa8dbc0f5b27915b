/* The process of a job. The one that the gate started ends as soon as its detached child has taken the job
 * over. */
#include "cli/command.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static void detach(void *context)
{
    int *taken_over = context;
    SCOPED(fd_done) int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (int stream = 0; stream < 3; stream++)
        dup2(nowhere, stream);
    if (write(*taken_over, "", 1) == 1)
        fd_done(taken_over);
}

static int run_job(struct cli *cli, const json_t *flags)
{
    int taken_over[2];
    pid_t child = pipe2(taken_over, O_CLOEXEC) == 0 ? fork() : -1;
    char byte;

    if (child < 0) {
        perror("opsgate: cannot start a job");
        return 1;
    }
    close(taken_over[child > 0]);
    if (child > 0)
        return read(taken_over[0], &byte, 1) == 1 ? 0 : 1;
    setsid();
    prctl(PR_SET_NAME, "opsgate-job");
    return cli_open_gate(cli) && gate_run_job(cli->w, cli->gate, get_text(flags, "id"), detach, &taken_over[1])
               ? 0
               : cli_fail(cli);
}

const struct subcommand command_run_job = {"run-job", NULL, WORDS("id"),
                                           FLAGS({"id", PARAM_TEXT, .required = true}), run_job};
