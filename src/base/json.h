/*
 * jansson without reference counting: a root belongs to an arena, and everything else to its parent.
 * The put_ functions repair invalid UTF-8. The get_ functions accept NULL and wrong types.
 */
#pragma once

#include "base/text.h"

#include <jansson.h>

#define JSON_DEPTH_LIMIT 64

/* Hands a new reference to the arena. */
json_t *keep(struct arena *a, json_t *value);
json_t *new_object(struct arena *a);
json_t *new_array(struct arena *a);
/* A new reference; JSON null for NULL. */
json_t *json_text(const char *text);

/* A NULL value or text leaves the member out. */
void put(json_t *object, const char *key, const json_t *value);
void put_members(json_t *object, const json_t *from, const char *const keys[]);
void put_text(json_t *object, const char *key, const char *text);
void put_text_or_null(json_t *object, const char *key, const char *text);
void put_bytes(json_t *object, const char *key, struct bytes text);
void put_printf(json_t *object, const char *key, const char *format, ...) PRINTF(3);
void put_int(json_t *object, const char *key, int64_t value);
/* Rounded to two decimals. */
void put_real(json_t *object, const char *key, double value);
void put_bool(json_t *object, const char *key, bool value);
void put_null(json_t *object, const char *key);
void put_words(json_t *object, const char *key, const struct words *list);
/* The member, made if it is not there yet. */
json_t *put_object(json_t *object, const char *key);
json_t *put_array(json_t *object, const char *key);
json_t *push_object(json_t *array);
void push_text(json_t *array, const char *text);

json_t *get(const json_t *object, const char *key);
const char *get_text(const json_t *object, const char *key);
int64_t get_int(const json_t *object, const char *key);
bool get_bool(const json_t *object, const char *key);
struct words get_words(struct arena *a, const json_t *object, const char *key);

#define EACH_ITEM(item, array) \
    for (size_t item##_at = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t * item; (item = json_array_get(array, item##_at)); item##_at++)

#define EACH_MEMBER(key, value, object) \
    for (const char *key = json_object_iter_key(json_object_iter((json_t *)(object))), *key##_once = ""; \
         key##_once; key##_once = NULL) \
        for (json_t * value; key && (value = json_object_iter_value(json_object_key_to_iter(key))); \
             key = json_object_iter_key( \
                 json_object_iter_next((json_t *)(object), json_object_key_to_iter(key))))

/* Strict: refuses duplicate keys, NULs and deep nesting. On NULL, `*ret_why` (optional) says why. */
json_t *json_parse(struct arena *a, struct bytes text, const char **ret_why);
/* The object or list that a string holds, as some clients send them; else the value itself. */
const json_t *json_unwrapped(struct arena *a, const json_t *value);
/* For text that opsgate stored itself. NULL for NULL. */
json_t *json_revive(struct arena *a, const char *text);
const char *json_compact(struct arena *a, const json_t *value);
/* A string without its quotes, and anything else as JSON. */
const char *json_as_text(struct arena *a, const json_t *value);
/* Keys sorted, so that equal values give equal text. */
const char *json_canonical(struct arena *a, const json_t *value);
const char *json_pretty(struct arena *a, const json_t *value);
/* Whether a text or a number in it holds `lowered`, which is in lower case. Keys do not count. */
bool json_mentions(struct arena *a, const json_t *value, const char *lowered);
size_t json_length(const json_t *value);
/* How many bytes of the text fit, as JSON, in `room` bytes. It ends between characters. */
size_t json_text_fit(struct bytes text, size_t room);
/* The same, ending with a line where it can. */
size_t json_lines_fit(struct bytes text, size_t room);
