/* What `opsgate init` asks about commands. */
#include "gate/tool/interview.h"

#include "toolsets/linux/linux.h"

static bool ask_commands(struct interview *i)
{
    const json_t *given = interview_flag(i, "unlisted");
    bool asks = text_is(json_string_value(given), "ask");

    if (!given &&
        !interview_yes(i,
                       "\nThe model may run the commands on a built-in list. May it ask you to approve "
                       "others?",
                       &asks))
        return false;
    put_text(interview_section(i, "commands",
                               "A command that is not on the built-in list is refused (deny), or shown to you\n"
                               "for approval (ask). What is on the blocklist never runs."),
             "unlisted", asks ? "ask" : "deny");
    return true;
}

const struct interviewer linux_interviewer = {
    (const struct param[]){{"unlisted", PARAM_TEXT, .choices = WORDS("deny", "ask"),
                            .help = "For commands that are on no list; deny unless given."},
                           {0}},
    ask_commands};
