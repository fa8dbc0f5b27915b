/* What stands between an account and a file. */
#pragma once

#include "host/causes/diagnosis.h"
#include "host/causes/log_lines.h"
#include "transport/shell/survey.h"

struct path_question {
    const char *path;
    enum { PATH_TO_RUN = 1, PATH_TO_ENTER, PATH_TO_USE } use;
    enum symptom symptom;     /* of PATH_TO_USE: what the log says of it */
    const char *user, *group; /* "" for no test of rights, and for the user's own group */
    /*
     * A log can name any path, so a new owner is proposed only for one that has one of these words in it, or
     * lies where applications live.
     */
    struct words own_names;
};

void path_cause_want(struct arena *a, struct survey *s, const struct path_question *question);
/* `seen` is NULL when nothing is wrong with it, or it could not be looked at. */
struct diagnosis path_cause_seen(struct call *c, const struct survey *s, const struct path_question *question);
