/* Webhooks. A notice says what waits and links to the console; it carries no diff and nothing that approves. */
#include "base/clock.h"
#include "base/digest.h"
#include "base/formats/utf8.h"
#include "config/secret.h"
#include "gate/admin/review.h"
#include "monitor/tasks.h"
#include "redact/redact.h"
#include "store/notices.h"
#include "transport/http/web.h"

struct notice {
    const char *event, *title, *text, *link;
    bool urgent;
    json_t *fields;
};

struct webhook {
    const struct gate *gate;
    const json_t *settings;
    const char *name, *console_url;
};

static const char *one_line(struct arena *a, const char *text)
{
    struct bytes safe = redact(a, bytes_of(utf8_visible(a, text, "")));

    return arena_strndup(a, safe.data, utf8_fit(safe, 1000));
}

static void add_slack_text(struct buf *out, const char *text)
{
    for (; *text; text++)
        buf_add(out, *text == '&'   ? "&amp;"
                     : *text == '<' ? "&lt;"
                     : *text == '>' ? "&gt;"
                                    : (char[]){*text, 0});
}

static void write_slack(struct arena *a, const struct notice *n, struct web_request *request)
{
    json_t *body = new_object(a), *blocks = put_array(body, "blocks");
    json_t *said = push_object(blocks), *link = push_object(blocks);
    struct buf text = {a};

    add_slack_text(&text, arena_printf(a, "%s: %s", n->title, n->text));
    put_text(body, "text", buf_text(&text));
    put_bool(body, "mrkdwn", false);
    put_text(said, "type", "section");
    put_text(put_object(said, "text"), "type", "plain_text");
    put_text(get(said, "text"), "text", buf_text(&text));
    put_text(link, "type", "section");
    put_text(put_object(link, "text"), "type", "mrkdwn");
    put_printf(get(link, "text"), "text", "<%s|Open the console>", n->link);
    words_add(a, &request->headers, "Content-Type: application/json");
    request->body = json_compact(a, body);
}

static void write_ntfy(struct arena *a, const struct notice *n, struct web_request *request)
{
    words_add_all(a, &request->headers,
                  WORDS("Content-Type: text/plain; charset=utf-8", arena_printf(a, "Title: %s", n->title),
                        arena_printf(a, "Click: %s", n->link),
                        n->urgent ? "Priority: high" : "Priority: default"));
    request->body = n->text;
}

static void write_json(struct arena *a, const struct notice *n, struct web_request *request)
{
    put_text(n->fields, "event", n->event);
    put_text(n->fields, "title", n->title);
    put_text(n->fields, "text", n->text);
    put_text(n->fields, "url", n->link);
    words_add(a, &request->headers, "Content-Type: application/json");
    request->body = json_compact(a, n->fields);
}

static bool post(struct work *w, const json_t *settings, const struct notice *notice)
{
    struct web_request request = {get_text(settings, "url"), .ca_file = get_text(settings, "ca_file"),
                                  .timeout_ms = 10000};
    const char *format = get_text(settings, "format"), *token;
    struct web_response response;

    if ((!request.url && !secret_read(w, settings, "url", &request.url)) ||
        !secret_read(w, settings, "token", &token))
        return false;
    if (token)
        words_addf(w->arena, &request.headers, "Authorization: Bearer %s", token);
    (text_is(format, "slack")  ? write_slack
     : text_is(format, "ntfy") ? write_ntfy
                               : write_json)(w->arena, notice, &request);
    return web_send(w, &request, &response) &&
           (response.status / 100 == 2 || fail(w, ERR_FAILED, "It answered with status %d.", response.status));
}

struct grace {
    const struct work *w;
    int64_t until_ms;
};

/* A notice that is cut off after it arrived would be sent again, so one under way gets a moment to end. */
static bool grace_has_passed(void *context)
{
    struct grace *grace = context;

    if (!grace->until_ms && work_stopped(grace->w))
        grace->until_ms = clock_steady_ms() + 1000;
    return grace->until_ms && clock_steady_ms() > grace->until_ms;
}

static bool deliver(struct work *w, const struct webhook *hook, const json_t *row, const struct notice *notice)
{
    struct work sending = {w->arena, grace_has_passed, &(struct grace){w}};

    if (work_stopped(w))
        return work_fail_stopped(w);
    if (!post(&sending, hook->settings, notice))
        return fail(w, ERR_UNAVAILABLE,
                    "The webhook of line %" PRId64 " took no notice. %s" NEXT
                    "It is tried again until it does.",
                    get_int(hook->settings, "line"), sending.failure.message);
    return notices_mark_sent(w, hook->gate->store, hook->name, get_text(row, "subject"));
}

static bool tell_of_plan(struct work *w, const struct webhook *hook, const json_t *row)
{
    struct arena *a = w->arena;
    struct stored_plan plan;

    if (!plans_get(w, hook->gate->store, get_text(row, "id"), &plan))
        return false;
    const char *text = arena_printf(a, "%s asks%s%s: %s", plan.principal, plan.host ? " on " : "",
                                    plan.host ? plan.host : "", get_text(plan.view, "description"));
    return deliver(w, hook, row,
                   &(struct notice){"approval", "A change waits for approval", one_line(a, text),
                                    arena_printf(a, "%s/#/approvals/%s", hook->console_url, plan.id), true,
                                    plan_summary(a, &plan)});
}

static bool tell_of_alert(struct work *w, const struct webhook *hook, const json_t *row)
{
    struct arena *a = w->arena;
    bool critical = text_is(get_text(row, "severity"), "crit");
    json_t *fields = new_object(a);

    put(fields, "alert_id", get(row, "id"));
    put_members(fields, row, WORDS("host", "check_id", "severity"));
    return deliver(
        w, hook, row,
        &(struct notice){
            "alert", arena_printf(a, "%s on %s", critical ? "Critical" : "Warning", get_text(row, "host")),
            one_line(a, get_text(row, "message")),
            arena_printf(a, "%s/#/fleet/%s", hook->console_url, get_text(row, "host")), critical, fields});
}

static bool wants(struct arena *a, const json_t *settings, const char *event)
{
    struct words events = get_words(a, settings, "events");

    return !get(settings, "events") || words_have(&events, event);
}

bool task_notify(struct work *w, const struct gate *gate, const json_t *settings, const char *console_url)
{
    struct arena *a = w->arena;
    /* By where it leads, so that moving it in the file repeats nothing. */
    struct webhook hook = {gate, settings,
                           DIGEST_OF(a, get_text(settings, "url"), get_text(settings, "url_env"),
                                     get_text(settings, "url_file"), get_text(settings, "url_command"),
                                     get_text(settings, "format")),
                           console_url};

    if (!store_claim(gate->store, hook.name))
        return true;
    json_t *plans = wants(a, settings, "approval") ? notices_due_plans(w, gate->store, hook.name) : NULL;
    json_t *alerts = wants(a, settings, "alert") ? notices_due_alerts(w, gate->store, hook.name) : NULL;

    EACH_ITEM (row, plans)
        if (!tell_of_plan(w, &hook, row))
            return false;
    EACH_ITEM (row, alerts)
        if (!tell_of_alert(w, &hook, row))
            return false;
    return !w->failure.code &&
           (json_array_size(plans) + json_array_size(alerts) == 0 || notices_forget_ended(w, gate->store));
}
