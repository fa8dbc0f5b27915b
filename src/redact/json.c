/* Masks the texts in a JSON value, and the members whose names say that they are secret. */
#include "redact/redact.h"
#include "redact/values.h"

enum treatment { LOOK, MASK, MASK_DIFFS_TOO };

bool redact_is_secret_name(struct bytes name)
{
    return name_kind(name) >= NAME_TOKEN;
}

/* Alone, `key` is a setting's name. In {"name": "DB_PASSWORD", "value": "x"}, the value goes by the name. */
static enum name_kind kind_of_member(const json_t *object, const char *key)
{
    const char *name = text_is(key, "value") ? get_text(object, get(object, "name") ? "name" : "key") : NULL;
    enum name_kind kind = name_kind(bytes_of(name ? name : key));

    return kind == NAME_KEY && text_is(key, "key") && get(object, "value") ? NAME_PLAIN : kind;
}

static struct bytes redact_around(struct arena *a, struct bytes text, const char *spared)
{
    const char *found = spared ? strstr(text.data, spared) : NULL;
    size_t from = found ? (size_t)(found - text.data) : 0, to = found ? from + strlen(spared) : 0;
    struct spans all = redact_find(a, text), outside = {0};

    EACH (span, &all)
        if (span->at < from || span->at + span->length > to)
            *PUSH(a, &outside) = *span;
    return redact_spans(a, text, &outside);
}

/* True when it holds a secret. */
static bool treat(json_t *value, enum name_kind kind, enum treatment how, const char *spared)
{
    SCOPED(arena_done) struct arena scratch = {0};
    bool found = false;

    if (json_is_string(value)) {
        struct bytes text = {json_string_value(value), json_string_length(value)};
        struct bytes masked =
            is_secret_value(text, kind) ? bytes_of(REDACTED) : redact_around(&scratch, text, spared);

        if (masked.data != text.data && how != LOOK)
            json_string_setn_nocheck(value, masked.data, masked.length);
        return masked.data != text.data;
    }
    EACH_ITEM (item, value)
        found |= treat(item, kind, how, spared);
    EACH_MEMBER (key, member, value) {
        enum name_kind named = kind_of_member(value, key);
        bool is_pin = named >= NAME_TOKEN && json_is_number(member);

        if (is_pin && how != LOOK)
            put_text(value, key, REDACTED);
        else if (!is_pin && (how == MASK_DIFFS_TOO || !text_is(key, "diff")))
            found |= treat(member, named, how, spared);
        found |= is_pin;
    }
    return found;
}

void redact_json(json_t *value)
{
    treat(value, NAME_PLAIN, MASK, NULL);
}

void redact_json_except(json_t *value, const char *spared)
{
    treat(value, NAME_PLAIN, MASK, spared);
}

void redact_json_strictly(json_t *value)
{
    treat(value, NAME_PLAIN, MASK_DIFFS_TOO, NULL);
}

bool redact_json_is_needed(const json_t *value)
{
    return treat((json_t *)value, NAME_PLAIN, LOOK, NULL);
}
