/* Protected hosts, which are matched by name and then by the machine that a name leads to. */
#include "base/system/fs.h"
#include "config/patterns.h"
#include "gate/tool/inventory.h"
#include "gate/state.h"
#include "gate/tool/protection.h"

#include <pthread.h>

struct known_host *call_identify_host(struct call_state *cs, const struct host *host)
{
    EACH (known, &cs->known_hosts)
        if ((*known)->host == host)
            return *known;
    struct known_host *known = NEW(cs->work.arena, struct known_host);
    known->host = host;
    if (!host_identify(&cs->work, host, &known->identity))
        return NULL;
    return *PUSH(cs->work.arena, &cs->known_hosts) = known;
}

static bool refuse_host(struct call_state *cs, const struct host *host, const char *entry)
{
    return protect_refuse(cs, &(struct target){RESOURCE_HOST, host, host->name},
                          arena_printf(cs->work.arena, " (%s)", entry));
}

static const char *as_listed(struct call_state *cs, const char *entry)
{
    return arena_printf(cs->work.arena, "protected.hosts: %s", entry);
}

const char *protect_host_entry(struct arena *a, const struct config *config, const struct host *host)
{
    for (const char *const *list = WORDS("hosts", host->aliases.count ? "servers" : NULL); *list; list++) {
        struct words entries = config_protected(a, config, *list);

        EACH (entry, &entries)
            if (host_is_meant(host, *entry))
                return arena_printf(a, "protected.%s: %s", *list, *entry);
    }
    return NULL;
}

bool protect_host_as_spelt(struct call_state *cs, const struct host *host)
{
    struct words entries = config_protected(cs->work.arena, cs->call.config, "hosts");
    const char *machine = host_machine(host);
    const char *named = protect_host_entry(cs->work.arena, cs->call.config, host);

    if (named)
        return refuse_host(cs, host, named);
    EACH (entry, &entries)
        if (machine && !config_host(cs->call.config, *entry) &&
            protect_entry_names(cs->work.arena, RESOURCE_HOST, *entry, machine))
            return refuse_host(cs, host, as_listed(cs, *entry));
    return true;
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

/* Where an entry of protected.hosts leads: to a configured host, or else wherever its bare name does. */
struct guard {
    const char *entry;
    const struct host *host;
    struct endpoint endpoint;
};

/* Found once for a call, however many hosts it has, since each takes a run of ssh. */
struct guards {
    pthread_mutex_t mutex;
    struct arena arena;
    const struct host *hosts; /* those of the config that it was made for */
    bool found;
    struct guard *items;
    size_t count;
};

static void guards_free(void *guards)
{
    arena_done(&((struct guards *)guards)->arena);
}

void protect_prepare(struct call_state *cs)
{
    cs->guards = NEW(cs->work.arena, struct guards);
    *cs->guards = (struct guards){PTHREAD_MUTEX_INITIALIZER, .hosts = cs->call.config->hosts.items};
    arena_defer(cs->work.arena, guards_free, cs->guards);
}

static bool add_guards(struct work *w, const struct config *config, const char *entry, struct guards *guards)
{
    size_t before = guards->count;

    EACH (other, &config->hosts) {
        if (!host_is_meant(other, entry))
            continue;
        struct guard *guard = PUSH(w->arena, guards);
        *guard = (struct guard){entry, other};
        if (!endpoint_of(w, other, &guard->endpoint))
            return false;
    }
    if (guards->count > before)
        return true;
    struct guard *guard = PUSH(w->arena, guards);
    *guard = (struct guard){entry};
    if (*entry != '-' && text_made_of(entry, "._-:") && fs_find_program(w->arena, "ssh"))
        return endpoint_of(w, &(struct host){entry, entry}, &guard->endpoint);
    words_add(w->arena, &guard->endpoint.names, text_lower(w->arena, entry));
    return true;
}

static bool find_guards(struct call_state *cs, const struct words *entries)
{
    if (!cs->guards || cs->guards->hosts != cs->call.config->hosts.items)
        protect_prepare(cs);
    struct guards *guards = cs->guards;
    struct work w = {&guards->arena, cs->work.should_stop, cs->work.stop_context};

    pthread_mutex_lock(&guards->mutex);
    if (!guards->found) {
        guards->items = NULL;
        guards->count = 0;
        guards->found = true;
        EACH (entry, entries)
            guards->found = guards->found && add_guards(&w, cs->call.config, *entry, guards);
    }
    pthread_mutex_unlock(&guards->mutex);
    if (w.failure.code)
        cs->work.failure = w.failure;
    return !w.failure.code;
}

static bool leads_to(const struct guard *guard, const struct identity *identity)
{
    if (!guard->host)
        return identity_is_named(identity, &guard->endpoint);
    return guard->host->ssh ? identity_is_host(identity, &guard->endpoint)
                            : !guard->host->root && text_is(identity->scope, "local");
}

bool protect_host_as_resolved(struct call_state *cs, const struct host *host)
{
    struct words entries = config_protected(cs->work.arena, cs->call.config, "hosts");

    if (!entries.count)
        return protect_host_as_spelt(cs, host);
    struct known_host *known = protect_host_as_spelt(cs, host) ? call_identify_host(cs, host) : NULL;
    if (!known || known->cleared)
        return known != NULL;
    if (!find_guards(cs, &entries))
        return false;
    EACH (guard, cs->guards)
        if (leads_to(guard, &known->identity))
            return refuse_host(cs, host, as_listed(cs, guard->entry));
    return known->cleared = true;
}
