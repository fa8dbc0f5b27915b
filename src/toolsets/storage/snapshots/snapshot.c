/* zfs_snapshot. */
#include "base/clock.h"
#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "toolsets/storage/snapshots/datasets.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

#define NAME_LIMIT 255
#define CHANGE_MS (10 * MINUTE_MS)

struct snapshot_args {
    const struct host *host;
    const char *action, *dataset, *name;
    bool recursive;
    int64_t offset;
    const char *whole_name;
    struct datasets all;
    struct datasets hit; /* the datasets to take a snapshot of, or the snapshots to destroy */
};

/* zfs destroy reads % as a range and a comma as a list. */
static const char *syntax_dataset(const char *text)
{
    return isalpha((unsigned char)*text) && text_made_of(text, "_-.:/ @") && !strstr(text, "//") &&
                   !text_ends(text, "/") && !strstr(text, "/.")
               ? NULL
               : "a dataset, such as tank/home";
}

static const char *syntax_snapshot(const char *text)
{
    return text_made_of(text, "_-.: ") ? NULL : "one snapshot's name, of letters, digits and _-.:";
}

static bool is_action(const struct snapshot_args *a, const char *action)
{
    return text_is(a->action, action);
}

static const char *pool_of(struct arena *a, const char *dataset)
{
    return arena_strndup(a, dataset, strcspn(dataset, "/"));
}

/* To protect a dataset is to protect all below it. */
static struct target as_target(struct arena *a, const struct host *host, const char *name, const char *owner)
{
    struct target target = {RESOURCE_ARRAY, host, name, .pools = words_of(a, WORDS(pool_of(a, owner)))};

    for (const char *slash = owner; (slash = strchr(slash, '/')); slash++)
        words_add(a, &target.aliases, arena_strndup(a, owner, (size_t)(slash - owner)));
    words_add(a, &target.aliases, owner);
    return target;
}

static void add_targets(struct call *c, const struct snapshot_args *a, const struct dataset *owner)
{
    struct target own =
        as_target(c->arena, a->host, arena_printf(c->arena, "%s@%s", owner->name, a->name), owner->name);

    target_add_candidate(c, own);
    if (owner->mountpoint)
        target_if_protected(c, a->host, owner->mountpoint, false);
    /* Whoever knows the guests tells a guest's disk by this path. */
    if (text_matches(owner->name, "*-disk-*") && protection_covers_any(c, RESOURCE_GUEST))
        target_add(c, RESOURCE_PATH, a->host, path_join(c->arena, "/dev/zvol", owner->name))->affected_only =
            true;
}

static bool take_names(struct call *c, struct snapshot_args *a)
{
    const char *at = a->dataset ? strchr(a->dataset, '@') : NULL;

    if (is_action(a, "list"))
        return (!at && !a->name) ||
               fail(c->w, ERR_INVALID_ARGUMENT, "A list is of datasets." NEXT "Leave the snapshot's name out.");
    if (!a->dataset || !at == !a->name || (at && (!at[1] || syntax_snapshot(at + 1))))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s needs one dataset and one snapshot's name." NEXT "Give `dataset` and `name`.",
                    a->action);
    if (at) {
        a->name = at + 1;
        a->dataset = arena_strndup(c->arena, a->dataset, (size_t)(at - a->dataset));
    }
    a->whole_name = arena_printf(c->arena, "%s@%s", a->dataset, a->name);
    return strlen(a->whole_name) <= NAME_LIMIT ||
           fail(c->w, ERR_INVALID_ARGUMENT, "ZFS takes names of up to 255 bytes." NEXT "Shorten `name`.");
}

static bool is_reached(const struct snapshot_args *a, const struct dataset *one)
{
    return a->recursive ? path_within(one->owner, a->dataset) : text_is(one->owner, a->dataset);
}

static bool resolve(struct call *c, void *args)
{
    struct snapshot_args *a = args;

    if (!take_names(c, a))
        return false;
    if (a->dataset) {
        struct target top =
            as_target(c->arena, a->host, a->whole_name ? a->whole_name : a->dataset, a->dataset);
        struct target *target = target_add(c, top.kind, top.host, top.name);

        target->aliases = top.aliases;
        target->pools = top.pools;
    }
    if (!a->dataset || is_action(a, "list"))
        return true;
    /* A clone may be anywhere in the pool. */
    if (!datasets_list(c->w, a->host, is_action(a, "destroy") ? pool_of(c->arena, a->dataset) : a->dataset,
                       &a->all))
        return false;
    struct lookup by_name = LOOKUP_BY(c->arena, &a->all, name);
    EACH (one, &a->all) {
        const struct dataset *owner = lookup_find(&by_name, one->owner);

        if (owner && is_reached(a, one) && text_is(one->snapshot, is_action(a, "destroy") ? a->name : NULL)) {
            *PUSH(c->arena, &a->hit) = *one;
            add_targets(c, a, owner);
        }
    }
    return true;
}

static void put_size(json_t *row, const char *key, int64_t bytes)
{
    if (bytes >= 0)
        put_int(row, key, bytes);
}

static void put_snapshot(struct arena *a, json_t *row, const struct dataset *one)
{
    put_text(row, "dataset", one->owner);
    put_text(row, "name", one->snapshot);
    put_text(row, "created", one->created ? clock_iso_seconds(a, one->created) : NULL);
    put_size(row, "used_bytes", one->used_bytes);
    put_size(row, "referenced_bytes", one->referenced_bytes);
    if (one->holds > 0)
        put_int(row, "holds", one->holds);
}

static bool is_hidden(struct call *c, const struct host *host, const struct dataset *owner)
{
    if (!protection_hides_reads(c))
        return false;
    struct target target = as_target(c->arena, host, owner->name, owner->name);
    return target_is_hidden(c, &target) ||
           (owner->mountpoint && name_is_hidden(c, RESOURCE_PATH, owner->mountpoint));
}

static int by_space(const void *one, const void *other)
{
    const struct dataset *x = one, *y = other;
    int64_t first = x->snapshot ? x->used_bytes : x->snapshot_bytes,
            second = y->snapshot ? y->used_bytes : y->snapshot_bytes;

    return first != second ? (first > second ? -1 : 1) : strcmp(x->name, y->name);
}

static bool list_run(struct call *c, struct snapshot_args *a)
{
    enum { DATASETS_SHOWN = 30 };
    json_t *rows = new_array(c->arena);
    struct word_set shown = {0};
    int64_t held = 0;

    if (!datasets_list(c->w, a->host, a->dataset, &a->all))
        return false;
    json_t *owners = put_array(c->result, "datasets");
    if (a->all.count)
        qsort(a->all.items, a->all.count, sizeof *a->all.items, by_space);
    EACH (one, &a->all) {
        if (one->snapshot || is_hidden(c, a->host, one))
            continue;
        set_add(c->arena, &shown, one->name);
        held += MIN(MAX(one->snapshot_bytes, 0), INT64_MAX - held);
        if (shown.words.count > DATASETS_SHOWN)
            continue;
        json_t *row = push_object(owners);
        put_text(row, "dataset", one->name);
        put_size(row, "snapshots_bytes", one->snapshot_bytes);
    }
    EACH (one, &a->all)
        if (one->snapshot && set_has(&shown, one->owner))
            put_snapshot(c->arena, push_object(rows), one);
    if (shown.words.count > DATASETS_SHOWN)
        note(c, "`datasets` has the %d whose snapshots hold the most, of %zu.", DATASETS_SHOWN,
             shown.words.count);
    say(c, "%zu snapshot%s, holding %s, largest first. used_bytes is what destroying that one alone frees.",
        json_array_size(rows), plural(json_array_size(rows)), text_size(c->arena, held));
    put_int(c->result, "snapshots_bytes", held);
    result_page(c, "snapshots", rows, a->offset, 0);
    return true;
}

static const char *reach_of(struct arena *arena, const struct snapshot_args *a)
{
    return a->hit.count > 1 ? arena_printf(arena, ", in %zu datasets", a->hit.count) : "";
}

static bool has_guest_disks(const struct snapshot_args *a)
{
    return ANY(one, &a->hit, text_matches(one->owner, "*-[1-9]*-disk-*"));
}

static bool create_plan(struct call *c, const struct snapshot_args *a)
{
    json_t *undo = plan_undo(c, "zfs_snapshot", "plan_undo destroys the snapshot.");

    plan_describe(c, "Take the ZFS snapshot %s on %s%s.", a->whole_name, a->host->name, reach_of(c->arena, a));
    plan_change(c, "create", "snapshot", a->whole_name);
    put_text(undo, "action", "destroy");
    put_text(undo, "dataset", a->dataset);
    put_text(undo, "name", a->name);
    put_bool(undo, "recursive", a->recursive);
    EACH (one, &a->hit)
        plan_rests_on(c, one->name, one->identity);
    EACH (one, &a->all)
        if (is_reached(a, one) && text_is(one->snapshot, a->name))
            plan_block(c, "%s is there already. Choose another name.", one->name);
    if (has_guest_disks(a))
        plan_raise(c, TIER_RED,
                   "Proxmox cannot roll a guest back past a snapshot of its disk that it did not take. "
                   "create_snapshot takes one that it knows.");
    return true;
}

static bool destroy_plan(struct call *c, const struct snapshot_args *a)
{
    struct lookup doomed = LOOKUP_BY(c->arena, &a->hit, name);
    int64_t freed = 0;

    if (!lookup_find(&doomed, a->whole_name))
        return fail(c->w, ERR_NOT_FOUND,
                    "%s has no snapshot %s." NEXT "The action list shows those that it has.", a->host->name,
                    a->whole_name);
    plan_describe(c, "Destroy the ZFS snapshot %s on %s%s.", a->whole_name, a->host->name,
                  reach_of(c->arena, a));
    plan_no_undo(c, "What only the snapshot holds is gone for good. The present data stays.");
    EACH (one, &a->hit) {
        put_text(put_object(plan_change(c, "delete", "snapshot", one->name), "before"), "created",
                 one->created ? clock_iso_seconds(c->arena, one->created) : NULL);
        plan_rests_on(c, one->name, one->identity);
        freed += MIN(MAX(one->used_bytes, 0), INT64_MAX - freed);
        if (one->holds > 0)
            plan_block(c, "%s has a hold, which a person must release: see `zfs holds`.", one->name);
    }
    EACH (one, &a->all)
        if (one->origin && lookup_find(&doomed, one->origin))
            plan_block(c, "%s is a clone of %s, and would go with it.", one->name, one->origin);
    plan_mention(c, "That frees %s. A replication that last sent this snapshot must start over.",
                 text_size(c->arena, freed));
    if (has_guest_disks(a))
        plan_warn(c, "If Proxmox took it, it goes on listing it. delete_snapshot removes it there too.");
    return true;
}

static bool plan(struct call *c, void *args)
{
    return is_action(args, "create") ? create_plan(c, args) : destroy_plan(c, args);
}

static bool verify(struct call *c, void *args)
{
    const struct snapshot_args *a = args;
    bool creates = is_action(a, "create");
    struct datasets now;
    size_t found = 0;

    if (!datasets_list(c->w, a->host, a->dataset, &now))
        return false;
    EACH (one, &now) {
        found += is_reached(a, one) && text_is(one->snapshot, a->name);
        if (text_is(one->name, a->whole_name))
            put_snapshot(c->arena, put_object(c->result, "snapshot"), one);
    }
    if (creates ? found < MAX(a->hit.count, 1) : found > 0)
        return fail(c->w, ERR_FAILED, "zfs reported no error, but %s is %s." NEXT "Look with the action list.",
                    a->whole_name, creates ? "not there" : "still there");
    say(c, "%s is %s%s.", a->whole_name, creates ? "taken" : "destroyed", reach_of(c->arena, a));
    return true;
}

/* Never -R, which takes clones along, or -d, which destroys later and unseen. */
static bool run(struct call *c, void *args)
{
    struct snapshot_args *a = args;
    const char *verb = is_action(a, "create") ? "snapshot" : "destroy";

    if (is_action(a, "list"))
        return list_run(c, a);
    return host_must(c->w, a->host,
                     &(struct command){a->recursive ? WORDS("zfs", verb, "-r", a->whole_name)
                                                    : WORDS("zfs", verb, a->whole_name),
                                       .changes = true, .timeout_ms = CHANGE_MS},
                     NULL) ||
           read_back(c, args, verify);
}

const struct tool tool_zfs_snapshot = {
    .name = "zfs_snapshot",
    .summary = "List ZFS snapshots with the space they hold, or take or destroy one.",
    .example = "{\"host\":\"local\",\"action\":\"create\",\"dataset\":\"tank/home\",\"name\":\"monday\"}",
    .actions =
        (const struct action[]){
            {"list", TIER_GREEN}, {"create", TIER_YELLOW}, {"destroy", TIER_RED, .traits = TOOL_DESTROYS}, {0}},
    PARAMS(struct snapshot_args, {HOST_FIELD(struct snapshot_args)},
           {FIELD(struct snapshot_args, action), .required = true, .help = "What to do."},
           {FIELD(struct snapshot_args, dataset), .syntax = syntax_dataset, .names = RESOURCE_ARRAY,
            .help = "Such as tank/home."},
           {FIELD(struct snapshot_args, name), .syntax = syntax_snapshot, .help = "The snapshot's."},
           {FIELD(struct snapshot_args, recursive), .help = "With the datasets below."},
           {OFFSET_FIELD(struct snapshot_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
