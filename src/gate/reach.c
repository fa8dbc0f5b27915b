/* A caller that is limited to some hosts, or to what is its own. */
#include "gate/pipeline.h"
#include "store/audit.h"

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

static bool refuse(struct passage *p, const char *what)
{
    const struct caller *caller = p->call.caller;

    return deny(&p->work, "hosts",
                "The token of %s is limited to %s, so it cannot reach %s." NEXT
                "Name one of those hosts, or ask the admin for a wider token.",
                caller->principal, words_join(p->work.arena, &caller->hosts, ", "), what);
}

/* A toolset that has to be configured talks to systems that are no host, such as a cloud provider. */
static bool admits_without_host(struct passage *p)
{
    const struct toolset *toolset = gate_find(p->call.gate, p->tool->name)->toolset;

    return !toolset->detect || words_have(&p->call.caller->hosts, toolset->name) ||
           refuse(p, arena_printf(p->work.arena, "the toolset %s", toolset->name));
}

bool reach_admits(struct passage *p)
{
    const struct caller *caller = p->call.caller;
    bool on_a_host = p->host != NULL;

    if (!caller->hosts.count)
        return true;
    if (p->host && !caller_reaches(caller, p->host))
        return refuse(p, p->host->name);
    EACH (target, &p->plan.targets) {
        const struct host *host = (*target)->host;

        if (host && !caller_reaches(caller, host))
            return refuse(p, host->name);
        if (!host && !(*target)->bystander && !p->host && !admits_without_host(p))
            return false;
        on_a_host |= host != NULL;
    }
    return on_a_host || (p->tool->resolve && !p->args) || admits_without_host(p);
}
