/* Web servers that run, and answer their visitors with errors. */
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "host/causes/log_lines.h"
#include "host/health.h"
#include "redact/redact.h"
#include "toolsets/linux/linux.h"

static void want_web_errors(struct survey *s)
{
    survey_want_last(s, "web errors", &(struct command){.script = web_errors_sh});
}

static bool may_show(struct call *c, const char *log)
{
    const char *unit = strstr(log, "/nginx/")   ? "nginx.service"
                       : strstr(log, "/httpd/") ? "httpd.service"
                                                : "apache2.service";

    return !path_refusal(c->arena, c->config, log) && !name_is_hidden(c, RESOURCE_PATH, log) &&
           !name_is_hidden(c, RESOURCE_SERVICE, unit);
}

static void report(struct health_run *k, const char *log, int64_t count, const char *last)
{
    struct arena *a = k->arena;
    const char *line = line_shortened(a, redact(a, bytes_of(last)).data);
    struct words paths = paths_in_line(a, line, NULL);
    bool is_denied = symptom_of(line) == SYMPTOM_DENIED && paths.count;

    health_report(
        k, (struct finding){
               arena_printf(a, "web_errors:%s", log), arena_printf(a, "Log %s", log), HEALTH_WARN,
               arena_printf(a, "%" PRId64 " failed request%s in 5 minutes", count, plural((size_t)count)),
               "none", "Visitors get errors.", arena_printf(a, "Log: %s", line),
               is_denied ? "Let the server's user reach it." : "Start the upstream, or correct its address.",
               is_denied
                   ? call_line(k->c, "execute_ssh",
                               WORDS("command", arena_printf(a, "namei -l %s", shell_word(a, paths.items[0]))))
                   : call_line(k->c, "network_sockets", NULL)});
}

static bool judge_web_errors(struct health_run *k)
{
    const char *printed = survey_text(k->survey, "web errors");
    struct words lines = text_split(k->arena, printed, "\n");

    EACH (line, &lines) {
        struct words f = text_split(k->arena, *line, "\t");

        if (f.count >= 3 && may_show(k->c, f.items[0]))
            report(k, f.items[0], text_int(f.items[1]), f.items[2]);
    }
    return printed != NULL;
}

const struct health_family health_web_errors = {"web_errors",    "Services",       PROFILE_STANDARD,    NULL,
                                                want_web_errors, judge_web_errors, health_runs_programs};
