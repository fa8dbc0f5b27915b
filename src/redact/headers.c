/* HTTP's Authorization and Cookie, whose values have parts that are no secret. */
#include "redact/scan.h"

static const char schemes[] = "basic bearer token digest negotiate ntlm oauth apikey api-key";
static const char cookie_attributes[] = "path domain expires max-age samesite priority version";

/* Up to the quote that closes the header, or the end of the line. */
static const char *header_end(const struct scan *s, const char *at, char quote)
{
    const char *end = quote ? memchr(at, quote, (size_t)(s->line_end - at)) : NULL;

    return end ? end - (end > at && end[-1] == '\\') : s->line_end;
}

static const char *scan_authorization(struct scan *s, const char *at, char quote)
{
    struct bytes scheme = word_at(s, at);
    const char *second = skip_blanks(s, end_of(scheme) + starts_with(rest_of_line(s, end_of(scheme)), "\\ "));
    bool is_known = listed(schemes, scheme);

    if (scheme.length && second > end_of(scheme) && second < s->line_end &&
        (is_known || (scheme.length <= 20 && is_upper(*at)) || texture_of(scheme) != TEXTURE_RANDOM)) {
        struct argument credential = read_argument(s, second, horizon(s, second), 0);
        struct bytes word = trim_end(credential.text, ".,:");

        if (!is_secret_value(word, NAME_TOKEN) || is_sentence_word(word) || is_sentence_word(scheme) ||
            (!is_known && is_lower(*at) && texture_of(word) == TEXTURE_WORD))
            return NULL;
        /* A scheme that was not known may have been the credential itself, with other words after it. */
        if (!is_known && scheme.length >= 8 && texture_of(scheme) == TEXTURE_RANDOM && !has_byte(scheme, '-'))
            mask(s, scheme);
        /* Digest, OAuth and AWS send a list of parameters. */
        if (byte_at(s, credential.next, 0) == ',' && has_byte(word, '=')) {
            const char *end = header_end(s, second, quote);

            mask(s, between(second, end));
            return end;
        }
        return mask_argument(s, second, 0);
    }
    struct bytes alone = read_argument(s, at, horizon(s, at), 0).text;
    return !is_known && is_secret_value(alone, NAME_TOKEN) && !is_sentence_word(alone) ? mask_argument(s, at, 0)
                                                                                       : NULL;
}

static bool is_secret_cookie(struct bytes name, struct bytes value)
{
    bool names_session = name_kind(name) != NAME_PLAIN || memmem(name.data, name.length, "sess", 4) ||
                         memmem(name.data, name.length, "SESS", 4) || listed("sid connect.sid", name);

    return !listed(cookie_attributes, name) && !is_placeholder(value) &&
           (names_session || value.length >= 16 || texture_of(value) == TEXTURE_RANDOM);
}

static bool ends_cookie(const struct scan *s, const char *at, char quote)
{
    return at == s->line_end || is_blank(*at) || (quote && *at == quote) ||
           (*at == ';' && (is_one_of(byte_at(s, at, 1), " \n\"'") || starts_setting(s, at, false)));
}

static const char *scan_cookies(struct scan *s, const char *at, char quote)
{
    struct bytes name = word_at(s, at);

    /* Erlang and others call a shared secret a cookie. */
    if (byte_at(s, end_of(name), 0) != '=' || is_one_of(byte_at(s, end_of(name), 1), "=\n"))
        return is_secret_value(read_argument(s, at, horizon(s, at), 0).text, NAME_KEY) ? mask_argument(s, at, 0)
                                                                                       : NULL;
    for (; name.length && byte_at(s, end_of(name), 0) == '='; name = word_at(s, skip(s, at, "; "))) {
        const char *value = end_of(name) + 1;

        for (at = value; !ends_cookie(s, at, quote);)
            at++;
        if (is_secret_cookie(name, between(value, at)))
            mask(s, trim_end(between(value, at), "\\"));
    }
    return at;
}

const char *scan_header(struct scan *s, const char *value, enum name_kind kind)
{
    const char *at = skip(s, value, "[\\\"'");

    if (starts_with(rest_of_line(s, value), REDACTED) || at == s->line_end)
        return NULL;
    char quote = (char)(at > value && is_quote(at[-1]) ? at[-1] : quote_at(s, value));
    return kind == NAME_COOKIE ? scan_cookies(s, at, quote) : scan_authorization(s, at, quote);
}
