#include "gate/tool/preview.h"
#include "toolsets/roles/check.h"
#include "toolsets/roles/history.h"
#include "toolsets/roles/named_disks.h"
#include "toolsets/roles/named_units.h"
#include "toolsets/roles/outcome.h"
#include "toolsets/roles/risks.h"
#include "toolsets/roles/role_guard.h"
#include "toolsets/roles/roles.h"

struct run_args {
    const struct host *host;
    const char *role_name, *tasks_from;
    const json_t *role_vars;
    struct request request;
    struct words units; /* that the variables name, or that go along with those */
    struct area_guard guard;
};

static bool resolve(struct call *c, void *args)
{
    struct run_args *a = args;

    target_add(c, RESOURCE_HOST, a->host, a->host->name);
    return request_begin(c, a->host, a->role_name, &a->request) &&
           request_admit(c, &a->request, a->tasks_from, a->role_vars) &&
           named_units_resolve(c, &a->request, &a->units) && named_disks_resolve(c, &a->request);
}

static json_t *plan_role(struct call *c, const struct request *r)
{
    json_t *change = plan_change(c, "modify", "role", r->role->name);
    struct ansible_play play = request_play(c, r);

    plan_describe(c, "Run the role %s on %s%s.", r->role->name, r->host->name,
                  play.become ? ", with sudo" : "");
    put_text(change, "folder", r->role->folder);
    put_text(change, "version", role_version(c->arena, r->role));
    put_printf(change, "sha256", "%.16s", r->source.digest);
    if (r->source.includes.count)
        put_words(change, "includes", &r->source.includes);
    plan_rests_on(c, "role", r->role->folder);
    plan_rests_on(c, "role's files", r->source.digest);
    plan_rests_on(c, "become", play.become ? "yes" : "no");
    return change;
}

static bool plan_preview(struct call *c, const struct request *r, json_t *role_change)
{
    struct check check;

    if (r->host->root) {
        put_text(role_change, "preview", "None: no program runs on a folder of files.");
        return true;
    }
    bool is_listed = request_previews_freely(c, r);
    int64_t within_ms = is_listed ? preview_allowance_ms(c) : 0;
    bool freely = within_ms && check_run(c, r, within_ms, &check);
    if (within_ms && !freely &&
        (c->w->failure.code != ERR_TIMEOUT || within_ms >= request_play(c, r).timeout_ms))
        return false;
    work_clear_error(c->w);
    if (!freely && !preview_offer(c)) {
        put_printf(role_change, "preview",
                   "%s The approver can ask for it in a terminal, with `opsgate approve`, or in the console.",
                   is_listed ? "It takes longer than a client waits."
                             : "Not run, since check mode runs the role's code.");
        return true;
    }
    if (!freely && !check_run(c, r, INT64_MAX, &check))
        return false;
    put_printf(role_change, "preview", "Check mode found %zu change%s.", check.findings.count,
               plural(check.findings.count));
    EACH (finding, &check.findings)
        check_show(c, finding,
                   plan_change(c, "modify", finding->path ? "path" : "task",
                               finding->path ? finding->path : finding->task));
    EACH (caveat, &check.caveats)
        plan_warn(c, "%s", *caveat);
    if (freely)
        plan_rests_on(c, "preview", check.state);
    return freely || preview_remember(c, check.state);
}

static bool plan(struct call *c, void *args)
{
    struct run_args *a = args;
    json_t *change = plan_role(c, &a->request);

    plan_reaches_anything(c);
    plan_no_undo(c, "A role has no inverse. Running it with the earlier variables may come close.");
    risks_flag(c, &a->request);
    return role_guard_plan(c, &a->request, &a->units, &a->guard) && plan_preview(c, &a->request, change);
}

/* A preview that the approver asked for is no part of the plan's facts, and binds the run all the same. */
static bool previewed_state_holds(struct call *c, const struct request *r)
{
    const char *seen, *now;

    if (!preview_recall(c, &seen) || (seen && !check_state(c, r, &now)))
        return false;
    return !seen || text_is(seen, now) ||
           fail(c->w, ERR_CONFLICT,
                "%s has changed since the approver saw the preview, so the role was not run." NEXT
                "Ask again for a new plan.",
                r->host->name);
}

static bool apply(struct call *c, struct run_args *a)
{
    struct ansible_play play = request_play(c, &a->request);
    struct ansible_report report;

    if (a->guard.areas && !area_guard_arm(&a->guard))
        return false;
    bool applied = request_run(c, &a->request, &play, area_guard_postpone, &a->guard, &report) &&
                   outcome_tell(c, &a->request, &play, &report);
    struct failure failure = c->w->failure;
    if (area_guard_settle(&a->guard))
        return applied;
    put_text(c->result, "status", "error");
    note(c, "The revert covers only the files that the plan names. The role's other changes stay.");
    if (!applied)
        note(c, "%s", failure.message);
    if (failure.code == ERR_OUTCOME_UNKNOWN)
        c->w->failure.code = ERR_OUTCOME_UNKNOWN;
    return false;
}

static bool run(struct call *c, void *args)
{
    struct run_args *a = args;
    const struct request *r = &a->request;
    struct work aside = {c->arena};

    put_text(c->result, "role", r->role->name);
    put_text(c->result, "host", r->host->name);
    /* As unknown first, which stands if this process dies. */
    if (!previewed_state_holds(c, r) || !history_keep(c, c->w, r, "unknown"))
        return false;
    bool applied = apply(c, a);
    if (!history_keep(c, &aside, r,
                      applied                                     ? "applied"
                      : c->w->failure.code == ERR_OUTCOME_UNKNOWN ? "unknown"
                                                                  : "failed"))
        note(c, "get_role_status will not know how this run ended. %s", aside.failure.message);
    return applied;
}

static struct words secrets(struct arena *a, const struct config *config, const json_t *arguments)
{
    const char *name = get_text(arguments, "role_name");
    struct work lenient = {a};
    struct interface interface = {0};
    json_t *everything = new_object(a), *options = new_object(a);

    /* Under any key, since a call that is refused for a misspelt one is recorded too. */
    EACH_MEMBER (key, value, arguments)
        json_object_update(everything, (json_t *)json_unwrapped(a, value));
    if (!json_object_size(everything))
        return (struct words){0};
    struct places places = places_of(a, config);
    /* The bundled roles are many, and hide none of the others. */
    struct catalog catalog = catalog_read(a, &places, false);
    if (!catalog_exact(&catalog, name))
        catalog = catalog_read(a, &places, true);
    const struct system_role *role =
        name && !syntax_role_name(name) ? catalog_find(&lenient, &catalog, name) : NULL;
    if (role)
        interface_read(&lenient, role, &interface);
    EACH_MEMBER (entry_point, entry, interface.entry_points)
        json_object_update_missing(options, get(entry, "options"));
    json_object_update(options, (json_t *)interface_options(&interface, get_text(arguments, "tasks_from")));
    return variables_secrets(a, everything, options);
}

const struct tool tool_run_system_role = {
    .name = "run_system_role",
    .summary = "Configure a host with an Ansible role. Read get_role_documentation first.",
    .example = "{\"role_name\":\"journald\",\"role_vars\":{\"journald_persistent\":true}}",
    .tier = TIER_RED,
    .traits = TOOL_JOB | TOOL_CANCELLABLE | TOOL_HOOK_TEXT | TOOL_FREE_FORM,
    PARAMS(struct run_args, {ROLE_FIELD(struct run_args)},
           {FIELD(struct run_args, role_vars), .preset = "{}",
            .help = "The role's variables: plain values, no templates."},
           {HOST_FIELD(struct run_args)},
           {FIELD(struct run_args, tasks_from), .syntax = syntax_role_name,
            .help = "An entry point other than main."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .secrets = secrets,
};
