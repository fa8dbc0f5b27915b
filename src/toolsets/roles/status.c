#include "base/lookup.h"
#include "redact/known_secrets.h"
#include "toolsets/roles/check.h"
#include "toolsets/roles/history.h"
#include "toolsets/roles/roles.h"

struct status_args {
    const struct host *host;
    const char *role_name;
    bool check_drift;
    struct request request;
    json_t *applied, *attempt;
    const char *obstacle; /* why the approved variables can no longer be checked */
};

static bool checks(const struct status_args *a)
{
    return a->applied && a->check_drift && !a->obstacle;
}

static bool resolve(struct call *c, void *args)
{
    struct status_args *a = args;
    struct request *r = &a->request;

    if (!request_begin(c, a->host, a->role_name, r) || !history_last(c, r, true, &a->applied) ||
        !history_last(c, r, false, &a->attempt))
        return false;
    if (checks(a) && !request_admit(c, r, get_text(a->applied, "entry_point"), get(a->applied, "role_vars"))) {
        if (c->w->failure.code == ERR_PERMISSION_DENIED)
            return false;
        a->obstacle = work_clear_error(c->w);
    }
    if (checks(a))
        target_add(c, RESOURCE_OTHER, a->host, "ansible");
    else
        call_only_reads(c);
    return true;
}

static bool role_has_changed(const struct status_args *a)
{
    return !text_is(a->request.source.digest, get_text(a->applied, "role_digest"));
}

static bool plan(struct call *c, void *args)
{
    const struct status_args *a = args;
    const struct request *r = &a->request;

    plan_describe(c, "Run %s on %s in check mode, with the variables of plan %s.", r->role->name, a->host->name,
                  get_text(a->applied, "plan_id"));
    plan_change(c, "no-op", "role", r->role->name);
    plan_no_undo(c, "Check mode changes nothing, but for tasks that the role exempts from it.");
    plan_rests_on(c, "role's files", r->source.digest);
    plan_rests_on(c, "variables", get_text(a->applied, "plan_id"));
    if (role_has_changed(a) && !request_previews_freely(c, r))
        plan_raise(c, TIER_RED,
                   "The role's files have changed since that run was approved, and check mode runs them.");
    return true;
}

/* Also those that were secret when it ran: the spec may have lost a `no_log` since, or be unreadable. */
static struct words secrets_of(struct arena *a, const struct system_role *role, const json_t *run)
{
    struct words then = get_words(a, run, "secrets");
    struct word_set all = set_of(a, &then);
    struct interface interface;

    interface_read(&(struct work){a}, role, &interface);
    struct words now = variables_secrets(a, get(run, "role_vars"),
                                         interface_options(&interface, get_text(run, "entry_point")));
    EACH (secret, &now)
        set_add(a, &all, *secret);
    return all.words;
}

static void put_run(struct call *c, const struct request *r, const char *key, const json_t *run)
{
    if (!run)
        return;
    json_t *shown = keep(c->arena, json_deep_copy(run));
    known_secrets_mask_json(get(shown, "role_vars"), &r->secrets);
    json_object_del(shown, "role_digest");
    json_object_del(shown, "secrets");
    put(c->result, key, shown);
}

static bool put_drift(struct call *c, const struct status_args *a)
{
    const char *role = a->request.role->name, *host = a->host->name;
    struct check check;

    if (!check_run(c, &a->request, INT64_MAX, &check))
        return false;
    size_t count = check.findings.count;
    json_t *drift = put_array(c->result, "drift");
    struct buf diff = {c->arena};
    EACH (finding, &check.findings) {
        json_t *row = push_object(drift);

        put_text(row, "path", finding->path);
        check_show(c, finding, row);
        buf_add(&diff, get(row, "diff") ? get_text(row, "diff") : "");
        json_object_del(row, "diff");
    }
    put_text(c->result, "diff", diff.length ? diff.data : NULL);
    EACH (caveat, &check.caveats)
        note(c, "%s", *caveat);
    if (role_has_changed(a))
        note(c, "The role's files have changed since it was applied, which may itself be the drift.");
    put_text(c->result, "state", count ? "drifted" : check.conclusive ? "in_sync" : "unknown");
    if (count)
        say(c, "%s has drifted from %s: applying it again would make %zu change%s.", host, role, count,
            plural(count));
    else if (check.conclusive)
        say(c, "%s is as %s left it.", host, role);
    else
        say(c, "Check mode found no drift from %s on %s, but could not check everything.", role, host);
    return true;
}

static bool run(struct call *c, void *args)
{
    struct status_args *a = args;
    struct request *r = &a->request;

    r->secrets = secrets_of(c->arena, r->role, a->applied);
    put_text(c->result, "role", r->role->name);
    put_text(c->result, "host", a->host->name);
    put_text(c->result, "state", a->applied ? "unknown" : "never_applied");
    put_bool(c->result, "changed", false);
    put_run(c, r, "last_run", a->applied);
    put_run(c, r, "later_attempt", a->attempt);
    if (a->attempt)
        note(c, "The latest run, plan %s, was not seen to succeed, and may be partly applied.",
             get_text(a->attempt, "plan_id"));
    if (checks(a))
        return put_drift(c, a);
    if (a->applied)
        say(c, "%s was applied on %s at %s. Drift was not checked.%s%s", r->role->name, a->host->name,
            get_text(a->applied, "time"), a->obstacle ? " " : "", a->obstacle ? a->obstacle : "");
    else
        say(c, "opsgate has never applied %s on %s, so there are no approved variables to check it with.",
            r->role->name, a->host->name);
    return true;
}

const struct tool tool_get_role_status = {
    .name = "get_role_status",
    .summary = "Show a role's last applied run on a host, and the drift since.",
    .example = "{\"role_name\":\"journald\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_JOB | TOOL_CANCELLABLE | TOOL_MAY_READ | TOOL_FREE_FORM,
    PARAMS(struct status_args, {ROLE_FIELD(struct status_args)}, {HOST_FIELD(struct status_args)},
           {FIELD(struct status_args, check_drift), .preset = "true", .help = "Runs it in check mode."}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
};
