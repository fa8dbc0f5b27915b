#include "host/health.h"

const char *const health_profiles[] = {"quick", "standard", "deep", NULL};

enum profile health_profile_named(const char *name)
{
    return text_is(name, "quick") ? PROFILE_QUICK : text_is(name, "deep") ? PROFILE_DEEP : PROFILE_STANDARD;
}

const char *health_name(enum health status)
{
    static const char *const statuses[] = {"UNKNOWN", "OK", "WARN", "CRIT"};

    return statuses[status];
}

void health_report(struct health_run *k, struct finding finding)
{
    *PUSH(k->arena, &k->findings) = finding;
}

enum health health_above(double value, double warn, double crit)
{
    return value > crit ? HEALTH_CRIT : value > warn ? HEALTH_WARN : HEALTH_OK;
}

bool health_unreadable(struct health_run *k, const char *file)
{
    return fail(k->c->w, ERR_UNSUPPORTED,
                "%s could not be read." NEXT
                "Check that it exists on the host and that the account may read it.",
                file);
}

bool health_runs_programs(const struct call *c, const struct host *host)
{
    (void)c;
    return !host->root;
}

enum health health_of_ceph(const char *word)
{
    return text_is(word, "HEALTH_OK")     ? HEALTH_OK
           : text_is(word, "HEALTH_WARN") ? HEALTH_WARN
           : text_is(word, "HEALTH_ERR")  ? HEALTH_CRIT
                                          : HEALTH_UNKNOWN;
}
