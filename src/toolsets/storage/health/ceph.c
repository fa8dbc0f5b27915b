/* Ceph's own verdict on its cluster, asked on a host that is part of it. */
#include "host/health.h"
#include "toolsets/storage/storage.h"

#define SIGNS \
    CEPH_CONFIG_FILE " /var/lib/ceph/mon/* /var/lib/ceph/osd/* /var/lib/ceph/*/mon.* /var/lib/ceph/*/osd.*"
#define DETAILS_SHOWN 5

static void want_ceph(struct survey *s)
{
    survey_want_names(s, WORDS(CEPH_CONFIG_FILE, "/var/lib/ceph/*/*"));
    survey_want_last(s, "ceph", &(struct command){WORDS("ceph"), ceph_health_sh});
}

static bool has_ceph(const struct health_run *k)
{
    struct words signs = text_split(k->arena, SIGNS, " ");

    return ANY(sign, &signs, survey_paths(k->survey, "%s", *sign).count);
}

static void report(struct health_run *k, const char *code, enum health status, const char *actual,
                   const char *evidence)
{
    health_report(k, (struct finding){arena_printf(k->arena, "ceph_%s", code),
                                      arena_printf(k->arena, "Ceph %s", code), status, actual, "HEALTH_OK",
                                      status == HEALTH_CRIT ? "Data may be damaged or out of reach."
                                                            : "The cluster may be slower or less redundant.",
                                      evidence, "See `ceph health detail` and `ceph status`."});
}

static void report_check(struct health_run *k, const char *code, const json_t *check)
{
    const char *summary = get_text(get(check, "summary"), "message");
    struct words details = {0};

    EACH_ITEM (detail, get(check, "detail"))
        if (detail_at < DETAILS_SHOWN && get_text(detail, "message"))
            words_add(k->arena, &details, get_text(detail, "message"));
    report(k, code, health_of_ceph(get_text(check, "severity")), summary ? summary : code,
           details.count ? words_join(k->arena, &details, "; ") : NULL);
}

static bool judge_ceph(struct health_run *k)
{
    const struct output *said = survey_output(k->survey, "ceph");
    struct words muted = {0};
    enum health worst = HEALTH_UNKNOWN;

    if (!has_ceph(k))
        return true;
    if (said && said->status != 0)
        return fail(k->c->w, ERR_UNAVAILABLE,
                    "Ceph gave no verdict on %s: %s" NEXT
                    "Its monitors may have no quorum. The host also needs the ceph program and a keyring.",
                    k->host->name, said->err.length ? text_last_line(k->arena, said->err.data) : "no answer");
    const char *text = survey_text(k->survey, "ceph");
    if (!text)
        return false;
    const json_t *answer = json_parse(k->arena, bytes_of(text), NULL);
    const char *verdict = get_text(answer, "status");
    if (!health_of_ceph(verdict))
        return fail(k->c->w, ERR_FAILED, "Ceph's answer was not understood." NEXT "Run `ceph health` by hand.");
    EACH_MEMBER (code, check, get(answer, "checks")) {
        if (get_bool(check, "muted")) {
            words_add(k->arena, &muted, code);
            continue;
        }
        report_check(k, code, check);
        worst = MAX(worst, health_of_ceph(get_text(check, "severity")));
    }
    if (health_of_ceph(verdict) > worst)
        report(k, "health", health_of_ceph(verdict),
               muted.count
                   ? arena_printf(k->arena, "%s; muted: %s", verdict, words_join(k->arena, &muted, ", "))
                   : verdict,
               NULL);
    return true;
}

const struct health_family health_ceph = {"ceph_health", "Ceph", PROFILE_QUICK, NULL, want_ceph, judge_ceph};
