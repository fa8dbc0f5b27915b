/* The protected list, matched first with names as the caller spelt them and then with what they resolve to. */
#include "gate/protect/protect.h"

#include "base/formats/path.h"
#include "base/system/fs.h"
#include "gate/tool/inventory.h"
#include "transport/files/files.h"
#include "transport/files/many_files.h"
#include "transport/shell/ssh.h"
#include "transport/shell/survey.h"

#include <sys/auxv.h>

#define MATCHES_RESOLVED 1000
#define NO_OTHER_WAY "No approval changes that. Tell the user; do not look for another way."

bool protect_refuse(struct call_state *cs, const struct target *target, const char *why)
{
    const char *kind = resource_name(target->kind);

    return deny(&cs->work, "protected", "%s %s %s%s is protected%s." NEXT NO_OTHER_WAY,
                target->affected_only ? "This would affect the" : "The", kind, target->name,
                target->affected_only ? ", which" : "", why);
}

/* What the next start will run, even when the running file was moved or a link now leads elsewhere. */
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
    words_extend(a, &entries, &cs->call.config->trusted);
    words_add_all(a, &entries, WORDS(fs_own_program(a), started_as(a)));
    ssh_trusted_files(a, &cs->call.config->hosts, &entries);
    for (const struct toolset *const *toolset = cs->call.gate->all_toolsets; *toolset; toolset++)
        if ((*toolset)->trusted)
            (*toolset)->trusted(a, cs->call.config, &entries);
    return entries;
}

struct words protected_paths_with_own(struct call *c)
{
    struct words paths = protected_entries(c, RESOURCE_PATH),
                 own = own_entries(call_state_of(c), RESOURCE_PATH);

    words_extend(c->arena, &paths, &own);
    return paths;
}

/* What a glob matches now may lie within a folder that goes, or lead elsewhere through a link. */
static bool reaches_match_of(struct call_state *cs, const struct target *target, const char *glob,
                             const char **ret)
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

/* The entry that a path leads to on its host, through links and bind mounts. */
static bool find_entry_behind(struct call_state *cs, const struct target *target, const struct words *entries,
                              bool with_globs, const char **ret)
{
    *ret = NULL;
    if (target->kind != RESOURCE_PATH || !target->host)
        return true;
    if (!file_same_as(&cs->work, target->host, target->name, entries, target->takes_down, ret))
        return false;
    EACH (glob, entries)
        if (!*ret && with_globs && strpbrk(*glob, "*?[") && !reaches_match_of(cs, target, *glob, ret))
            return false;
    return true;
}

static const char *listing_of(struct call_state *cs, const struct target *target)
{
    const char *listing = protect_listing(cs->work.arena, cs->call.config, target);

    return listing || !target->addresses.count ? listing : protect_listing_at(cs, &target->addresses);
}

static bool check_listed(struct call_state *cs, const struct target *target, bool resolved)
{
    struct words entries = protected_entries(&cs->call, target->kind);
    const char *listing = listing_of(cs, target), *path = NULL;

    if (!listing && resolved && !find_entry_behind(cs, target, &entries, true, &path))
        return false;
    if (path)
        listing = arena_printf(cs->work.arena, "protected.paths: %s", path);
    return !listing || protect_refuse(cs, target, arena_printf(cs->work.arena, " (%s)", listing));
}

static bool check_own(struct call_state *cs, const struct target *target, bool resolved)
{
    bool is_ours = !target->host->ssh && !target->host->root;

    if (!is_ours && resolved) {
        const struct identity *identity = call_identify_host(cs, target->host);

        if (!identity)
            return false;
        is_ours = identity->is_this_machine;
    }
    struct words entries = is_ours ? own_entries(cs, target->kind) : (struct words){0};
    /* Whoever can write there can make the revert run anything. */
    if (target->kind == RESOURCE_PATH)
        words_add(cs->work.arena, &entries, HOST_WORK_FOLDER);
    const char *entry = protect_matching_entry(cs->work.arena, &entries, target);
    if (!entry && resolved && !find_entry_behind(cs, target, &entries, false, &entry))
        return false;
    return !entry || protect_refuse(cs, target, ": opsgate itself relies on it");
}

static bool check_target(struct call_state *cs, const struct target *target, bool resolved)
{
    bool may_be_ours = target->host && (target->kind == RESOURCE_PATH || target->kind == RESOURCE_SERVICE);

    return check_listed(cs, target, resolved) &&
           (call_is_read(cs) || !may_be_ours || check_own(cs, target, resolved));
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

static bool is_on(const struct gate *gate, const struct toolset *toolset)
{
    for (const struct toolset *const *on = gate->toolsets; *on; on++)
        if (*on == toolset)
            return true;
    return false;
}

static bool widen(struct call_state *cs, const struct target *target)
{
    /* What a path or a disk belongs to does not depend on which tools are offered. */
    bool always = target->kind == RESOURCE_PATH || target->kind == RESOURCE_DISK;

    for (const struct toolset *const *toolset = cs->call.gate->all_toolsets; *toolset; toolset++)
        if ((*toolset)->widen && (always || is_on(cs->call.gate, *toolset)) &&
            !(*toolset)->widen(&cs->call, target))
            return false;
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

bool protection_admits_late_targets(struct call *c)
{
    struct call_state *cs = call_state_of(c);
    size_t named = cs->plan.targets.count, from = named;

    while (from && !cs->plan.targets.items[from - 1]->widened)
        from--;
    return !applies(cs) || from == named ||
           (check_targets(cs, from) && widen_targets(cs) && check_targets(cs, named));
}

bool target_is_protected(struct call *c, const struct target *target)
{
    return listing_of(call_state_of(c), target) != NULL;
}

bool host_is_protected(const struct call *c, const struct host *host)
{
    return protect_host_listing(c->arena, c->config, host) != NULL;
}

bool target_add_candidate(struct call *c, struct target candidate)
{
    candidate.affected_only = true;
    if (!target_is_protected(c, &candidate))
        return false;
    *target_add(c, candidate.kind, candidate.host, candidate.name) = candidate;
    return true;
}

bool protection_hides_reads(const struct call *c)
{
    return c->config->protected_reads_denied;
}

bool target_is_hidden(struct call *c, const struct target *target)
{
    return protection_hides_reads(c) && target_is_protected(c, target);
}

bool name_is_hidden(struct call *c, enum resource kind, const char *name)
{
    if (!name || (!protection_hides_reads(c) && !c->caller->hosts.count))
        return false;
    const struct host *host = kind == RESOURCE_HOST ? inventory_host(c->w, c->gate, name) : NULL;
    return (kind == RESOURCE_HOST && !caller_reaches(c->caller, host)) ||
           (host && protection_hides_reads(c) && host_is_protected(c, host)) ||
           target_is_hidden(c, &(struct target){kind, NULL, name});
}

bool protection_refuse(struct call *c, const char *action, const char *name)
{
    return deny(c->w, "protected", "This would %s %s, which is protected." NEXT NO_OTHER_WAY, action, name);
}

bool protection_refuse_unseen(struct call *c, const char *question, const char *cause, const char *next)
{
    return deny(c->w, "protected", "Whether %s cannot be told. %s" NEXT "%s", question, cause, next);
}

bool protected_paths_find(struct call *c, const struct host *host, struct protected_paths *ret)
{
    struct words paths = protected_entries(c, RESOURCE_PATH), real = {0};

    if (paths.count && !files_resolve(&(struct file_view){c->w, host}, &paths, &real))
        return false;
    words_extend(c->arena, &paths, &real);
    *ret = (struct protected_paths){words_argv(c->arena, &paths)};
    return true;
}

bool protected_paths_cover(const struct protected_paths *paths, const char *path)
{
    return path_covered_by(path, paths->globs);
}
