/* What keeps apt from installing anything, security updates included. */
#include "host/causes/diagnosis.h"
#include "host/health.h"
#include "toolsets/linux/linux.h"

#define PACKAGES_NAMED 10
#define IMPACT "No package can be installed or upgraded."

static void want_package_state(struct survey *s)
{
    survey_want_last(s, "package state", &(struct command){.script = package_state_sh});
}

static bool judge_package_state(struct health_run *k)
{
    struct arena *a = k->arena;
    const char *printed = survey_text(k->survey, "package state"),
               *place = text_value(a, printed, "settings", ' ');
    struct words lines = text_split(a, printed, "\n"), unfinished = {0};

    EACH (line, &lines)
        if (text_starts(*line, "unfinished ") && unfinished.count < PACKAGES_NAMED)
            words_add(a, &unfinished, text_after(*line, "unfinished "));
    if (place)
        health_report(
            k, (struct finding){
                   "apt_settings", "Settings of apt", HEALTH_WARN, "not valid", "valid", IMPACT,
                   arena_printf(a, "Syntax error at %s.", place), "Correct the file.",
                   call_line(k->c, "file_read", WORDS("path", arena_strndup(a, place, strcspn(place, ":"))))});
    if (unfinished.count) {
        const char *repair = offered_call(k->c, "package_manage", WORDS("action", "repair"));

        health_report(k,
                      (struct finding){
                          "unfinished_packages", "Packages", HEALTH_WARN, "half installed", "installed", IMPACT,
                          arena_printf(a, "dpkg has not finished %s.", words_join(a, &unfinished, ", ")),
                          "Let it finish.",
                          repair ? repair : call_line(k->c, "execute_ssh", WORDS("command", "dpkg --audit"))});
    }
    return printed != NULL;
}

const struct health_family health_package_state = {
    "package_state",     "System", PROFILE_STANDARD, NULL, want_package_state, judge_package_state,
    health_runs_programs};
