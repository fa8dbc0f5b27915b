/* Which of the two set-ups this is, and what the shared one still lacks. */
#include "base/system/fs.h"
#include "cli/command.h"
#include "gate/admin/pause.h"
#include "gate/syslog.h"
#include "gate/tool/doctor.h"
#include "store/marks.h"
#include "store/tokens.h"

static void report_pause(struct arena *a, json_t *checks, const json_t *paused)
{
    if (paused)
        doctor_report(checks, "pause", DIAGNOSIS_WARN,
                      arena_printf(a, "%s has paused all changes.", get_text(paused, "by")),
                      "`opsgate resume` ends that.");
}

void doctor_check_remote(struct cli *cli, json_t *checks)
{
    struct arena *a = cli->arena;
    const json_t *status = cli_admin(cli, "status", NULL);

    if (envelope_error(status)) {
        doctor_report(checks, "gate", DIAGNOSIS_FAIL, get_text(status, "error"), get_text(status, "hint"));
        return;
    }
    doctor_report(checks, "set-up", DIAGNOSIS_OK,
                  arena_printf(a, "Shared: the gate at %s holds the keys, and this account has only a token.",
                               env_value("OPSGATE_URL")),
                  NULL);
    bool approver = get_bool(status, "approver");
    doctor_report(checks, "token", approver ? DIAGNOSIS_WARN : DIAGNOSIS_OK,
                  arena_printf(a, "%s, role %s, %s.", get_text(status, "principal"), get_text(status, "role"),
                               approver ? "an approver" : "no approver"),
                  approver ? "Keep this token away from any model that has a shell here." : NULL);
    report_pause(a, checks, get(status, "paused"));
    const json_t *config = cli_admin(cli, "config", NULL);
    EACH_ITEM (gate, get(config, "outdated"))
        doctor_report(checks, "running gate", DIAGNOSIS_WARN, get_text(gate, "problem"), get_text(gate, "fix"));
}

static void report_shared(struct cli *cli, json_t *checks, const struct console *console, size_t approvers)
{
    struct arena *a = cli->arena;

    if (console->shared)
        doctor_report(checks, "set-up", DIAGNOSIS_OK,
                      arena_printf(a,
                                   "Shared: the gate at %s runs as %s. That holds while no model has a shell "
                                   "as that user or as root.",
                                   console->url, fs_user(a)),
                      NULL);
    else
        doctor_report(checks, "set-up", DIAGNOSIS_WARN,
                      "Shared: there are tokens, but the gate does not run now.",
                      "Start it with `opsgate serve --http ADDR:PORT`.");
    if (!approvers)
        doctor_report(checks, "approvers", DIAGNOSIS_WARN,
                      "No token is an approver, so nobody can approve in the console.",
                      "opsgate token add NAME --role admin --approver");
}

void doctor_check_setup(struct cli *cli, json_t *checks)
{
    struct work w = {cli->arena};
    struct store *store = cli->gate->store;
    struct console console = {0};
    struct tokens tokens = {0};
    size_t valid = 0, approvers = 0;
    json_t *paused = NULL;

    /* A state that cannot be read has a check of its own, and tells nothing of the set-up. */
    if (!consoles_find(&w, store, &console) || !tokens_list(&w, store, &tokens) ||
        !pause_state(&w, store, &paused))
        return;
    if (!syslog_forward(&w, cli->gate))
        doctor_report_failure(checks, "syslog", &w);
    EACH (token, &tokens)
        if (text_is(token_state(token), "valid")) {
            valid++;
            approvers += token->approver;
        }
    report_pause(cli->arena, checks, paused);
    if (console.shared || valid)
        report_shared(cli, checks, &console, approvers);
    else
        doctor_report(
            checks, "set-up", DIAGNOSIS_WARN,
            arena_printf(
                cli->arena,
                "Personal: a model that also has a shell as %s has its keys and can run `opsgate approve`.",
                fs_user(cli->arena)),
            "Give the model no shell as this user, and do not let the client answer its own dialogs; or run "
            "`opsgate serve --http` under an account of its own.");
}
