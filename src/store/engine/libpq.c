#include "store/engine/libpq.h"

#include "base/system/library.h"

struct libpq libpq;

#define SYMBOL(name) {"PQ" #name, &libpq.name},

static struct library library = {"libpq.so.5", "libpq5", (const struct symbol[]){LIBPQ_FUNCTIONS(SYMBOL){0}}};

bool libpq_load(struct work *w)
{
    return library_load(w, &library);
}
