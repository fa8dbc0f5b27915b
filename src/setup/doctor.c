#include "gate/tool/doctor.h"
#include "config/running.h"
#include "setup/doctor_entries.h"

#include "base/workers.h"
#include "cli/command.h"
#include "gate/tool/inventory.h"
#include "http/remote.h"
#include "redact/redact.h"
#include "store/audit/audit.h"
#include "transport/shell/survey.h"

#include <sys/stat.h>

struct visit {
    const struct config *config;
    const struct host *host;
    json_t *checks, *matched;
};

static bool check_key(struct work *w, const struct host *host)
{
    struct stat seen;

    if (host->identity && (stat(host->identity, &seen) < 0 || access(host->identity, R_OK) < 0))
        return fail(w, ERR_UNAVAILABLE,
                    "Its key %s cannot be read: %s." NEXT "Correct identity in this host's settings.",
                    host->identity, strerror(errno));
    return true;
}

static bool check_host(struct work *w, const struct host *host, const char *name, json_t *checks)
{
    struct output said;

    if (host->root) {
        if (!survey_take(survey_new(w, host), 0))
            return false;
        doctor_report(checks, name, DIAGNOSIS_OK,
                      arena_printf(w->arena, "Files under %s; reads and dry runs only.", host->root), NULL);
        return true;
    }
    if (!check_key(w, host) || !host_must(w, host, &(struct command){.script = doctor_host_sh}, &said))
        return false;
    struct words lines = text_split(w->arena, said.out.data, "\n");
    if (lines.count < 2)
        return fail(w, ERR_FAILED,
                    "Its shell gave a strange answer." NEXT "Check that sh on the host is a POSIX shell.");
    if (lines.count > 2)
        return fail(w, ERR_UNSUPPORTED,
                    "It lacks %s." NEXT "Install coreutils, findutils and grep there, or busybox.",
                    words_join(w->arena, &(struct words){lines.items + 2, lines.count - 2}, ", "));
    bool is_root = text_is(lines.items[0], "root");
    doctor_report(checks, name, is_root ? DIAGNOSIS_OK : DIAGNOSIS_WARN,
                  arena_printf(w->arena, "Works as %s, %s systemd.", lines.items[0],
                               text_is(lines.items[1], "systemd") ? "with" : "without"),
                  is_root ? NULL : "Most changes and some logs need root: set sudo: true for this host.");
    return true;
}

static void visit_host(void *argument)
{
    SCOPED(arena_done) struct arena arena = {0};
    const struct visit *visit = argument;
    struct work w = {&arena};
    const char *name = arena_printf(&arena, "host %s", visit->host->name);

    if (!check_host(&w, visit->host, name, visit->checks) ||
        !doctor_look_for_entries(&w, visit->config, visit->host, visit->matched))
        doctor_report_failure(visit->checks, name, &w);
    hosts_hang_up(0);
}

static void check_hosts(struct cli *cli, json_t *checks)
{
    struct inventory all = inventory_list(cli->w, cli->gate, INVENTORY_ASKED);
    const struct hosts *hosts = &all.hosts;
    struct visit *visits = arena_alloc(cli->arena, hosts->count * sizeof *visits);
    struct workers *pool = workers_new(16, hosts->count);

    for (size_t i = 0; i < hosts->count; i++) {
        visits[i] =
            (struct visit){&cli->gate->config, &hosts->items[i], new_array(cli->arena), new_object(cli->arena)};
        if (!workers_submit(pool, visit_host, &visits[i]))
            visit_host(&visits[i]);
    }
    workers_end(pool);
    json_t *matched = new_object(cli->arena);
    for (size_t i = 0; i < hosts->count; i++) {
        json_array_extend(checks, visits[i].checks);
        json_object_update_recursive(matched, visits[i].matched);
    }
    doctor_check_entries(cli->arena, &cli->gate->config, hosts, matched, checks);
    EACH (gap, &all.gaps)
        doctor_report(checks, "inventory", DIAGNOSIS_WARN, *gap, "See that toolset's own checks.");
}

static void check_state(struct cli *cli, json_t *checks)
{
    struct chain chain;

    if (store_check(cli->w, cli->gate->store) && audit_verify(cli->w, cli->gate->store, NULL, &chain))
        doctor_report(checks, "state", DIAGNOSIS_OK,
                      arena_printf(cli->arena, "%s is writable, and its %" PRId64 " records verify.",
                                   store_place(cli->gate->store), chain.records),
                      NULL);
    else
        doctor_report_failure(checks, "state", cli->w);
}

static void check_approval(struct cli *cli, json_t *checks)
{
    const struct config *config = &cli->gate->config;
    const char *hook = config->approval.hook;
    struct stat seen;

    if (hook && (stat(hook, &seen) < 0 || access(hook, X_OK) < 0))
        doctor_report(checks, "hook", DIAGNOSIS_FAIL,
                      arena_printf(cli->arena, "%s cannot be run (%s), so every change is blocked.", hook,
                                   strerror(errno)),
                      "Correct approval.hook, and make it executable.");
    else if (hook)
        doctor_report(checks, "hook", seen.st_mode & S_IWOTH ? DIAGNOSIS_FAIL : DIAGNOSIS_OK, hook,
                      seen.st_mode & S_IWOTH ? "Anyone may rewrite it. Run chmod o-w on it." : NULL);
    if (config->approval.by == APPROVAL_CHAT)
        doctor_report(checks, "approval", DIAGNOSIS_WARN,
                      "By chat: the model's word that you agreed is enough.",
                      "Set approval.by to human for changes that matter.");
    else
        doctor_report(checks, "approval", DIAGNOSIS_OK,
                      config->approval.by == APPROVAL_HOOK ? "By the hook." : "By a person.", NULL);
}

static void check_toolsets(struct cli *cli, json_t *checks)
{
    for (const struct toolset *const *toolset = cli->toolsets; *toolset; toolset++) {
        bool on = false;

        for (const struct toolset *const *active = cli->gate->toolsets; *active; active++)
            on |= *active == *toolset;
        if ((*toolset)->doctor)
            (*toolset)->doctor(cli->w, &cli->gate->config, on, checks);
    }
}

static void check_here(struct cli *cli, json_t *checks)
{
    const struct config *config = &cli->gate->config;

    doctor_report(checks, "config", DIAGNOSIS_OK,
                  arena_printf(cli->arena, "%s; role %s%s%s.",
                               config->file ? config->file : "No file, so the defaults apply",
                               role_name(config->role), config->read_only ? ", read-only" : "",
                               config->safe_mode ? ", safe mode" : ""),
                  NULL);
    struct outdated_gates outdated = running_outdated(cli->arena, config);
    EACH (gate, &outdated)
        doctor_report(checks, "running gate", DIAGNOSIS_WARN, gate->problem, gate->fix);
    check_state(cli, checks);
    check_approval(cli, checks);
    doctor_check_setup(cli, checks);
    check_hosts(cli, checks);
    check_toolsets(cli, checks);
}

static int doctor(struct cli *cli, const json_t *flags)
{
    json_t *checks = new_array(cli->arena);
    size_t failed = 0;

    (void)flags;
    if (remote_is_set())
        doctor_check_remote(cli, checks);
    else if (cli_open_gate(cli))
        check_here(cli, checks);
    else
        return cli_fail(cli);
    EACH_ITEM (check, checks)
        failed += text_is(get_text(check, "status"), "FAIL");
    if (failed)
        work_fail(cli->w, ERR_FAILED, NULL, "%zu check%s failed." NEXT "Each says how to fix it.", failed,
                  plural(failed));
    json_t *envelope =
        failed ? envelope_of_failure(cli->arena, &cli->w->failure) : cli_success(cli, "opsgate is ready.");
    put(envelope, "checks", checks);
    redact_json(envelope);
    return cli_finish(cli, envelope);
}

const struct subcommand command_doctor = {
    "doctor", "Check the config, the state, each host and each credential", .run = doctor};
