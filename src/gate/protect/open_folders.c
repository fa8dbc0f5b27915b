/* Folders beyond files.readable. A person's approval of a read opens one, and is kept as a grant. */
#include "base/formats/path.h"
#include "gate/protect/protect.h"
#include "store/grants.h"

#define FOLDERS_A_CALL 10

static const struct words *granted(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    struct stored_plan here = {.id = NULL};
    struct grants held;

    if (cs->open_folders)
        return cs->open_folders;
    cs->open_folders = NEW(a, struct words);
    plan_bind(cs->call.store, &here);
    /* A store that cannot be read opens nothing. */
    if (!grants_standing(&(struct work){a}, cs->call.store, cs->call.caller->principal, cs->call.caller->token,
                         &held))
        return cs->open_folders;
    EACH (grant, &held) {
        struct words opens = get_words(a, grant->reach, "opens");

        if (!grant->machine || text_is(grant->machine, here.machine))
            words_extend(a, cs->open_folders, &opens);
    }
    return cs->open_folders;
}

static bool covers(const struct words *folders, const struct host *host, const char *path)
{
    EACH (entry, folders) {
        const char *rest = text_after(*entry, host->name);

        if (rest && *rest == ' ' && path_within(path, rest + 1))
            return true;
    }
    return false;
}

bool folder_is_open(struct call_state *cs, const struct host *host, const char *path)
{
    return cs->call.config->outside_asks &&
           (covers(&cs->plan.reach.opens.words, host, path) || covers(granted(cs), host, path));
}

bool folder_ask(struct call_state *cs, const struct host *host, const char *path, bool is_folder)
{
    struct arena *a = cs->work.arena;
    const char *above = path_parent(a, path), *folder = is_folder || !above[1] ? path : above;

    if (!cs->call.config->outside_asks || cs->stage != STAGE_RESOLVED || !folder[1] ||
        path_within(folder, "/dev") || cs->plan.reach.opens.words.count >= FOLDERS_A_CALL)
        return false;
    set_add(a, &cs->plan.reach.opens, arena_printf(a, "%s %s", host->name, arena_strdup(a, folder)));
    if (!cs->plan.description)
        plan_describe(&cs->call, "Read %s on %s.", folder, host->name);
    plan_raise(
        &cs->call, TIER_RED,
        "%s on %s is outside files.readable. An approval lets %s read all in it for an hour, but for secrets.",
        folder, host->name, cs->call.caller->principal);
    return true;
}
