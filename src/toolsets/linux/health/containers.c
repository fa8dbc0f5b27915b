/* Containers that are dead or unhealthy. */
#include "host/containers/containers.h"

#include "base/clock.h"
#include "gate/tool/protection.h"
#include "host/causes/diagnosis.h"
#include "host/causes/log_lines.h"
#include "host/health.h"
#include "host/units/journal.h"
#include "redact/redact.h"
#include "toolsets/linux/linux.h"

#define CONTAINERS_EXAMINED 12

/* One that was run by hand and ended long ago is a leftover. */
static bool is_meant_to_run(struct arena *a, const struct container *one)
{
    int64_t finished_ms;

    if (one->is_one_off)
        return false;
    return text_in(one->restart_policy, WORDS("always", "unless-stopped")) ||
           (container_is_in_trouble(one) && one->finished &&
            (one->error || !clock_parse_moment(arena_printf(a, "%.19sZ", one->finished), 0, &finished_ms) ||
             finished_ms > clock_now_ms() - DAY_MS));
}

static enum health status_of(struct arena *a, const struct container *one)
{
    if (text_in(one->state, WORDS("restarting", "dead")) || text_is(one->health, "unhealthy"))
        return HEALTH_CRIT;
    if (text_is(one->state, "paused"))
        return HEALTH_WARN;
    return container_is_up(one) || !is_meant_to_run(a, one) ? HEALTH_OK : HEALTH_WARN;
}

static const char *last_words(struct arena *a, const char *text)
{
    struct words lines =
        text_split(a, text ? redact(a, without_colours(a, bytes_of(text))).data : NULL, "\r\n");

    return lines.count ? line_shortened(a, journal_mask(a, bytes_of(decisive_line(&lines))).data) : NULL;
}

static void report(struct health_run *k, const struct container *one, const struct output *log)
{
    struct arena *a = k->arena;
    bool unhealthy = text_is(one->health, "unhealthy"),
         only_stopped = text_is(one->state, "exited") && !container_is_in_trouble(one);
    const char *line = log && log->status == 0 && !only_stopped ? last_words(a, log->out.data) : NULL,
               *check = unhealthy ? last_words(a, one->health_output) : NULL;
    const char *call =
        only_stopped
            ? offered_call(k->c, "container_control", WORDS("action", "start", "container", one->name))
            : offered_call(
                  k->c, "execute_ssh",
                  WORDS("command", shell_line(a, WORDS(one->runtime, "logs", "--tail", "50", one->name))));
    struct words evidence = {0};

    if (only_stopped)
        words_addf(a, &evidence, "It was stopped, though its restart policy is %s.", one->restart_policy);
    if (one->out_of_memory)
        words_addf(a, &evidence, "It was killed for lack of memory%s%s.",
                   one->memory_limit ? ", at its limit of " : "",
                   one->memory_limit ? text_size(a, one->memory_limit) : "");
    if (one->error)
        words_addf(a, &evidence, "Runtime: %s", last_words(a, one->error));
    if (check)
        words_addf(a, &evidence, "Health check: %s", check);
    if (line)
        words_addf(a, &evidence, "Log: %s", line);
    health_report(
        k, (struct finding){arena_printf(a, "container_%s", one->name),
                            arena_printf(a, "Container %s", one->name), status_of(a, one),
                            unhealthy ? "unhealthy"
                            : text_is(one->state, "paused")
                                ? "paused"
                                : arena_printf(a, "%s, with exit code %" PRId64 " and %" PRId64 " restarts",
                                               one->state, one->exit_code, one->restarts),
                            "running", arena_printf(a, "Down: %.80s", one->image ? one->image : one->name),
                            evidence.count ? words_join(a, &evidence, " ") : NULL,
                            only_stopped ? "Start it, unless it is off on purpose." : "Mend the cause first.",
                            call ? call : call_line(k->c, "container_list", WORDS("text", one->name))});
}

static bool judge_containers(struct health_run *k)
{
    struct survey *logs = survey_new(k->c->w, k->host);
    struct containers all, troubled = {0};

    if (!containers_seen(k->c, k->host, k->survey, &all))
        return false;
    EACH (one, &all) {
        struct target target = container_as_target(k->arena, k->host, one);

        if (status_of(k->arena, one) == HEALTH_OK || target_is_hidden(k->c, &target))
            continue;
        *PUSH(k->arena, &troubled) = *one;
        if (troubled.count <= CONTAINERS_EXAMINED)
            survey_want(logs, one->id,
                        &(struct command){WORDS(one->runtime, one->id),
                                          "\"$1\" logs --tail 40 \"$2\" 2>&1 | tail -c 65536"});
    }
    if (troubled.count && !survey_take(logs, 0))
        note(k->c, "The containers' logs could not be read. %s", work_clear_error(k->c->w));
    EACH (one, &troubled)
        report(k, one, survey_output(logs, one->id));
    return true;
}

const struct health_family health_containers = {"containers",    "Services",       PROFILE_STANDARD,    NULL,
                                                containers_want, judge_containers, health_runs_programs};
