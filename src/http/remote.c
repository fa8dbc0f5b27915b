#include "http/remote.h"

#include "base/formats/url.h"
#include "base/system/fs.h"
#include "config/secret.h"

#define LONGEST_CALL_MS (INT64_C(2) * 3600000)
#define LONGEST_LOOK_MS 600000

bool remote_is_set(void)
{
    return env_value("OPSGATE_URL") != NULL;
}

bool remote_open(struct work *w, struct remote *ret)
{
    char *url = text_trim(w->arena, env_value("OPSGATE_URL"));
    const char *problem = url_problem(w->arena, url), *token = env_value("OPSGATE_TOKEN");

    if (problem)
        return fail(w, ERR_INVALID_ARGUMENT, "OPSGATE_URL %s." NEXT "Correct it, or unset it to work locally.",
                    problem);
    for (const char *const *end = WORDS("/", "/mcp"); *end; end++)
        if (text_ends(url, *end) && !text_ends(url, "//mcp"))
            url[strlen(url) - strlen(*end)] = '\0';
    if (!token && env_value("OPSGATE_TOKEN_FILE") &&
        !secret_read_file(w, env_value("OPSGATE_TOKEN_FILE"), &token))
        return false;
    *ret = (struct remote){url, text_trim(w->arena, token ? token : ""), env_value("OPSGATE_CA_FILE")};
    return (*ret->token && text_made_of(ret->token, "._-~+/=")) ||
           fail(w, ERR_INVALID_ARGUMENT,
                "OPSGATE_URL is set, and OPSGATE_TOKEN %s." NEXT
                "Set it, or OPSGATE_TOKEN_FILE, to what `opsgate token add` printed on the gate's machine.",
                *ret->token ? "holds something other than a token" : "is not");
}

struct web_request remote_request(struct arena *a, const struct remote *remote, const char *path,
                                  const char *body)
{
    return (struct web_request){
        arena_printf(a, "%s%s", remote->url, path),
        words_of(a, WORDS(arena_printf(a, "Authorization: Bearer %s", remote->token),
                          "Content-Type: application/json", "Accept: application/json, text/event-stream")),
        body, .ca_file = remote->ca_file, .timeout_ms = LONGEST_CALL_MS};
}

static bool is_envelope(const json_t *value)
{
    return get_bool(value, "success") || (get_text(value, "code") && get_text(value, "error"));
}

json_t *remote_failure(struct work *w, const struct remote *remote, const struct web_response *response,
                       bool may_change)
{
    json_t *said = w->failure.code ? NULL : json_parse(w->arena, response->body, NULL);

    if (is_envelope(said))
        return said;
    /* A proxy's 5xx, like a stream that ends early, leaves open whether the gate acted. */
    if (!w->failure.code)
        work_fail(
            w, response->status / 100 == 2 || response->status >= 500 ? ERR_OUTCOME_UNKNOWN : ERR_UNAVAILABLE,
            NULL,
            "%s gave status %d, and no answer of opsgate's." NEXT "Check that OPSGATE_URL names the gate.",
            remote->url, response->status);
    if (w->failure.code == ERR_OUTCOME_UNKNOWN && may_change)
        w->failure.hint = "The call may have run. Look for it with audit_search before trying again.";
    else if (w->failure.code == ERR_OUTCOME_UNKNOWN)
        w->failure.code = ERR_UNAVAILABLE;
    return envelope_of_failure(w->arena, &w->failure);
}

struct listening {
    struct arena *arena;
    const struct caller *caller;
    json_t *envelope;
};

static void take_event(void *context, struct bytes data)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct listening *l = context;
    json_t *event = json_parse(&scratch, data, NULL);

    if (is_envelope(event))
        l->envelope = keep(l->arena, json_incref(event));
    else if (get_text(event, "progress") && l->caller->progress)
        l->caller->progress(l->caller->context, (int)get_int(event, "percent"), get_text(event, "progress"));
}

json_t *remote_admin(struct arena *a, const struct remote *remote, const struct caller *caller,
                     const char *operation, const json_t *params)
{
    struct work w = {a, caller->should_stop, caller->context};
    struct listening listening = {a, caller};
    struct web_request request = remote_request(a, remote, arena_printf(a, "/api/%s", operation),
                                                params ? json_compact(a, params) : "{}");
    struct web_response response;

    request.on_event = take_event;
    request.context = &listening;
    if (!text_in(operation, WORDS("call", "review")))
        request.timeout_ms = LONGEST_LOOK_MS;
    web_send(&w, &request, &response);
    return listening.envelope
               ? listening.envelope
               : remote_failure(&w, remote, &response,
                                text_in(operation, WORDS("call", "approve", "deny", "pause", "resume")));
}
