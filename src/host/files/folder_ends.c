#include "host/files/folder_ends.h"

#include "transport/shell/survey.h"

bool folder_ends_load(struct work *w, const struct host *host, struct mount_table *ret)
{
    struct survey *s = survey_new(w, host);

    survey_want_files(s, WORDS("/proc/mounts"));
    if (!survey_take(s, 0))
        return false;
    *ret = parse_mounts(w->arena, survey_file(s, "/proc/mounts"));
    return ret->count ||
           fail(w, ERR_UNSUPPORTED,
                "%s shows no mounts, so where a folder ends cannot be told." NEXT "Check its /proc.",
                host->name);
}
