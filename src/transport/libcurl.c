#include "transport/libcurl.h"

#include "base/library.h"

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
