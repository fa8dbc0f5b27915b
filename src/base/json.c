#include "base/json.h"

#include "base/formats/utf8.h"
#include "base/memory.h"

#include <math.h>

#define COMMON_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

static void release(void *value)
{
    json_decref(value);
}

json_t *keep(struct arena *a, json_t *value)
{
    if (value)
        arena_defer(a, release, value);
    return value;
}

json_t *new_object(struct arena *a)
{
    return keep(a, json_object());
}

json_t *new_array(struct arena *a)
{
    return keep(a, json_array());
}

static json_t *repaired_string(struct bytes text)
{
    SCOPED(arena_done) struct arena scratch = {0};

    text = utf8_repair(&scratch, text);
    return json_stringn_nocheck(text.length ? text.data : "", text.length);
}

json_t *json_text(const char *text)
{
    return text ? repaired_string(bytes_of(text)) : json_null();
}

static void put_new(json_t *object, const char *key, json_t *value)
{
    SCOPED(arena_done) struct arena scratch = {0};
    json_auto_t *owned = value;

    memory_check(0);
    json_object_set_nocheck(object, utf8_repair(&scratch, bytes_of(key)).data, owned);
}

void put(json_t *object, const char *key, const json_t *value)
{
    if (value)
        put_new(object, key, json_incref((json_t *)value));
}

void put_members(json_t *object, const json_t *from, const char *const keys[])
{
    for (; *keys; keys++)
        put(object, *keys, get(from, *keys));
}

void put_text(json_t *object, const char *key, const char *text)
{
    if (text)
        put_new(object, key, json_text(text));
}

void put_text_or_null(json_t *object, const char *key, const char *text)
{
    put_new(object, key, json_text(text));
}

void put_bytes(json_t *object, const char *key, struct bytes text)
{
    put_new(object, key, repaired_string(text));
}

void put_printf(json_t *object, const char *key, const char *format, ...)
{
    SCOPED(arena_done) struct arena scratch = {0};

    put_text(object, key, FORMATTED(&scratch, format));
}

void put_int(json_t *object, const char *key, int64_t value)
{
    put_new(object, key, json_integer(value));
}

void put_real(json_t *object, const char *key, double value)
{
    double rounded = __builtin_rint(value * 100) / 100;

    put_new(object, key, isfinite(rounded) ? json_real(rounded) : json_null());
}

void put_bool(json_t *object, const char *key, bool value)
{
    put_new(object, key, json_boolean(value));
}

void put_null(json_t *object, const char *key)
{
    put_new(object, key, json_null());
}

void put_words(json_t *object, const char *key, const struct words *list)
{
    json_auto_t *array = json_array();

    EACH (word, list)
        push_text(array, *word);
    put(object, key, array);
}

json_t *put_object(json_t *object, const char *key)
{
    json_t *member = get(object, key);

    if (!json_is_object(member))
        put_new(object, key, member = json_object());
    return member;
}

json_t *put_array(json_t *object, const char *key)
{
    json_t *member = get(object, key);

    if (!json_is_array(member))
        put_new(object, key, member = json_array());
    return member;
}

json_t *push_object(json_t *array)
{
    memory_check(0);
    json_t *item = json_object();
    return json_array_append_new(array, item) == 0 ? item : NULL;
}

void push_text(json_t *array, const char *text)
{
    memory_check(0);
    json_array_append_new(array, json_text(text));
}

json_t *get(const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);

    return json_is_null(member) ? NULL : member;
}

const char *get_text(const json_t *object, const char *key)
{
    return json_string_value(get(object, key));
}

int64_t get_int(const json_t *object, const char *key)
{
    return json_integer_value(get(object, key));
}

bool get_bool(const json_t *object, const char *key)
{
    return json_is_true(get(object, key));
}

struct words get_words(struct arena *a, const json_t *object, const char *key)
{
    struct words list = {0};

    EACH_ITEM (item, get(object, key))
        if (json_is_string(item))
            words_add(a, &list, json_string_value(item));
    return list;
}

struct extent {
    bool too_deep; /* jansson recurses as deep as 2048, which a thread's stack should not have to hold */
    size_t bytes;  /* about what jansson will take for it, which can be eighty times the text */
};

static struct extent extent_of(struct bytes text)
{
    size_t bytes = 2 * text.length;
    int depth = 0;
    bool in_string = false;

    for (size_t i = 0; i < text.length && depth <= JSON_DEPTH_LIMIT; i++) {
        char byte = text.data[i];

        if (in_string && byte == '\\')
            i++;
        else if (byte == '"')
            in_string = !in_string;
        else if (!in_string) {
            depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
            bytes += byte == '{' ? 224 : byte == '[' ? 128 : byte == ':' ? 96 : byte == ',' ? 80 : 0;
        }
    }
    return (struct extent){depth > JSON_DEPTH_LIMIT, bytes};
}

/* What people leave in a file, by the byte at which jansson gave up. */
static const char *usual_slip(struct bytes text, size_t end)
{
    size_t before = end ? end - 1 : 0;

    if (!end || end > text.length)
        return NULL;
    while (before && isspace((unsigned char)text.data[before - 1]))
        before--;
    char last = text.data[end - 1];
    return last == '`'                  ? "a Markdown fence"
           : last == '/' || last == '#' ? "a comment, which JSON does not have,"
           : strchr("]}", last) && before && text.data[before - 1] == ',' ? "a comma before the closing bracket"
                                                                          : NULL;
}

/* jansson's own message quotes the input, which may be a secret. */
static const char *describe(struct arena *a, struct bytes text, json_error_t *error)
{
    char *quote = strstr(error->text, " near '");

    if (quote)
        *quote = '\0';
    if (json_error_code(error) == json_error_invalid_utf8)
        return arena_printf(a, "it is not valid UTF-8 at byte %d", error->position);
    if (json_error_code(error) == json_error_null_character)
        return "a string holds a NUL character";
    const char *slip =
        json_error_code(error) == json_error_invalid_syntax ? usual_slip(text, (size_t)error->position) : NULL;
    return arena_printf(a, "%s at line %d, column %d", slip ? slip : error->text, error->line, error->column);
}

json_t *json_parse(struct arena *a, struct bytes text, const char **ret_why)
{
    const char *why = NULL;
    json_t *value = NULL;
    json_error_t error;

    if (text.length >= 3 && memcmp(text.data, BOM, 3) == 0)
        text = (struct bytes){text.data + 3, text.length - 3};
    struct extent extent = extent_of(text);
    if (memchr(text.data, 0, text.length))
        why = "it holds a NUL byte";
    else if (extent.too_deep)
        why = "it is nested deeper than 64 levels";
    else if (extent.bytes > 64 * KIB && !memory_claim(a, extent.bytes))
        why = "it needs more memory than opsgate has free";
    else if (!(value = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error)))
        why = describe(a, text, &error);
    if (ret_why)
        *ret_why = why;
    return keep(a, value);
}

const json_t *json_unwrapped(struct arena *a, const json_t *value)
{
    const char *text = json_string_value(value);
    const json_t *inner =
        text && strchr("[{", text[strspn(text, " \t\r\n")]) ? json_parse(a, bytes_of(text), NULL) : NULL;

    return inner ? inner : value;
}

json_t *json_revive(struct arena *a, const char *text)
{
    return text ? keep(a, json_loads(text, JSON_DECODE_ANY, NULL)) : NULL;
}

static int collect(const char *part, size_t length, void *buffer)
{
    buf_append(buffer, part, length);
    return 0;
}

static const char *dump(struct arena *a, const json_t *value, size_t flags)
{
    NO_UNWINDING;
    struct buf text = {a};

    if (!value)
        return NULL;
    json_dump_callback(value, collect, &text, flags | COMMON_FLAGS);
    return buf_text(&text);
}

const char *json_compact(struct arena *a, const json_t *value)
{
    return dump(a, value, JSON_COMPACT);
}

const char *json_as_text(struct arena *a, const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : json_compact(a, value);
}

bool json_mentions(struct arena *a, const json_t *value, const char *lowered)
{
    EACH_ITEM (item, value)
        if (json_mentions(a, item, lowered))
            return true;
    EACH_MEMBER (key, member, value)
        if (json_mentions(a, member, lowered))
            return true;
    return (json_is_string(value) || json_is_number(value)) &&
           strstr(utf8_lower(a, json_as_text(a, value)), lowered);
}

size_t json_length(const json_t *value)
{
    return json_dumpb(value, NULL, 0, JSON_COMPACT | COMMON_FLAGS);
}

const char *json_canonical(struct arena *a, const json_t *value)
{
    return dump(a, value, JSON_COMPACT | JSON_SORT_KEYS);
}

const char *json_pretty(struct arena *a, const json_t *value)
{
    return dump(a, value, JSON_INDENT(2));
}

size_t json_text_fit(struct bytes text, size_t room)
{
    size_t length = 0;

    for (size_t cost = 0; length < text.length; length++) {
        unsigned char byte = (unsigned char)text.data[length];

        if ((cost += byte && strchr("\"\\\n\t\r", byte) ? 2 : byte < ' ' ? 6 : 1) > room)
            break;
    }
    return utf8_fit(text, length);
}

size_t json_lines_fit(struct bytes text, size_t room)
{
    size_t length = json_text_fit(text, room);
    const char *newline = length < text.length ? memrchr(text.data, '\n', length) : NULL;

    return newline ? (size_t)(newline + 1 - text.data) : length;
}
