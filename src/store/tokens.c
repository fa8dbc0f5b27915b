#include "store/tokens.h"

#include "base/clock.h"
#include "base/digest.h"
#include "store/engine/sql.h"

#define LOGINS_PER_TOKEN "100"

/* A secret has 256 random bits, so a fast hash without salt is as good as a slow one. */
static const char *hashed(struct work *w, const char *secret)
{
    return digest_sha256(w->arena, bytes_of(secret));
}

static struct token token_of(struct arena *a, const json_t *row)
{
    return (struct token){
        .name = get_text(row, "name"),
        .role = get_text(row, "role"),
        .approver = get_int(row, "approver"),
        .hosts = text_split(a, get_text(row, "hosts"), ","),
        .created_ms = get_int(row, "created"),
        .expires_ms = get_int(row, "expires"),
        .revoked_ms = get_int(row, "revoked"),
        .passing = get_int(row, "owner") != 0,
        .hash = get_text(row, "hash"),
        .seen_expired = get_int(row, "seen_expired"),
        .after_record = get_int(row, "after_record"),
    };
}

static bool has_passed(int64_t ms)
{
    return ms && ms <= clock_now_ms();
}

const char *token_state(const struct token *token)
{
    return token->revoked_ms                                      ? "revoked"
           : token->seen_expired || has_passed(token->expires_ms) ? "expired"
                                                                  : "valid";
}

/* Ends for good what has expired, so that a clock which is set back brings none of it to life. */
static bool seal_expired(struct work *w, struct store *s)
{
    const struct value *now = VALUES(INT(clock_now_ms()));

    return sql_run(w, s,
                   "UPDATE tokens SET seen_expired = 1 WHERE seen_expired = 0 AND expires BETWEEN 1 AND ?",
                   now) &&
           sql_run(w, s, "DELETE FROM logins WHERE expires <= ?", now);
}

/* A store that takes no write is no reason to answer otherwise. */
static void notice_expiry(struct arena *a, struct store *s, const struct token *token)
{
    if (!token->seen_expired && has_passed(token->expires_ms))
        seal_expired(&(struct work){a}, s);
}

const char *tokens_add(struct work *w, struct store *s, const struct token *token)
{
    SCOPED(transaction_done) struct transaction t = {0};
    const char *secret = arena_printf(w->arena, TOKEN_PREFIX "%s", random_hex(w->arena, 32));
    json_t *same = NULL;

    if (!transaction_begin(&t, w, s, SYNCED) || !seal_expired(w, s) ||
        !sql_run(w, s, "DELETE FROM tokens WHERE owner != 0 AND seen_expired = 1", NULL) ||
        !sql_row(w, s,
                 "SELECT 1 FROM tokens WHERE lower(name) = lower(?) AND owner = 0 AND revoked = 0"
                 " AND seen_expired = 0",
                 VALUES(TEXT(token->name)), &same))
        return NULL;
    if (same && !token->passing) {
        work_fail(w, ERR_CONFLICT, NULL,
                  "There is a token %s already." NEXT "Pick another name, or run: opsgate token revoke %s",
                  token->name, token->name);
        return NULL;
    }
    bool added = sql_run(
        w, s,
        "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, 0, (SELECT coalesce(max(seq), 0) FROM audit))",
        VALUES(TEXT(hashed(w, secret)), TEXT(token->name), TEXT(token->role), INT(token->approver),
               TEXT(words_join(w->arena, &token->hosts, ",")), INT(clock_now_ms()), INT(token->expires_ms),
               INT(token->passing ? store_process(s) : 0)));
    return added && transaction_commit(&t) ? secret : NULL;
}

/* Without a name unless it is valid. `row` may be NULL. */
static struct token valid_token(struct arena *a, struct store *s, const json_t *row)
{
    struct token token = token_of(a, row);

    if (text_is(token_state(&token), "valid") &&
        (!token.passing || store_owner_lives(s, get_int(row, "owner"))))
        return token;
    notice_expiry(a, s, &token);
    return (struct token){0};
}

bool tokens_find(struct work *w, struct store *s, const char *secret, struct token *ret)
{
    return tokens_find_hashed(w, s, hashed(w, secret), ret);
}

bool tokens_find_hashed(struct work *w, struct store *s, const char *hash, struct token *ret)
{
    json_t *row;
    bool asked = sql_row(w, s, "SELECT * FROM tokens WHERE hash = ?", VALUES(TEXT(hash)), &row);

    *ret = valid_token(w->arena, s, row);
    return asked;
}

static struct token token_copy(struct arena *a, const struct token *token)
{
    struct token copy = *token;

    copy.name = arena_strdup(a, token->name);
    copy.role = arena_strdup(a, token->role);
    copy.hash = arena_strdup(a, token->hash);
    copy.hosts = text_split(a, words_join(a, &token->hosts, ","), ",");
    return copy;
}

bool tokens_find_leased(struct work *w, struct store *s, const char *secret, struct token_lease *lease,
                        struct token *ret)
{
    /* From before the look, so that no lease outlasts the wait of a revocation. */
    int64_t now = clock_steady_ms();

    *ret = lease->token;
    if (now < lease->until_ms && text_is(ret->hash, hashed(w, secret)) && text_is(token_state(ret), "valid"))
        return true;
    arena_done(&lease->arena);
    *lease = (struct token_lease){0};
    if (!tokens_find(w, s, secret, ret))
        return false;
    if (ret->name && !ret->passing) {
        lease->token = token_copy(&lease->arena, ret);
        lease->until_ms = now + TOKEN_LEASE_MS;
    }
    return true;
}

bool tokens_list(struct work *w, struct store *s, struct tokens *ret)
{
    json_t *rows = sql_rows(w, s, "SELECT * FROM tokens WHERE owner = 0 ORDER BY name, created", NULL);

    *ret = (struct tokens){0};
    EACH_ITEM (row, rows)
        *PUSH(w->arena, ret) = token_of(w->arena, row);
    EACH (token, ret)
        notice_expiry(w->arena, s, token);
    return rows != NULL;
}

bool tokens_revoke(struct work *w, struct store *s, const char *name, struct tokens *ret)
{
    json_t *rows =
        sql_rows(w, s,
                 "UPDATE tokens SET revoked = ? WHERE lower(name) = lower(?) AND owner = 0 AND revoked = 0"
                 " RETURNING *",
                 VALUES(INT(clock_now_ms()), TEXT(name)));

    *ret = (struct tokens){0};
    EACH_ITEM (row, rows)
        *PUSH(w->arena, ret) = token_of(w->arena, row);
    return rows && (ret->count ||
                    fail(w, ERR_NOT_FOUND,
                         "There is no token %s to revoke." NEXT "`opsgate token list` shows them.", name));
}

bool tokens_check_unrevoked(struct work *w, struct store *s, const char *hash)
{
    json_t *row = NULL;

    if (hash &&
        !sql_row(w, s, "SELECT name FROM tokens WHERE hash = ? AND revoked != 0", VALUES(TEXT(hash)), &row))
        return false;
    return !row || deny(w, "credential", "The token of %s was revoked." NEXT "Ask the admin for a new one.",
                        get_text(row, "name"));
}

bool logins_add(struct work *w, struct store *s, const char *secret, const struct token *token,
                int64_t expires_ms)
{
    return sql_run(w, s, "INSERT INTO logins VALUES (?, ?, ?)",
                   VALUES(TEXT(hashed(w, secret)), TEXT(token->hash), INT(expires_ms))) &&
           sql_run(
               w, s,
               "DELETE FROM logins WHERE expires <= ?1 OR token = ?2 AND hash NOT IN (SELECT hash FROM logins"
               " WHERE token = ?2 ORDER BY expires DESC LIMIT " LOGINS_PER_TOKEN ")",
               VALUES(INT(clock_now_ms()), TEXT(token->hash)));
}

bool logins_find(struct work *w, struct store *s, const char *secret, struct token *ret)
{
    json_t *row;
    bool asked = sql_row(w, s,
                         "SELECT tokens.*, logins.expires AS login_expires FROM logins"
                         " JOIN tokens ON tokens.hash = logins.token WHERE logins.hash = ?",
                         VALUES(TEXT(hashed(w, secret))), &row);
    bool has_ended = has_passed(get_int(row, "login_expires"));

    if (has_ended)
        seal_expired(&(struct work){w->arena}, s);
    *ret = valid_token(w->arena, s, has_ended ? NULL : row);
    return asked;
}

bool logins_remove(struct work *w, struct store *s, const char *secret)
{
    return sql_run(w, s, "DELETE FROM logins WHERE hash = ?", VALUES(TEXT(hashed(w, secret))));
}
