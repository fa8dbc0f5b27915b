#include "transport/http/rest_pin.h"

#include "base/digest.h"
#include "base/system/library.h"

#include <openssl/ssl.h>

/* clang-format off */
#define OPENSSL_FUNCTIONS(X) \
    X(SSL_CTX_set_cert_verify_callback) X(X509_STORE_CTX_get0_cert) X(X509_STORE_CTX_set_error) \
    X(X509_verify_cert) X(X509_digest) X(EVP_sha256)
/* clang-format on */
#define POINTER(name) __typeof__(name) *name;
#define SYMBOL(name) {#name, &openssl.name},

static struct {
    OPENSSL_FUNCTIONS(POINTER)
} openssl;

static struct library library = {"libssl.so.3", "libssl3",
                                 (const struct symbol[]){OPENSSL_FUNCTIONS(SYMBOL){0}}};

const char *pin_normal(struct arena *a, const char *text)
{
    struct buf normal = {a};

    for (; *text; text++) {
        if (*text == ':' || *text == ' ')
            continue;
        if (!isxdigit((unsigned char)*text))
            return NULL;
        if (normal.length % 3 == 2)
            buf_char(&normal, ':');
        buf_char(&normal, (char)toupper((unsigned char)*text));
    }
    return normal.length == PIN_TEXT_BYTES - 1 ? normal.data : NULL;
}

static int judge_certificate(X509_STORE_CTX *store, void *context)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct pin *pin = context;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;

    *pin->seen = '\0';
    if (openssl.X509_digest(openssl.X509_STORE_CTX_get0_cert(store), openssl.EVP_sha256(), digest, &length))
        snprintf(pin->seen, sizeof pin->seen, "%s",
                 pin_normal(&scratch, hex_encode(&scratch, (struct bytes){(const char *)digest, length})));
    if (!pin->accepted.count)
        return openssl.X509_verify_cert(store);
    if (words_have(&pin->accepted, pin->seen))
        return 1;
    openssl.X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED);
    return 0;
}

static CURLcode prepare_context(CURL *handle, void *context, void *pin)
{
    (void)handle;
    openssl.SSL_CTX_set_cert_verify_callback(context, judge_certificate, pin);
    return CURLE_OK;
}

bool pin_install(struct work *w, const struct libcurl *curl, CURL *handle, struct pin *pin)
{
    struct work aside = {w->arena};
    const char *flavour = curl->version_info(CURLVERSION_NOW)->ssl_version;
    bool installed = flavour && text_starts(flavour, "OpenSSL/3") && library_load(&aside, &library) &&
                     curl->easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, prepare_context) == CURLE_OK &&
                     curl->easy_setopt(handle, CURLOPT_SSL_CTX_DATA, pin) == CURLE_OK;

    if (!pin->accepted.count)
        return true;
    if (!installed)
        return fail(w, ERR_UNSUPPORTED,
                    "A fingerprint cannot be checked, since libcurl uses %s and not OpenSSL 3." NEXT
                    "Use ca_file instead.",
                    flavour ? flavour : "no TLS");
    /* The peer check stays on: without it, the callback's verdict is ignored. */
    curl->easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    curl->easy_setopt(handle, CURLOPT_CAINFO, NULL);
    curl->easy_setopt(handle, CURLOPT_CAPATH, NULL);
    return true;
}
