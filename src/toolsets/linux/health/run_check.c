#include "base/clock.h"
#include "gate/tool/registry.h"
#include "host/health.h"
#include "redact/redact.h"
#include "store/alerts.h"
#include "store/checks.h"
#include "toolsets/linux/linux.h"

#define FINDINGS_KEPT 100

struct check_args {
    const struct host *host;
    const char *profile;
    bool brief;
    int64_t offset;
    json_t *by_status[HEALTH_CRIT + 1];
    bool store_failed;
};

struct families {
    const struct health_family **items;
    size_t count;
};

static struct families families_for(struct call *c, const struct check_args *a)
{
    enum profile profile = health_profile_named(a->profile);
    struct families families = {0};

    for (const struct toolset *const *toolset = c->gate->toolsets; *toolset; toolset++)
        for (const struct health_family *const *family = (*toolset)->health; family && *family; family++)
            if ((*family)->profile <= profile && (!(*family)->applies || (*family)->applies(c, a->host)))
                *PUSH(c->arena, &families) = *family;
    return families;
}

static void put_finding(json_t *row, const struct health_family *family, const struct finding *f)
{
    put_text(row, "check_id", f->check_id);
    put_text(row, "section", family->section);
    put_text(row, "name", f->name);
    put_text(row, "status", health_name(f->status));
    put_text(row, "actual", f->actual);
    if (f->status == HEALTH_OK)
        return;
    put_text(row, "expected", f->expected);
    put_text(row, "impact", f->impact);
    put_text(row, "evidence", f->evidence ? f->evidence : f->actual);
    put_text(row, "recommended_action", f->recommended_action);
    put_text(row, "fix_hint", f->fix_hint);
}

static bool store_alerts(struct health_run *k, const struct health_family *family)
{
    struct alerts found = {0};
    struct words passed = {0};
    bool whole = true;

    EACH (f, &k->findings) {
        const char *message =
            redact(k->arena, bytes_of(arena_printf(k->arena, "%s: %s", f->name, f->actual ? f->actual : "")))
                .data;

        if (f->status >= HEALTH_WARN)
            *PUSH(k->arena, &found) =
                (struct alert){f->check_id, f->status == HEALTH_CRIT ? "crit" : "warn", message};
        else if (f->status == HEALTH_OK)
            words_add(k->arena, &passed, f->check_id);
        whole &= f->status != HEALTH_UNKNOWN;
    }
    return alerts_update(k->c->w, k->c->store, k->host->name, family->name, &found, &passed, whole);
}

static void judge_family(struct health_run k, struct check_args *a, const struct health_family *family)
{
    struct work *w = k.c->w;

    if (!family->judge(&k))
        health_report(&k, (struct finding){family->name, text_swap(k.arena, family->name, "_", ' '),
                                           HEALTH_UNKNOWN, "not checked", .evidence = w->failure.message,
                                           .recommended_action = w->failure.hint});
    work_clear_error(w);
    EACH (finding, &k.findings)
        put_finding(push_object(a->by_status[finding->status]), family, finding);
    if (!a->store_failed && (a->store_failed = !store_alerts(&k, family)))
        note(k.c, "The alerts could not be stored. %s", work_clear_error(w));
}

/* For the console, which shows the newest check of a host, whoever ran it. */
static void keep_check(struct call *c, const struct check_args *a, const json_t *worst_first)
{
    size_t count = json_array_size(worst_first) - (a->brief ? 0 : json_array_size(a->by_status[HEALTH_OK]));
    json_t *findings = new_array(c->arena);
    const char *status = get_text(c->result, "status");

    for (size_t at = 0; at < MIN(count, FINDINGS_KEPT); at++)
        json_array_append_new(findings, json_deep_copy(json_array_get(worst_first, at)));
    redact_json(findings);
    struct check check = {a->host->name, status ? status : "UNKNOWN", get_text(c->result, "message"), findings};
    if (!a->store_failed &&
        !(alerts_note_reach(c->w, c->store, check.host, NULL) && checks_keep(c->w, c->store, &check)))
        note(c, "The check could not be stored. %s", work_clear_error(c->w));
}

/* Always false. A check that was refused or stopped says nothing about the host. */
static bool keep_failure(struct call *c, const struct check_args *a)
{
    if (c->w->failure.code != ERR_PERMISSION_DENIED && !work_stopped(c->w))
        checks_keep(&(struct work){c->arena}, c->store,
                    &(struct check){a->host->name, "UNREACHABLE",
                                    redact(c->arena, bytes_of(c->w->failure.message)).data});
    return false;
}

static void put_summary(struct call *c, const struct check_args *a)
{
    static const enum health worst_first[] = {HEALTH_CRIT, HEALTH_WARN, HEALTH_UNKNOWN, HEALTH_OK};
    json_t *rows = new_array(c->arena), *counts = put_object(c->result, "counts");
    struct words parts = {0};

    for (size_t i = 0; i < COUNT(worst_first); i++) {
        json_t *found = a->by_status[worst_first[i]];
        const char *status = health_name(worst_first[i]);

        if (json_array_size(found) && !json_array_size(rows))
            put_text(c->result, "status", status);
        if (json_array_size(found))
            words_addf(c->arena, &parts, "%zu %s", json_array_size(found), status);
        put_int(counts, text_lower(c->arena, status), (int64_t)json_array_size(found));
        if (!a->brief || worst_first[i] != HEALTH_OK)
            json_array_extend(rows, found);
    }
    say(c, "%s: %s.", a->host->name, words_join(c->arena, &parts, ", "));
    put_text(c->result, "profile", a->profile);
    keep_check(c, a, rows);
    result_page(c, "checks", rows, a->offset, 0);
}

static bool check_run(struct call *c, void *args)
{
    struct check_args *a = args;
    struct families families = families_for(c, a);
    struct survey *s = survey_new(c->w, a->host);
    struct health_run k = {c, c->arena, a->host, s, health_profile_named(a->profile), clock_now_ms()};

    EACH (family, &families) {
        if ((*family)->files)
            survey_want_files(s, (*family)->files);
        if ((*family)->want)
            (*family)->want(s);
    }
    progress(c, -1, "Checking %s", a->host->name);
    if (!survey_take(s, text_is(a->profile, "quick") ? 20000 : 45000))
        return keep_failure(c, a);
    k.ended_ms = clock_now_ms();
    for (size_t i = 0; i < HEALTH_CRIT + 1; i++)
        a->by_status[i] = new_array(c->arena);
    EACH (family, &families)
        judge_family(k, a, *family);
    put_summary(c, a);
    return true;
}

const struct tool tool_health_run_check = {
    .name = "health_run_check",
    .summary = "Start here: findings, worst first, with causes and next steps.",
    .example = "{\"host\":\"local\",\"profile\":\"quick\"}",
    .tier = TIER_GREEN,
    PARAMS(struct check_args, {HOST_FIELD(struct check_args)},
           {FIELD(struct check_args, profile), .choices = health_profiles, .preset = "standard",
            .help = "Each adds checks."},
           {FIELD(struct check_args, brief), .help = "Leave out what is OK."},
           {OFFSET_FIELD(struct check_args)}),
    .run = check_run,
};
