/* The protected list, matched first with names as the caller spelt them and then with what they resolve to. */
#include "gate/tool/protection.h"

#include "base/system/fs.h"
#include "base/formats/path.h"
#include "gate/tool/inventory.h"
#include "gate/state.h"
#include "transport/files/files.h"
#include "transport/shell/ssh.h"
#include "transport/shell/survey.h"

#include <sys/auxv.h>

#define MATCHES_RESOLVED 1000

const char *resource_name(enum resource kind)
{
    static const char *const names[] = {"",     "host", "guest",  "service", "array",
                                        "disk", "path", "server", "resource"};

    return names[kind];
}

static struct words entries_for(struct call_state *cs, enum resource kind)
{
    struct arena *a = cs->work.arena;
    struct words entries = config_protected(a, cs->call.config, arena_printf(a, "%ss", resource_name(kind)));

    EACH (entry, &entries)
        if (kind == RESOURCE_PATH)
            *entry = path_clean(a, *entry);
    return entries;
}

/* A unit's socket, timer and path units are ways to the same service. */
static const char *plain_name(struct arena *a, enum resource kind, const char *name)
{
    char *plain = text_lower(a, name), *dot = strrchr(plain, '.');

    if (kind == RESOURCE_SERVICE && dot && text_in(dot, WORDS(".service", ".socket", ".timer", ".path")))
        *dot = '\0';
    if ((kind == RESOURCE_ARRAY || kind == RESOURCE_DISK) && text_starts(plain, "/dev/"))
        return plain + strlen("/dev/");
    if (kind == RESOURCE_GUEST && text_is_digits(plain))
        return plain + strspn(plain, "0");
    return plain;
}

static bool entry_matches(struct arena *a, const char *entry, const struct target *target, const char *name)
{
    if (target->kind == RESOURCE_PATH) {
        name = path_clean(a, name);
        return path_covered(name, entry) || (target->takes_down && path_within(entry, name));
    }
    entry = plain_name(a, target->kind, entry);
    name = plain_name(a, target->kind, name);
    /* A template covers its instances, and a change to it reaches them all. */
    if (target->kind == RESOURCE_SERVICE && strchr(name, '@') &&
        ((text_ends(name, "@") && text_starts(entry, name)) ||
         (text_starts(name, entry) && (text_ends(entry, "@") || name[strlen(entry)] == '@'))))
        return true;
    return text_is(name, entry) || text_matches(name, entry);
}

bool protect_entry_names(struct arena *a, enum resource kind, const char *entry, const char *name)
{
    return entry_matches(a, entry, &(struct target){kind}, name);
}

static const char *matching_entry(struct arena *a, const struct words *entries, const struct target *target)
{
    EACH (entry, entries) {
        if (entry_matches(a, *entry, target, target->name))
            return *entry;
        EACH (alias, &target->aliases)
            if (entry_matches(a, *entry, target, *alias))
                return *entry;
    }
    return NULL;
}

/* "protected.tags: prod", or NULL. A pool covers the pools within it. */
static const char *matching_label(struct call_state *cs, const struct target *target)
{
    struct arena *a = cs->work.arena;

    for (const char *const *list = WORDS("tags", "pools"); *list; list++) {
        const struct words *labels = text_is(*list, "tags") ? &target->tags : &target->pools;
        struct words entries = labels->count ? config_protected(a, cs->call.config, *list) : (struct words){0};

        EACH (entry, &entries)
            EACH (label, labels)
                if (text_matches_any(
                        text_lower(a, *label),
                        WORDS(text_lower(a, *entry), text_lower(a, arena_printf(a, "%s/*", *entry)))))
                    return arena_printf(a, "protected.%s: %s", *list, *entry);
    }
    return NULL;
}

bool protect_refuse(struct call_state *cs, const struct target *target, const char *why)
{
    const char *kind = resource_name(target->kind);

    return deny(&cs->work, "protected",
                "%s %s %s%s is protected%s." NEXT
                "No approval changes that. Tell the user; do not look for another way.",
                target->affected_only ? "This would affect the" : "The", kind, target->name,
                target->affected_only ? ", which" : "", why);
}

static bool refuse(struct call_state *cs, const struct target *target, const char *entry, bool is_own)
{
    return protect_refuse(
        cs, target,
        is_own ? ": opsgate itself relies on it"
               : arena_printf(cs->work.arena, " (protected.%ss: %s)", resource_name(target->kind), entry));
}

/* What the next start will run, even when the running file has been moved aside or a link leads elsewhere now.
 */
static const char *started_as(struct arena *a)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const char *path = (const char *)getauxval(AT_EXECFN);

    return path && !text_starts(path, "/proc/") ? fs_absolute(a, path, NULL) : NULL;
}

/* All that opsgate trusts on its own machine. */
static struct words own_entries(struct call_state *cs, enum resource kind)
{
    struct arena *a = cs->work.arena;
    struct words entries = {0};

    if (kind == RESOURCE_SERVICE)
        words_add(a, &entries, "opsgate");
    if (kind != RESOURCE_PATH)
        return entries;
    words_add_all(a, &entries, words_argv(a, &cs->call.config->trusted));
    words_add_all(a, &entries, WORDS(fs_own_program(a), started_as(a)));
    ssh_trusted_files(a, &cs->call.config->hosts, &entries);
    EACH (offer, &cs->call.gate->offers)
        if (offer->toolset->trusted && offer->tool == offer->toolset->tools[0])
            offer->toolset->trusted(a, cs->call.config, &entries);
    return entries;
}

struct words protect_paths(struct call *c)
{
    struct words paths = entries_for(call_state_of(c), RESOURCE_PATH),
                 own = own_entries(call_state_of(c), RESOURCE_PATH);

    words_add_all(c->arena, &paths, words_argv(c->arena, &own));
    return paths;
}

/* What a glob matches now may lie within a folder that goes, or lead elsewhere through a link. */
static bool reaches_match_of(struct call_state *cs, const struct target *target, const char *glob, const char **ret)
{
    struct survey *s = survey_new(&cs->work, target->host);
    const char *same = NULL;

    survey_want_names(s, WORDS(glob));
    if (!survey_take(s, 0))
        return false;
    struct words all = survey_paths(s, "%s", glob), first = {all.items, MIN(all.count, MATCHES_RESOLVED)};
    if (!file_same_as(&cs->work, target->host, target->name, &first, target->takes_down, &same))
        return false;
    EACH (match, &all)
        if (same || (target->takes_down && path_within(*match, target->name)))
            *ret = glob;
    return true;
}

static bool check_against(struct call_state *cs, const struct target *target, const struct words *entries,
                          bool is_own, bool resolved)
{
    const char *entry = matching_entry(cs->work.arena, entries, target);

    if (!entry && resolved && target->kind == RESOURCE_PATH && target->host &&
        !file_same_as(&cs->work, target->host, target->name, entries, target->takes_down, &entry))
        return false;
    EACH (glob, entries)
        if (!entry && resolved && !is_own && target->kind == RESOURCE_PATH && target->host &&
            strpbrk(*glob, "*?[") && !reaches_match_of(cs, target, *glob, &entry))
            return false;
    return !entry || refuse(cs, target, entry, is_own);
}

static bool check_target(struct call_state *cs, const struct target *target, bool resolved)
{
    struct words entries = entries_for(cs, target->kind);
    const struct host *host = target->host;
    const char *label = matching_label(cs, target);

    if (label)
        return protect_refuse(cs, target, arena_printf(cs->work.arena, " (%s)", label));
    if (!check_against(cs, target, &entries, false, resolved))
        return false;
    if (call_is_read(cs) || !host || (target->kind != RESOURCE_PATH && target->kind != RESOURCE_SERVICE))
        return true;
    bool is_ours = !host->ssh && !host->root;
    if (!is_ours && resolved) {
        const struct known_host *known = call_identify_host(cs, host);

        if (!known)
            return false;
        is_ours = known->identity.is_this_machine;
    }
    entries = is_ours ? own_entries(cs, target->kind) : (struct words){0};
    /* Whoever can write there can make the revert run anything. */
    if (target->kind == RESOURCE_PATH)
        words_add(cs->work.arena, &entries, HOST_WORK_FOLDER);
    return check_against(cs, target, &entries, true, resolved);
}

static bool applies(const struct call_state *cs)
{
    return !call_is_read(cs) || cs->call.config->protected_reads_denied;
}

bool protect_as_spelt(struct call_state *cs)
{
    if (!applies(cs) || ((cs->action.traits & TOOL_MAY_READ) && !cs->call.config->protected_reads_denied))
        return true;
    if (cs->host && !protect_host_as_spelt(cs, cs->host))
        return false;
    for (const struct param *param = cs->tool->params; param && param->name; param++) {
        struct words names = get_words(cs->work.arena, cs->arguments, param->name);

        if (get_text(cs->arguments, param->name))
            words_add(cs->work.arena, &names, get_text(cs->arguments, param->name));
        EACH (name, &names)
            if (param->names && !check_target(cs, &(struct target){param->names, cs->host, *name}, false))
                return false;
    }
    return true;
}

static bool widen(struct call_state *cs, const struct target *target)
{
    /* What a path or a disk belongs to does not depend on which tools are offered. */
    EACH (offer, &cs->call.gate->offers) {
        const struct toolset *toolset = offer->toolset;

        if (offer->tool == toolset->tools[0] && toolset->widen &&
            (offer->on || target->kind == RESOURCE_PATH || target->kind == RESOURCE_DISK) &&
            !toolset->widen(&cs->call, target))
            return false;
    }
    return true;
}

/* By index, since the list grows meanwhile. */
static bool widen_targets(struct call_state *cs)
{
    /* A read names no target, and its host may be what another toolset knows as protected. */
    if (!cs->plan.targets.count && cs->host)
        return widen(cs, &(struct target){RESOURCE_OTHER, cs->host, cs->host->name, .affected_only = true});
    for (size_t i = 0; i < cs->plan.targets.count; i++) {
        struct target *target = cs->plan.targets.items[i];

        if (target->host && !target->widened && !widen(cs, target))
            return false;
        target->widened = true;
    }
    return true;
}

static bool check_targets(struct call_state *cs, size_t from)
{
    for (size_t i = from; i < cs->plan.targets.count; i++) {
        const struct target *target = cs->plan.targets.items[i];

        if ((target->host && !protect_host_as_resolved(cs, target->host)) || !check_target(cs, target, true))
            return false;
    }
    return true;
}

bool protect_as_resolved(struct call_state *cs)
{
    size_t named = cs->plan.targets.count;

    if (!applies(cs))
        return true;
    if (cs->host && !protect_host_as_resolved(cs, cs->host))
        return false;
    return check_targets(cs, 0) && widen_targets(cs) && check_targets(cs, named);
}

bool protect_covers(struct call *c, const struct target *target)
{
    struct words entries = entries_for(call_state_of(c), target->kind);

    return matching_entry(c->arena, &entries, target) || matching_label(call_state_of(c), target);
}

bool protect_hides(struct call *c, enum resource kind, const char *name)
{
    if (!name || (!c->config->protected_reads_denied && !c->caller->hosts.count))
        return false;
    const struct host *host = kind == RESOURCE_HOST ? inventory_host(c->w, c->gate, name) : NULL;
    if (kind == RESOURCE_HOST && !caller_reaches(c->caller, host))
        return true;
    if (!c->config->protected_reads_denied)
        return false;
    if (host && protect_host_entry(c->arena, c->config, host))
        return true;
    struct words entries = entries_for(call_state_of(c), kind);
    return matching_entry(c->arena, &entries, &(struct target){kind, NULL, name}) != NULL;
}
