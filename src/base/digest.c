#include "base/digest.h"

#include <nettle/base64.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <nettle/sha2.h>
#include <nettle/version.h>
#include <sys/random.h>

#if NETTLE_VERSION_MAJOR >= 4
#define FINISH(function, context, sum) function(context, sum)
#else
#define FINISH(function, context, sum) function(context, sizeof(sum), sum)
#endif

const char *hex_encode(struct arena *a, struct bytes data)
{
    char *hex = arena_alloc(a, data.length * 2 + 1);

    for (size_t i = 0; i < data.length; i++) {
        hex[2 * i] = "0123456789abcdef"[(unsigned char)data.data[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[data.data[i] & 15];
    }
    return hex;
}

const char *base64_of(struct arena *a, struct bytes data)
{
    char *encoded = arena_alloc(a, BASE64_ENCODE_RAW_LENGTH(data.length) + 1);

    base64_encode_raw(encoded, data.length, (const uint8_t *)data.data);
    return encoded;
}

static int nibble(char digit)
{
    return (digit & 15) + (digit > '9' ? 9 : 0);
}

struct bytes hex_decode(struct arena *a, const char *hex)
{
    size_t length = strlen(hex) / 2;
    char *data = arena_alloc(a, length + 1);

    for (size_t i = 0; i < length; i++)
        data[i] = (char)(nibble(hex[2 * i]) << 4 | nibble(hex[2 * i + 1]));
    return (struct bytes){data, length};
}

static const char *finish(struct arena *a, struct sha256_ctx *context)
{
    uint8_t sum[SHA256_DIGEST_SIZE];

    FINISH(sha256_digest, context, sum);
    return hex_encode(a, (struct bytes){(char *)sum, sizeof sum});
}

const char *digest_sha256(struct arena *a, struct bytes data)
{
    struct sha256_ctx context;

    sha256_init(&context);
    if (data.length)
        sha256_update(&context, data.length, (const uint8_t *)data.data);
    return finish(a, &context);
}

const char *digest_sha256_fd(struct arena *a, int fd)
{
    struct sha256_ctx context;
    uint8_t chunk[16 * KIB];
    ssize_t got;

    sha256_init(&context);
    while ((got = read(fd, chunk, sizeof chunk)) > 0)
        sha256_update(&context, (size_t)got, chunk);
    return got < 0 ? NULL : finish(a, &context);
}

const char *digest_parts(struct arena *a, const char *const parts[], size_t count)
{
    struct sha256_ctx context;

    sha256_init(&context);
    for (size_t i = 0; i < count; i++) {
        char frame[24] = "-";

        if (parts[i])
            snprintf(frame, sizeof frame, "%zu:", strlen(parts[i]));
        sha256_update(&context, strlen(frame), (const uint8_t *)frame);
        if (parts[i])
            sha256_update(&context, strlen(parts[i]), (const uint8_t *)parts[i]);
    }
    return finish(a, &context);
}

const char *digest_hmac(struct arena *a, const char *key, const char *message)
{
    struct hmac_sha256_ctx context;
    uint8_t sum[SHA256_DIGEST_SIZE];

    hmac_sha256_set_key(&context, strlen(key), (const uint8_t *)key);
    hmac_sha256_update(&context, strlen(message), (const uint8_t *)message);
    FINISH(hmac_sha256_digest, &context, sum);
    return hex_encode(a, (struct bytes){(char *)sum, sizeof sum});
}

bool digest_equal(const char *a, const char *b)
{
    return strlen(a) == strlen(b) && memeql_sec(a, b, strlen(a));
}

const char *random_hex(struct arena *a, size_t bytes)
{
    char *noise = arena_alloc(a, bytes);

    if (getentropy(noise, bytes) < 0) {
        perror("opsgate: getentropy");
        abort();
    }
    return hex_encode(a, (struct bytes){noise, bytes});
}

const char *random_uuid(struct arena *a)
{
    const char *hex = random_hex(a, 16);

    return arena_printf(a, "%.8s-%.4s-4%.3s-%c%.3s-%.12s", hex, hex + 8, hex + 13, "89ab"[nibble(hex[16]) & 3],
                        hex + 17, hex + 20);
}

struct bytes base64_decode(struct arena *a, const char *text)
{
    struct base64_decode_ctx decoder;
    size_t length = BASE64_DECODE_LENGTH(strlen(text));
    uint8_t *data = arena_alloc(a, length + 1);

    base64_decode_init(&decoder);
    return base64_decode_update(&decoder, &length, data, strlen(text), text)
               ? (struct bytes){(char *)data, length}
               : bytes_of("");
}
