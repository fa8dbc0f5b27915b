/* A caller that is limited to some hosts, or to what is its own. */
#include "gate/steps.h"
#include "store/audit/audit.h"

bool caller_reaches(const struct caller *caller, const struct host *host)
{
    EACH (pattern, &caller->hosts)
        if (host && host_is_meant(host, *pattern))
            return true;
    return !caller->hosts.count;
}

bool caller_sees_all(const struct caller *caller)
{
    return !caller->hosts.count && (caller->role > ROLE_VIEWER || caller->approver);
}

bool caller_owns(const struct caller *caller, const char *principal, const char *token)
{
    return text_is(caller->principal, principal) && text_is(caller->token, token);
}

bool caller_sees(const struct caller *caller, const char *principal, const char *token)
{
    return caller_sees_all(caller) || caller_owns(caller, principal, token);
}

bool caller_confine_search(struct work *w, const struct caller *caller, struct audit_filter *filter)
{
    if (caller_sees_all(caller))
        return true;
    if (filter->principal && !text_is(filter->principal, caller->principal))
        return deny(w, "role", "%s sees only its own records." NEXT "Leave `principal` out.",
                    caller->principal);
    filter->principal = caller->principal;
    filter->token = caller->token;
    filter->after_seq = MAX(filter->after_seq, caller->after_record);
    return true;
}

static bool refuse(struct call_state *cs, const char *what)
{
    const struct caller *caller = cs->call.caller;

    return deny(&cs->work, "hosts",
                "The token of %s is limited to %s, so it cannot reach %s." NEXT
                "Name one of those hosts, or ask the admin for a wider token.",
                caller->principal, words_join(cs->work.arena, &caller->hosts, ", "), what);
}

/* A toolset that has to be configured talks to systems that are no host, such as a cloud provider. */
static bool admits_without_host(struct call_state *cs)
{
    const struct toolset *toolset = gate_find(cs->call.gate, cs->tool->name)->toolset;

    return !toolset->detect || words_have(&cs->call.caller->hosts, toolset->name) ||
           refuse(cs, arena_printf(cs->work.arena, "the toolset %s", toolset->name));
}

bool caller_limits_admit(struct call_state *cs)
{
    const struct caller *caller = cs->call.caller;
    bool on_a_host = cs->host != NULL;

    if (!caller->hosts.count)
        return true;
    if (cs->host && !caller_reaches(caller, cs->host))
        return refuse(cs, cs->host->name);
    EACH (target, &cs->plan.targets) {
        const struct host *host = (*target)->host;

        if (host && !caller_reaches(caller, host))
            return refuse(cs, host->name);
        if (!host && !(*target)->affected_only && !cs->host && !admits_without_host(cs))
            return false;
        on_a_host |= host != NULL;
    }
    return on_a_host || (cs->tool->resolve && cs->stage < STAGE_RESOLVED) || admits_without_host(cs);
}
