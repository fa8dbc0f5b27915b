/* Roles, tiers, the admin's rules, read_only and safe_mode. */
#include "gate/state.h"

bool policy_rule_names(const struct policy_rule *rule, const struct tool *tool, const char *action)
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

enum tier policy_tier_under(const struct policy_rule *rule, const struct tool *tool, enum tier own,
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
        if (!found && policy_rule_names(rule, cs->tool, get_text(cs->arguments, "action")) &&
            rule_covers(rule, host))
            found = rule;
    enum tier own = cs->lowered && cs->action.tier == TIER_RED ? TIER_YELLOW : cs->action.tier;
    struct verdict verdict = {policy_tier_under(found, cs->tool, own, cs->plan.raised),
                              found && found->approval ? found->approval : config->approval.by,
                              found && found->tier ? "policy" : "tier"};
    if (!found || found->approvers < 2 || (call_is_read(cs) && verdict.tier < TIER_RED))
        return verdict;
    return (struct verdict){MAX(verdict.tier, TIER_RED), APPROVAL_HUMAN, "policy", found->approvers};
}

static const struct host *place_of(const struct target *target)
{
    return target->host ? target->host : target->carrier;
}

struct verdict verdict_stricter(struct verdict one, struct verdict other)
{
    struct verdict stricter = other.tier > one.tier ? other : one;

    stricter.approval = one.approval == other.approval ? one.approval : APPROVAL_HUMAN;
    stricter.approvers = MAX(one.approvers, other.approvers);
    return stricter;
}

static struct verdict strictest_verdict(const struct call_state *cs)
{
    struct verdict all =
        verdict_on(cs, cs->host || !cs->plan.targets.count ? cs->host : place_of(cs->plan.targets.items[0]));

    EACH (target, &cs->plan.targets)
        if (place_of(*target))
            all = verdict_stricter(all, verdict_on(cs, place_of(*target)));
    return all;
}

bool policy_admits_role(struct call_state *cs, enum role needed)
{
    return cs->call.caller->role >= needed ||
           deny(&cs->work, "role",
                "%s needs the role %s, and %s has the role %s." NEXT
                "Ask the admin to do it, or to raise the role.",
                cs->tool->name, role_name(needed), cs->call.caller->principal,
                role_name(cs->call.caller->role));
}

static bool refuse_black(struct call_state *cs)
{
    if (cs->plan.raised == TIER_BLACK)
        return deny(&cs->work, "black", "%s" NEXT "%s", cs->plan.raised_because,
                    get(cs->call.result, "suggested_actions")
                        ? "It never runs in this form. Send what is in suggested_actions instead."
                        : "opsgate never does this, with any approval. A person must do it by other means.");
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
    bool undecided = (cs->action.traits & TOOL_MAY_READ) && cs->stage < STAGE_RESOLVED;

    cs->verdict = strictest_verdict(cs);
    if (cs->verdict.tier < TIER_RED && !cs->rolls_back && (cs->undo_of || cs->plan.follows_unknown))
        cs->verdict =
            (struct verdict){TIER_RED, cs->verdict.approval, cs->undo_of ? "undo" : "unknown_outcome"};
    if (cs->plan.reach.opens.words.count && cs->verdict.tier < TIER_BLACK)
        cs->verdict = (struct verdict){TIER_RED, APPROVAL_HUMAN, "files.outside", cs->verdict.approvers};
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
