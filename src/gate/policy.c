/* Roles, tiers, the admin's rules, read_only and safe_mode. */
#include "gate/describe.h"
#include "gate/tool/inventory.h"
#include "gate/state.h"

static bool rule_names(const struct policy_rule *rule, const struct tool *tool, const char *action)
{
    return text_matches(tool->name, rule->tool) &&
           (!rule->action || (action && text_matches(action, rule->action)));
}

static bool rule_covers(const struct policy_rule *rule, const struct host *host)
{
    EACH (pattern, &rule->hosts)
        if (host && host_is_meant(host, *pattern))
            return true;
    return rule->hosts.count == 0;
}

static enum tier tier_under(const struct policy_rule *rule, const struct tool *tool, enum tier own,
                            enum tier raised)
{
    if (!rule || !rule->tier)
        return MAX(own, raised);
    /* Only a rule that names a black tool frees it: a glob that was meant to tighten must not. */
    if (own == TIER_BLACK)
        return text_is(rule->tool, tool->name) ? MAX(rule->tier, TIER_RED) : TIER_BLACK;
    /* A change stays a change, with its plan, its lock and its intent on record. */
    enum tier set = own == TIER_GREEN ? rule->tier : MAX(rule->tier, TIER_YELLOW);
    /* A rule that does not lower the tool's own tier was not written to free its riskier arguments. */
    return set < own ? set : MAX(set, raised);
}

static struct verdict verdict_on(const struct call_state *cs, const struct host *host)
{
    const struct config *config = cs->call.config;
    const struct policy_rule *found = NULL;

    EACH (rule, &config->policy)
        if (!found && rule_names(rule, cs->tool, get_text(cs->arguments, "action")) && rule_covers(rule, host))
            found = rule;
    return (struct verdict){tier_under(found, cs->tool, cs->action.tier, cs->plan.raised),
                            found && found->approval ? found->approval : config->approval.by,
                            found && found->tier ? "policy" : "tier"};
}

static const struct host *place_of(const struct target *target)
{
    return target->host ? target->host : target->carrier;
}

static struct verdict strictest_verdict(const struct call_state *cs)
{
    struct verdict all =
        verdict_on(cs, cs->host || !cs->plan.targets.count ? cs->host : place_of(cs->plan.targets.items[0]));

    EACH (target, &cs->plan.targets) {
        struct verdict one = place_of(*target) ? verdict_on(cs, place_of(*target)) : all;
        enum approval approval = one.approval == all.approval ? all.approval : APPROVAL_HUMAN;

        all = one.tier > all.tier ? one : all;
        all.approval = approval;
    }
    return all;
}

bool policy_admits_role(struct call_state *cs, enum role needed)
{
    return cs->call.caller->role >= needed ||
           deny(&cs->work, "role",
                "%s needs the role %s, and %s has the role %s." NEXT
                "Ask the admin to do it, or to raise the role.",
                cs->tool->name, role_name(needed), cs->call.caller->principal, role_name(cs->call.caller->role));
}

enum role gate_role_for(struct arena *a, const struct gate *gate, const struct caller *caller, const char *tool,
                        const json_t *arguments)
{
    const struct registered_tool *offer = gate_find(gate, tool);
    struct call_state *cs = call_new(a, gate, caller, tool, arguments);

    if (!offer || !offer->on)
        return 0;
    cs->tool = offer->tool;
    /* Arguments that are wrong are refused later, and leave the role at the tool's own. */
    arguments_decode(cs);
    return MAX(tool_role(cs->tool), cs->action.role);
}

static bool refuse_black(struct call_state *cs)
{
    if (cs->plan.raised == TIER_BLACK)
        return deny(&cs->work, "black",
                    "%s" NEXT "opsgate never does this, with any approval. A person must do it by other means.",
                    cs->plan.raised_because);
    if (cs->action.tier == TIER_BLACK)
        return deny(&cs->work, "black",
                    "%s is in the black tier, so it never runs." NEXT
                    "The admin can lower it to red with a policy rule that names it.",
                    cs->tool->name);
    return deny(&cs->work, "policy",
                "The admin's policy forbids %s here." NEXT "No approval changes that. Tell the user.",
                cs->tool->name);
}

bool policy_judge(struct call_state *cs)
{
    const struct config *config = cs->call.config;
    bool undecided = (cs->action.traits & TOOL_MAY_READ) && !cs->args;

    cs->verdict = strictest_verdict(cs);
    if (cs->verdict.tier < TIER_RED && (cs->undo_of || cs->plan.follows_unknown))
        cs->verdict = (struct verdict){TIER_RED, cs->verdict.approval, cs->undo_of ? "undo" : "unknown_outcome"};
    if (cs->plan.raised == TIER_BLACK)
        cs->verdict.tier = TIER_BLACK;
    if (cs->verdict.tier == TIER_BLACK)
        return refuse_black(cs);
    if (config->read_only && !call_is_read(cs) && !undecided)
        return deny(&cs->work, "read_only",
                    "opsgate is read-only here, so %s is refused." NEXT
                    "The admin can turn read_only off in the config file.",
                    cs->tool->name);
    if (config->safe_mode && ((cs->action.traits & TOOL_DESTROYS) || cs->plan.destroys))
        return deny(&cs->work, "safe_mode",
                    "Safe mode is on, and this call of %s destroys data or costs money." NEXT
                    "No approval changes that. Tell the user; do not look for another way.",
                    cs->tool->name);
    return true;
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
        bool usable = tier_under(rule, tool, action.tier, 0) != TIER_BLACK;

        if (rule_names(rule, tool, action.name ? action.name : rule->action) && (usable || !partial))
            return usable;
    }
    return action.tier != TIER_BLACK;
}

bool gate_offers(const struct gate *gate, const struct registered_tool *offer, enum role role)
{
    const struct tool *tool = offer->tool;

    for (const struct action *one = tool->actions; offer->on && one && one->name; one++)
        if (action_is_offered(&gate->config, tool, tool_action(tool, one->name), role))
            return true;
    return offer->on && !tool->actions && action_is_offered(&gate->config, tool, tool_action(tool, NULL), role);
}

static bool rule_fits_tool(struct arena *a, const struct policy_rule *rule, const struct tool *tool)
{
    struct params params = rule->action ? tool_params(a, tool) : (struct params){0};

    EACH (param, &params)
        for (const char *const *action = (*param)->choices;
             text_is((*param)->name, "action") && action && *action; action++)
            if (rule_names(rule, tool, *action))
                return true;
    return rule_names(rule, tool, NULL);
}

static bool check_rule_tool(struct work *w, const struct gate *gate, const struct policy_rule *rule)
{
    struct words known = {0};

    EACH (offer, &gate->offers) {
        if (rule_fits_tool(w->arena, rule, offer->tool))
            return true;
        words_add(w->arena, &known, offer->tool->name);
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
bool policy_check_rules(struct work *w, const struct gate *gate)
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
