#include "gate/admin/fleet.h"

#include "gate/protect/protect.h"
#include "gate/tool/inventory.h"

static bool is_among(const struct host *host, struct words patterns)
{
    return ANY(pattern, &patterns, host_is_meant(host, *pattern));
}

static bool is_hidden(struct arena *a, const struct config *config, const struct host *host)
{
    return config->protected_reads_denied && protect_host_listing(a, config, host);
}

int64_t fleet_period_ms(const struct config *config)
{
    return config_number(config, "monitor", "every", 300000);
}

bool fleet_is_monitored(const struct config *config)
{
    return !json_is_false(get(get(config->settings, "monitor"), "enabled"));
}

bool fleet_watches(struct arena *a, const struct config *config, const struct host *host)
{
    const json_t *monitor = get(config->settings, "monitor");

    if (!fleet_is_monitored(config) || is_hidden(a, config, host))
        return false;
    if (get(monitor, "hosts"))
        return is_among(host, get_words(a, monitor, "hosts"));
    /* `local` always exists, also where the config is about other machines. */
    return !text_is(host->name, "local") || host->settings || config->hosts.count == 1;
}

bool fleet_shows(struct arena *a, const struct gate *gate, const struct caller *caller, const struct host *host)
{
    return host && caller_reaches(caller, host) && !is_hidden(a, &gate->config, host);
}

bool fleet_check_config(struct work *w, const struct gate *gate)
{
    const struct config *config = &gate->config;
    struct words patterns = get_words(w->arena, get(config->settings, "monitor"), "hosts");

    EACH (pattern, &patterns) {
        if (inventory_doubt(w->arena, gate, *pattern))
            return fail(w, ERR_INVALID_ARGUMENT,
                        "%s: monitor.hosts names %s, which is no host and no group." NEXT "Correct that name.",
                        config->file, *pattern);
    }
    return true;
}
