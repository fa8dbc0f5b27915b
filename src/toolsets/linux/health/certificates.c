/* The certificates of the URLs under `endpoints:`, and those that a host keeps for its servers. */
#include "base/clock.h"
#include "base/formats/path.h"
#include "gate/tool/inventory.h"
#include "gate/tool/protection.h"
#include "host/health.h"
#include "host/probe/certificate.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/network/endpoints.h"

static void judge_certificate(struct health_run *k, const struct site *site)
{
    struct arena *a = k->arena;
    const struct certificate *seen = &site->seen.certificate;
    int64_t days = site_days_left(site);
    struct finding f = {arena_printf(a, "certificate:%s", site->label),
                        arena_printf(a, "Certificate of %s", site->label),
                        HEALTH_UNKNOWN,
                        "not seen",
                        .evidence = site->failure.code ? site->failure.message : site->seen.problem,
                        .fix_hint = call_line(k->c, "endpoint_check", WORDS("endpoint", site->name))};

    if (seen->expires_s) {
        f.status = days < site->warn_days / 3                 ? HEALTH_CRIT
                   : days < site->warn_days || seen->distrust ? HEALTH_WARN
                                                              : HEALTH_OK;
        f.actual = days < 0 ? "expired"
                            : arena_printf(a, "%" PRId64 " day%s left%s", days, plural((size_t)days),
                                           seen->distrust ? ", not trusted" : "");
        f.expected = arena_printf(a, "trusted, with at least %" PRId64 " days left", site->warn_days);
        f.impact = "Clients refuse a certificate that has expired or that they do not trust.";
        f.evidence = arena_printf(a, "valid until %s. %s", clock_iso_seconds(a, seen->expires_s),
                                  seen->distrust ? seen->distrust : "");
        f.recommended_action = "Renew it and reload the server. For a CA of your own, set ca_file.";
    }
    health_report(k, f);
}

static bool judge_certificates(struct health_run *k)
{
    struct call *c = k->c;
    struct inventory all = inventory_list(c->w, c->gate, INVENTORY_KNOWN);
    struct sites listed = sites_listed(c, &all.hosts), own = {0};

    EACH (site, &listed)
        if (text_starts(site->label, "https:") && text_is(site_host(c, site)->name, k->host->name) &&
            !site_hidden_machine(c, &all.hosts, site))
            *PUSH(k->arena, &own) = *site;
    sites_visit(c, &own);
    EACH (site, &own)
        judge_certificate(k, site);
    return true;
}

static bool has_endpoints(const struct call *c, const struct host *host)
{
    (void)host;
    return json_array_size(get(c->config->settings, "endpoints"));
}

const struct health_family health_certificates = {"certificates", "Network", PROFILE_STANDARD,
                                                  .judge = judge_certificates, .applies = has_endpoints};

static void want_files(struct survey *s)
{
    survey_want_last(s, "openssl", &(struct command){.script = certificates_find_sh});
}

static void judge_file(struct health_run *k, const char *block)
{
    struct arena *a = k->arena;
    const char *file = text_value(a, block, "file", '='), *subject = text_value(a, block, "subject", '=');
    int64_t end = certificate_end(a, block), days = certificate_days_left(end);

    if (file && end && days < USUAL_WARN_DAYS && !name_is_hidden(k->c, RESOURCE_PATH, file))
        health_report(
            k, (struct finding){
                   arena_printf(a, "certificate:%s", file), arena_printf(a, "Certificate %s", file),
                   days < USUAL_WARN_DAYS / 3 ? HEALTH_CRIT : HEALTH_WARN,
                   days < 0 ? "expired" : arena_printf(a, "%" PRId64 " day%s left", days, plural((size_t)days)),
                   arena_printf(a, "at least %d days left", USUAL_WARN_DAYS),
                   "Clients refuse it once it has expired.",
                   arena_printf(a, "%.100s is valid until %s.", subject ? subject : "It",
                                clock_iso_seconds(a, end)),
                   "Renew it and reload its server.",
                   call_line(k->c, "file_list",
                             WORDS("path", path_parent(a, file), "sort", "modified", "limit", "10"))});
}

static bool judge_files(struct health_run *k)
{
    const char *printed = survey_text(k->survey, "openssl");

    for (const char *at = printed, *gap; at && (gap = strstr(at, "\n\n")); at = gap + 2)
        judge_file(k, arena_strndup(k->arena, at, (size_t)(gap - at)));
    return printed != NULL;
}

const struct health_family health_certificate_files = {
    "certificate_files", "Network", PROFILE_STANDARD, NULL, want_files, judge_files, health_runs_programs};
