/* From a command's text to one of three verdicts, the same on a host and in a guest. */
#pragma once

#include "gate/tool/plan.h"
#include "host/shell/run/wiring.h"

struct judged_command {
    const char *text;
    const char *script; /* what an approval rests on */
    bool changes;       /* or may: it is unlisted, or only commands.allow admits it */
    bool unlisted, blocklisted;
    bool may_stray; /* a part of it may leave the process group, or become root */
    struct wiring wiring;
};

/*
 * For `resolve`. It raises the tier, adds the targets, or refuses. Without a `host` the command is for a guest,
 * in which nothing is looked up before the approval: its words are judged, and command_inspect() must follow.
 */
bool command_judge(struct call *c, const struct host *host, const char *text, struct judged_command *ret);
/* Judges the command's files as they are there, and fills in its `wiring`. */
bool command_inspect(struct call *c, struct file_view file_view, struct judged_command *command);
/* For `plan`. */
void command_plan(struct call *c, const struct judged_command *command);
