#include "redact/known_secrets.h"

#include "redact/redact.h"
#include "redact/wording.h"

#define SHORTEST 4
#define LONGEST_WORD 16

static void add_quoted(struct arena *a, struct words *secrets, const char *value, size_t flags)
{
    char *quoted = json_dumps(keep(a, json_text(value)), JSON_ENCODE_ANY | flags);
    const char *inner = quoted ? arena_strndup(a, quoted + 1, strlen(quoted) - 2) : value;

    if (!text_is(inner, value))
        words_add(a, secrets, inner);
    free(quoted);
}

void known_secrets_add(struct arena *a, struct words *secrets, const char *value)
{
    struct words lines = text_split(a, value, "\r\n");

    if (!*value)
        return;
    /* A value of several lines goes in line by line, so that a masked text keeps its line count. */
    EACH (line, &lines)
        if (lines.count == 1 || strlen(*line) >= SHORTEST)
            words_add(a, secrets, *line);
    add_quoted(a, secrets, value, 0);
    add_quoted(a, secrets, value, JSON_ENSURE_ASCII);
}

bool known_secret_is_ordinary(struct bytes value)
{
    return value.length < SHORTEST || (value.length <= 5 && made_of(value, is_digit, "")) ||
           (value.length <= LONGEST_WORD && made_of(value, is_letter, "-_.") &&
            texture_of(value) != TEXTURE_RANDOM);
}

const char *known_secrets_mask(struct arena *a, const char *text, const struct words *secrets)
{
    size_t length = text ? strlen(text) : 0;
    char *hidden = NULL;
    struct buf masked = {a};

    if (!text)
        return NULL;
    if (secrets->count > KNOWN_SECRETS_LIMIT)
        return REDACTED;
    /* All are marked before any is replaced, since one may hold another. */
    EACH (secret, secrets) {
        size_t size = strlen(*secret);

        if (text_is(text, *secret))
            return REDACTED;
        for (const char *at = text; size >= SHORTEST && (at = strstr(at, *secret)); at += size) {
            hidden = hidden ? hidden : arena_alloc(a, length);
            memset(hidden + (at - text), true, size);
        }
    }
    for (size_t at = 0; hidden && at < length; at++)
        if (!hidden[at])
            buf_char(&masked, text[at]);
        else if (at == 0 || !hidden[at - 1])
            buf_add(&masked, REDACTED);
    return hidden ? buf_text(&masked) : text;
}

static bool is_secret_number(struct arena *a, const json_t *value, const struct words *secrets)
{
    return json_is_number(value) &&
           (secrets->count > KNOWN_SECRETS_LIMIT || words_have(secrets, json_compact(a, value)));
}

void known_secrets_mask_json(json_t *value, const struct words *secrets)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *text = json_string_value(value);

    if (!secrets->count)
        return;
    const char *masked = known_secrets_mask(&scratch, text, secrets);
    if (masked != text)
        json_string_set(value, masked);
    EACH_ITEM (item, value)
        if (is_secret_number(&scratch, item, secrets))
            json_array_set_new(value, item_at, json_text(REDACTED));
        else
            known_secrets_mask_json(item, secrets);
    EACH_MEMBER (key, member, value)
        if (is_secret_number(&scratch, member, secrets))
            put_text(value, key, REDACTED);
        else
            known_secrets_mask_json(member, secrets);
}
