/* libcurl, loaded on first use: libcurl_load(w)->easy_init() and so on. */
#pragma once

#include "base/text.h"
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
/* What every transfer of ours has. A `ca_file` replaces the system's trust. */
void libcurl_set_up(const struct libcurl *curl, CURL *handle, const char *ca_file);
/* Refuses a header with a line break, which would start another. */
bool libcurl_check_headers(struct work *w, const struct words *headers);
/* curl_easy_perform(), with headers that have passed that check. */
CURLcode libcurl_perform(const struct libcurl *curl, CURL *handle, const struct words *headers);
