/* The kinds of things that can be protected. A new kind is a value of enum resource and a row here. */
#include "base/formats/path.h"
#include "config/patterns.h"
#include "gate/protect/protect.h"

/* A unit's socket, timer and path units are ways to the same service. */
static char *plain_service(char *name)
{
    char *dot = strrchr(name, '.');

    if (dot && text_in(dot, WORDS(".service", ".socket", ".timer", ".path")))
        *dot = '\0';
    return name;
}

static char *plain_device(char *name)
{
    return name + (text_starts(name, "/dev/") ? strlen("/dev/") : 0);
}

static char *plain_guest(char *name)
{
    return name + (text_is_digits(name) ? strspn(name, "0") : 0);
}

/* A template covers its instances, and a change to it reaches them all. */
static bool shares_template(const char *entry, const char *name, bool takes_down)
{
    (void)takes_down;
    return strchr(name, '@') &&
           ((text_ends(name, "@") && text_starts(entry, name)) ||
            (text_starts(name, entry) && (text_ends(entry, "@") || name[strlen(entry)] == '@')));
}

static bool covers_path(const char *entry, const char *name, bool takes_down)
{
    return path_covered(name, entry) || (takes_down && path_within(entry, name));
}

static const struct kind {
    const char *name, *list; /* in messages, and under `protected` */
    const char *(*expand)(struct arena *a, const char *entry, struct words *ret);
    /* Optional. Takes a name in lower case to the spelling in which it is compared. */
    char *(*plain)(char *name);
    /* Optional. What an entry covers beyond the names that it matches as a glob. */
    bool (*covers)(const char *entry, const char *name, bool takes_down);
    bool has_tags, has_pools;
} kinds[] = {
    [RESOURCE_HOST] = {"host", "hosts", patterns_of_hosts},
    [RESOURCE_GUEST] = {"guest", "guests", patterns_of_guests, plain_guest, .has_tags = true,
                        .has_pools = true},
    [RESOURCE_SERVICE] = {"service", "services", patterns_of_services, plain_service, shares_template},
    [RESOURCE_PATH] = {"path", "paths", patterns_of_paths, .covers = covers_path},
    [RESOURCE_ARRAY] = {"array", "arrays", patterns_of_names, plain_device, .has_pools = true},
    [RESOURCE_DISK] = {"disk", "disks", patterns_of_names, plain_device},
    [RESOURCE_SERVER] = {"server", "servers", patterns_of_names},
    [RESOURCE_CONTAINER] = {"container", "containers", patterns_of_names},
    [RESOURCE_USER] = {"user", "users", patterns_of_names},
    [RESOURCE_OTHER] = {"resource"},
};

const char *resource_name(enum resource kind)
{
    return kinds[kind].name;
}

const struct setting *protect_settings(struct arena *a)
{
    struct setting *members = arena_alloc(a, (COUNT(kinds) + 1) * sizeof *members), *next = members;

    for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
        if (kind->list)
            *next++ = (struct setting){kind->list, SET_TEXT, .list = true, .expand = kind->expand};
    return settings_join(a, (const struct setting[]){{"protected", SET_MAP, .members = members}, {0}}, NULL);
}

static struct words listed(struct arena *a, const struct config *config, const char *list)
{
    return get_words(a, list ? get(config->settings, "protected") : NULL, list);
}

struct words protect_entries(struct arena *a, const struct config *config, enum resource kind)
{
    struct words entries = listed(a, config, kinds[kind].list);

    EACH (entry, &entries)
        if (kind == RESOURCE_PATH)
            *entry = path_clean(a, *entry);
    return entries;
}

struct words protected_entries(const struct call *c, enum resource kind)
{
    return protect_entries(c->arena, c->config, kind);
}

struct words protected_pools(const struct call *c)
{
    return listed(c->arena, c->config, "pools");
}

bool protection_has_labels(const struct call *c, enum resource kind)
{
    return (kinds[kind].has_tags && listed(c->arena, c->config, "tags").count) ||
           (kinds[kind].has_pools && protected_pools(c).count);
}

bool protection_covers_any(const struct call *c, enum resource kind)
{
    return protected_entries(c, kind).count || protection_has_labels(c, kind);
}

static const char *plain_name(struct arena *a, enum resource kind, const char *name)
{
    return kinds[kind].plain ? kinds[kind].plain(text_lower(a, name)) : text_lower(a, name);
}

static bool entry_covers(struct arena *a, const char *entry, const struct target *target, const char *name)
{
    const struct kind *kind = &kinds[target->kind];

    /* In a path, letter case counts. */
    if (target->kind == RESOURCE_PATH)
        return kind->covers(entry, path_clean(a, name), target->takes_down);
    entry = plain_name(a, target->kind, entry);
    name = plain_name(a, target->kind, name);
    return text_is(name, entry) || text_matches(name, entry) ||
           (kind->covers && kind->covers(entry, name, target->takes_down));
}

bool protect_entry_names(struct arena *a, enum resource kind, const char *entry, const char *name)
{
    return entry_covers(a, entry, &(struct target){kind}, name);
}

const char *protect_matching_entry(struct arena *a, const struct words *entries, const struct target *target)
{
    EACH (entry, entries) {
        if (entry_covers(a, *entry, target, target->name))
            return *entry;
        EACH (alias, &target->aliases)
            if (entry_covers(a, *entry, target, *alias))
                return *entry;
    }
    return NULL;
}

/* A pool covers the pools within it. */
static const char *label_listing(struct arena *a, const struct config *config, const char *list,
                                 const struct words *labels)
{
    struct words entries = listed(a, config, labels->count ? list : NULL);

    EACH (entry, &entries)
        EACH (label, labels)
            if (text_matches_any(text_lower(a, *label),
                                 WORDS(text_lower(a, *entry), text_lower(a, arena_printf(a, "%s/*", *entry)))))
                return arena_printf(a, "protected.%s: %s", list, *entry);
    return NULL;
}

const char *protect_listing(struct arena *a, const struct config *config, const struct target *target)
{
    struct words entries = protect_entries(a, config, target->kind);
    const char *tag = label_listing(a, config, "tags", &target->tags),
               *pool = label_listing(a, config, "pools", &target->pools),
               *entry = protect_matching_entry(a, &entries, target);

    return tag     ? tag
           : pool  ? pool
           : entry ? arena_printf(a, "protected.%s: %s", kinds[target->kind].list, entry)
                   : NULL;
}
