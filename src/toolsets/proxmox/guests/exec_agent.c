#include "toolsets/proxmox/guests/exec_agent.h"

#include "base/digest.h"
#include "toolsets/proxmox/api/tasks.h"
#include "transport/shell/session.h"

#define EXACT_LIMIT (8 * MIB)

const json_t *agent_reply(struct pve *p, const json_t *reply)
{
    const json_t *error = get(get(reply, "result") ? get(reply, "result") : reply, "error");
    const char *said = pve_text(p->arena, error, "desc");

    if (!error)
        return reply;
    work_fail(p->w, ERR_FAILED, NULL,
              "The guest agent refused: %.500s." NEXT "Check the agent's settings inside the guest.",
              said ? said : json_compact(p->arena, error));
    return NULL;
}

static const json_t *run_to_end(const struct agent *agent, const char *script, const struct command *command)
{
    struct work *w = agent->call->w;
    const struct guest *g = agent->guest;
    struct words argv = words_of(w->arena, WORDS("/bin/sh", "-c", script));
    json_t *fields = new_object(w->arena);

    put_words(fields, "command", &argv);
    put_text(fields, "input-data", command->input.length ? base64_of(w->arena, command->input) : NULL);
    const json_t *started = agent_reply(
        agent->pve, pve_send(agent->pve, "POST", arena_printf(w->arena, "%s/agent/exec", g->path), fields));
    if (!started)
        return NULL;
    for (struct wait wait = PVE_WAIT((command->timeout_ms ? command->timeout_ms : 30000));
         wait_next(w, &wait);) {
        const json_t *status = agent_reply(agent->pve, pve_get(agent->pve, "%s/agent/exec-status?pid=%" PRId64,
                                                               g->path, pve_int(started, "pid")));

        if (pve_flag(status, "exited"))
            return status;
    }
    work_fail(w, ERR_OUTCOME_UNKNOWN, NULL,
              "The command began in %s as process %" PRId64
              ", and its end was not seen. The agent cannot stop it. %s" NEXT
              "Look inside the guest before trying again.",
              g->label, pve_int(started, "pid"), w->failure.code ? w->failure.message : "");
    return NULL;
}

static struct bytes stream_of(struct arena *a, const json_t *status, const char *key)
{
    const char *text = pve_printed(a, status, key);

    return bytes_of(text ? text : "");
}

/* The output ends in the marker and the status, unless it was cut. */
static bool decode(const struct agent *agent, const char *marker, size_t limit, struct output *ret)
{
    struct arena *a = agent->call->arena;
    struct bytes all = base64_decode(a, ret->out.data);
    const char *end = memmem(all.data, all.length, marker, strlen(marker));
    struct buf out = {a};

    if (!end && all.length < limit)
        return fail(agent->call->w, ERR_FAILED,
                    "opsgate could not look into %s before running the command: %.300s" NEXT
                    "The guest needs base64, head and a POSIX shell.",
                    agent->guest->label,
                    ret->err.length ? ret->err.data : "the answer was not the one asked for.");
    buf_append(&out, all.data, end ? (size_t)(end - all.data) : limit);
    *ret = (struct output){end ? (int)text_int(end + strlen(marker)) : -1, buf_bytes(&out), ret->err, !end};
    return true;
}

/* The API carries text, so bytes travel as base64. */
bool agent_run(void *context, const struct command *command, bool exact, struct output *ret)
{
    const struct agent *agent = context;
    struct arena *a = agent->call->arena;
    const char *script = command->argv ? session_subshell(a, command) : command->script,
               *marker = random_hex(a, 16);
    size_t limit = command->limit ? command->limit : EXACT_LIMIT;

    if (command->input.length)
        script = arena_printf(a, "base64 -d | (%s)", script);
    if (exact)
        script = arena_printf(a, "cd /; { (%s); printf %s%%s $?; } | head -c %zu | base64", script, marker,
                              limit + strlen(marker) + 3);
    const json_t *status = run_to_end(agent, script, command);
    *ret = (struct output){-1, stream_of(a, status, "out-data"), stream_of(a, status, "err-data"),
                           pve_flag(status, "out-truncated") || pve_flag(status, "err-truncated")};
    if (!status || exact)
        return status && decode(agent, marker, limit, ret);
    copy_int(agent->call->result, "signal", status, "signal");
    if (get(status, "signal"))
        ret->status = 128 + (int)pve_int(status, "signal");
    else if (get(status, "exitcode"))
        ret->status = (int)pve_int(status, "exitcode");
    return true;
}
