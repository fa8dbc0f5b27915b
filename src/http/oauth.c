#include "http/oauth.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "http/issuer_keys.h"
#include "http/jose.h"

#define CLOCK_SKEW_S 30

struct oauth {
    const json_t *settings;
    const char *resource, *audience, *claim;
    struct issuer_keys *keys;
};

struct oauth *oauth_new(struct work *w, const json_t *settings, const char *origin)
{
    struct oauth *oauth = NEW(w->arena, struct oauth);
    const char *resource = arena_printf(w->arena, "%s/mcp", origin);

    *oauth = (struct oauth){
        settings, resource, get(settings, "audience") ? get_text(settings, "audience") : resource,
        get(settings, "claim") ? get_text(settings, "claim") : "scope", issuer_keys_new(w->arena, settings)};
    return jose_load(w) ? oauth : NULL;
}

static struct words values_for(struct arena *a, const struct oauth *oauth, enum role role)
{
    const json_t *roles = get(oauth->settings, "roles");

    return roles ? get_words(a, roles, role_name(role))
                 : words_of(a, WORDS(arena_printf(a, "opsgate:%s", role_name(role))));
}

const char *oauth_scope_for(struct arena *a, const struct oauth *oauth, enum role role)
{
    for (; text_in(oauth->claim, WORDS("scope", "scp")) && role <= ROLE_ADMIN; role++) {
        struct words granting = values_for(a, oauth, role);

        /* One that cannot stand in a header is no scope (RFC 6749, 3.3). */
        EACH (value, &granting)
            if (**value && text_made_of(*value, "!#$%&'()*+,-./:;<=>?@[]^_`{|}~"))
                return *value;
    }
    return NULL;
}

const char *oauth_first_scope(struct arena *a, const struct oauth *oauth)
{
    const char *role = get_text(oauth->settings, "advertised_role");

    return oauth_scope_for(a, oauth, role ? role_named(role) : ROLE_VIEWER);
}

json_t *oauth_metadata(struct arena *a, const struct oauth *oauth)
{
    json_t *metadata = new_object(a);
    const char *scope = oauth_first_scope(a, oauth);

    put_text(metadata, "resource", oauth->resource);
    put_text(metadata, "resource_name", "opsgate");
    push_text(put_array(metadata, "authorization_servers"), get_text(oauth->settings, "issuer"));
    push_text(put_array(metadata, "bearer_methods_supported"), "header");
    /* A client asks for all that is listed here. */
    if (scope)
        push_text(put_array(metadata, "scopes_supported"), scope);
    return metadata;
}

/* A claim's own name may hold dots, as a URL does; else they lead into objects, as in realm_access.roles. */
static struct words claim_values(struct arena *a, const json_t *claims, const char *name)
{
    const char *dot = strchr(name, '.');

    if (!get(claims, name) && dot)
        return claim_values(a, get(claims, arena_strndup(a, name, (size_t)(dot - name))), dot + 1);
    if (!get_text(claims, name))
        return get_words(a, claims, name);
    return text_split(a, get_text(claims, name), text_in(name, WORDS("scope", "scp")) ? " " : "");
}

static enum role role_in(struct arena *a, const struct oauth *oauth, const json_t *claims)
{
    struct words held = claim_values(a, claims, oauth->claim);

    for (enum role role = ROLE_ADMIN; role >= ROLE_VIEWER; role--) {
        struct words granting = values_for(a, oauth, role);

        EACH (value, &granting)
            if (words_have(&held, *value))
                return role;
    }
    return 0;
}

static const char *flaw_in(struct arena *a, const struct oauth *oauth, const json_t *claims)
{
    double now = (double)clock_now_ms() / 1000;
    struct words audiences = claim_values(a, claims, "aud");
    const char *subject = get_text(claims, "sub");

    if (!text_is(get_text(claims, "iss"), get_text(oauth->settings, "issuer")))
        return "is from another issuer";
    if (!words_have(&audiences, oauth->audience))
        return arena_printf(a, "was not made for the audience %s", oauth->audience);
    if (json_number_value(get(claims, "exp")) < now - CLOCK_SKEW_S)
        return "has expired, or has no exp";
    if (get(claims, "nbf") &&
        (!json_is_number(get(claims, "nbf")) || json_number_value(get(claims, "nbf")) > now + CLOCK_SKEW_S))
        return "is not valid yet";
    return !subject || !*subject || strlen(subject) > 255 || utf8_has_hidden(subject) ? "has no usable sub"
                                                                                      : NULL;
}

static bool reject(struct work *w, const char *flaw)
{
    return deny(w, "credential", "The token %s." NEXT "Sign in again, or use a token from `opsgate token add`.",
                flaw);
}

bool oauth_verify(struct work *w, struct oauth *oauth, const char *jwt, struct token *ret)
{
    struct arena *a = w->arena;
    const json_t *header = jose_header(a, jwt), *claims = NULL;

    if (!header)
        return reject(w, "is no JWT that is signed with RSA or ECDSA");
    const json_t *keys = issuer_keys_get(w, oauth->keys, get_text(header, "kid"));
    if (!keys)
        return false;
    EACH_ITEM (key, keys)
        if (!claims)
            claims = jose_verified_claims(a, jwt, header, key);
    const char *flaw = claims ? flaw_in(a, oauth, claims) : "is not signed by a key of the issuer";
    if (flaw)
        return reject(w, flaw);
    /* No token's name holds a colon, so no subject can pose as one. */
    *ret = (struct token){arena_printf(a, "oauth:%s", get_text(claims, "sub")),
                          role_name(role_in(a, oauth, claims))};
    return ret->role || deny(w, "role",
                             "The token's claim %s gives it no role here." NEXT
                             "Ask the admin for one; oauth.roles maps the claim's values to roles.",
                             oauth->claim);
}
