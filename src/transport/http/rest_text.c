/* The parts of the REST client that only handle text. */
#include "base/formats/url.h"
#include "transport/http/rest.h"
#include "transport/http/rest_pin.h"

const char *rest_encode(struct arena *a, const char *text)
{
    struct buf encoded = {a};

    for (; *text; text++)
        if (text_made_of((char[]){*text, 0}, "-._~"))
            buf_char(&encoded, *text);
        else
            buf_printf(&encoded, "%%%02X", (unsigned char)*text);
    return buf_text(&encoded);
}

static void add_pair(struct buf *form, const char *key, const json_t *value)
{
    const char *text =
        json_is_boolean(value) ? (json_is_true(value) ? "1" : "0") : json_as_text(form->arena, value);

    buf_printf(form, "%s%s=%s", form->length ? "&" : "", rest_encode(form->arena, key),
               rest_encode(form->arena, text));
}

const char *rest_form(struct arena *a, const json_t *fields)
{
    struct buf form = {a};

    EACH_MEMBER (key, value, fields) {
        EACH_ITEM (item, value)
            add_pair(&form, key, item);
        if (!json_is_array(value))
            add_pair(&form, key, value);
    }
    return buf_text(&form);
}

const char *rest_header(struct arena *a, const struct rest_reply *reply, const char *name)
{
    size_t length = strlen(name);

    EACH (line, &reply->headers)
        if (strncasecmp(*line, name, length) == 0 && (*line)[length] == ':')
            return text_trim(a, *line + length + 1);
    return NULL;
}

const char *rest_check_url(struct arena *a, const json_t *value)
{
    const char *url = text_lower(a, json_string_value(value));

    if (strchr(url, '@'))
        return "cannot hold a user or a password";
    if (strpbrk(url, " \\#"))
        return "cannot hold a blank, a backslash or a # part";
    if (!url_problem(a, url))
        return NULL;
    return "must be an https:// URL; plain http:// is for loopback only";
}

const char *rest_check_fingerprint(struct arena *a, const json_t *value)
{
    return pin_normal(a, json_string_value(value)) ? NULL
                                                   : "must be a SHA-256 fingerprint: 32 pairs of hex digits";
}
