/* Making foreign bytes safe to put in JSON and on a screen. */
#pragma once

#include "base/buf.h"

bool utf8_valid(struct bytes text);
/* Invalid bytes and NULs become U+FFFD. Clean text comes back as it is. */
struct bytes utf8_repair(struct arena *a, struct bytes text);
size_t utf8_count(const char *text);
/* In lower case, in any script. Only ASCII changes where the system has no locale C.UTF-8. */
const char *utf8_lower(struct arena *a, const char *text);
/* The largest length up to `limit` that does not split a character. */
size_t utf8_fit(struct bytes text, size_t limit);
/* Whether it holds a control character, a direction mark or another invisible one. */
bool utf8_has_hidden(const char *text);
/* Writes such characters as \x1b or \u202e. Those in `keep`, such as "\n", pass. */
const char *utf8_visible(struct arena *a, const char *text, const char *keep);
