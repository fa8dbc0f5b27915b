/* Health of arrays and pools. A host is judged only on what it has. */
#include "base/clock.h"
#include "toolsets/storage/backends/zfs.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

/* A monthly scrub on a fixed weekday can be 35 days apart, and take days. */
#define SCRUB_DAYS 45

static const char *describe_members(struct arena *a, const struct array *array)
{
    struct words odd = {0};

    EACH (member, &array->members) {
        const char *label = member->block  ? block_label(a, member->block)
                            : member->name ? member->name
                                           : "a slot";
        const struct device_errors *errors = &member->counts;

        if (!text_in(member->state, WORDS("online", "spare", "journal")))
            words_addf(a, &odd, "%s is %s", label, member->state);
        if (member->has_errors)
            words_addf(a, &odd, "%s has bad blocks or a write error", label);
        if (errors->read || errors->write || errors->checksum)
            words_addf(a, &odd, "%s has %" PRId64 " read, %" PRId64 " write and %" PRId64 " checksum errors",
                       label, errors->read, errors->write, errors->checksum);
    }
    if (array_is(array, "data_errors") && get_text(array->details, "pool_errors"))
        words_add(a, &odd, get_text(array->details, "pool_errors"));
    if (array->missing)
        words_addf(a, &odd, "%" PRId64 " of %" PRId64 " drives missing", array->missing, array->slots);
    if (array->running && array->percent >= 0)
        words_addf(a, &odd, "%s at %d%%", process_name(array->running), array->percent);
    if (array_is(array, "mismatched"))
        words_addf(a, &odd, "the last scrub found %" PRId64 " sectors that differ", array->mismatches);
    return odd.count ? words_join(a, &odd, "; ") : NULL;
}

static void judge_array(struct health_run *k, const struct array *array)
{
    struct arena *a = k->arena;
    bool waits =
        !array->running && (array_is(array, "need_init") || array_is(array, "need_recon") || array->frozen);
    bool lacks_drive = array_is(array, "degraded") && !array->running && !waits && !array_is_down(array);

    health_report(
        k, (struct finding){arena_printf(a, "raid_integrity_%s", array->name),
                            arena_printf(a, "%s %s", array_is_pool(array) ? "Pool" : "Array", array->name),
                            array_health(array),
                            array->states.count ? words_join(a, &array->states, ", ") : "no state", "online",
                            array_is_down(array)             ? "Its data cannot be reached."
                            : array_is(array, "data_errors") ? "Some of its data is damaged."
                                                             : "Its data may not survive a drive's failure.",
                            describe_members(a, array),
                            lacks_drive      ? "Replace the failed drive with raid_replace_drive."
                            : array->running ? "Wait for its end."
                            : waits          ? "Start the work that it owes."
                            : array_is(array, "data_errors") ? "Restore the files that `zpool status -v` names."
                            : array_is(array, "device_errors")
                                ? (array_is_pool(array)
                                       ? "Check that drive and its cable; replace it, or run `zpool clear`."
                                       : "Check that drive and its cable, or replace it.")
                                : "Look at the array and the kernel's log.",
                            lacks_drive ? call_line(k->c, "disk_list", WORDS("only_unassigned", "true"))
                            : waits     ? call_line(k->c, "raid_lifecycle_control",
                                                    WORDS("array_id", array->name, "action", "start", "process",
                                                      array_is(array, "need_init") ? "init" : "recon"))
                                        : call_line(k->c, "raid_list", NULL)});
}

static void want_arrays(struct survey *s)
{
    layout_want(s);
    zfs_want(s, false);
}

static bool judge_raid(struct health_run *k)
{
    const struct layout *layout = layout_seen(k->c->w, k->host, k->survey, LAYOUT_ARRAYS | LAYOUT_ZFS);
    bool expected = layout->backend != &md_backend || get(storage_settings(k->host), "backend");

    EACH (array, &layout->arrays)
        if (!array_is_pool(array) && !array_is_hidden(k->c, array))
            judge_array(k, array);
    if (layout->arrays_failure.code) {
        k->c->w->failure = layout->arrays_failure;
        return false;
    }
    if (expected && !layout->arrays.count && !survey_has(k->survey, "/sys/block") &&
        layout->backend == &md_backend)
        return health_unreadable(k, "/sys/block");
    if (expected && !layout->arrays.count && !layout->zfs_failure.code)
        health_report(k, (struct finding){"raid_no_arrays", "Arrays", HEALTH_WARN, "none", "at least one",
                                          "An array may have failed to come up.", NULL,
                                          "Restore or create one.", call_line(k->c, "disk_list", NULL)});
    return true;
}

const struct health_family health_raid = {
    "raid_integrity_error", "RAID", PROFILE_QUICK, NULL, want_arrays, judge_raid};

static void judge_pool(struct health_run *k, const struct array *pool)
{
    struct arena *a = k->arena;
    bool known = pool->used_bytes >= 0;
    double used = known ? 100 * (double)pool->used_bytes / (double)pool->size_bytes : 0;

    judge_array(k, pool);
    health_report(
        k, (struct finding){arena_printf(a, "pool_capacity_%s", pool->name),
                            arena_printf(a, "Space in pool %s", pool->name),
                            known ? health_above(used, 80, 90) : HEALTH_UNKNOWN,
                            known ? arena_printf(a, "%.0f%% of %s used", used, text_size(a, pool->size_bytes))
                                  : "not checked",
                            "at most 80% used", "A full pool slows down, and then takes no writes.",
                            known ? NULL : "zpool list gave no size.",
                            known ? "Remove old snapshots, or add drives." : "Look at the pool.",
                            call_line(k->c, "raid_list", NULL)});
}

/* A resilver hides the scrub before it, so an old resilver also proves that there was no scrub since. So
 * does a scrub of errors only. */
static void judge_scrub(struct health_run *k, const struct array *pool)
{
    struct arena *a = k->arena;
    const struct scan *scan = &pool->scan;
    bool finished = text_is(scan->state, "finished"),
         recent = finished && scan->at > k->ended_ms / 1000 - SCRUB_DAYS * INT64_C(86400),
         unknown = text_is(scan->state, "unknown") || (finished && !scan->at) || array_is_down(pool);

    health_report(
        k, (struct finding){
               arena_printf(a, "pool_scrub_%s", pool->name), arena_printf(a, "Scrub of pool %s", pool->name),
               unknown                   ? HEALTH_UNKNOWN
               : recent || pool->running ? HEALTH_OK
                                         : HEALTH_WARN,
               unknown ? "not checked"
               : !scan->process
                   ? "none on record"
                   : arena_printf(a, "%s %s%s%s",
                                  scan->errors_only ? "error scrub" : process_name(scan->process), scan->state,
                                  scan->at ? ", " : "", scan->at ? clock_iso_seconds(a, scan->at) : ""),
               arena_printf(a, "one in the last %d days", SCRUB_DAYS),
               "Damage stays unseen until a rebuild needs that data.", NULL,
               "Scrub it, and schedule that monthly.",
               call_line(k->c, "raid_lifecycle_control",
                         WORDS("array_id", pool->name, "action", "start", "process", "check"))});
}

static bool judge_pools(struct health_run *k, void (*judge)(struct health_run *k, const struct array *pool))
{
    if (!zfs_may_run(k->host, k->survey))
        return true;
    const struct layout *layout = layout_seen(k->c->w, k->host, k->survey, LAYOUT_ZFS);
    EACH (array, &layout->arrays)
        if (array_is_pool(array) && !array_is_hidden(k->c, array))
            judge(k, array);
    k->c->w->failure = layout->zfs_failure;
    return !layout->zfs_failure.code;
}

static bool judge_zfs(struct health_run *k)
{
    return judge_pools(k, judge_pool);
}

static bool judge_zfs_scrubs(struct health_run *k)
{
    return judge_pools(k, judge_scrub);
}

const struct health_family health_zfs = {"zfs_pools", "ZFS", PROFILE_QUICK, NULL, want_arrays, judge_zfs};
const struct health_family health_zfs_scrubs = {"zfs_scrubs", "ZFS",       PROFILE_STANDARD,
                                                NULL,         want_arrays, judge_zfs_scrubs};
