#include "transport/http/libcurl.h"

#include "base/memory.h"
#include "base/system/library.h"

static struct libcurl functions;

static bool start(void)
{
    return functions.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

#define SYMBOL(name) {"curl_" #name, &functions.name},

static struct library library = {"libcurl.so.4", "libcurl4",
                                 (const struct symbol[]){LIBCURL_FUNCTIONS(SYMBOL){0}}, start};

const struct libcurl *libcurl_load(struct work *w)
{
    return library_load(w, &library) ? &functions : NULL;
}

void libcurl_set_up(const struct libcurl *curl, CURL *handle, const char *ca_file)
{
    curl->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl->easy_setopt(handle, CURLOPT_USERAGENT, "opsgate/" OPSGATE_VERSION);
    curl->easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (ca_file) {
        curl->easy_setopt(handle, CURLOPT_CAINFO, ca_file);
        curl->easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
}

bool libcurl_check_headers(struct work *w, const struct words *headers)
{
    EACH (header, headers)
        if (strpbrk(*header, "\r\n"))
            return fail(w, ERR_INVALID_ARGUMENT,
                        "The header %.*s holds a line break." NEXT "Check the value that it is made from.",
                        (int)strcspn(*header, ":\r\n"), *header);
    return true;
}

CURLcode libcurl_perform(const struct libcurl *curl, CURL *handle, const struct words *headers)
{
    NO_UNWINDING;
    /* Else libcurl waits for leave to send a large body. */
    struct curl_slist *list = curl->slist_append(NULL, "Expect:");

    EACH (header, headers)
        list = list ? curl->slist_append(list, *header) : NULL;
    if (!list)
        abort();
    curl->easy_setopt(handle, CURLOPT_HTTPHEADER, list);
    CURLcode code = curl->easy_perform(handle);
    curl->slist_free_all(list);
    return code;
}
