/* Asking the person in the client's own dialog. Anything but a clear answer leaves the plan waiting. */
#include "base/clock.h"
#include "base/digest.h"
#include "base/formats/utf8.h"
#include "gate/admin/review.h"
#include "mcp/request.h"

#include <time.h>

/* Clients give up on a call after 60 s. */
#define WAIT_MS 50000
/* A dialog may cut what is longer, and the approver must see all. */
#define DIALOG_LIMIT (20 * KIB)

static json_t *form_for(struct mcp_request *r, const struct question *question, const char *text)
{
    struct arena *a = &r->arena;
    json_t *params = new_object(a), *schema = put_object(params, "requestedSchema");
    const char *name = question->name_to_type ? "confirm" : "decision";
    json_t *field = put_object(put_object(schema, "properties"), name);
    struct words choices = words_of(a, WORDS("deny", "approve"));

    if (r->revision >= REVISION_2025_11)
        put_text(params, "mode", "form");
    put_printf(params, "message", "opsgate asks for your approval of plan %s.\n\n%s", question->plan_id, text);
    put_text(schema, "type", "object");
    push_text(put_array(schema, "required"), name);
    put_text(field, "type", "string");
    if (question->name_to_type) {
        put_printf(field, "title", "This cannot be undone. To approve, type: %s",
                   utf8_visible(a, question->name_to_type, ""));
    } else {
        put_text(field, "title", "Your decision");
        put_words(field, "enum", &choices);
    }
    return params;
}

/* Some clients decline by themselves when nobody is there, so only a typed "deny" denies. */
static struct answer answer_in(const json_t *result, const struct question *question)
{
    const json_t *content = text_is(get_text(result, "action"), "accept") ? get(result, "content") : NULL;
    const char *said = get_text(content, question->name_to_type ? "confirm" : "decision");

    if (text_is(said, question->name_to_type ? question->name_to_type : "approve"))
        return (struct answer){ANSWER_YES, VIA_DIALOG};
    return (struct answer){text_is(said, "deny") ? ANSWER_NO : ANSWER_NONE, VIA_DIALOG};
}

static json_t *await_answer(struct mcp_request *r)
{
    struct mcp_session *session = r->session;
    int64_t end = clock_steady_ms() + WAIT_MS;

    pthread_mutex_lock(&session->mutex);
    while (!r->answer && !r->cancelled && !session->closing && clock_steady_ms() < end)
        pthread_cond_clockwait(&session->changed, &session->mutex, CLOCK_MONOTONIC,
                               &(struct timespec){end / 1000, end % 1000 * 1000000});
    json_t *answer = keep(&r->arena, r->answer);
    r->answer = NULL;
    r->question_id = 0;
    pthread_mutex_unlock(&session->mutex);
    return answer;
}

static struct answer ask_during_call(struct mcp_request *r, const struct question *question, const json_t *form)
{
    json_t *request = mcp_message(&r->arena, "elicitation/create");

    pthread_mutex_lock(&r->session->mutex);
    r->question_id = ++r->session->questions_sent;
    put_int(request, "id", r->question_id);
    pthread_mutex_unlock(&r->session->mutex);
    put(request, "params", form);
    r->link.send(r->link.context, request);
    const json_t *answer = await_answer(r);
    if (!answer) {
        json_t *withdrawal = mcp_message(&r->arena, "notifications/cancelled");

        put(put_object(withdrawal, "params"), "requestId", get(request, "id"));
        r->link.send(r->link.context, withdrawal);
    }
    return answer_in(get(answer, "result"), question);
}

/*
 * The call ends with the question and comes again with the answer. The state proves that we asked this
 * principal about this plan; the plan itself carries the arguments, the expiry and the single use.
 */
static struct answer ask_between_calls(struct mcp_request *r, const struct question *question,
                                       const json_t *form)
{
    struct arena *a = &r->arena;
    const char *key = store_constant(&(struct work){a}, r->link.gate->store, "secret"),
               *given = get_text(r->params, "requestState");
    const json_t *answer = get(get(r->params, "inputResponses"), "approval");

    if (!key)
        return (struct answer){0};
    const char *state =
        digest_hmac(a, key, DIGEST_OF(a, "dialog", r->link.caller->principal, question->plan_id));
    if (answer && given && digest_equal(given, state))
        return answer_in(answer, question);
    r->input_required = new_object(a);
    put_text(r->input_required, "resultType", "input_required");
    put_text(r->input_required, "requestState", state);
    json_t *request = put_object(put_object(r->input_required, "inputRequests"), "approval");
    put_text(request, "method", "elicitation/create");
    put(request, "params", form);
    return (struct answer){0};
}

struct answer mcp_ask(void *request, struct arena *a, const struct question *question)
{
    struct mcp_request *r = request;
    const char *text = review_text(a, question->plan);

    if (strlen(text) > DIALOG_LIMIT)
        return (struct answer){0};
    return (r->revision == REVISION_2026_07 ? ask_between_calls : ask_during_call)(r, question,
                                                                                   form_for(r, question, text));
}
