/* libcurl, loaded on first use: libcurl_load(w)->easy_init() and so on. */
#pragma once

#include "base/work.h"

#include <curl/curl.h>

/* clang-format off */
#define LIBCURL_FUNCTIONS(X) \
    X(global_init) X(version_info) X(free) X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) \
    X(easy_getinfo) X(easy_perform) X(easy_strerror) X(slist_append) X(slist_free_all) X(url) X(url_set) \
    X(url_get) X(url_cleanup)
/* clang-format on */

struct libcurl {
#define LIBCURL_POINTER(name) __typeof__(curl_##name) *name;
    LIBCURL_FUNCTIONS(LIBCURL_POINTER)
};

/* NULL on failure. */
const struct libcurl *libcurl_load(struct work *w);
