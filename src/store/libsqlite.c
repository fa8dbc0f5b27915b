#include "store/libsqlite.h"

#include "base/system/library.h"

struct libsqlite libsqlite;

#define SYMBOL(name) {"sqlite3_" #name, &libsqlite.name},

static struct library library = {"libsqlite3.so.0", "libsqlite3-0",
                                 (const struct symbol[]){LIBSQLITE_FUNCTIONS(SYMBOL){0}}};

bool libsqlite_load(struct work *w)
{
    return library_load(w, &library);
}
