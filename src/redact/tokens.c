/* Secrets that name themselves by how they start: API tokens, webhook URLs and password hashes. */
#include "redact/scan.h"

static const struct token {
    const char *prefix;
    size_t least;      /* bytes after the prefix */
    const char *marks; /* those that it may hold beside letters, digits, - and _ */
} tokens[] = {
    /* GitHub, GitLab, Atlassian */
    {"ghp_", 20},
    {"gho_", 20},
    {"ghu_", 20},
    {"ghs_", 20},
    {"ghr_", 20},
    {"github_pat_", 20},
    {"glpat-", 16, "."},
    {"gldt-", 16},
    {"glrt-", 16, "."},
    {"glcbt-", 16},
    {"glptt-", 16},
    {"glft-", 16},
    {"gloas-", 16},
    {"glsoat-", 16},
    {"glimt-", 16},
    {"glagent-", 16},
    {"GR1348941", 16},
    {"ATATT", 20, "="},
    {"ATCTT", 20, "="},
    {"ATBB", 24},
    {"BBDC-", 20, "+/"},
    /* Package registries and build services */
    {"npm_", 30},
    {"pypi-Ag", 20},
    {"rubygems_", 30},
    {"dckr_pat_", 16},
    {"dckr_oat_", 16},
    {"AKCp", 40},
    {"cmVmdGtu", 40},
    {"sqp_", 30},
    {"squ_", 30},
    {"sqa_", 30},
    {"CCIPAT_", 20},
    {"bkua_", 30},
    {"pul-", 30},
    /* Vault and other stores of secrets */
    {"s.", 24},
    {"hvs.", 16},
    {"hvb.", 16},
    {"hvr.", 16},
    {"dp.pt.", 20},
    {"dp.st.", 20, "."},
    {"dp.sa.", 20},
    {"ops_eyJ", 20},
    {"AGE-SECRET-KEY-", 16},
    {"opsgate_", 64},
    /* Clouds and networks */
    {"AKIA", 16},
    {"ASIA", 16},
    {"AIza", 20},
    {"ya29.", 20, "."},
    {"GOCSPX-", 16},
    {"LTAI", 16},
    {"dop_v1_", 16},
    {"doo_v1_", 16},
    {"dor_v1_", 16},
    {"tskey-", 16},
    {"fo1_", 30},
    {"fm2_", 30, "+/="},
    {"HRKU-", 30},
    {"nfp_", 30},
    {"sbp_", 30},
    {"sb_secret_", 16},
    {"pscale_", 24, "."},
    {"dapi", 32},
    {"AVNS_", 16},
    {"K10", 64, ":"},
    {"SWMTKN-", 20},
    /* Monitoring */
    {"glsa_", 16},
    {"glc_", 24, "+/="},
    {"sntrys_", 24, "+/="},
    {"sntryu_", 24},
    {"NRAK-", 20},
    {"NRII-", 20},
    {"dt0c01.", 24, "."},
    /* Chat and mail */
    {"xoxb-", 12},
    {"xoxp-", 12},
    {"xoxa-", 12},
    {"xoxr-", 12},
    {"xoxs-", 12},
    {"xoxc-", 12},
    {"xoxe", 16, "."},
    {"xapp-", 16},
    {"SG.", 16, "."},
    {"xkeysib-", 20},
    {"xsmtpsib-", 20},
    {"key-", 32},
    {"syt_", 24},
    /* Models */
    {"sk-", 20},
    {"hf_", 20},
    {"gsk_", 30},
    {"xai-", 30},
    {"pplx-", 30},
    {"r8_", 30},
    {"nvapi-", 30},
    /* Payments and other services */
    {"sk_live_", 12},
    {"sk_test_", 12},
    {"rk_live_", 12},
    {"rk_test_", 12},
    {"whsec_", 16, "+/="},
    {"shpat_", 24},
    {"shpss_", 24},
    {"shpca_", 24},
    {"sq0atp-", 20},
    {"sq0csp-", 20},
    {"lin_api_", 24},
    {"ntn_", 30},
    {"PMAK-", 24},
    {"figd_", 24},
    /* A JWT, and a Ceph key */
    {"eyJ", 21, "."},
    {"AQ", 38, "+/="},
    /* A private key in base64: plain, RSA, EC, OpenSSH */
    {"LS0tLS1CRUdJTiBQUklWQVRF", 8, "+/="},
    {"LS0tLS1CRUdJTiBSU0EgUFJJ", 8, "+/="},
    {"LS0tLS1CRUdJTiBFQyBQUklW", 8, "+/="},
    {"LS0tLS1CRUdJTiBPUEVOU1NI", 8, "+/="},
    {"b3BlbnNzaC1rZXktdjE", 8, "+/="},
    /* Password hashes */
    {"grub.pbkdf2.", 12, "."},
    {"JDJhJD", 12, "+/="}, /* bcrypt in base64, as Caddy has it */
    {"pbkdf2_sha256$", 20, "$+/="},
    {"SCRAM-SHA-256$", 20, "$:+/="},
    {"md5", 32},
};

/* In these URLs the path is the secret. */
static const struct {
    const char *host, *path;
} webhooks[] = {
    {"hooks.slack.com", "/services/"},
    {"hooks.slack.com", "/workflows/"},
    {"hooks.slack.com", "/triggers/"},
    {"api.telegram.org", "/bot"},
    {"api.telegram.org", "/file/bot"},
    {"discord.com", "/api/webhooks/"},
    {"discordapp.com", "/api/webhooks/"},
    {"webhook.office.com", "/webhookb2/"},
    {"outlook.office.com", "/webhook/"},
    {"hooks.zapier.com", "/hooks/catch/"},
    {"hc-ping.com", "/"},
    {"maker.ifttt.com", "/trigger/"},
    {"events.pagerduty.com", "/integration/"},
};

/* What crypt(3) writes between its first two dollar signs, and LDAP and Dovecot between braces. */
static const char crypt_methods[] =
    "1 2 2a 2b 2x 2y 5 6 7 8 9 y gy P H S A apr1 md5 sha1 argon2i argon2d argon2id "
    "scrypt pbkdf2 pbkdf2-sha256 pbkdf2-sha512";
static const char ldap_methods[] = "SHA SSHA SHA256 SSHA256 SHA512 SSHA512 MD5 SMD5 CRYPT PLAIN CLEARTEXT "
                                   "PLAIN-MD5 CRAM-MD5 PBKDF2 PBKDF2_SHA256";

void sieve_tokens(struct sieve *sieve)
{
    for (size_t i = 0; i < COUNT(tokens); i++) {
        const char *prefix = tokens[i].prefix;

        /* A prefix of two letters may have any third. */
        for (char third = 0; third < 32; third++)
            sieve_add(sieve, letters_key(prefix[0], prefix[1], (char)(prefix[2] ? prefix[2] : third)));
    }
}

static bool is_token_byte(char byte)
{
    return is_alnum(byte) || byte == '-' || byte == '_';
}

/* What tells these from other text with the same start. */
static bool has_shape(const struct token *token, struct bytes body)
{
    if (text_is(token->prefix, "eyJ"))
        return has_byte(body, '.') || body.length >= 60;
    if (text_is(token->prefix, "s."))
        return body.length == token->least && made_of(body, is_alnum, "") && texture_of(body) == TEXTURE_RANDOM;
    if (text_is(token->prefix, "AQ"))
        return body.length == token->least && end_of(body)[-2] == '=';
    if (text_in(token->prefix, WORDS("AKIA", "ASIA")))
        return body.length == token->least;
    if (text_in(token->prefix, WORDS("md5", "key-", "dapi")))
        return body.length == token->least && made_of(body, is_alnum, "");
    /* "npm_config_cache_folder" and "sk-ssh-ed25519-cert-v01" are names. */
    return texture_of(body) == TEXTURE_RANDOM || run_length(body, is_alnum, "") >= MIN(token->least, 20);
}

/* The number of a Telegram bot, a colon, and 35 characters. */
static const char *scan_bot_token(struct scan *s, struct bytes word)
{
    if (word.length < 8 || word.length > 10 || byte_at(s, end_of(word), 0) != ':' ||
        !starts_with(rest_of_line(s, end_of(word)), ":AA") || !made_of(word, is_digit, ""))
        return NULL;
    struct bytes secret = word_at(s, end_of(word) + 1);
    if (secret.length < 30)
        return NULL;
    mask(s, secret);
    return end_of(secret);
}

const char *scan_token(struct scan *s, struct bytes word)
{
    if (is_digit(*word.data))
        return scan_bot_token(s, word);
    for (const struct token *token = tokens; token < tokens + COUNT(tokens); token++) {
        if (*token->prefix != *word.data || strncmp(word.data, token->prefix, strlen(token->prefix)) != 0)
            continue;
        const char *from = word.data + strlen(token->prefix), *marks = token->marks ? token->marks : "";
        struct bytes body =
            trim_end((struct bytes){from, run_length(ahead(s, from), is_token_byte, marks)}, ".");

        if (body.length < token->least || !has_shape(token, body))
            continue;
        const char *end = from + run_length(rest_of_line(s, from), is_token_byte, marks);
        mask(s, trim_end(between(word.data, end), "."));
        return end;
    }
    return NULL;
}

const char *scan_webhook(struct scan *s, struct bytes host)
{
    for (size_t i = 0; i < COUNT(webhooks); i++) {
        size_t length = strlen(webhooks[i].host);

        if (host.length < length ||
            !starts_with(between(end_of(host) - length, end_of(host)), webhooks[i].host) ||
            !starts_with(rest_of_line(s, end_of(host)), webhooks[i].path))
            continue;
        const char *from = end_of(host) + strlen(webhooks[i].path);
        struct bytes path = read_argument(s, from, horizon(s, from), '&').text;
        const char *slash = memrchr(path.data, '/', path.length);

        /* Telegram's method follows the token. */
        if (slash && text_ends(webhooks[i].path, "bot") &&
            made_of(between(slash + 1, end_of(word_at(s, slash + 1))), is_letter, ""))
            path = between(from, slash);
        const char *last = memrchr(path.data, '/', path.length);
        if (!path.length || is_placeholder(path) ||
            (last && last + 1 < end_of(path) && is_placeholder(between(last + 1, end_of(path)))))
            return NULL;
        mask(s, path);
        return end_of(path);
    }
    return NULL;
}

static bool is_hex(char byte)
{
    return is_digit(byte) || (lower(byte) >= 'a' && lower(byte) <= 'f');
}

const char *scan_hash(struct scan *s, const char *at)
{
    struct bytes method = {at + 1, run_length(ahead(s, at + 1), is_alnum, "-_")};
    const char *after = end_of(method), *from = at, *end = NULL;

    if (*at == '*' && method.length == 40 && made_of(method, is_hex, "")) {
        end = after; /* MySQL's */
    } else if (*at == '$' && byte_at(s, after, 0) == '$' && listed(crypt_methods, method)) {
        end = after + run_length(rest_of_line(s, after), is_alnum, "$./+=,-");
        end = end - at >= 20 ? end : NULL;
    } else if (*at == '{' && byte_at(s, after, 0) == '}' && byte_at(s, at, -1) != '$' &&
               is_upper(*method.data) && listed(ldap_methods, method)) {
        from = after + 1;
        for (end = from; end < s->line_end && !is_blank(*end) && !is_one_of(*end, ":\"'<");)
            end++;
    }
    if (end)
        mask(s, between(from, end));
    return end;
}
