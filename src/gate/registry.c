/* Which tools there are, which are on, and which a role is offered. */
#include "config/shared.h"
#include "gate/admin/fleet.h"
#include "gate/describe.h"
#include "gate/protect/protect.h"
#include "gate/steps.h"
#include "gate/tool/inventory.h"
#include "redact/own_secrets.h"

static bool is_on(struct arena *a, const struct config *config, const struct toolset *toolset)
{
    struct words chosen = get_words(a, config->settings, "toolsets");

    if (get(config->settings, "toolsets"))
        return words_have(&chosen, toolset->name);
    return !toolset->detect || toolset->detect(a, config);
}

static void take_toolsets(struct arena *a, struct gate *gate, const struct toolset *const toolsets[], bool all)
{
    struct {
        const struct toolset **items;
        size_t count;
    } on = {0};

    gate->all_toolsets = toolsets;
    for (; *toolsets; toolsets++) {
        bool wanted = all || (*toolsets)->always_on || is_on(a, &gate->config, *toolsets);

        for (const struct tool *const *tool = (*toolsets)->tools; *tool; tool++)
            *PUSH(a, &gate->tools) =
                (struct registered_tool){*tool, *toolsets, wanted && !((*tool)->traits & TOOL_SET_UP)};
        if (wanted)
            *PUSH(a, &on) = *toolsets;
    }
    EACH (toolset, &on)
        EACH (entry, &gate->tools)
            if (!entry->on && (*toolset)->borrows && text_in(entry->tool->name, (*toolset)->borrows))
                *entry = (struct registered_tool){entry->tool, *toolset, true};
    *PUSH(a, &on) = NULL;
    gate->toolsets = on.items;
}

struct gate *gate_catalogue(struct arena *a, const struct toolset *const toolsets[])
{
    struct gate *gate = NEW(a, struct gate);

    take_toolsets(a, gate, toolsets, true);
    return gate;
}

const struct setting *gate_settings(struct arena *a, const struct toolset *const toolsets[])
{
    const struct setting *extra =
        settings_join(a, settings_join(a, protect_settings(a), shared_settings), store_settings);
    struct words names = {0};

    for (const struct toolset *const *toolset = toolsets; *toolset; toolset++) {
        extra = settings_join(a, extra, (*toolset)->settings);
        if (!(*toolset)->always_on)
            words_add(a, &names, (*toolset)->name);
    }
    return settings_join(
        a, extra,
        (const struct setting[]){{"toolsets", SET_TEXT, .list = true, .choices = words_argv(a, &names)}, {0}});
}

static bool rule_fits_tool(struct arena *a, const struct policy_rule *rule, const struct tool *tool)
{
    struct params params = rule->action ? tool_params(a, tool) : (struct params){0};

    EACH (param, &params)
        for (const char *const *action = (*param)->choices;
             text_is((*param)->name, "action") && action && *action; action++)
            if (policy_rule_names(rule, tool, *action))
                return true;
    return policy_rule_names(rule, tool, NULL);
}

static bool check_rule_tool(struct work *w, const struct gate *gate, const struct policy_rule *rule)
{
    struct words known = {0};

    EACH (entry, &gate->tools) {
        if (rule_fits_tool(w->arena, rule, entry->tool))
            return true;
        words_add(w->arena, &known, entry->tool->name);
    }
    return fail(w, ERR_INVALID_ARGUMENT, "%s, line %d: the policy rule for %s%s%s matches no tool." NEXT "%s",
                gate->config.file, rule->line, rule->tool, rule->action ? " " : "",
                rule->action ? rule->action : "",
                rule->action ? "Check the tool and its action." : text_suggest(w->arena, rule->tool, &known));
}

static bool check_rule_host(struct work *w, const struct gate *gate, const struct policy_rule *rule,
                            const char *pattern)
{
    const char *doubt = inventory_doubt(w->arena, gate, pattern);

    return !doubt || fail(w, ERR_INVALID_ARGUMENT,
                          "%s, line %d: the policy rule names %s, which is no host and no group." NEXT "%s",
                          gate->config.file, rule->line, pattern, doubt);
}

/* A misspelt rule would silently not apply. */
static bool check_policy(struct work *w, const struct gate *gate)
{
    EACH (rule, &gate->config.policy) {
        if (!check_rule_tool(w, gate, rule))
            return false;
        EACH (pattern, &rule->hosts)
            if (!check_rule_host(w, gate, rule, *pattern))
                return false;
    }
    return true;
}

struct gate *gate_open(struct work *w, const char *config_file, const struct toolset *const toolsets[])
{
    struct arena *a = w->arena;
    struct gate *gate = NEW(a, struct gate);

    if (!config_load(w, config_file, gate_settings(a, toolsets), &gate->config))
        return NULL;
    own_secrets_load(&gate->config);
    gate->store = store_new(a, &gate->config);
    take_toolsets(a, gate, toolsets, false);
    for (const struct toolset *const *toolset = gate->toolsets; *toolset; toolset++)
        if ((*toolset)->add_tools && !(*toolset)->add_tools(w, gate))
            return NULL;
    return check_policy(w, gate) && protect_check_hosts(w, gate) && fleet_check_config(w, gate) ? gate : NULL;
}

static bool spelt_alike(const char *name, const char *asked)
{
    for (; *name && *asked; name++, asked++)
        if (*name != (*asked == '.' ? '_' : *asked))
            return false;
    return *name == *asked;
}

const struct registered_tool *gate_find(const struct gate *gate, const char *name)
{
    return FIND(entry, &gate->tools, spelt_alike(entry->tool->name, name));
}

static bool action_is_offered(const struct config *config, const struct tool *tool, struct action action,
                              enum role role)
{
    if (role < action.role || (config->safe_mode && (action.traits & TOOL_DESTROYS)) ||
        (config->read_only && action.tier != TIER_GREEN && !(action.traits & TOOL_MAY_READ)))
        return false;
    EACH (rule, &config->policy) {
        /* Without a table of actions, a rule for one of them leaves the others. */
        bool partial = rule->hosts.count || (rule->action && !action.name);
        bool usable = policy_tier_under(rule, tool, action.tier, 0) != TIER_BLACK;

        if (policy_rule_names(rule, tool, action.name ? action.name : rule->action) && (usable || !partial))
            return usable;
    }
    return action.tier != TIER_BLACK;
}

bool gate_offers(const struct gate *gate, const struct registered_tool *entry, enum role role)
{
    const struct tool *tool = entry->tool;

    for (const struct action *one = tool->actions; entry->on && one && one->name; one++)
        if (action_is_offered(&gate->config, tool, tool_action(tool, one->name), role))
            return true;
    return entry->on && !tool->actions && action_is_offered(&gate->config, tool, tool_action(tool, NULL), role);
}

bool registry_find_tool(struct call_state *cs)
{
    const struct registered_tool *entry = gate_find(cs->call.gate, cs->asked_name);
    bool sets_up = entry && (entry->tool->traits & TOOL_SET_UP);
    struct words known = {0};

    if (sets_up && !text_is(cs->call.caller->source, "user"))
        return deny(&cs->work, "role",
                    "%s is a step of the set-up, which only a person takes." NEXT
                    "Ask the admin to run `opsgate %s`.",
                    entry->tool->name, entry->tool->name);
    if (entry && (entry->on || sets_up)) {
        cs->tool = entry->tool;
        cs->verdict.tier = tool_tier(cs->tool);
        return true;
    }
    if (entry)
        return deny(&cs->work, "unknown_tool",
                    "%s belongs to the toolset %s, which is off." NEXT
                    "The admin can configure that toolset, or add it to `toolsets`.",
                    entry->tool->name, entry->toolset->name);
    EACH (other, &cs->call.gate->tools)
        if (gate_offers(cs->call.gate, other, cs->call.caller->role))
            words_add(cs->work.arena, &known, other->tool->name);
    const char *nearest = text_nearest(cs->asked_name, &known);
    return deny(&cs->work, "unknown_tool", "There is no tool %.100s." NEXT "%s", cs->asked_name,
                nearest ? arena_printf(cs->work.arena, "Did you mean %s?", nearest)
                        : "List the tools to see what there is.");
}

bool call_is_offered(const struct call *c, const char *tool)
{
    const struct registered_tool *entry = gate_find(c->gate, tool);

    return entry && gate_offers(c->gate, entry, c->caller->role);
}
