#include "config/hosts.h"

#include <fnmatch.h>

void hosts_add(struct arena *a, struct hosts *hosts, const struct host *host)
{
    if (hosts_find(hosts, host->name))
        return;
    if (!hosts->positions)
        hosts->positions = new_object(a);
    put_int(hosts->positions, text_lower(a, host->name), (int64_t)hosts->count);
    *PUSH(a, hosts) = *host;
}

const struct host *hosts_find(const struct hosts *hosts, const char *name)
{
    char lower[256] = "";

    if (hosts->positions && strlen(name) < sizeof lower) {
        for (size_t i = 0; name[i]; i++)
            lower[i] = (char)tolower((unsigned char)name[i]);
        return get(hosts->positions, lower) ? &hosts->items[get_int(hosts->positions, lower)] : NULL;
    }
    return FIND(host, hosts, strcasecmp(host->name, name) == 0);
}

bool host_is_meant(const struct host *host, const char *pattern)
{
    EACH (group, &host->groups)
        if (strcasecmp(*group, pattern) == 0)
            return true;
    EACH (alias, &host->aliases)
        if (fnmatch(pattern, *alias, FNM_CASEFOLD) == 0)
            return true;
    return fnmatch(pattern, host->name, FNM_CASEFOLD) == 0;
}

const char *host_machine(const struct host *host)
{
    const char *at = host->ssh ? strrchr(host->ssh, '@') : NULL;

    return at ? at + 1 : host->ssh;
}
