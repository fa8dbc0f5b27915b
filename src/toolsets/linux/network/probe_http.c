#include "toolsets/linux/network/probe_http.h"

#include "base/digest.h"
#include "base/formats/url.h"
#include "redact/redact.h"

#define BODY_SHOWN 4000

static struct bytes percent_decoded(struct arena *a, const char *text)
{
    struct buf plain = {a};

    for (const char *at = text; *at; at++) {
        bool coded = *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);

        buf_char(&plain, (char)(coded ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at));
        at += coded ? 2 : 0;
    }
    return buf_bytes(&plain);
}

struct bytes http_request_text(struct arena *a, const struct probe_request *r, const char *method)
{
    struct buf text = {a};

    buf_printf(&text,
               "%s %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: opsgate\r\nAccept: */*\r\nConnection: close\r\n",
               method, r->path, strstr(url_origin(a, &(struct url){r->tls, r->name, r->port}), "//") + 2);
    if (r->login)
        buf_printf(&text, "Authorization: Basic %s\r\n",
                   base64_of(a, percent_decoded(
                                    a, arena_printf(a, "%s%s", r->login, strchr(r->login, ':') ? "" : ":"))));
    buf_add(&text, "\r\n");
    return buf_bytes(&text);
}

static const char *header(struct arena *a, const struct words *lines, const char *name)
{
    EACH (line, lines)
        if (strncasecmp(*line, name, strlen(name)) == 0 && (*line)[strlen(name)] == ':')
            return arena_printf(a, "%.300s", redact(a, bytes_of(text_trim(a, *line + strlen(name) + 1))).data);
    return NULL;
}

static struct bytes unchunked(struct arena *a, struct bytes body)
{
    const char *at = body.data, *end = body.data + body.length;
    struct buf whole = {a};

    for (const char *line_end; at < end && (line_end = memchr(at, '\n', (size_t)(end - at)));) {
        size_t length = MIN(strtoul(at, NULL, 16), (size_t)(end - line_end - 1));

        if (!length)
            break;
        buf_append(&whole, line_end + 1, length);
        at = line_end + 1 + length;
        at += strspn(at, "\r\n");
    }
    return buf_bytes(&whole);
}

static void put_body(struct arena *a, json_t *result, struct bytes body, bool is_whole)
{
    if (memchr(body.data, '\0', body.length)) {
        put_text(result, "body", "");
        put_bool(result, "body_is_binary", true);
        return;
    }
    /* Masked first, since a cut could part a secret from its name. */
    struct bytes masked = redact(a, body);
    size_t shown = json_text_fit(masked, BODY_SHOWN);

    put_bytes(result, "body", (struct bytes){arena_strndup(a, masked.data, shown), shown});
    if (shown < masked.length || !is_whole)
        put_bool(result, "body_truncated", true);
}

bool http_answer_put(struct arena *a, json_t *result, struct bytes answer, bool is_whole)
{
    if (!text_matches(arena_strndup(a, answer.data, MIN(answer.length, 12)), "HTTP/1.[01] [1-5][0-9][0-9]"))
        return false;
    const char *strict = strstr(answer.data, "\r\n\r\n"), *lax = strstr(answer.data, "\n\n");
    size_t head = strict && (!lax || strict < lax) ? (size_t)(strict + 4 - answer.data)
                  : lax                            ? (size_t)(lax + 2 - answer.data)
                                                   : answer.length;
    struct words lines = text_split(a, arena_strndup(a, answer.data, head), "\r\n");
    struct bytes body = {answer.data + head, answer.length - head};
    int64_t status = text_int(answer.data + strlen("HTTP/1.1 "));
    const char *coding = header(a, &lines, "transfer-encoding"), *length = header(a, &lines, "content-length");

    if (status < 200 && text_starts(body.data, "HTTP/") && answer.length < 16 * KIB)
        return http_answer_put(a, result, body, is_whole);
    put_int(result, "status", status);
    put_text(result, "server", header(a, &lines, "server"));
    put_text(result, "content_type", header(a, &lines, "content-type"));
    put_text(result, "location", header(a, &lines, "location"));
    put_body(a, result, coding && strcasestr(coding, "chunked") ? unchunked(a, body) : body,
             is_whole || (length && text_int(length) == (int64_t)body.length));
    return true;
}
