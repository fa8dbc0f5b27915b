/* A caller that is limited to some hosts. */
#include "gate/pipeline.h"

bool caller_reaches(const struct caller *caller, const struct host *host)
{
    EACH (pattern, &caller->hosts)
        if (host && host_is_meant(host, *pattern))
            return true;
    return !caller->hosts.count;
}

bool caller_sees(const struct caller *caller, const char *principal)
{
    return text_is(caller->principal, principal) ||
           (!caller->hosts.count && (caller->role > ROLE_VIEWER || caller->approver));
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
