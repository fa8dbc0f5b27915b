/* Certificate fingerprints. libcurl's own pins hash the public key, which is not what servers show their
 * admins. */
#pragma once

#include "base/text.h"
#include "transport/http/libcurl.h"

#define PIN_TEXT_BYTES 96

struct pin {
    struct words accepted; /* in normal form; none leaves the verdict to the usual checks */
    char seen[PIN_TEXT_BYTES];
};

/* Upper-case pairs with colons. NULL when the text is no SHA-256 fingerprint. */
const char *pin_normal(struct arena *a, const char *text);
/* Has the handle check and note each certificate. Fails only when there are pins and they cannot be checked. */
bool pin_install(struct work *w, const struct libcurl *curl, CURL *handle, struct pin *pin);
