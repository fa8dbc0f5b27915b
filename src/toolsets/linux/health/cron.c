/* Cron lines that cannot work. A line itself is never shown, since it may hold a secret. */
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "host/causes/diagnosis.h"
#include "host/health.h"
#include "toolsets/linux/linux.h"

/* By the names that cron_check.sh gives them. The evidence is the word at fault, and then this text. */
static const struct fault {
    const char *name, *evidence, *advice;
} faults[] = {
    {"missing", "does not exist.", "Install it, or correct the line."},
    {"mode", "has no execute bit.", "Make it executable."},
    {"path", "is not on cron's usual PATH.", "Give its full path in the line."},
    {"user", "is no user, and stands where the line must name one.", "Correct the line."},
    {"name", "has a dot in its name, so Debian's cron passes over it.", "Rename it, if it is meant to run."},
    {"rights", "is not root's alone to write, so cron passes over it.", "Give it to root, with the mode 0644."},
};

static void want_cron(struct survey *s)
{
    survey_want_last(s, "cron", &(struct command){.script = cron_check_sh});
}

static const char *next_step(struct call *c, const char *fault, const char *file, const char *word)
{
    const char *call =
        text_is(fault, "mode")
            ? offered_call(c, "file_manage", WORDS("action", "chmod", "path", word, "mode", "+x"))
            : NULL;

    if (!call && *word && path_refusal(c->arena, c->config, file) == NULL)
        call = call_line(c, "file_read", WORDS("path", file));
    return call ? call : call_line(c, "file_list", WORDS("path", file));
}

static bool judge_cron(struct health_run *k)
{
    struct arena *a = k->arena;
    const char *printed = survey_text(k->survey, "cron");
    struct words lines = text_split(a, printed, "\n");

    EACH (line, &lines) {
        struct words f = text_split(a, *line, "\t");

        for (const struct fault *fault = faults; f.count >= 3 && fault < faults + COUNT(faults); fault++) {
            const char *file = f.items[1], *word = f.count > 3 ? f.items[3] : "",
                       *place = *word ? arena_printf(a, "%s:%s", file, f.items[2]) : file;

            if (text_is(fault->name, f.items[0]) && !name_is_hidden(k->c, RESOURCE_PATH, file))
                health_report(k, (struct finding){
                                     arena_printf(a, "cron:%s", place), arena_printf(a, "Cron job %s", place),
                                     HEALTH_WARN, "cannot run", "runs", "Its work is not done.",
                                     arena_printf(a, "%s %s", *word ? word : "It", fault->evidence),
                                     fault->advice, next_step(k->c, fault->name, file, word)});
        }
    }
    return printed != NULL;
}

const struct health_family health_cron = {"cron",    "Services", PROFILE_STANDARD,    NULL,
                                          want_cron, judge_cron, health_runs_programs};
