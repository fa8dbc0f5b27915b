#include "http/jose.h"

#include "base/system/library.h"

#include <cjose/cjose.h>

/* clang-format off */
#define CJOSE_FUNCTIONS(X) \
    X(base64url_decode) X(jwk_import) X(jwk_release) X(jws_import) X(jws_verify) X(jws_get_plaintext) X(jws_release)
/* clang-format on */
#define POINTER(name) __typeof__(cjose_##name) *name;
#define SYMBOL(name) {"cjose_" #name, &cjose.name},

static struct {
    CJOSE_FUNCTIONS(POINTER)
} cjose;

static struct library library = {"libcjose.so.0", "libcjose0",
                                 (const struct symbol[]){CJOSE_FUNCTIONS(SYMBOL){0}}};

bool jose_load(struct work *w)
{
    return library_load(w, &library);
}

static json_t *object_in(struct arena *a, const uint8_t *data, size_t length)
{
    json_t *value = json_parse(a, (struct bytes){arena_strndup(a, (const char *)data, length), length}, NULL);

    return json_is_object(value) ? value : NULL;
}

json_t *jose_header(struct arena *a, const char *jwt)
{
    struct words parts = bytes_split(a, bytes_of(jwt), '.');
    uint8_t *data = NULL;
    size_t length = 0;

    if (parts.count != 3 || !text_made_of(jwt, "._-") || !*parts.items[0] || !*parts.items[1] ||
        !cjose.base64url_decode(parts.items[0], strlen(parts.items[0]), &data, &length, NULL))
        return NULL;
    json_t *header = object_in(a, data, length);
    free(data);
    bool known = text_in(get_text(header, "alg"), WORDS("RS256", "RS384", "RS512", "PS256", "PS384", "PS512",
                                                        "ES256", "ES384", "ES512"));
    return known && !get(header, "crit") ? header : NULL;
}

static bool is_meant_for(const json_t *key, const json_t *header)
{
    const char *algorithm = get_text(header, "alg");

    return text_is(get_text(key, "kty"), *algorithm == 'E' ? "EC" : "RSA") &&
           (!get(header, "kid") || text_is(get_text(key, "kid"), get_text(header, "kid"))) &&
           (!get(key, "alg") || text_is(get_text(key, "alg"), algorithm)) &&
           (!get(key, "use") || text_is(get_text(key, "use"), "sig"));
}

json_t *jose_verified_claims(struct arena *a, const char *jwt, const json_t *header, const json_t *key)
{
    if (!is_meant_for(key, header))
        return NULL;
    const char *key_text = json_compact(a, key);
    cjose_err error;
    cjose_jwk_t *jwk = cjose.jwk_import(key_text, strlen(key_text), &error);
    cjose_jws_t *jws = jwk ? cjose.jws_import(jwt, strlen(jwt), &error) : NULL;
    uint8_t *data = NULL;
    size_t length = 0;
    json_t *claims =
        jws && cjose.jws_verify(jws, jwk, &error) && cjose.jws_get_plaintext(jws, &data, &length, &error)
            ? object_in(a, data, length)
            : NULL;
    if (jws)
        cjose.jws_release(jws);
    if (jwk)
        cjose.jwk_release(jwk);
    return claims;
}
