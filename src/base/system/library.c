#include "base/system/library.h"

#include <dlfcn.h>
#include <pthread.h>

static bool fail_to_load(struct work *w, const struct library *library, const char *cause)
{
    return fail(w, ERR_UNSUPPORTED, "%s cannot be loaded: %s." NEXT "Install the package %s.", library->file,
                cause, library->package);
}

static bool load(struct work *w, struct library *library)
{
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);

    if (!handle)
        return fail_to_load(w, library, dlerror());
    for (const struct symbol *symbol = library->symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);

        if (!address)
            return fail_to_load(w, library, arena_printf(w->arena, "it lacks %s", symbol->name));
        memcpy(symbol->pointer, &address, sizeof address);
    }
    return library->loaded =
               !library->start || library->start() || fail_to_load(w, library, "it did not start");
}

bool library_load(struct work *w, struct library *library)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);
    bool loaded = library->loaded || load(w, library);
    pthread_mutex_unlock(&mutex);
    return loaded;
}
