/* From a command's text to one of three verdicts, the same on a host and in a guest. */
#pragma once

#include "gate/tool/plan.h"
#include "host/shell/run/wiring.h"
#include "host/shell/script/foresee.h"

struct judged_command {
    const char *text;
    const char *script; /* what an approval rests on */
    bool changes;       /* or may: it is unlisted, or only commands.allow admits it */
    bool unlisted, blocklisted;
    bool may_stray; /* a part of it may leave the process group, or become root */
    bool takes_input;
    struct wiring wiring;
    /* In place of the wiring, for a listed script that is more than a line. */
    const struct script *interpreted;
    struct word_set fixed; /* as foreseen */
};

/*
 * For `resolve`. It raises the tier, adds the targets, or refuses. Without a `host` the command is for a guest,
 * in which nothing is looked up before the approval: its words are judged, and command_inspect() must follow.
 */
bool command_judge(struct call *c, const struct host *host, const char *text, struct judged_command *ret);
/* Judges the command's files as they are there, and fills in its `wiring`. */
bool command_inspect(struct call *c, struct file_view file_view, struct judged_command *command);
/* For each line of an interpreted `command`, just before it runs. It refuses whatever is not a listed read. */
MUST_CHECK bool command_admit_line(struct call *c, const struct host *host,
                                   const struct judged_command *command, struct line line,
                                   struct judged_command *ret);
/* The names that a loop's glob stands for, masked. */
MUST_CHECK bool command_match(struct call *c, const struct host *host, const char *folder, const char *glob,
                              struct words *ret);
/* As `look_up` of a script_host. */
MUST_CHECK bool command_look_up(struct call *c, const struct host *host, const char *name, const char **ret);
/* For `plan`. */
void command_plan(struct call *c, const struct judged_command *command);
