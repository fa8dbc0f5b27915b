/* Hashes and random names, as lower-case hex. */
#pragma once

#include "base/buf.h"

const char *digest_sha256(struct arena *a, struct bytes data);
/* Of all that is left to read. NULL, with errno set, when a read fails. */
const char *digest_sha256_fd(struct arena *a, int fd);
/* Each part is framed by its length, so that no two lists hash alike. A part may be NULL. */
const char *digest_parts(struct arena *a, const char *const parts[], size_t count);
const char *digest_hmac(struct arena *a, const char *key, const char *message);
/* In constant time. */
bool digest_equal(const char *a, const char *b);
const char *random_hex(struct arena *a, size_t bytes);
const char *random_uuid(struct arena *a);

const char *hex_encode(struct arena *a, struct bytes data);
struct bytes hex_decode(struct arena *a, const char *hex);
const char *base64_of(struct arena *a, struct bytes data);
/* Passes over white space. Empty for a text that is no base64. */
struct bytes base64_decode(struct arena *a, const char *text);

#define DIGEST_OF(a, ...) \
    digest_parts(a, (const char *const[]){__VA_ARGS__}, COUNT(((const char *const[]){__VA_ARGS__})))
