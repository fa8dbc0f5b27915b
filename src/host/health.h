/* Health checks. Any toolset lists its families of checks in `health`, and they share one survey. */
#pragma once

#include "gate/tool/call.h"
#include "transport/shell/survey.h"

enum profile { PROFILE_QUICK = 1, PROFILE_STANDARD, PROFILE_DEEP };

/* Zero is UNKNOWN, so that a status nobody set never reads as healthy. */
enum health { HEALTH_UNKNOWN, HEALTH_OK, HEALTH_WARN, HEALTH_CRIT };

struct finding {
    const char *check_id; /* the same on every run; it keys the alert */
    const char *name;
    enum health status;
    const char *actual;
    /* Shown only when the status is not OK. */
    const char *expected, *impact, *evidence, *recommended_action;
    const char *fix_hint; /* a call to make: see call_line() */
};

struct health_run {
    struct call *c;
    struct arena *arena;
    const struct host *host;
    const struct survey *survey;
    enum profile profile;
    int64_t began_ms, ended_ms; /* when the survey was taken, by our clock */
    struct {
        struct finding *items;
        size_t count;
    } findings;
};

struct health_family {
    const char *name; /* the check_id when the whole family cannot be checked */
    const char *section;
    enum profile profile;           /* the lightest that includes it */
    const char *const *files;       /* optional globs for the survey */
    void (*want)(struct survey *s); /* optional */
    /* False, after fail(), when it could not look. The family's alerts then stand. */
    bool (*judge)(struct health_run *k);
    bool (*applies)(const struct call *c, const struct host *host); /* optional */
    /* Optional. Adds its fields to system_get_status, on every host and whether its toolset is on or not. */
    void (*put_status)(struct call *c, const struct host *host);
};

/* Their names, the lightest first. */
extern const char *const health_profiles[];
/* PROFILE_STANDARD for NULL. */
enum profile health_profile_named(const char *name);

const char *health_name(enum health status);
void health_report(struct health_run *k, struct finding finding);
enum health health_above(double value, double warn, double crit);
/* For `applies`: a folder of files has no services, and runs nothing. */
bool health_runs_programs(const struct call *c, const struct host *host);
/* From Ceph's own word, such as HEALTH_ERR. */
enum health health_of_ceph(const char *word);
/* Always false. */
bool health_unreadable(struct health_run *k, const char *file);
