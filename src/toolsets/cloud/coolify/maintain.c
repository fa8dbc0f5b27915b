/* server_maintain: update, restart, and both in turn. */
#include "host/boot.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/update.h"
#include "toolsets/cloud/providers/provider.h"
#include "toolsets/cloud/targets.h"

struct maintain_args {
    const char *action, *server;
    bool skipReboot;

    const struct server *found;
    bool updates, reboots;
    struct account *account; /* NULL when the provider is not asked */
    struct coolify_update update;
    const char *detail; /* what the latest step saw */
};

static bool resolve(struct call *c, void *args)
{
    struct maintain_args *a = args;

    a->updates = !text_is(a->action, "restart");
    /* A server that lets nobody in needs a restart most. */
    if (!(a->found = server_resolve(c, a->server, a->updates ? SERVER_BY_SSH : SERVER_BY_SSH_IF_UP)))
        return false;
    bool is_whole = text_is(a->action, "maintain"), is_manual = server_is_manual(a->found);
    a->reboots = is_whole ? !a->skipReboot && !is_manual : !a->updates;
    return a->updates ? server_needs_coolify(c, a->found, a->action)
                      : server_needs_provider(c, a->found, a->action);
}

static bool plan_with_provider(struct call *c, struct maintain_args *a)
{
    struct machine machine;

    if (!(a->account = account_open(c->w, c->config, a->found->provider)) ||
        !machine_get(a->account, a->found->id, &machine))
        return false;
    const struct provider *provider = account_provider(a->account);
    server_target_label(c, a->found, machine.name);
    if (machine.state == MACHINE_OFF)
        plan_block(c, "%s is %s. Power it on at %s first.", a->found->name, machine.status, provider->title);
    if (!a->found->host)
        plan_block(c, "No address of %s is known yet. server_info with action status asks for it.",
                   a->found->name);
    else if (machine.ip && !text_is(machine.ip, a->found->ip))
        plan_block(c,
                   "%s has its server %s at %s, and the record says %s. server_info with action status renews "
                   "the record.",
                   provider->title, machine.id, machine.ip, a->found->ip);
    if (a->reboots) {
        plan_change(c, "modify", "server", a->found->name);
        plan_warn(c, "Everything on %s is down until it has booted.", a->found->name);
    }
    if (a->reboots && provider->reboots_hard)
        plan_warn(c, "%s's reboot is hard, like a reset button: what is not yet on disk is lost.",
                  provider->title);
    return true;
}

static bool plan(struct call *c, void *args)
{
    struct maintain_args *a = args;
    const char *name = a->found->name;

    plan_no_undo(c, a->updates ? "An update cannot be taken back." : "A reboot cannot be taken back.");
    if (!text_is(a->action, "update") && !server_is_manual(a->found) && !plan_with_provider(c, a))
        return false;
    if (!a->updates) {
        plan_describe(c, "Reboot %s through %s.", name, a->found->provider);
        return true;
    }
    a->update = (struct coolify_update){a->found->host};
    if (!coolify_update_plan(c, &a->update))
        return false;
    plan_describe(c, "Update Coolify on %s to %s%s.", name,
                  a->update.version ? a->update.version : "its newest version",
                  a->reboots ? ", then reboot the server if Coolify is healthy" : "");
    return true;
}

static bool check_status(struct call *c, struct maintain_args *a)
{
    struct machine machine;

    if (!machine_get(a->account, a->found->id, &machine))
        return false;
    a->detail = "The server is running.";
    return machine.state == MACHINE_UP ||
           fail(c->w, ERR_PRECONDITION_FAILED,
                "%s is %s, so nothing was changed." NEXT "Try again once it is running.", a->found->name,
                machine.status);
}

static bool update(struct call *c, struct maintain_args *a)
{
    return coolify_update_run(c, &a->update, &a->detail);
}

static bool check_health(struct call *c, struct maintain_args *a)
{
    bool healthy = coolify_await_health(c, a->found->host);

    put_text(c->result, "coolifyStatus", healthy ? "running" : "not reachable");
    a->detail = "Coolify is healthy.";
    return healthy;
}

static bool reboot_server(struct call *c, struct maintain_args *a)
{
    const struct provider *provider = account_provider(a->account);
    struct boot_mark mark = boot_mark(c->arena, a->found->host);
    struct machine machine;

    /* A courtesy to the disks; a server that does not answer is reset all the same. */
    if (provider->reboots_hard && mark.id)
        host_must(&(struct work){c->arena}, a->found->host, &(struct command){WORDS("sync")}, NULL);
    progress(c, -1, "Rebooting %s", a->found->name);
    if (!machine_reboot(a->account, a->found->id, &machine))
        return false;
    put_text(c->result, "finalStatus", machine.status);
    a->detail = arena_printf(c->arena, "%s has rebooted%s, and answers over SSH.", a->found->name,
                             provider->reboots_hard ? " (a hard reset)" : "");
    return boot_await_new(c->w, a->found->host, &mark,
                          config_number(c->config, "cloud", "reboot_timeout", 600000));
}

static bool run_update(struct call *c, struct maintain_args *a)
{
    if (!update(c, a))
        return false;
    const char *versions = a->detail;
    if (!check_health(c, a))
        return fail(c->w, c->w->failure.code, "%s %s" NEXT "%s", versions, c->w->failure.message,
                    c->w->failure.hint);
    say(c, "%s It is healthy.", versions);
    return true;
}

static bool run_restart(struct call *c, struct maintain_args *a)
{
    if (!reboot_server(c, a))
        return false;
    const char *rebooted = a->detail;
    say(c, "%s", rebooted);
    /* The reboot was what was asked for, and a caller that saw a failure would repeat it. */
    if (!server_is_bare(a->found) && !check_health(c, a))
        note(c, "%s", work_clear_error(c->w));
    return true;
}

static bool run_all(struct call *c, struct maintain_args *a)
{
    const char *manual = a->account ? NULL : "A manual server has no id at its provider.";
    const char *no_reboot = a->skipReboot ? "skipReboot is set." : manual;
    const struct {
        const char *name;
        bool (*take)(struct call *c, struct maintain_args *a);
        const char *why_skipped;
    } steps[] = {
        {"Status Check", check_status, manual},   {"Coolify Update", update},
        {"Health Check", check_health},           {"Reboot", reboot_server, no_reboot},
        {"Final Check", check_health, no_reboot},
    };
    int64_t succeeded = 0, skipped = 0;
    const char *failed_step = NULL;

    put_text(c->result, "provider", a->found->provider);
    for (size_t i = 0; i < COUNT(steps); i++) {
        json_t *row = push_object(put_array(c->result, "steps"));

        put_int(row, "step", (int64_t)i + 1);
        put_text(row, "name", steps[i].name);
        if (failed_step || steps[i].why_skipped) {
            skipped++;
            put_text(row, "status", "skipped");
            put_text(row, "detail", failed_step ? "An earlier step failed." : steps[i].why_skipped);
        } else if (steps[i].take(c, a)) {
            succeeded++;
            put_text(row, "status", "success");
            put_text(row, "detail", a->detail);
        } else {
            failed_step = steps[i].name;
            put_text(row, "status", "failure");
            put_text(row, "error", c->w->failure.message);
            put_text(row, "hint", c->w->failure.hint);
        }
    }
    json_t *summary = put_object(c->result, "summary");
    put_int(summary, "total", COUNT(steps));
    put_int(summary, "success", succeeded);
    put_int(summary, "failure", failed_step != NULL);
    put_int(summary, "skipped", skipped);
    if (failed_step)
        return fail(c->w, c->w->failure.code, "The maintenance stopped at the step %s. %s" NEXT "%s",
                    failed_step, c->w->failure.message, c->w->failure.hint);
    say(c, "Coolify on %s is updated and healthy%s.", a->found->name,
        a->reboots ? ", also after a reboot" : ". The server was not rebooted");
    return true;
}

/* Each step checks its own effect, since the next one must not start without it. */
static bool run(struct call *c, void *args)
{
    struct maintain_args *a = args;
    bool done = text_is(a->action, "update") ? run_update(c, a)
                : a->updates                 ? run_all(c, a)
                                             : run_restart(c, a);

    if (text_is(get_text(c->result, "coolifyStatus"), "not reachable"))
        suggest(c, "See why Coolify is not healthy", "server_logs",
                WORDS("action", "logs", "server", a->found->name));
    return done;
}

const struct tool tool_server_maintain = {
    .name = "server_maintain",
    .summary = "Update Coolify, reboot a Coolify or bare server, or both (maintain), and check the effect.",
    .example = "{\"action\":\"update\",\"server\":\"web-1\"}",
    .actions = (const struct action[]){{"update", TIER_RED, .traits = TOOL_JOB},
                                       {"restart", TIER_RED, .traits = TOOL_JOB | TOOL_DESTROYS},
                                       {"maintain", TIER_RED, .traits = TOOL_JOB | TOOL_DESTROYS},
                                       {0}},
    .traits = TOOL_RUN_VERIFIES,
    .hints = &hints_of_upkeep,
    PARAMS(struct maintain_args,
           {FIELD(struct maintain_args, action), .required = true, .help = "On bare, only restart."},
           {SERVER_FIELD(struct maintain_args)},
           {FIELD(struct maintain_args, skipReboot), .aliases = WORDS("skip_reboot"), .help = "For maintain."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
};
