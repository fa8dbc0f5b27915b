#include "base/clock.h"
#include "host/health.h"
#include "monitor/tasks.h"
#include "store/alerts.h"
#include "store/checks.h"
#include "store/samples.h"
#include "store/upkeep/retention.h"

static int64_t kept_ms(const struct gate *gate)
{
    return config_number(&gate->config, "monitor", "keep", 7 * DAY_MS);
}

static double number_or_unseen(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : -1;
}

/* Of the fullest filesystem, whose finding reads "73% used, ...". */
static double disk_percent(const json_t *checks)
{
    double most = -1;

    EACH_ITEM (check, checks) {
        const char *actual = get_text(check, "actual");

        if (text_starts(get_text(check, "check_id"), "filesystem_") && actual && strstr(actual, "% used"))
            most = MAX(most, (double)text_int(actual));
    }
    return most;
}

/* A refusal is the admin's doing, and says nothing about the host. */
static bool is_unreachable(const json_t *health)
{
    return envelope_error(health) && envelope_error(health) != ERR_PERMISSION_DENIED;
}

/* A check that got through has stored itself. */
static bool store_failure(struct work *w, const struct gate *gate, const struct sample *sample, bool lost)
{
    return alerts_note_reach(w, gate->store, sample->host, lost ? sample->message : NULL) &&
           checks_keep(w, gate->store, &(struct check){sample->host, sample->status, sample->message});
}

/* Deep enough to look again at whatever has an alert, which else would never clear. */
static const char *profile_for(const struct gate *gate, const struct words *alerted)
{
    enum profile profile = health_profile_named(get_text(get(gate->config.settings, "monitor"), "profile"));

    for (const struct toolset *const *toolset = gate->toolsets; *toolset; toolset++)
        for (const struct health_family *const *family = (*toolset)->health; family && *family; family++)
            if (words_have(alerted, (*family)->name))
                profile = MAX(profile, (*family)->profile);
    return health_profiles[profile - PROFILE_QUICK];
}

bool task_check_host(struct work *w, const struct gate *gate, const char *host)
{
    struct arena *a = w->arena;
    struct caller caller = {"monitor", ROLE_VIEWER, "monitor", "monitor", w->stop_context, w->should_stop};
    json_t *on_host = new_object(a), *with_profile = new_object(a);
    struct words alerted;

    if (!alerts_families(w, gate->store, host, &alerted))
        return false;
    put_text(on_host, "host", host);
    json_object_update(with_profile, on_host);
    put_text(with_profile, "profile", profile_for(gate, &alerted));
    const json_t *health = gate_call(a, gate, &caller, "health_run_check", with_profile);
    const json_t *status =
        envelope_error(health) ? NULL : gate_call(a, gate, &caller, "system_get_status", on_host);
    struct sample sample = {host,
                            is_unreachable(health)  ? "UNREACHABLE"
                            : get(health, "status") ? get_text(health, "status")
                                                    : "UNKNOWN",
                            get_text(health, envelope_error(health) ? "error" : "message"),
                            number_or_unseen(json_array_get(get(status, "load_avg"), 0)),
                            number_or_unseen(get(get(status, "memory"), "used_pct")),
                            disk_percent(get(health, "checks"))};
    return work_stopped(w) ||
           ((!envelope_error(health) || store_failure(w, gate, &sample, is_unreachable(health))) &&
            samples_add(w, gate->store, &sample, kept_ms(gate)));
}

bool task_drop_old(struct work *w, const struct gate *gate)
{
    return retention_drop_checks(w, gate->store, clock_now_ms() - kept_ms(gate)) &&
           retention_drop_plans(w, gate->store);
}
