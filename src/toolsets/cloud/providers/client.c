#include "toolsets/cloud/providers/client.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/lookup.h"
#include "redact/known_secrets.h"
#include "redact/redact.h"

#define TRIES_AFTER_FAULTS 4
#define REQUEST_MS 30000
#define PAGES_LIMIT 1000
#define QUOTE_BYTES 400
#define BODY_READ_BYTES 8000

const char *client_quote(struct account *account, const char *text)
{
    struct arena *a = account->arena;
    const char *masked = redact(a, bytes_of(known_secrets_mask(a, text, &account->secrets))).data;
    struct words words = text_split(a, masked, " \t\r\n");
    struct bytes line = bytes_of(words_join(a, &words, " "));
    size_t length = json_text_fit(line, QUOTE_BYTES);

    while (length && line.data[length - 1] == '.')
        length--;
    return arena_strndup(a, line.data, length);
}

/* What a proxy's error page says. */
static const char *without_markup(struct account *account, struct bytes body)
{
    const char *page = known_secrets_mask(account->arena, body.data, &account->secrets);
    struct buf text = {account->arena};
    bool in_tag = false;

    for (const char *at = page; *at && text.length < BODY_READ_BYTES; at++) {
        in_tag = in_tag || *at == '<';
        if (!in_tag || *at == '>')
            buf_char(&text, (char)(in_tag ? ' ' : *at));
        in_tag = in_tag && *at != '>';
    }
    return buf_text(&text);
}

static bool is_maintenance(struct account *account, const struct rest_reply *reply)
{
    return reply->status == 503 && rest_header(account->arena, reply, "X-Maintenance-Mode");
}

static bool is_passing(struct account *account, const struct rest_reply *reply)
{
    if (reply->status == 400)
        return account->driver->has_stray_400 &&
               text_is(rest_header(account->arena, reply, "Server"), "nginx") &&
               text_starts(rest_header(account->arena, reply, "Content-Type"), "text/html");
    return (reply->status == 408 || reply->status >= 500) && !is_maintenance(account, reply);
}

struct verdict {
    enum error code;
    const char *hint;
};

static struct verdict judge(struct account *account, const struct ask *ask, const struct rest_reply *reply,
                            bool is_page)
{
    int status = reply->status;

    /* Vultr says so with a 500. */
    if (ask->method && account->occupied && status >= 500)
        return (struct verdict){ERR_CONFLICT, "Try again when the provider's other job has ended."};
    if (ask->method && is_passing(account, reply))
        return (struct verdict){ERR_OUTCOME_UNKNOWN,
                                "The change may have happened all the same: look before trying again."};
    if (status == 429)
        return (struct verdict){ERR_UNAVAILABLE, "Its rate limit outlasted the wait. Try again later."};
    if (status >= 500 || is_passing(account, reply))
        return (struct verdict){ERR_UNAVAILABLE, "Try again later, and see the provider's status page."};
    if (is_page || status < 400)
        return (struct verdict){ERR_UNAVAILABLE,
                                "That is not how its API answers. The admin checks `url` and any proxy."};
    if (status == 401 || status == 403)
        return (struct verdict){ERR_PRECONDITION_FAILED,
                                "The admin checks the token, its rights and the account for what that names."};
    if (status == 404)
        return (struct verdict){ERR_NOT_FOUND, "This token cannot see it: it is gone, or it belongs to another "
                                               "project or account."};
    if (account->occupied)
        return (struct verdict){ERR_CONFLICT, "Try again when the provider's other job has ended."};
    return (struct verdict){status == 400 || status == 422 ? ERR_INVALID_ARGUMENT : ERR_PRECONDITION_FAILED,
                            "Nothing was changed. Put right what the provider names, and try again."};
}

static bool fail_refused(struct account *account, const struct ask *ask, const struct rest_reply *reply)
{
    struct arena *a = account->arena;
    const json_t *body = json_parse(a, reply->body, NULL);
    struct complaint complaint = account->driver->read_complaint(a, body);
    const char *words =
        client_quote(account, complaint.message ? complaint.message : without_markup(account, reply->body));

    account->occupied = complaint.occupied;
    struct verdict verdict = judge(account, ask, reply, !body && reply->body.length);
    return fail(account->w, verdict.code, "%s answered %d%s%s: %s." NEXT "%s", account->provider->title,
                reply->status, complaint.code ? " " : "",
                complaint.code ? client_quote(account, complaint.code) : "", *words ? words : "(no message)",
                verdict.hint);
}

bool client_fail_shape(struct account *account, const char *lacking)
{
    return fail(account->w, ERR_UNAVAILABLE,
                "The reply of %s lacks %s." NEXT "Try again. If it stays so, the admin checks cloud.%s.url.",
                account->provider->title, lacking, account->provider->name);
}

static bool send_once(struct account *account, const struct ask *ask, struct rest_reply *reply,
                      const json_t **ret)
{
    struct arena *a = account->arena;
    struct rest_request request = {
        .method = ask->method ? ask->method : "GET",
        .path = ask->path,
        .headers = WORDS(account->authorization, "Accept: application/json", ask->header),
        .body = bytes_of(ask->body ? json_compact(a, ask->body) : ""),
        .content_type = text_is(ask->method, "POST") ? "application/json" : NULL,
        .timeout_ms = ask->method ? 2 * REQUEST_MS : REQUEST_MS,
        .changes = ask->method != NULL,
    };
    bool answered = rest_send(account->w, account->rest, &request, reply);

    account->status = reply->status;
    account->occupied = account->job_failed = false;
    if (!answered)
        return false;
    if (reply->status / 100 != 2)
        return fail_refused(account, ask, reply);
    *ret = ask->method && !reply->body.length ? new_object(a) : json_parse(a, reply->body, NULL);
    if (!*ret && ask->method)
        return fail(account->w, ERR_OUTCOME_UNKNOWN,
                    "%s answered the change with %d and no JSON." NEXT "Look before trying again.",
                    account->provider->title, reply->status);
    return *ret || client_fail_shape(account, "its JSON");
}

static bool may_repeat(struct account *account, const struct ask *ask, const struct rest_reply *reply,
                       int tries)
{
    if (work_stopped(account->w))
        return false;
    if (reply->status == 429)
        return true;
    if (tries >= TRIES_AFTER_FAULTS)
        return false;
    return reply->fault == REST_UNREACHED ||
           (!ask->method && (reply->fault == REST_LOST || is_passing(account, reply)));
}

/* RateLimit-Reset is left alone: at Hetzner it is when the quota is full again, up to an hour away. */
static int64_t pause_ms(struct account *account, const struct rest_reply *reply, int tries)
{
    const char *header = rest_header(account->arena, reply, "Retry-After");
    int64_t step = MAX(account->poll_ms / 8, 1) << MIN(tries, 6), seconds = 0;
    int64_t jittered = step / 2 + strtol(random_hex(account->arena, 3), NULL, 16) % (step / 2 + 1);

    if (header && text_to_int(header, &seconds) && seconds > 0)
        return MIN(MIN(seconds, 3600) * 1000, account->retry_ms / 2) + jittered / 4;
    return jittered;
}

bool client_send(struct account *account, const struct ask *ask, const json_t **ret)
{
    int64_t deadline = clock_steady_ms() + account->retry_ms;
    const json_t *unwanted;
    struct rest_reply reply;

    for (int tries = 1; !send_once(account, ask, &reply, ret ? ret : &unwanted); tries++) {
        int64_t pause = pause_ms(account, &reply, tries);

        if (!may_repeat(account, ask, &reply, tries) || clock_steady_ms() + pause > deadline)
            return false;
        work_clear_error(account->w);
        if (!work_sleep(account->w, pause))
            return false;
    }
    return true;
}

bool client_get(struct account *account, const char *path, const char *key, const json_t **ret)
{
    if (!client_send(account, &(struct ask){.path = path}, ret))
        return false;
    *ret = key ? get(*ret, key) : *ret;
    return json_is_object(*ret) || client_fail_shape(account, key ? key : "an object");
}

bool client_get_item(struct account *account, const char *path, const char *key, const char *id,
                     const json_t **ret)
{
    return client_get(account, path, key, ret) &&
           (text_is(reply_id(account->arena, get(*ret, "id")), id) ||
            client_fail_shape(account, arena_printf(account->arena, "the id %s that was asked for", id)));
}

/* A list that grows while it is read shows an item on two pages. */
static void add_page(struct arena *a, const json_t *page, struct word_set *seen, json_t *all)
{
    EACH_ITEM (item, page) {
        const char *id = reply_id(a, get(item, "id"));

        if (!id || set_add(a, seen, id))
            json_array_append(all, item);
    }
}

bool client_list(struct account *account, const struct ask *ask, const char *key, const json_t **ret)
{
    struct arena *a = account->arena;
    const char *first =
        arena_printf(a, "%s%c%s", ask->path, strchr(ask->path, '?') ? '&' : '?', account->driver->page_size);
    struct ask page = {.path = first, .header = ask->header};
    json_t *all = new_array(a);
    struct word_set seen = {0};
    const json_t *previous = NULL;

    for (int64_t number = 1; number <= PAGES_LIMIT; number++) {
        const json_t *reply;

        if (!client_send(account, &page, &reply))
            return false;
        if (!json_is_array(get(reply, key)))
            return client_fail_shape(account, arena_printf(a, "the list %s", key));
        add_page(a, get(reply, key), &seen, all);
        const char *next = account->driver->next_page(a, reply, number);
        if (!next) {
            *ret = all;
            return true;
        }
        /* A server that ignores paging would otherwise use up the quota. */
        if (json_equal(reply, previous))
            break;
        previous = reply;
        page.path = arena_printf(a, "%s&%s", first, next);
    }
    return client_fail_shape(account, "a last page");
}

bool client_is_id(const struct account *account, const char *text)
{
    return text && *text && strlen(text) <= 64 && !text[strspn(text, account->driver->id_letters)];
}

const char *client_path(struct account *account, const struct collection *collection, const char *prefix,
                        const char *id)
{
    if (client_is_id(account, text_after(id, prefix ? prefix : "")))
        return arena_printf(account->arena, "%s/%s", collection->path, id);
    work_fail(account->w, ERR_INVALID_ARGUMENT, NULL,
              "%.80s does not have the form of such an id at %s." NEXT "Take the id from a listing.", id,
              account->provider->title);
    return NULL;
}
