#include "toolsets/storage/disks/smart.h"
#include "toolsets/storage/follow.h"
#include "toolsets/storage/lenient_json.h"
#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

#define OACS_SELF_TEST (1 << 4)
#define UNUSED_ENTRY 15
/* A drive may take a moment to show a test that it has accepted. */
#define QUIET_LOOKS 8

struct test_log {
    bool running;
    int percent;
    const char *entries; /* as text, to tell a new result from an old one */
    const char *verdict; /* of the newest: passed, failed, aborted, or NULL */
    const char *detail;
};

struct selftest_args {
    const struct host *host;
    const char *disk_id, *test_type;
    const struct block *disk;
    struct test_log before;
    bool seen_running;
    int quiet_looks;
};

static bool read_nvme_log(struct work *w, const struct selftest_args *a, struct test_log *ret)
{
    const json_t *log = drive_json(w, a->host, WORDS("nvme", "self-test-log", a->disk->path, "-o", "json"));
    const json_t *reports = get(log, "List of Valid Reports");
    int64_t outcome = lenient_int_or(get(json_array_get(reports, 0), "Self test result"), UNUSED_ENTRY),
            current;

    if (!log)
        return false;
    if (!lenient_int(get(log, "Current Device Self-Test Operation"), &current))
        return fail(w, ERR_FAILED,
                    "The self-test log of %s has a form that opsgate does not know." NEXT
                    "Read it with nvme self-test-log.",
                    a->disk->path);
    *ret = (struct test_log){current != 0,
                             (int)lenient_int_or(get(log, "Current Device Self-Test Completion"), -1),
                             reports ? json_compact(w->arena, reports) : "",
                             outcome == UNUSED_ENTRY        ? NULL
                             : outcome == 0                 ? "passed"
                             : outcome >= 5 && outcome <= 7 ? "failed"
                                                            : "aborted",
                             arena_printf(w->arena, "result code %" PRId64, outcome)};
    return true;
}

/* The high half of an ATA status is the outcome: 0 passed, 1 and 2 aborted, 3 to 8 failed, 15 running. */
static bool read_smartctl_log(struct work *w, const struct selftest_args *a, struct test_log *ret)
{
    const json_t *report =
        drive_json(w, a->host, WORDS("smartctl", "--json", "-c", "-l", "selftest", a->disk->path));
    const json_t *now = get(get(get(report, "ata_smart_data"), "self_test"), "status");
    const json_t *table = get(get(get(report, "ata_smart_self_test_log"), "standard"), "table");
    const json_t *scsi = get(report, "scsi_self_test_0"), *log = scsi ? scsi : table;
    const json_t *newest = scsi ? get(scsi, "result") : get(json_array_get(table, 0), "status");
    int64_t code = lenient_int_or(newest, -1), outcome = scsi || code < 0 ? code : code / 16;
    int64_t remaining = lenient_int_or(get(now, "remaining_percent"), -1);

    *ret =
        (struct test_log){remaining >= 0 || (scsi && outcome == UNUSED_ENTRY),
                          remaining < 0 ? -1 : (int)(100 - remaining), log ? json_compact(w->arena, log) : "",
                          outcome < 0 || outcome == UNUSED_ENTRY ? NULL
                          : outcome == 0                         ? "passed"
                          : outcome <= 2                         ? "aborted"
                                                                 : "failed",
                          get_text(newest, "string")};
    return report != NULL;
}

static bool read_log(struct work *w, const struct selftest_args *a, struct test_log *ret)
{
    return (block_is_nvme(a->disk) ? read_nvme_log : read_smartctl_log)(w, a, ret);
}

static bool selftest_resolve(struct call *c, void *args)
{
    struct selftest_args *a = args;

    return (a->disk = resolve_whole_disk(c, a->host, a->disk_id)) != NULL;
}

static bool has_self_test(struct call *c, const struct selftest_args *a)
{
    bool nvme = block_is_nvme(a->disk), able = false;

    if (nvme || text_starts(a->disk->name, "sd")) {
        const json_t *said = drive_json(c->w, a->host,
                                        nvme ? WORDS("nvme", "id-ctrl", a->disk->path, "-o", "json")
                                             : WORDS("smartctl", "--json", "-i", "-c", a->disk->path));
        if (!said)
            return false;
        able = nvme ? lenient_int_or(get(said, "oacs"), 0) & OACS_SELF_TEST
                    : !json_is_false(get(get(said, "smart_support"), "available")) &&
                          !json_is_false(
                              get(get(get(said, "ata_smart_data"), "capabilities"), "self_tests_supported"));
    }
    return able || fail(c->w, ERR_UNSUPPORTED,
                        "%s has no self-test." NEXT "disk_get_smart shows what it reports.", a->disk->path);
}

static bool selftest_plan(struct call *c, void *args)
{
    struct selftest_args *a = args;

    plan_describe(c, "Run the %s self-test of %s on %s.", a->test_type, block_label(c->arena, a->disk),
                  a->host->name);
    put_disk_identity(put_object(plan_change(c, "no-op", "disk", a->disk->path), "before"), a->disk);
    plan_no_undo(c, "It changes no data, and job_cancel aborts it.");
    if (!has_self_test(c, a) || !read_log(c->w, a, &a->before))
        return false;
    return !a->before.running ||
           fail(c->w, ERR_CONFLICT, "%s is running a self-test already." NEXT "Wait for its end.",
                a->disk->path);
}

static bool has_new_result(const struct selftest_args *a, const struct test_log *log)
{
    return !log->running && log->verdict && (a->seen_running || !text_is(log->entries, a->before.entries));
}

static enum work_state look(struct call *c, struct work *w, void *context)
{
    struct selftest_args *a = context;
    struct test_log log;

    if (!read_log(w, a, &log))
        return WORK_UNSEEN;
    if (!log.running)
        return has_new_result(a, &log) || ++a->quiet_looks > QUIET_LOOKS ? WORK_ENDED : WORK_RUNNING;
    a->seen_running = true;
    progress(c, log.percent, "%s is testing itself", a->disk->path);
    return WORK_RUNNING;
}

static bool send(struct work *w, const struct selftest_args *a, const char *nvme_code,
                 const char *smartctl_flag)
{
    const char *const *argv = block_is_nvme(a->disk)
                                  ? WORDS("nvme", "device-self-test", a->disk->path, "-s", nvme_code)
                                  : WORDS("smartctl", smartctl_flag, a->disk->path);

    return host_must(w, a->host, &(struct command){argv, .changes = true}, NULL);
}

static bool abort_test(struct call *c, struct work *w, void *context)
{
    struct test_log log;

    (void)c;
    return send(w, context, "15", "--abort") && read_log(w, context, &log) &&
           (!log.running ||
            fail(w, ERR_FAILED, "The drive still reports it as running." NEXT "Wait for its end."));
}

static bool selftest_run(struct call *c, void *args)
{
    struct selftest_args *a = args;
    bool is_short = text_is(a->test_type, "short");
    const char *what = arena_printf(c->arena, "The %s self-test of %s", a->test_type, a->disk->path);
    struct test_log log;

    put_text(c->result, "disk_id", a->disk->path);
    put_text(c->result, "test_type", a->test_type);
    if (!send(c->w, a, is_short ? "1" : "2", is_short ? "--test=short" : "--test=long") ||
        !watch_until_end(c, &(struct watch){what, look, abort_test, a}) || !read_log(c->w, a, &log))
        return false;
    if (!has_new_result(a, &log))
        return fail(c->w, ERR_FAILED, "%s left no result in the drive's log." NEXT "Try it again.", what);
    put_text(c->result, "verdict", log.verdict);
    if (!text_is(log.verdict, "passed"))
        return fail(c->w, ERR_FAILED, "%s %s (%s)." NEXT "%s", what,
                    text_is(log.verdict, "failed") ? "failed" : "was aborted",
                    log.detail ? log.detail : "no detail",
                    text_is(log.verdict, "failed") ? "Replace the drive." : "Try it again.");
    say(c, "%s passed.", what);
    return true;
}

const struct tool tool_disk_run_selftest = {
    .name = "disk_run_selftest",
    .summary = "Run a disk's self-test as a job, and report its verdict.",
    .example = "{\"host\":\"local\",\"disk_id\":\"/dev/sda\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_JOB | TOOL_CANCELLABLE | TOOL_RUN_VERIFIES,
    PARAMS(struct selftest_args, {HOST_FIELD(struct selftest_args)}, {DISK_FIELD(struct selftest_args)},
           {FIELD(struct selftest_args, test_type), .choices = WORDS("short", "extended"), .preset = "short",
            .help = "extended takes hours."}),
    .resolve = selftest_resolve,
    .plan = selftest_plan,
    .run = selftest_run,
};
