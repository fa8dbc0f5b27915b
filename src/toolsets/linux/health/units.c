/* Units that have failed, that should run and do not, or that run and keep meeting an error of the system. */
#include "base/clock.h"
#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/causes/log_lines.h"
#include "host/causes/unit_cause.h"
#include "host/health.h"
#include "host/units/journal.h"
#include "toolsets/linux/linux.h"

#define UNITS_EXAMINED 12
#define REPEATS_THAT_COUNT 3

/* The findings of a family, some of which wait for their causes. Those come first, in the same order. */
struct troubles {
    struct unit_causes causes;
    struct {
        struct finding *items;
        size_t count;
    } findings;
};

static void add_trouble(struct health_run *k, struct troubles *all, const char *unit, struct finding finding)
{
    if (all->causes.count < UNITS_EXAMINED)
        *PUSH(k->arena, &all->causes) = (struct unit_cause){unit};
    finding.fix_hint =
        finding.fix_hint ? finding.fix_hint : call_line(k->c, "log_read", WORDS("unit", unit, "limit", "30"));
    *PUSH(k->arena, &all->findings) = finding;
}

static struct finding with_cause(struct arena *a, struct finding finding, const struct unit_cause *cause)
{
    const struct diagnosis *d = &cause->diagnosis;
    struct words evidence = {0};

    words_add_all(a, &evidence, WORDS(finding.evidence));
    words_add_all(a, &evidence, WORDS(d->seen));
    if (cause->line)
        words_addf(a, &evidence, "Log: %s", cause->line);
    finding.evidence = evidence.count ? words_join(a, &evidence, " ") : NULL;
    finding.recommended_action = d->advice ? d->advice : finding.recommended_action;
    finding.fix_hint = d->call ? d->call : finding.fix_hint;
    return finding;
}

static void report_troubles(struct health_run *k, struct troubles *all)
{
    unit_causes_find(k->c, k->host, &all->causes);
    for (size_t i = 0; i < all->findings.count; i++)
        health_report(k, i < all->causes.count
                             ? with_cause(k->arena, all->findings.items[i], &all->causes.items[i])
                             : all->findings.items[i]);
}

static struct finding about_unit(struct arena *a, const char *kind, const char *name, const char *description)
{
    return (struct finding){arena_printf(a, "%s_%s", kind, name), arena_printf(a, "Unit %s", name), HEALTH_WARN,
                            .expected = "active", .impact = arena_printf(a, "Down: %.80s", description)};
}

static bool judge_failed(struct health_run *k)
{
    struct troubles all = {0};
    struct unit_rows units;

    if (!units_listed(k->c, k->host, k->survey, &units))
        return false;
    EACH (unit, &units) {
        bool failed = text_is(unit->active, "failed");

        if (!failed && !text_is(unit->sub, "auto-restart"))
            continue;
        struct finding f = about_unit(k->arena, "failed_unit", unit->name, unit->description);
        f.status = failed ? HEALTH_CRIT : HEALTH_WARN;
        f.actual = failed ? "failed" : "ended, and waits to be restarted";
        f.recommended_action = "Mend the cause first.";
        if (!text_is(unit->load, "loaded"))
            f.evidence = arena_printf(k->arena, "Its unit file is %s.", unit->load);
        add_trouble(k, &all, unit->name, f);
    }
    report_troubles(k, &all);
    if (!k->findings.count)
        health_report(k, (struct finding){"failed_units", "Failed units", HEALTH_OK, "none"});
    return true;
}

const struct health_family health_units = {"failed_units", "Services",      PROFILE_QUICK,
                                           NULL,           units_want_list, judge_failed};

/* Admins mask or stop these on purpose, or they end by themselves where they have no work. */
static const char *const often_off[] = {"*-wait-online.*", "*getty*",         "plymouth*",
                                        "e2scrub*",        "fstrim.*",        "mdcheck*",
                                        "mdmonitor*",      "nvme*",           "nvmf*",
                                        "fwupd*",          "snapd*",          "ua-*",
                                        "apt-daily*",      "dnf-makecache.*", "dpkg-db-backup.*",
                                        "motd-news.*",     "man-db.*",        "dmesg.*",
                                        "ondemand.*",      "irqbalance.*",    NULL};

static void want_idle(struct survey *s)
{
    units_want_list(s);
    survey_want_names(s, WORDS("/etc/systemd/system/*.wants/*", "/etc/systemd/system/*.requires/*",
                               "/etc/systemd/system/*.*", "/run/systemd/system/*.*"));
    survey_want_last(s, "idle units", &(struct command){.script = units_idle_sh});
}

struct idle {
    struct health_run *k;
    const struct unit *unit;
    const struct unit_rows *rows;
    bool is_enabled, is_admins; /* by a link in /etc; its file or its mask is there */
};

static const char *property(const struct idle *u, const char *name)
{
    return unit_property(u->k->arena, u->unit, name);
}

/* The result is "no" too while the unit has never been started. */
static bool condition_was_unmet(const struct idle *u)
{
    return text_is(property(u, "ConditionResult"), "no") && *property(u, "ConditionTimestamp");
}

static const char *control(const struct idle *u, const char *unit, const char *action)
{
    const char *call = offered_call(
        u->k->c, "service_control",
        WORDS("service", unit, "action", action, text_is(action, "enable") ? "now" : NULL, "true"));

    return call ? call : call_line(u->k->c, "service_status", WORDS("service", unit));
}

static struct finding about_idle(const struct idle *u, const char *kind, const char *actual)
{
    struct finding f = about_unit(u->k->arena, kind, u->unit->id, property(u, "Description"));

    f.actual = actual;
    return f;
}

static void judge_masked(const struct idle *u)
{
    struct arena *a = u->k->arena;
    struct words needers = unit_relatives(a, u->unit, WORDS("RequiredBy", "BoundBy", "TriggeredBy")),
                 wanters = unit_relatives(a, u->unit, WORDS("WantedBy"));
    struct finding f = about_idle(u, "masked_unit", "masked");

    EACH (wanter, &wanters)
        if (u->is_enabled || text_ends(*wanter, ".service"))
            words_add(a, &needers, *wanter);
    if (!u->is_admins || (!needers.count && !u->is_enabled))
        return;
    needers.count = MIN(needers.count, 5);
    f.impact = "It cannot be started.";
    f.evidence = needers.count
                     ? arena_printf(a, "It is masked, but wanted by %s.", words_join(a, &needers, ", "))
                     : "It is masked, but enabled.";
    f.recommended_action = "Unmask and start it, or disable it if the mask is meant.";
    f.fix_hint = control(u, u->unit->id, "unmask");
    health_report(u->k, f);
}

static void judge_timer(const struct idle *u)
{
    struct arena *a = u->k->arena;
    struct finding f = about_idle(u, "timer", "never fires");
    const char *next = property(u, "NextElapseUSecRealtime"), *id = u->unit->id, *job = property(u, "Unit");
    const struct unit_row *row = FIND(one, u->rows, text_is(one->name, job));
    bool repeats = *property(u, "TimersCalendar") || strstr(u->unit->properties, "OnUnit"),
         is_far = strchr(next, ' ') && text_int(strchr(next, ' ')) > text_int(clock_iso(a, clock_now_ms())) + 4;

    f.impact = arena_printf(a, "%s does not run.", *job ? job : "Its job");
    f.recommended_action = "Correct the timer, reload systemd, and start the timer.";
    f.fix_hint = call_line(u->k->c, "service_status", WORDS("service", id));
    if (!text_is(property(u, "LoadState"), "loaded")) {
        f.evidence = "systemd cannot load it, as when its schedule is not valid.";
    } else if (row && !text_is(row->load, "loaded")) {
        f.evidence = arena_printf(a, "Its unit %s is %s.", job, row->load);
    } else if (text_is(property(u, "ActiveState"), "inactive")) {
        f.evidence = u->is_enabled ? "It is enabled, but not started." : "It is neither enabled nor started.";
        f.recommended_action = "Start it, unless it is off on purpose.";
        f.fix_hint = control(u, id, u->is_enabled ? "start" : "enable");
    } else if (is_far) {
        f.evidence = arena_printf(a, "It is next due on %s.", next);
    } else if (repeats && text_is(property(u, "SubState"), "elapsed")) {
        f.evidence = *property(u, "TimersCalendar")
                         ? arena_printf(a, "No date is left that fits %.100s.", property(u, "TimersCalendar"))
                         : "It counts from its unit's last run, and nothing starts a first one.";
    }
    if (f.evidence)
        health_report(u->k, f);
}

static void judge_stopped(const struct idle *u, struct troubles *all)
{
    struct arena *a = u->k->arena;
    struct words needs = unit_relatives(a, u->unit, WORDS("Requires", "BindsTo", "Requisite"));
    const struct unit_row *broken = FIND(row, u->rows,
                                         words_have(&needs, row->name) &&
                                             (text_is(row->active, "failed") || !text_is(row->load, "loaded")));
    struct finding f = about_idle(u, "stopped_unit", "enabled, but not running");

    if (!u->is_enabled || !text_is(property(u, "ActiveState"), "inactive") || *property(u, "TriggeredBy") ||
        text_in(property(u, "Type"), WORDS("oneshot", "dbus", "idle")))
        return;
    f.recommended_action = "Start it, or disable it if it is off on purpose.";
    f.fix_hint = control(u, u->unit->id, "start");
    if (broken) {
        f.evidence = arena_printf(a, "It requires %s, which is %s.", broken->name,
                                  text_is(broken->load, "loaded") ? broken->active : broken->load);
        f.recommended_action = "Mend what it requires, then start it.";
        f.fix_hint = call_line(u->k->c, "service_status", WORDS("service", u->unit->id));
    } else if (!condition_was_unmet(u)) {
        f.evidence = *property(u, "InactiveEnterTimestamp")
                         ? arena_printf(a, "It stopped on %s.", property(u, "InactiveEnterTimestamp"))
                         : "It has not run since the boot.";
    } else {
        f.evidence = "A condition in its unit file is not met.";
        f.recommended_action = "Meet the condition, then start it.";
        f.fix_hint = call_line(u->k->c, "service_status", WORDS("service", u->unit->id));
    }
    add_trouble(u->k, all, u->unit->id, f);
}

static bool judge_idle(struct health_run *k)
{
    struct troubles all = {0};
    struct unit_rows rows;

    /* The check of failed units says so when systemd cannot be asked. */
    if (!units_listed(k->c, k->host, k->survey, &rows))
        return k->c->w->failure.code == ERR_UNSUPPORTED && work_clear_error(k->c->w);
    const char *shown = survey_text(k->survey, "idle units");
    if (!shown)
        return false;
    struct units units = units_parse(k->arena, shown);
    EACH (unit, &units) {
        struct idle u = {
            k, unit, &rows,
            survey_paths(k->survey, "/etc/systemd/system/*/%s", path_as_glob(k->arena, unit->id)).count,
            survey_has(k->survey, "/etc/systemd/system/%s", unit->id) ||
                survey_has(k->survey, "/run/systemd/system/%s", unit->id)};
        const char *load = property(&u, "LoadState");

        /* Many of a distribution's units are meant only for some machines. */
        if (text_matches_any(unit->id, often_off) || name_is_hidden(k->c, RESOURCE_SERVICE, unit->id) ||
            text_is(load, "not-found") || text_is(property(&u, "ActiveState"), "failed") ||
            text_int(property(&u, "Job")) || (condition_was_unmet(&u) && !u.is_admins))
            continue;
        if (text_is(load, "masked"))
            judge_masked(&u);
        else if (text_ends(unit->id, ".timer") && (u.is_enabled || u.is_admins))
            judge_timer(&u);
        else if (text_ends(unit->id, ".service"))
            judge_stopped(&u, &all);
    }
    report_troubles(k, &all);
    return true;
}

const struct health_family health_idle_units = {"idle_units", "Services", PROFILE_STANDARD,    NULL,
                                                want_idle,    judge_idle, health_runs_programs};

static void want_errors(struct survey *s)
{
    units_want_list(s);
    journal_want_recent(s);
}

static bool is_worth_a_finding(enum symptom symptom)
{
    return symptom && symptom != SYMPTOM_MISSING && symptom != SYMPTOM_LOCKED;
}

static bool judge_errors(struct health_run *k)
{
    json_t *counts = new_object(k->arena);
    struct troubles all = {0};
    struct unit_rows rows;

    if (!units_listed(k->c, k->host, k->survey, &rows))
        return k->c->w->failure.code == ERR_UNSUPPORTED && work_clear_error(k->c->w);
    const json_t *entries = journal_recent_seen(k->c, k->host, k->survey);
    if (!entries)
        return false;
    EACH_ITEM (entry, entries)
        if (get_text(entry, "unit") && is_worth_a_finding(symptom_of(get_text(entry, "message"))))
            put_int(counts, get_text(entry, "unit"), get_int(counts, get_text(entry, "unit")) + 1);
    /* The errors in these are those of other programs, or of strangers. */
    EACH (row, &rows)
        if (get_int(counts, row->name) >= REPEATS_THAT_COUNT && text_is(row->sub, "running") &&
            text_matches(row->name, "*.service") &&
            !text_matches_any(row->name, WORDS("ssh*", "user@*", "postfix*", "exim*", "opsgate*"))) {
            struct finding f = about_unit(k->arena, "unit_errors", row->name, "");

            f.actual = arena_printf(k->arena, "running, with %" PRId64 " system errors in 5 minutes",
                                    get_int(counts, row->name));
            f.expected = "none";
            f.impact = "It may not be doing its work.";
            f.recommended_action = "Mend what it complains of.";
            add_trouble(k, &all, row->name, f);
        }
    unit_causes_find(k->c, k->host, &all.causes);
    /* One that has been restarted since, and is quiet now, is passed over. */
    for (size_t i = 0; i < all.causes.count; i++)
        if (is_worth_a_finding(symptom_of(all.causes.items[i].line)))
            health_report(k, with_cause(k->arena, all.findings.items[i], &all.causes.items[i]));
    return true;
}

const struct health_family health_unit_errors = {"unit_errors", "Services",   PROFILE_STANDARD,    NULL,
                                                 want_errors,   judge_errors, health_runs_programs};
