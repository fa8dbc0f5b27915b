#include "host/shell/run/running.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/formats/utf8.h"
#include "transport/shell/relay.h"
#include "transport/shell/session.h"

#include <signal.h>

#define OUTPUT_LIMIT (8 * MIB)
/* Up to this, what passes between two scripts is held whole, which needs no connections of their own. */
#define HELD_LIMIT (2 * MIB)
/* After the deadline, for the later stages to deal with what the first had printed. */
#define GRACE_MS 3000
/* Masking looks this far past what is shown, so that no secret is cut in two. */
#define MARGIN (64 * KIB)
#define SENT_LIMIT 2000 /* commands of one script */
#define NAMED_SECRETS 3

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

    if (!host_must(&aside, host, &(struct command){WORDS(session, mark), command_sweep_sh}, NULL))
        note(c, "A part of the command may still be running on %s. process_list shows it.", host->name);
}

/* The start of a stream, masked. */
struct shown {
    struct buf text;
    bool is_cut;
};

struct run {
    struct call *call;
    struct work *w; /* of the innermost scope */
    const struct place *place;
    const struct judged_command *command;
    int64_t deadline;
    const char *mark;
    struct shown out, err;
    size_t wanted; /* of each */
    size_t printed, sent;
    struct word_set passed_over;
    int failed_with; /* the last stage of the pipeline that has */
    bool may_stray;
    bool began, timed_out, flooded, fed_masked;
};

/* What a pipeline or a part of it passed along is freed when it ends, however many there are. */
struct scope {
    struct arena arena;
    struct work work, *outer;
};

static void scope_enter(struct run *r, struct scope *scope)
{
    *scope = (struct scope){.work = *r->w, .outer = r->w};
    scope->work.arena = &scope->arena;
    /* Such a place answers through the call's own work. */
    r->w = r->place->run ? r->w : &scope->work;
}

static void scope_leave(struct run *r, struct scope *scope)
{
    if (scope->work.failure.code)
        work_adopt(scope->outer, &scope->work.failure);
    r->w = scope->outer;
    arena_done(&scope->arena);
}

static int64_t time_left(const struct run *r)
{
    int64_t left = r->deadline - clock_steady_ms();

    return r->timed_out ? GRACE_MS : MAX(left, 1);
}

static const char *script_in_place(struct arena *a, const struct place *place, const char *script)
{
    struct words argv = words_of(a, place->entry);

    if (!place->entry)
        return script;
    words_add_all(a, &argv, WORDS("/bin/sh", "-c", script));
    return shell_line(a, words_argv(a, &argv));
}

struct visit {
    struct work *w;
    const struct place *place;
};

static bool look(void *context, const struct command *command, struct output *ret)
{
    const struct visit *v = context;

    if (v->place->run)
        return v->place->run(v->place->context, command, true, ret);
    const char *script = script_in_place(v->w->arena, v->place, session_subshell(v->w->arena, command));
    return host_run(v->w, v->place->host, &(struct command){WORDS("sh", "-c", script)}, ret);
}

struct file_view place_view(struct work *w, const struct place *place, const char *name)
{
    struct host *guest = NEW(w->arena, struct host);
    struct visit *visit = NEW(w->arena, struct visit);

    *guest = (struct host){.name = name, .ssh = name};
    *visit = (struct visit){w, place};
    return (struct file_view){w, guest, .run = look, .context = visit};
}

static struct command command_for(const struct run *r, const struct segment *segment)
{
    struct words argv =
        words_of(r->w->arena, WORDS(r->mark, script_in_place(r->w->arena, r->place, segment->script)));

    return (struct command){words_argv(r->w->arena, &argv), command_start_sh};
}

static void keep_shown(struct run *r, struct shown *shown, const struct masking *masking, struct bytes text)
{
    size_t wanted = r->wanted;
    struct buf start = {r->w->arena};

    r->printed += text.length;
    if (shown->is_cut)
        return;
    buf_append(&start, text.data, MIN(text.length, wanted));
    struct bytes masked = masking_apply(r->w->arena, masking, buf_bytes(&start));
    buf_append(&shown->text, masked.data, masked.length);
    shown->is_cut = text.length > wanted || shown->text.length > wanted;
}

/* For pipefail. A stage that was ended by SIGPIPE had a reader that wanted no more. */
static void note_status(struct run *r, int status)
{
    if (status > 0 && status != 128 + SIGPIPE)
        r->failed_with = status;
}

/* Takes the errors of a script that has ended or was stopped. */
static void settle(struct run *r, const struct segment *segment, struct output *said)
{
    bool began = said->err.length > 0;
    const char *session = r->place->run ? NULL : take_session(r->w->arena, &said->err);

    r->began |= began;
    note_status(r, said->status);
    if (session && said->status < 0 && began && (r->may_stray || r->place->entry))
        sweep(r->call, r->place->host, session, r->mark);
    keep_shown(r, &r->err, &segment->err, said->err);
}

/* A read that is stopped at the deadline has still printed something. */
static bool extend_deadline(struct run *r)
{
    if (!r->began || r->w->failure.code != ERR_TIMEOUT)
        return false;
    work_clear_error(r->w);
    return r->timed_out = true;
}

static bool run_segment(struct run *r, const struct segment *segment, struct command how, bool is_last,
                        struct output *ret)
{
    struct command command =
        r->place->run ? (struct command){.script = segment->script} : command_for(r, segment);

    command.input = how.input;
    command.limit = how.limit;
    command.timeout_ms = time_left(r);
    command.changes = command.own_connection = how.changes;
    bool ran = r->place->run ? r->place->run(r->place->context, &command, !is_last, ret)
                             : host_run(r->w, r->place->host, &command, ret);
    settle(r, segment, ret);
    return ran || extend_deadline(r);
}

static struct bytes pass_masked(void *context, size_t from, struct bytes data, bool is_last)
{
    return masked_stream_pass((struct masked_stream *)context + from, data, is_last);
}

static bool run_streamed(struct run *r, const struct chain *chain, struct bytes input, struct output *ret)
{
    struct arena *a = r->w->arena;
    struct command *commands = arena_alloc(a, chain->count * sizeof *commands);
    struct masked_stream *streams = arena_alloc(a, chain->count * sizeof *streams);
    struct output *said = arena_alloc(a, chain->count * sizeof *said);

    for (size_t i = 0; i < chain->count; i++) {
        commands[i] = command_for(r, &chain->items[i]);
        streams[i] = (struct masked_stream){chain->items[i].out, {a}, {a}};
    }
    struct relay relay = {commands, chain->count, input, time_left(r), OUTPUT_LIMIT, pass_masked, streams};
    bool ran = relay_run(r->w, r->place->host, &relay, said);
    for (size_t i = 0; i < chain->count; i++) {
        settle(r, &chain->items[i], &said[i]);
        r->fed_masked |= streams[i].has_masked;
    }
    *ret = said[chain->count - 1];
    if (chain->items->lends_status && said->status > 0)
        ret->status = said->status;
    return ran || extend_deadline(r);
}

static bool fail_too_much(struct run *r, size_t limit)
{
    return fail(r->w, ERR_FAILED,
                "Secrets are masked before the next stage of this pipeline reads them, which here works for at "
                "most %s." NEXT
                "Give it less: name one file, or narrow the first stage with its own options or with tail.",
                text_size(r->w->arena, (int64_t)limit));
}

/* Sets `*ret_too_much`, and goes no further, when more passes between two scripts than `limit`. */
static bool run_held(struct run *r, const struct chain *chain, struct command how, struct output *ret,
                     bool *ret_too_much)
{
    size_t limit = how.limit;
    int opener_status = 0;

    EACH (segment, chain) {
        bool is_last = segment + 1 == chain->items + chain->count;

        if ((*ret_too_much = how.input.length > limit))
            return true;
        how.limit = is_last ? OUTPUT_LIMIT : MAX(limit, HELD_LIMIT);
        if (!run_segment(r, segment, how, is_last, ret)) {
            ret->out = is_last ? ret->out : bytes_of("");
            return false;
        }
        if (is_last || (*ret_too_much = ret->truncated))
            break;
        how.input = masking_apply(r->w->arena, &segment->out, ret->out);
        r->fed_masked |= how.input.data != ret->out.data;
        opener_status = segment->lends_status ? ret->status : 0;
    }
    ret->status = opener_status > 0 ? opener_status : ret->status;
    return true;
}

/* What only reads can begin again as a stream, once it turns out to be long. */
static bool run_chain(struct run *r, const struct pipeline *pipeline, const struct chain *chain,
                      struct bytes input, struct output *ret)
{
    bool changes = pipeline->changes && chain == &pipeline->chain, too_much = false;
    size_t limit = r->place->run ? r->place->input_limit : changes ? OUTPUT_LIMIT : HELD_LIMIT;
    size_t complained = r->err.text.length;
    bool had_masked = r->fed_masked;

    *ret = (struct output){-1, bytes_of(""), bytes_of("")};
    r->fed_masked = false;
    bool ran = run_held(r, chain, (struct command){.input = input, .limit = limit, .changes = changes}, ret,
                        &too_much);
    bool was_clean = chain->count == 2 && !ret->truncated && !r->fed_masked;
    r->fed_masked = had_masked || (r->fed_masked && !too_much);
    if (!ran || !too_much)
        return ran;
    ret->out = bytes_of("");
    buf_truncate(&r->err.text, complained);
    if (!changes && !r->place->run)
        return run_streamed(r, chain, input, ret);
    /* Whole lines can be masked afterwards, and in a guest each guess would need an approval. */
    if (!changes && (was_clean || !pipeline->reshapes) && !pipeline->sources.count && !pipeline->is_narrowed) {
        ran = run_segment(r, &pipeline->as_written, (struct command){.limit = OUTPUT_LIMIT}, true, ret);
        ret->out = masking_apply(r->w->arena, &pipeline->as_written.out, ret->out);
        return ran;
    }
    return fail_too_much(r, limit);
}

/* The status is grep's: 2 after an error, else 0 when any part found something. */
static bool run_sources(struct run *r, const struct pipeline *pipeline, struct output *ret)
{
    struct buf found = {r->w->arena};
    bool ran = true;

    *ret = (struct output){1, bytes_of(""), bytes_of("")};
    for (size_t i = 0; i < pipeline->sources.count && ran && !r->timed_out && !ret->truncated; i++) {
        const struct chain *chain = &pipeline->sources.items[i];
        struct scope scope;
        struct output said;

        scope_enter(r, &scope);
        ran = run_chain(r, pipeline, chain, bytes_of(""), &said);
        struct bytes masked = masking_apply(r->w->arena, &chain->items[chain->count - 1].out, said.out);
        buf_append(&found, masked.data, masked.length);
        scope_leave(r, &scope);
        ret->truncated = said.truncated || found.length > OUTPUT_LIMIT;
        if (ret->truncated || (ret->status <= 1 && said.status != 1))
            ret->status = ret->truncated ? -1 : said.status;
    }
    ret->out = buf_bytes(&found);
    return ran;
}

static bool run_pipeline(struct run *r, const struct pipeline *pipeline, struct bytes input, int *ret_status)
{
    const struct chain *chain = &pipeline->chain;
    struct output said;
    bool ran = run_sources(r, pipeline, &said);

    r->failed_with = pipeline->sources.count || pipeline->is_narrowed ? said.status : 0;
    EACH (path, &pipeline->passed_over)
        set_add(r->call->arena, &r->passed_over, *path);
    if (ran && chain->count && said.truncated)
        return fail_too_much(r, OUTPUT_LIMIT);
    if (ran && chain->count)
        ran = run_chain(r, pipeline, chain, input.length ? input : said.out, &said);
    keep_shown(r, &r->out, chain->count ? &chain->items[chain->count - 1].out : &(struct masking){0}, said.out);
    r->flooded |= said.truncated;
    if (pipeline->pipefail && !said.status)
        said.status = r->failed_with;
    *ret_status = ran && !r->timed_out ? said.status : -1;
    return ran;
}

/* As a terminal would leave it: a progress bar writes over its line after each carriage return. */
static void drop_overwritten(struct buf *text)
{
    size_t kept = 0, line = 0;

    for (size_t i = 0; i < text->length; i++) {
        char byte = text->data[i];

        if (byte == '\r' && i + 1 < text->length && !strchr("\r\n", text->data[i + 1])) {
            kept = line;
            continue;
        }
        text->data[kept++] = byte;
        line = byte == '\n' ? kept : line;
    }
    buf_truncate(text, kept);
}

/* Returns whether it was cut. */
static bool put_stream(struct call *c, const char *key, struct shown *shown, size_t room)
{
    struct buf *masked = &shown->text;

    for (size_t i = 0; i < masked->length; i++)
        masked->data[i] = (char)(masked->data[i] ? masked->data[i] : ' ');
    struct bytes text = utf8_repair(c->arena, buf_bytes(masked));
    size_t length = json_lines_fit(text, room);
    put_bytes(c->result, key, (struct bytes){text.data, length});
    return length < text.length || shown->is_cut;
}

static void note_passed_over(const struct run *r)
{
    const struct words *all = &r->passed_over.words;
    struct words named = {all->items, MIN(all->count, NAMED_SECRETS)};

    if (all->count)
        note(r->call, "The search passed over %zu secret file%s: %s%s.", all->count, plural(all->count),
             words_join(r->call->arena, &named, ", "), all->count > named.count ? " and more" : "");
}

static void put_output(struct run *r, int status)
{
    struct call *c = r->call;

    if (status < 0)
        put_null(c->result, "exitCode");
    else
        put_int(c->result, "exitCode", status);
    if (r->fed_masked)
        note(c, "Secrets were masked before the command searched or processed the text, so it saw " REDACTED
                " in their place.");
    note_passed_over(r);
    if (r->command->changes) {
        drop_overwritten(&r->out.text);
        drop_overwritten(&r->err.text);
    }
    size_t room = result_room(c);
    bool cut = put_stream(c, "stderr", &r->err, room - MIN(r->out.text.length * 2, room * 3 / 4));
    cut |= put_stream(c, "stdout", &r->out, result_room(c));
    if (!cut && !r->flooded)
        return;
    put_bool(c->result, "truncated", true);
    put_printf(c->result, "truncated_hint",
               "This is the start of %s%s. Narrow it with grep, tail or sed -n 'FROM,TOp'.",
               r->flooded ? "over " : "", text_size(c->arena, (int64_t)r->printed));
}

static bool conclude(struct run *r, int status, int64_t timeout_ms)
{
    struct call *c = r->call;

    if (r->command->changes && status < 0)
        return fail(c->w, ERR_OUTCOME_UNKNOWN,
                    "The end of the command was not seen, so the change may or may not have happened." NEXT
                    "Look at the target's state before trying again.");
    if (r->command->changes && status)
        return fail(c->w, ERR_FAILED,
                    "The command ended with status %d, and may have done part of its work." NEXT
                    "Read its output.",
                    status);
    if (r->timed_out) {
        put_bool(c->result, "timed_out", true);
        say(c,
            "It did not end within %g s and was stopped. This is what it had printed. A count or a sum in it "
            "covers only what had been read by then.",
            (double)timeout_ms / 1000);
    } else if (status < 0) {
        say(c, r->flooded ? "It printed too much and was stopped." : "It ended with status unknown.");
    } else {
        say(c, "It ended with status %d.", status);
    }
    return true;
}

static bool run_wiring(struct run *r, const struct judged_command *command, struct bytes input, int *ret_status)
{
    const char *joint = ";";
    bool ran = true;

    *ret_status = 0;
    r->may_stray = command->may_stray;
    EACH (pipeline, &command->wiring) {
        struct scope scope;

        scope_enter(r, &scope);
        if (ran && *ret_status >= 0 && (text_is(joint, ";") || text_is(joint, *ret_status ? "||" : "&&")))
            ran = run_pipeline(r, pipeline, input, ret_status);
        scope_leave(r, &scope);
        joint = pipeline->joint;
    }
    return ran;
}

static bool fail_beyond_bounds(struct run *r, const char *why)
{
    return deny(r->w, "commands.unlisted",
                "The script was stopped: %s." NEXT
                "What it had printed is in stdout. Give it less to do at once.",
                why);
}

static bool run_step(void *context, struct arena *scratch, struct script_step *one)
{
    struct run *r = context;
    struct judged_command judged;

    if (work_stopped(r->w))
        return work_fail_stopped(r->w);
    if ((r->timed_out = clock_steady_ms() >= r->deadline) ||
        !command_admit_line(r->call, r->place->host, r->command, one->line, &judged))
        return false;
    if (step_answer(scratch, one)) {
        one->out = one->out.length ? masking_apply(scratch, &(struct masking){0}, one->out) : one->out;
        return r->began = true;
    }
    if (++r->sent > SENT_LIMIT)
        return fail_beyond_bounds(r, "it runs more than 2,000 commands on the host");
    r->out = r->err = (struct shown){{scratch}};
    one->took_input = one->line.is_fed && judged.takes_input;
    bool ran = run_wiring(r, &judged, one->took_input ? one->input : bytes_of(""), &one->status);
    one->out = buf_bytes(&r->out.text);
    one->err = buf_bytes(&r->err.text);
    return ran && one->status >= 0;
}

static bool match(void *context, const char *folder, const char *glob, struct words *ret)
{
    struct run *r = context;

    return !(r->timed_out = clock_steady_ms() >= r->deadline) &&
           command_match(r->call, r->place->host, folder, glob, ret);
}

static bool look_up(void *context, const char *name, const char **ret)
{
    const struct run *r = context;

    return command_look_up(r->call, r->place->host, name, ret);
}

static struct shown shown_of(const struct run *r, struct bytes text)
{
    struct shown shown = {{r->call->arena}, text.length >= r->wanted};

    buf_append(&shown.text, text.data, text.length);
    return shown;
}

static bool run_script(struct run *r, int *ret_status)
{
    struct script_host host = {r, false, r->wanted, run_step, match, look_up};

    /* The script may use any part of what a line prints. */
    r->wanted = SIZE_MAX;
    struct ending ending = script_run(r->call->arena, r->command->interpreted, &host);
    r->wanted = host.shown_bytes;
    r->out = shown_of(r, ending.out);
    r->err = shown_of(r, ending.err);
    r->printed = ending.printed;
    r->fed_masked |= ending.saw_masks;
    *ret_status = ending.status;
    return ending.fault ? fail_beyond_bounds(r, ending.fault) : !r->w->failure.code;
}

bool command_run(struct call *c, const struct place *place, const struct judged_command *command,
                 int64_t timeout_ms)
{
    struct run r = {c,
                    c->w,
                    place,
                    command,
                    clock_steady_ms() + timeout_ms,
                    random_hex(c->arena, 8),
                    {{c->arena}},
                    {{c->arena}},
                    c->config->result_bytes + MARGIN};
    int status;
    bool ran = command->interpreted ? run_script(&r, &status) : run_wiring(&r, command, bytes_of(""), &status);

    if (ran || r.began)
        put_output(&r, status);
    return ran && conclude(&r, status, timeout_ms);
}
