#include "host/detached.h"

#include "base/digest.h"
#include "host/wait.h"

#define STATUS_BUSY 75

struct watch {
    const struct host *host;
    const struct detached *job;
    const char *folder, *id;
    const char *state, *log, *last_line; /* as last seen */
};

static const char *folder_of(struct arena *a, const char *name)
{
    return arena_printf(a, HOST_WORK_FOLDER "/%s", name);
}

const char *detached_log(struct arena *a, const char *name)
{
    return arena_printf(a, "%s/log", folder_of(a, name));
}

static bool start(struct work *w, const struct watch *watch)
{
    const struct detached *job = watch->job;
    struct words argv = words_of(w->arena, job->script ? WORDS("sh", "-c", job->script, "sh") : NULL);
    struct output said;

    words_add_all(w->arena, &argv, job->argv);
    const char *line = shell_line(w->arena, words_argv(w->arena, &argv));
    if (!host_run(w, watch->host,
                  &(struct command){WORDS(watch->folder, watch->id, detached_run_sh, line), detached_start_sh,
                                    .timeout_ms = 120000, .changes = true, .own_connection = true},
                  &said))
        /* After a lost reply, the first look tells whether it began. */
        return w->failure.code == ERR_OUTCOME_UNKNOWN && work_clear_error(w);
    if (said.status == STATUS_BUSY)
        return fail(w, ERR_CONFLICT,
                    "An earlier %s still runs on %s, so no second one was started." NEXT
                    "Wait for it to end. It logs to %s there.",
                    job->name, watch->host->name, detached_log(w->arena, job->name));
    return said.status == 0 || host_fail(w, watch->host, job->name, &said);
}

/* A host that does not answer leaves the watch as it is. */
static void look(struct arena *a, struct watch *watch)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work aside = {&scratch};
    struct output said;

    if (!host_must(&aside, watch->host, &(struct command){WORDS(watch->folder, watch->id), detached_look_sh},
                   &said))
        return;
    size_t length = strcspn(said.out.data, "\n");
    const char *log = said.out.data + MIN(length + 1, said.out.length), *line = text_last_line(&scratch, log);

    watch->state = arena_strndup(a, said.out.data, length);
    if (!text_is(watch->state, "running"))
        watch->log = arena_strdup(a, log);
    if (watch->job->on_line && *line && !text_is(line, watch->last_line))
        watch->job->on_line(watch->job->context, watch->last_line = arena_strdup(a, line));
}

bool detached_run(struct work *w, const struct host *host, const struct detached *job, struct output *ret)
{
    struct watch watch = {host, job, folder_of(w->arena, job->name), random_hex(w->arena, 4), "running", ""};
    int64_t status = -1;

    *ret = (struct output){-1, bytes_of(""), bytes_of("")};
    if (!start(w, &watch))
        return false;
    for (struct wait wait = wait_for(job->timeout_ms, 150, 2000);
         text_is(watch.state, "running") && wait_next(w, &wait);)
        look(w->arena, &watch);
    bool ended = text_to_int(watch.state, &status);
    *ret = (struct output){ended ? (int)status : -1, bytes_of(watch.log), bytes_of("")};
    if (ended)
        return true;
    if (text_is(watch.state, "absent"))
        return fail(w, ERR_OUTCOME_UNKNOWN,
                    "%s has no trace of the %s: it rebooted meanwhile, or the work never began." NEXT
                    "Look at the host's state before trying again.",
                    host->name, job->name);
    return fail(w, ERR_OUTCOME_UNKNOWN, "The %s on %s %s." NEXT "Read %s there before trying again.", job->name,
                host->name,
                text_is(watch.state, "died") ? "was killed before its end"
                                             : "was not seen to end, and may still be running",
                detached_log(w->arena, job->name));
}
