/* Services that run on an old config, while the one on disk fails their own test. */
#include "gate/tool/paths.h"
#include "host/causes/log_lines.h"
#include "host/health.h"
#include "host/units/config_tests.h"
#include "host/units/unit_files.h"
#include "toolsets/linux/linux.h"

static const char *const unit_folders[] = {
    "nginx.*",    "/etc/nginx",   "apache2.*",    "/etc/apache2",    "httpd.*",    "/etc/httpd",
    "haproxy.*",  "/etc/haproxy", "caddy.*",      "/etc/caddy",      "lighttpd.*", "/etc/lighttpd",
    "php*-fpm.*", "/etc/php",     "squid.*",      "/etc/squid",      "ssh.*",      "/etc/ssh",
    "sshd.*",     "/etc/ssh",     "fail2ban.*",   "/etc/fail2ban",   "named.*",    "/etc/bind",
    "unbound.*",  "/etc/unbound", "nsd.*",        "/etc/nsd",        "dnsmasq.*",  "/etc/dnsmasq.d",
    "postfix*",   "/etc/postfix", "prometheus.*", "/etc/prometheus", "dovecot.*",  "/etc/dovecot",
    NULL};

static void want_configs(struct survey *s)
{
    units_want_list(s);
    survey_want_last(s, "changed configs", &(struct command){unit_folders, configs_changed_sh});
}

static void report(struct health_run *k, const struct unit *unit, const struct config_result *tested)
{
    struct arena *a = k->arena;
    struct words lines = text_split(a, tested->detail, "\r\n");
    const char *line = lines.count ? line_shortened(a, decisive_line(&lines)) : "";
    struct words paths = paths_in_line(a, line, NULL);
    const char *file = paths.count && symptom_of(line) == SYMPTOM_NONE ? paths.items[paths.count - 1] : NULL;

    health_report(
        k, (struct finding){
               arena_printf(a, "config_%s", unit->id), arena_printf(a, "Config of %s", unit->id), HEALTH_WARN,
               "fails its own test", "passes", "It runs on an older config, and will not survive a restart.",
               arena_printf(a, "%s: %s", tested->command, line), "Correct it, then reload.",
               file && !path_refusal(a, k->c->config, file) ? call_line(k->c, "file_read", WORDS("path", file))
                                                            : call_line(k->c, "system_get_changes", NULL)});
}

static bool judge_configs(struct health_run *k)
{
    const char *printed = survey_text(k->survey, "changed configs");
    struct words changed = text_split(k->arena, printed, "\n"), names = {0};
    struct unit_rows rows = {0};
    struct units units;

    if (!printed || (changed.count && !units_listed(k->c, k->host, k->survey, &rows)))
        return false;
    EACH (row, &rows)
        if (text_is(row->active, "active") && words_have(&changed, row->name))
            words_add(k->arena, &names, row->name);
    if (!units_show(k->c, k->host, &names, &units))
        return false;
    EACH (unit, &units) {
        struct config_result tested;
        struct unit_files files;

        if (!unit_files_read(k->c, k->host, unit, &files) ||
            !config_test(k->c, k->host, unit, files.text, &tested))
            return false;
        if (tested.verdict == CONFIG_FAILED)
            report(k, unit, &tested);
        else if (tested.verdict == CONFIG_UNTESTED)
            note(k->c, "The config of %s has changed, and was not tested: %s.", unit->id, tested.detail);
    }
    return true;
}

const struct health_family health_configs = {"configs",    "Services",    PROFILE_STANDARD,    NULL,
                                             want_configs, judge_configs, health_runs_programs};
