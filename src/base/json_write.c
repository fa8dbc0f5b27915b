/* Compact JSON, as jansson writes it but without its search for cycles, which takes most of its time. */
#include "base/json.h"

/* No text holds this byte, since every text is valid UTF-8. */
#define FROZEN '\xff'

/* Only counts when it has no buffer. */
struct writer {
    struct buf *text;
    size_t length;
};

static inline void emit(struct writer *out, const char *data, size_t length)
{
    struct buf *text = out->text;

    out->length += length;
    if (!text)
        return;
    /* Most pieces are a byte or two, for which a call costs more than the copy. */
    if (text->length + length >= text->capacity) {
        buf_append(text, data, length);
        return;
    }
    memcpy(text->data + text->length, data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

static void write_text(struct writer *out, const char *text, size_t length)
{
    static const char named[] = "\"\\\b\f\n\r\t";
    size_t done = 0;

    emit(out, "\"", 1);
    for (size_t at = 0; at < length; at++) {
        unsigned char byte = (unsigned char)text[at];
        char escape[8];

        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        const char *name = byte == '"' ? named : memchr(named, byte, sizeof named - 1);
        emit(out, text + done, at - done);
        if (name)
            emit(out, (char[]){'\\', "\"\\bfnrt"[name - named]}, 2);
        else
            emit(out, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04X", byte));
        done = at + 1;
    }
    emit(out, text + done, length - done);
    emit(out, "\"", 1);
}

static void write_value(struct writer *out, const json_t *value)
{
    char scalar[40];
    size_t count = 0;

    if (json_is_string(value) && *json_string_value(value) == FROZEN) {
        emit(out, json_string_value(value) + 1, json_string_length(value) - 1);
    } else if (json_is_string(value)) {
        write_text(out, json_string_value(value), json_string_length(value));
    } else if (json_is_array(value)) {
        emit(out, "[", 1);
        EACH_ITEM (item, value) {
            emit(out, ",", count++ > 0);
            write_value(out, item);
        }
        emit(out, "]", 1);
    } else if (json_is_object(value)) {
        emit(out, "{", 1);
        EACH_MEMBER (key, member, value) {
            emit(out, ",", count++ > 0);
            write_text(out, key, strlen(key));
            emit(out, ":", 1);
            write_value(out, member);
        }
        emit(out, "}", 1);
    } else if (json_is_boolean(value)) {
        emit(out, json_is_true(value) ? "true" : "false", json_is_true(value) ? 4 : 5);
    } else {
        emit(out, scalar, json_dumpb(value, scalar, sizeof scalar, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)));
    }
}

const char *json_compact(struct arena *a, const json_t *value)
{
    struct buf text = {a};

    if (!value)
        return NULL;
    write_value(&(struct writer){&text}, value);
    return buf_text(&text);
}

const char *json_as_text(struct arena *a, const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : json_compact(a, value);
}

void push_frozen(struct arena *scratch, json_t *array, const json_t *value)
{
    struct buf text = {scratch};

    buf_char(&text, FROZEN);
    write_value(&(struct writer){&text}, value);
    json_array_append_new(array, json_stringn_nocheck(text.data, text.length));
}

size_t json_length(const json_t *value)
{
    struct writer counter = {0};

    write_value(&counter, value);
    return counter.length;
}
