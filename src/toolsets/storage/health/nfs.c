/* Health of the NFS server and its exports. A host with neither is not judged. */
#include "toolsets/storage/shares/shares.h"
#include "toolsets/storage/storage.h"

static void judge_exports(struct health_run *k, const struct layout *layout)
{
    struct words faults = {0};

    EACH (line, &layout->exports)
        if (line->problem && faults.count < 10)
            words_addf(k->arena, &faults, "%s line %d: %s", line->file, line->number, line->problem);
    health_report(k, (struct finding){"nfs_exports", "NFS exports", faults.count ? HEALTH_WARN : HEALTH_OK,
                                      faults.count ? "faulty lines" : "no faulty line", "no faulty line",
                                      "A share may be missing, or open to more hosts than meant.",
                                      words_join(k->arena, &faults, " "), "Correct those lines.",
                                      call_line(k->c, "share_list", NULL)});
}

static void report_daemon(struct health_run *k, const char *unit, bool runs, const char *actual)
{
    health_report(k, (struct finding){arena_printf(k->arena, "nfs_daemon_%s", unit), unit,
                                      runs ? HEALTH_OK : HEALTH_CRIT, actual, "running",
                                      "Clients cannot use the shares.", NULL,
                                      "Find out why it stopped, and start it.",
                                      call_line(k->c, "service_status", WORDS("service", unit))});
}

static void want_nfs(struct survey *s)
{
    layout_want(s);
    survey_want(
        s, "mountd",
        &(struct command){WORDS("mountd"),
                          "[ -e /proc/fs/nfsd/threads ] || exit 3; grep -sqx rpc.mountd /proc/[0-9]*/comm"});
}

static bool judge_nfs(struct health_run *k)
{
    const struct layout *layout = layout_seen(k->c->w, k->host, k->survey, LAYOUT_FILES);
    const struct output *mountd = survey_output(k->survey, "mountd");
    bool serves = nfs_is_serving(k->survey);

    if (layout->exports_gap)
        return health_unreadable(k, layout->exports_gap);
    if (!layout->exports.count && !serves)
        return true;
    if (survey_has(k->survey, "/proc/fs/nfsd/threads") && !survey_file(k->survey, "/proc/fs/nfsd/threads"))
        return health_unreadable(k, "/proc/fs/nfsd/threads");
    report_daemon(k, "nfs-server", serves,
                  serves ? arena_printf(k->arena, "%s threads", survey_file(k->survey, "/proc/fs/nfsd/threads"))
                         : "stopped");
    if (serves && mountd)
        report_daemon(k, "nfs-mountd", mountd->status == 0, mountd->status == 0 ? "running" : "stopped");
    judge_exports(k, layout);
    return true;
}

const struct health_family health_nfs = {"nfs_daemon", "NFS", PROFILE_QUICK, NULL, want_nfs, judge_nfs};
