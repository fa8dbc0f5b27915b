/*
 * Who is calling: a bearer token, or a login of the console.
 *
 * A login is two secrets, and a request needs both. One is in a cookie that no script can read. The other is
 * sent in a header by the page, which stops forged requests, and also a server on another port of the same
 * host, to which a browser would hand the cookie.
 */
#include "base/clock.h"
#include "base/digest.h"
#include "http/exchange.h"
#include "http/oauth.h"
#include "store/tokens.h"

#define LOGIN_SECONDS 43200
#define PROOF_HEADER "X-Opsgate-Proof"

static const char *cookie_name(struct exchange *x)
{
    return arena_printf(&x->arena, "opsgate_%d", x->generation->url.port);
}

static void set_cookie(struct exchange *x, const char *value, int seconds)
{
    add_header(x, "Set-Cookie",
               arena_printf(&x->arena, "%s=%s; Path=/api; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                            cookie_name(x), value, seconds, x->generation->url.tls ? "; Secure" : ""));
}

static const char *login_secret(struct exchange *x)
{
    const char *cookie = mhd.lookup_connection_value(x->link, MHD_COOKIE_KIND, cookie_name(x));
    const char *proof = header(x, PROOF_HEADER);

    return cookie && proof ? DIGEST_OF(&x->arena, cookie, proof) : NULL;
}

static void add_challenge(struct exchange *x, const char *error, const char *scope)
{
    struct buf value = {&x->arena};

    buf_add(&value, "Bearer realm=\"opsgate\"");
    if (error)
        buf_printf(&value, ", error=\"%s\"", error);
    if (scope)
        buf_printf(&value, ", scope=\"%s\"", scope);
    if (x->generation->oauth)
        buf_printf(&value, ", resource_metadata=\"%s" OAUTH_METADATA_PATH "/mcp\"", x->generation->origin);
    add_header(x, "WWW-Authenticate", buf_text(&value));
}

static bool challenge(struct exchange *x, int status, const char *error)
{
    add_challenge(x, error, x->generation->oauth ? oauth_first_scope(&x->arena, x->generation->oauth) : NULL);
    return respond_failure(x, status);
}

bool credentials_challenge_call(struct exchange *x, const char *tool, const json_t *arguments)
{
    if (!x->by_jwt || !tool || x->caller.role == ROLE_ADMIN)
        return false;
    enum role needed = gate_role_for(&x->arena, x->generation->gate, &x->caller, tool, arguments);
    const char *scope =
        needed > x->caller.role ? oauth_scope_for(&x->arena, x->generation->oauth, needed) : NULL;
    if (scope)
        add_challenge(x, "insufficient_scope", scope);
    return scope != NULL;
}

static bool fail_unknown(struct work *w)
{
    return deny(w, "credential",
                "The token is unknown, expired or revoked." NEXT
                "The admin makes one with `opsgate token add NAME --role ROLE`.");
}

static bool find_bearer(struct exchange *x, const char *secret, struct token *ret)
{
    x->by_jwt = x->generation->oauth && !text_starts(secret, TOKEN_PREFIX);
    if (x->by_jwt)
        return oauth_verify(&x->work, x->generation->oauth, secret, ret);
    return tokens_find_leased(&x->work, x->generation->gate->store, secret, connection_lease(x->connection),
                              ret) &&
           (ret->name || fail_unknown(&x->work));
}

static bool find_login(struct exchange *x, struct token *ret)
{
    const char *secret = x->route->credential == BY_BEARER_OR_LOGIN ? login_secret(x) : NULL;

    if (secret && !logins_find(&x->work, x->generation->gate->store, secret, ret))
        return false;
    return ret->name || deny(&x->work, "credential",
                             "This needs a credential." NEXT
                             "Send `Authorization: Bearer TOKEN`, or sign in to the console.");
}

bool credentials_check(struct exchange *x)
{
    const char *given = header(x, "Authorization");
    const char *bearer =
        given && strncasecmp(given, "Bearer ", 7) == 0 ? text_trim(&x->arena, given + 7) : NULL;
    bool for_model = x->route->serve == serve_mcp;
    struct token token = {0};

    if (!(bearer ? find_bearer(x, bearer, &token) : find_login(x, &token))) {
        if (x->work.failure.code != ERR_PERMISSION_DENIED)
            return respond_failure(x, 503);
        if (text_is(x->work.failure.rule, "role"))
            return challenge(x, 403, "insufficient_scope");
        return challenge(x, 401, bearer ? "invalid_token" : NULL);
    }
    if (for_model && token.approver) {
        work_fail(
            &x->work, ERR_PERMISSION_DENIED, "approver",
            "An approver's token is refused on /mcp: a model that held it could approve its own changes." NEXT
            "Give the client a token without --approver, and revoke this one if a model has seen it.");
        return respond_failure(x, 403);
    }
    /* A script can sign in too, so only an approver is taken for a person. */
    const char *source = for_model ? "llm" : token.approver ? "user" : bearer ? "api" : "console";
    x->caller = (struct caller){token.name, role_named(token.role), source, bearer ? "http" : "console",
                                .hosts = token.hosts, .approver = token.approver,
                                /* The personal console is its user, as on the command line. */
                                .token = token.passing ? NULL : token.hash,
                                .after_record = token.passing ? 0 : token.after_record};
    return true;
}

void serve_login(struct exchange *x)
{
    struct arena *a = &x->arena;
    struct store *store = x->generation->gate->store;
    const char *given = get_text(json_parse(a, buf_bytes(&x->body), NULL), "token");
    const char *cookie = random_hex(a, 32), *proof = random_hex(a, 32);
    json_t *result = new_object(a);
    struct token token;

    if (!tokens_find(&x->work, store, text_trim(a, given ? given : ""), &token) ||
        !(token.name || fail_unknown(&x->work)) ||
        !logins_add(&x->work, store, DIGEST_OF(a, cookie, proof), &token,
                    clock_now_ms() + LOGIN_SECONDS * INT64_C(1000))) {
        challenge(x, x->work.failure.code == ERR_PERMISSION_DENIED ? 401 : 503, NULL);
        return;
    }
    set_cookie(x, cookie, LOGIN_SECONDS);
    put_bool(result, "success", true);
    put_text(result, "proof", proof);
    respond_json(x, 200, result);
}

void serve_logout(struct exchange *x)
{
    const char *secret = login_secret(x);

    if (secret && !logins_remove(&x->work, x->generation->gate->store, secret)) {
        respond_failure(x, 503);
        return;
    }
    set_cookie(x, "", 0);
    respond(x, 200, "application/json", bytes_of("{\"success\":true}"));
}
