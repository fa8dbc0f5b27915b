/* Shared libraries that are loaded on first use, so that a start which does not need them does not pay for
 * them. */
#pragma once

#include "base/work.h"

struct symbol {
    const char *name;
    void *pointer; /* the address of the function pointer to fill */
};

struct library {
    const char *file, *package;
    const struct symbol *symbols; /* ends with {0} */
    bool (*start)(void);          /* optional; runs once */
    bool loaded;
};

/* Safe from any thread. Fails with ERR_UNSUPPORTED, naming the package. */
bool library_load(struct work *w, struct library *library);
