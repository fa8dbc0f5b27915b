#include "http/libmicrohttpd.h"

#include "base/system/library.h"

struct libmicrohttpd mhd;

#define SYMBOL(name) {"MHD_" #name, &mhd.name},

static struct library library = {"libmicrohttpd.so.12", "libmicrohttpd12",
                                 (const struct symbol[]){MHD_FUNCTIONS(SYMBOL){0}}};

bool mhd_load(struct work *w)
{
    return library_load(w, &library);
}
