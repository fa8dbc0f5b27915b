/* Health checks of what only xiRAID has. */
#include "toolsets/storage/backends/xiraid.h"
#include "base/clock.h"
#include "toolsets/storage/lenient_json.h"
#include "toolsets/storage/storage.h"

static bool has_xiraid(const struct call *c, const struct host *host)
{
    (void)c;
    return xiraid_is_known_on(host);
}

/* `expired` is the day on which the licence ends, without leading zeros. */
static bool read_last_day(struct arena *a, const char *date, int64_t *ret_ms)
{
    struct words parts = text_split(a, date, "-");

    return parts.count == 3 &&
           clock_parse_moment(arena_printf(a, "%04" PRId64 "-%02" PRId64 "-%02" PRId64 "T23:59:59Z",
                                           text_int(parts.items[0]), text_int(parts.items[1]),
                                           text_int(parts.items[2])),
                              0, ret_ms);
}

static bool judge_license(struct health_run *k)
{
    const json_t *license = xiraid_license(k->c->w, k->host);
    const char *status = get_text(license, "status"), *date = get_text(license, "expired");
    int64_t end_ms = INT64_MAX;

    if (!license)
        return false;
    if (!read_last_day(k->arena, date, &end_ms))
        end_ms = INT64_MAX;
    enum health verdict = !status                                                             ? HEALTH_UNKNOWN
                          : !text_in(status, WORDS("valid", "trial")) || end_ms < k->ended_ms ? HEALTH_CRIT
                          : end_ms - k->ended_ms < 14 * DAY_MS                                ? HEALTH_WARN
                                                                                              : HEALTH_OK;
    health_report(k, (struct finding){"license_validity", "xiRAID licence", verdict,
                                      arena_printf(k->arena, "%s, ends %s", status ? status : "no status",
                                                   date ? date : "on no known day"),
                                      "valid for 14 more days", "Arrays turn read-only when it ends.", NULL,
                                      "Renew the licence."});
    return true;
}

static void put_status(struct call *c, const struct host *host)
{
    xiraid_put_replies(c, host,
                       WORDS("scanner_settings", "settings_scanner_show", "cluster_settings",
                             "settings_cluster_show", "license", "license_show"));
}

const struct health_family health_license = {"license_validity",    "System",
                                             PROFILE_QUICK,         .judge = judge_license,
                                             .applies = has_xiraid, .put_status = put_status};

static bool judge_pools(struct health_run *k)
{
    const json_t *pools = xiraid_pools(k->c->w, k->host);

    EACH_MEMBER (name, pool, pools) {
        struct words states = get_words(k->arena, pool, "state");
        size_t drives = json_array_size(get(pool, "devices"));

        if (get_text(pool, "state"))
            words_add(k->arena, &states, get_text(pool, "state"));
        health_report(
            k, (struct finding){arena_printf(k->arena, "spare_pool_%s", name),
                                arena_printf(k->arena, "Spare pool %s", name),
                                !states.count                             ? HEALTH_UNKNOWN
                                : words_have(&states, "active") && drives ? HEALTH_OK
                                                                          : HEALTH_WARN,
                                arena_printf(k->arena, "%s, %zu drive%s", words_join(k->arena, &states, ", "),
                                             drives, plural(drives)),
                                "active, with a drive", "No spare steps in when a drive fails.", NULL,
                                "Activate or fill the pool with xicli."});
    }
    return pools != NULL;
}

const struct health_family health_spare_pools = {"spare_pools", "Spare Pools", PROFILE_STANDARD,
                                                 .judge = judge_pools, .applies = has_xiraid};

static bool judge_faults(struct health_run *k)
{
    const json_t *counts = xiraid_show(k->c->w, k->host, "drive_faulty_count_show", NULL);
    const json_t *settings = counts ? xiraid_show(k->c->w, k->host, "settings_faulty_count_show", NULL) : NULL;
    int64_t threshold = lenient_int_or(get(settings, "faulty_count_threshold"), 0);

    if (!settings)
        return false;
    if (threshold <= 0)
        return fail(k->c->w, ERR_FAILED,
                    "xiRAID gave no faulty_count_threshold." NEXT "Check the daemon's version.");
    EACH_MEMBER (path, value, counts) {
        int64_t count = lenient_int_or(value, -1);
        enum health status = count < 0                                  ? HEALTH_UNKNOWN
                             : count >= threshold                       ? HEALTH_CRIT
                             : (double)count >= 0.8 * (double)threshold ? HEALTH_WARN
                                                                        : HEALTH_OK;

        if (status != HEALTH_OK)
            health_report(k, (struct finding){
                                 arena_printf(k->arena, "drive_faulty_%s", text_swap(k->arena, path, "/", '_')),
                                 arena_printf(k->arena, "I/O errors of %s", path), status,
                                 json_compact(k->arena, value),
                                 arena_printf(k->arena, "well under %" PRId64, threshold),
                                 "xiRAID drops a drive at the threshold.", NULL, "Plan to replace it.",
                                 call_line(k->c, "disk_get_smart", WORDS("disk_id", path))});
    }
    return true;
}

const struct health_family health_faulty_counts = {"drive_faulty", "Drives", PROFILE_STANDARD,
                                                   .judge = judge_faults, .applies = has_xiraid};
