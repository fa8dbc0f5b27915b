#include "toolsets/linux/shell/running.h"

#include "base/digest.h"
#include "base/utf8.h"
#include "redact/redact.h"
#include "toolsets/linux/shell/secrets.h"
#include "transport/host.h"

#define OUTPUT_LIMIT (8 * MIB)
/* Masking looks this far past what is shown, so that no secret is cut in two. */
#define MARGIN (64 * KIB)

/*
 * Its first line on stderr is its session, which `timeout` and `sudo` keep, or 0 unless the transport's shell
 * leads that session. What leaves the session keeps the mark in its environment.
 */
static const char start_script[] =
    "read -r _ _ _ _ _ session _ </proc/self/stat; [ \"$session\" = \"$leader\" ] || session=0\n"
    "echo \"$session\" >&2; export OPSGATE_RUN=\"$1\"; script=$2; set --; eval \"$script\"\n";

/* A session that still has its leader is somebody else's, since ours was killed. */
static const char sweep_script[] =
    "as=; if [ \"$(id -u)\" != 0 ] && sudo -n true; then as='sudo -n'; fi\n"
    "for round in 1 2 3; do\n"
    "  strays=$($as grep -ls \"OPSGATE_RUN=$2\" /proc/[0-9]*/environ | cut -d/ -f3\n"
    "    grep -qs \") [^Z] \" \"/proc/$1/stat\" || grep -ls \") [^Z] [0-9]* [0-9]* $1 \" /proc/[0-9]*/stat | "
    "cut -d/ -f3)\n"
    "  [ \"$strays\" ] || exit 0\n"
    "  $as kill -9 $strays || kill -9 $strays; sleep 0.2\n"
    "done; exit 1\n";

static const char *take_session(struct arena *a, struct bytes *errors)
{
    size_t length = strspn(errors->data, DIGITS);
    const char *session = arena_strndup(a, errors->data, length);

    if (errors->data[length] == '\n')
        *errors = (struct bytes){errors->data + length + 1, errors->length - length - 1};
    return text_int(session) > 1 ? session : "none";
}

/* With work of its own, since the call's may have been cancelled. */
static void sweep(struct call *c, const struct host *host, const char *session, const char *mark)
{
    struct work aside = {c->arena};

    if (!host_must(&aside, host, &(struct command){WORDS(session, mark), sweep_script}, NULL))
        note(c, "A part of the command may still be running on %s. process_list shows it.", host->name);
}

/* Returns whether it was cut. */
static bool put_stream(struct call *c, const char *key, struct bytes raw, size_t room,
                       const struct words *secrets)
{
    size_t taken = MIN(raw.length, room + MARGIN);
    struct buf copy = {c->arena};

    for (size_t i = 0; i < taken; i++)
        buf_char(&copy, (char)(raw.data[i] ? raw.data[i] : ' '));
    struct bytes text =
        utf8_repair(c->arena, redact(c->arena, secrets_mask(c->arena, buf_bytes(&copy), secrets)));
    size_t length = json_lines_fit(text, room);
    put_bytes(c->result, key, (struct bytes){text.data, length});
    return length < text.length || taken < raw.length;
}

static void put_output(struct call *c, const struct run *run, const struct output *said)
{
    if (said->status < 0)
        put_null(c->result, "exitCode");
    else
        put_int(c->result, "exitCode", said->status);
    size_t room = result_room(c);
    bool cut =
        put_stream(c, "stderr", said->err, room - MIN(said->out.length * 2, room * 3 / 4), &run->secrets);
    cut |= put_stream(c, "stdout", said->out, result_room(c), &run->secrets);
    if (!cut && !said->truncated)
        return;
    put_bool(c->result, "truncated", true);
    put_printf(c->result, "truncated_hint",
               "This is the start of %s%s. Narrow it with grep, tail or sed -n 'FROM,TOp'.",
               said->truncated ? "over " : "",
               text_size(c->arena, (int64_t)(said->out.length + said->err.length)));
}

bool run_script(struct call *c, const struct run *run)
{
    const char *mark = random_hex(c->arena, 8);
    struct command command = {WORDS(mark, run->script),      start_script,
                              .timeout_ms = run->timeout_ms, .limit = OUTPUT_LIMIT,
                              .changes = run->changes,       .own_connection = run->changes};
    struct output said;
    bool ran = host_run(c->w, run->host, &command, &said), began = said.err.length > 0;
    const char *session = take_session(c->arena, &said.err);

    if (said.status < 0 && began && run->may_stray)
        sweep(c, run->host, session, mark);
    if (!ran && !began)
        return false;
    put_output(c, run, &said);
    if (!ran && c->w->failure.code != ERR_TIMEOUT)
        return false;
    if (!ran) {
        work_forgive(c->w);
        put_bool(c->result, "timed_out", true);
        say(c, "It did not end within %g s and was stopped. This is what it had printed.",
            (double)run->timeout_ms / 1000);
    } else if (said.status < 0) {
        say(c, "It printed too much and was stopped.");
    } else {
        say(c, "It ended with status %d.", said.status);
    }
    return true;
}
