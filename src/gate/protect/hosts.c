/* Protected hosts, which are matched by name and then by the machine that a name leads to. */
#include "base/system/fs.h"
#include "config/patterns.h"
#include "gate/protect/protect.h"
#include "gate/tool/inventory.h"
#include "transport/shell/addresses.h"

#include <pthread.h>

struct known_host {
    struct identity identity;
    bool cleared;
};

/* Where an entry leads: to a host of the inventory, or else wherever its bare name does. */
struct protected_host {
    const char *listing;
    const struct host *host;
    struct endpoint endpoint;
    struct failure failure; /* why that is not known */
};

/* Found once for a call, however many hosts it has, since each takes a run of ssh. */
struct protected_hosts {
    pthread_mutex_t mutex;
    struct arena arena;
    const struct host *hosts; /* those of the config that it was made for */
    bool found;
    struct protected_host *items;
    size_t count;
};

static struct known_host *know(struct call_state *cs, const struct host *host)
{
    const char *key = arena_printf(cs->work.arena, "%p", (const void *)host);
    struct known_host *known = lookup_find(&cs->known_hosts, key);

    if (known)
        return known;
    known = NEW(cs->work.arena, struct known_host);
    return host_identify(&cs->work, host, &known->identity) &&
                   lookup_add(cs->work.arena, &cs->known_hosts, key, known)
               ? known
               : NULL;
}

const struct identity *call_identify_host(struct call_state *cs, const struct host *host)
{
    const struct known_host *known = know(cs, host);

    return known ? &known->identity : NULL;
}

static bool refuse_host(struct call_state *cs, const struct host *host, const char *listing)
{
    return protect_refuse(cs, &(struct target){RESOURCE_HOST, host, host->name},
                          arena_printf(cs->work.arena, " (%s)", listing));
}

const char *protect_host_listing(struct arena *a, const struct config *config, const struct host *host)
{
    struct words hosts = protect_entries(a, config, RESOURCE_HOST),
                 servers = protect_entries(a, config, RESOURCE_SERVER);

    EACH (entry, &hosts)
        if (host_is_meant(host, *entry))
            return arena_printf(a, "protected.hosts: %s", *entry);
    EACH (entry, &servers)
        if (host->aliases.count && host_is_meant(host, *entry))
            return arena_printf(a, "protected.servers: %s", *entry);
    return NULL;
}

bool protect_host_as_spelt(struct call_state *cs, const struct host *host)
{
    struct arena *a = cs->work.arena;
    struct words entries = protected_entries(&cs->call, RESOURCE_HOST);
    const char *machine = host_machine(host), *listing = protect_host_listing(a, cs->call.config, host);

    EACH (entry, &entries)
        if (!listing && machine && !config_host(cs->call.config, *entry) &&
            protect_entry_names(a, RESOURCE_HOST, *entry, machine))
            listing = arena_printf(a, "protected.hosts: %s", *entry);
    return !listing || refuse_host(cs, host, listing);
}

bool protect_check_hosts(struct work *w, const struct gate *gate)
{
    EACH_ITEM (entry, get(gate->config.entries, "protected.hosts"))
        EACH_ITEM (pattern, get(entry, "patterns")) {
            const char *problem = pattern_host_problem(w->arena, json_string_value(pattern));

            if (problem && inventory_doubt(w->arena, gate, json_string_value(pattern)))
                return fail(w, ERR_INVALID_ARGUMENT,
                            "%s, line %" PRId64 ": protected.hosts %s." NEXT "Correct that line.",
                            gate->config.file, get_int(entry, "line"), problem);
        }
    return true;
}

static void release(void *all)
{
    arena_done(&((struct protected_hosts *)all)->arena);
}

void protect_prepare(struct call_state *cs)
{
    cs->protected_hosts = NEW(cs->work.arena, struct protected_hosts);
    *cs->protected_hosts =
        (struct protected_hosts){PTHREAD_MUTEX_INITIALIZER, .hosts = cs->call.config->hosts.items};
    arena_defer(cs->work.arena, release, cs->protected_hosts);
}

static void follow(const struct call_state *cs, const char *listing, const struct host *host, bool is_bare)
{
    struct protected_hosts *all = cs->protected_hosts;
    struct protected_host *one = PUSH(&all->arena, all);
    struct work w = work_beside(&cs->work, &all->arena);

    *one = (struct protected_host){listing, is_bare ? NULL : host};
    if (is_bare &&
        (*host->name == '-' || !text_made_of(host->name, "._-:") || !fs_find_program(w.arena, "ssh")))
        words_add(w.arena, &one->endpoint.names, text_lower(w.arena, host->name));
    else if (!endpoint_of(&w, host, &one->endpoint))
        one->failure = w.failure;
}

static const struct protected_hosts *find_protected(struct call_state *cs)
{
    const struct config *config = cs->call.config;

    if (!cs->protected_hosts || cs->protected_hosts->hosts != config->hosts.items)
        protect_prepare(cs);
    struct protected_hosts *all = cs->protected_hosts;
    struct words entries = protected_entries(&cs->call, RESOURCE_HOST);

    pthread_mutex_lock(&all->mutex);
    EACH (host, &config->hosts) {
        const char *listing = all->found ? NULL : protect_host_listing(&all->arena, config, host);

        if (listing)
            follow(cs, listing, host, false);
    }
    EACH (entry, &entries) {
        bool is_known = all->found;

        EACH (host, &config->hosts)
            is_known = is_known || host_is_meant(host, *entry);
        if (!is_known)
            follow(cs, arena_printf(&all->arena, "protected.hosts: %s", *entry), &(struct host){*entry, *entry},
                   true);
    }
    all->found = true;
    pthread_mutex_unlock(&all->mutex);
    return all;
}

static bool is_this_machine(const struct protected_host *one)
{
    return one->host && !one->host->ssh && !one->host->root;
}

/* One whose SSH settings cannot be read may be anywhere. */
const char *protect_listing_at(struct call_state *cs, const struct words *places)
{
    const struct protected_hosts *all = find_protected(cs);

    EACH (one, all)
        EACH (place, places)
            if (one->failure.code || words_have(&one->endpoint.names, *place) ||
                words_have(&one->endpoint.addresses, *place) ||
                (is_this_machine(one) && address_is_ours(*place)))
                return one->listing;
    return NULL;
}

static bool leads_to(const struct protected_host *one, const struct identity *identity)
{
    if (!one->host)
        return identity_is_named(identity, &one->endpoint);
    return one->host->ssh ? identity_is_host(identity, &one->endpoint)
                          : is_this_machine(one) && text_is(identity->scope, "local");
}

bool protect_host_as_resolved(struct call_state *cs, const struct host *host)
{
    if (!protect_host_as_spelt(cs, host))
        return false;
    if (!protection_covers_any(&cs->call, RESOURCE_HOST))
        return true;
    struct known_host *known = know(cs, host);
    if (!known || known->cleared)
        return known != NULL;
    const struct protected_hosts *all = find_protected(cs);
    EACH (one, all) {
        if (one->failure.code)
            return work_adopt(&cs->work, &one->failure);
        if (leads_to(one, &known->identity))
            return refuse_host(cs, host, one->listing);
    }
    return known->cleared = true;
}
