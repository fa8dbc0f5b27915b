#include "store/alerts.h"

#include "gate/tool/caller.h"
#include "gate/tool/inventory.h"
#include "gate/tool/plan.h"
#include "gate/tool/protection.h"
#include "gate/tool/registry.h"
#include "toolsets/linux/linux.h"

struct list_args {
    const char *host, *since, *severity_min;
    int64_t offset;
};

struct inventories {
    struct inventory known, asked;
};

/* No check will ever clear the alerts of such a host. In doubt it has not left. */
static bool has_left(struct call *c, const char *name, struct inventories *all)
{
    /* On a shared store, that is another gate's own machine. */
    if (config_host(c->config, name) || text_starts(name, "local@"))
        return false;
    if (!all->known.hosts.count)
        all->known = inventory_list(c->w, c->gate, INVENTORY_KNOWN);
    if (hosts_find(&all->known.hosts, name))
        return false;
    if (!all->asked.hosts.count)
        all->asked = inventory_list(c->w, c->gate, INVENTORY_ASKED);
    return !all->asked.gaps.count && !hosts_find(&all->asked.hosts, name);
}

static bool list_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    const struct host *host = a->host ? inventory_host(c->w, c->gate, a->host) : NULL;
    json_t *rows = new_array(c->arena);
    struct inventories all = {0};

    if (a->host && !host)
        return fail(c->w, ERR_NOT_FOUND,
                    "There is no host %s." NEXT "Leave it out to see the alerts of all hosts.", a->host);
    json_t *alerts = alerts_find(c->w, c->store, host ? host->name : NULL, moment_ms(a->since),
                                 text_is(a->severity_min, "crit"));
    if (!alerts)
        return false;
    EACH_ITEM (alert, alerts)
        if (!name_is_hidden(c, RESOURCE_HOST, get_text(alert, "host")) &&
            !has_left(c, get_text(alert, "host"), &all))
            json_array_append(rows, alert);
    say(c, "%zu alert%s, as of each host's last health_run_check.", json_array_size(rows),
        plural(json_array_size(rows)));
    result_page(c, "alerts", rows, a->offset, 0);
    return true;
}

const struct tool tool_health_get_alerts = {
    .name = "health_get_alerts",
    .summary = "List earlier findings that have not cleared.",
    .example = "{\"severity_min\":\"crit\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args,
           {HOST_FIELD(struct list_args), .names = RESOURCE_HOST, .help = "Default: all hosts."},
           {FIELD(struct list_args, since), .syntax = syntax_moment, .help = "ISO time, or an age: 2h."},
           {FIELD(struct list_args, severity_min), .choices = WORDS("warn", "crit"), .preset = "warn",
            .help = "This and worse."},
           {OFFSET_FIELD(struct list_args)}),
    .run = list_run,
};

struct acknowledge_args {
    const char *alert_id;
    json_t *alert;
};

static bool acknowledge_resolve(struct call *c, void *args)
{
    struct acknowledge_args *a = args;

    target_add(c, RESOURCE_OTHER, NULL, a->alert_id)->scope = "alerts";
    if (!alerts_get(c->w, c->store, a->alert_id, &a->alert))
        return false;
    return !name_is_hidden(c, RESOURCE_HOST, get_text(a->alert, "host")) ||
           fail(c->w, ERR_NOT_FOUND,
                "There is no alert %s on the hosts that you may see." NEXT
                "health_get_alerts shows those that stand.",
                a->alert_id);
}

static bool acknowledge_plan(struct call *c, void *args)
{
    const struct acknowledge_args *a = args;

    plan_describe(c, "Acknowledge the alert %s of %s.", get_text(a->alert, "check_id"),
                  get_text(a->alert, "host"));
    plan_change(c, "modify", "alert", a->alert_id);
    plan_no_undo(c, "It stays acknowledged until it clears or turns critical.");
    if (get_bool(a->alert, "acknowledged"))
        plan_nothing_to_do(c, "%s has acknowledged it already.", get_text(a->alert, "acknowledged_by"));
    return true;
}

static bool acknowledge_run(struct call *c, void *args)
{
    return alerts_acknowledge(c->w, c->store, ((struct acknowledge_args *)args)->alert_id,
                              c->caller->principal);
}

static bool acknowledge_verify(struct call *c, void *args)
{
    struct acknowledge_args *a = args;

    if (!alerts_get(c->w, c->store, a->alert_id, &a->alert))
        return false;
    say(c, "The alert is acknowledged.");
    put(c->result, "alert", a->alert);
    return get_bool(a->alert, "acknowledged") ||
           fail(c->w, ERR_FAILED, "The alert turned critical meanwhile." NEXT "Look at it again.");
}

const struct tool tool_health_acknowledge_alert = {
    .name = "health_acknowledge_alert",
    .summary = "Mark an alert as seen.",
    .example = "{\"alert_id\":\"9c1e52d44a7b0b9f\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_WHILE_PAUSED,
    PARAMS(struct acknowledge_args,
           {FIELD(struct acknowledge_args, alert_id), .required = true, .help = "From health_get_alerts."}),
    .resolve = acknowledge_resolve,
    .plan = acknowledge_plan,
    .run = acknowledge_run,
    .verify = acknowledge_verify,
};
