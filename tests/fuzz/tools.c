/* Whole tools against hosts and APIs that lie. Changes are planned, run and verified, without an approval. */
#include "world.h"

#include "gate/steps.h"
#include "transport/http/web.h"
#include "transport/shell/session.h"

/* A job may watch a rebuild for days, until it is cancelled. */
static bool has_waited_enough(void *context)
{
    (void)context;
    return world.sleeps > 40;
}

static const struct caller admin = {"fuzz", ROLE_ADMIN, "user", "cli", .should_stop = has_waited_enough};

static void check_envelope(struct arena *a, const json_t *envelope, const char *asked)
{
    const char *text = json_compact(a, envelope);

    world_trace(asked, text);
    must_be_json(a, envelope);
    MUST(get_bool(envelope, "success") || (get_text(envelope, "error") && get_text(envelope, "hint")));
    /* A NUL in a message hides the mark before its hint. */
    MUST(!text_starts(get_text(envelope, "hint"), "." NEXT));
    MUST(strlen(text) <= world_gate()->config.result_bytes);
    MUST(!strstr(text, WORLD_TOKEN) || strstr(asked, WORLD_TOKEN) || !world.token_was_sent);
}

static void make_call(struct work *w, const char *asked)
{
    struct bytes rest = bytes_of(asked);
    const char *name = fuzz_cut(w->arena, &rest, " ");
    const json_t *arguments = rest.length ? json_parse(w->arena, rest, NULL) : NULL;
    struct call_state *cs = call_new(w->arena, world_gate(), &admin, name, arguments);

    cs->previews = world_part(PART_PREVIEW, "") != NULL;
    cs->stored.id = cs->previews ? "plan" : NULL;
    if (pipeline_admit(cs) && pipeline_resolve(cs) && pipeline_plan(cs)) {
        if (cs->action.tier != TIER_GREEN)
            must_be_json(w->arena, plan_view(cs, true));
        cs->stored.id = "plan";
        cs->work.permit = call_is_read(cs) ? NULL : world_permit();
        MUST(call_advance(cs, STAGE_PERMITTED));
        if (cs->plan.blockers.words.count)
            work_fail(&cs->work, ERR_PRECONDITION_FAILED, NULL, "%s" NEXT "Blocked.",
                      cs->plan.blockers.words.items[0]);
        else if (!cs->plan.nothing_to_do)
            pipeline_run(cs);
    }
    check_envelope(w->arena, result_envelope(cs), asked);
}

/* A number after the selector picks one call, so that the fuzzer spends its time on the replies to that one. */
static void take_calls(struct work *w, struct bytes input)
{
    int64_t picked = text_int(input.data), seen = 0;

    world_gate();
    world_begin(w->arena, input);
    struct world start = world;
    EACH (part, &start.parts) {
        if (part->kind != PART_CALL || (++seen != picked && picked))
            continue;
        SCOPED(arena_done) struct arena a = {0};
        struct work own = {&a};
        world_begin(&a, input);
        world_borrow_state(&own);
        make_call(&own, part->key);
    }
}

/* The byte stream of a host's shell. */
static void take_session(struct work *w, struct bytes input)
{
    struct session session = {{0, world_stream(bytes_of("")), world_stream(input), world_stream(input)}};
    struct command command = {WORDS("true"), .timeout_ms = 1000, .limit = 40, .changes = input.length % 2};
    struct output said;

    world_begin(w->arena, bytes_of(""));
    session_run(w, &session, &command, &said);
    MUST(said.out.length <= command.limit && !said.out.data[said.out.length]);
    process_end(&session.shell, 0);
}

static void take_event(void *context, struct bytes data)
{
    json_parse(context, data, NULL);
}

/* A shared gate's reply to the relay or the remote command line. */
static void take_web_reply(struct work *w, struct bytes input)
{
    struct web_response response;

    world_begin(w->arena, input);
    if (web_send(w, &(struct web_request){"http://127.0.0.1/", .on_event = take_event, .context = w->arena},
                 &response))
        must_be_json(w->arena, response.headers);
    else
        must_explain(w);
}

const struct parser host_parsers[] = {{'t', take_calls}, {'s', take_session}, {0}};
const struct parser api_parsers[] = {{'t', take_calls}, {'w', take_web_reply}, {0}};
