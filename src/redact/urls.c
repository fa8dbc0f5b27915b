/* Credentials in URLs, and in connection strings that have no scheme. */
#include "redact/scan.h"

#define LONGEST_PASSWORD 2048

/* In a query, these hold a secret when their value looks random. Elsewhere they are everyday names. */
static const char parameters[] = "code sid session ticket jsessionid";

/* On any host, what follows one of these in a path is a secret when it looks random. */
static const char hook_folders[] = "hook hooks webhook webhooks push ping";

void sieve_url_words(struct sieve *sieve)
{
    sieve_add_words(sieve, parameters);
    sieve_add_words(sieve, hook_folders);
}

void scan_url_word(struct scan *s, struct bytes word)
{
    char before = byte_at(s, word.data, -1), after = byte_at(s, end_of(word), 0);

    if (!(is_one_of(before, "?&;") && after == '=' && listed(parameters, word)) &&
        !(before == '/' && after == '/' && listed(hook_folders, word)))
        return;
    struct bytes value = read_argument(s, end_of(word) + 1, horizon(s, end_of(word)), '&').text;
    value.length = run_length(value, is_alnum, after == '=' ? "_-.~%+/=" : "_-");
    if (value.length >= 10 && is_secret_value(value, NAME_KEY))
        mask_long(s, value);
}

/* The @ before the host. A password may hold another, and a slash too, though it should not. */
static const char *find_host_mark(const struct scan *s, const char *from)
{
    const char *limit = s->line_end - from > LONGEST_PASSWORD ? from + LONGEST_PASSWORD : s->line_end,
               *found = NULL;

    for (const char *at = from; at < limit && !is_blank(*at); at++) {
        if (starts_with(rest_of_line(s, at), "://") || (is_quote(*at) && is_one_of(byte_at(s, at, 1), ",:")))
            break;
        if (*at != '@')
            continue;
        struct bytes host = word_at(s, at + 1);
        found = at;
        if (host.length > 1 && is_one_of(byte_at(s, end_of(host), 0), "/:?,\"'") &&
            (has_byte(host, '.') || texture_of(host) != TEXTURE_RANDOM))
            break;
    }
    return found;
}

const char *scan_url(struct scan *s, const char *colon)
{
    const char *user = skip(s, colon + 1, "\\/");

    if (!starts_with(rest_of_line(s, colon), "://") && !starts_with(rest_of_line(s, colon), ":\\/\\/"))
        return NULL;
    struct bytes name = {user, run_length(ahead(s, user), is_alnum, "_-.%+~$@{}!*")};
    const char *at_sign = memrchr(name.data, '@', name.length), *password = end_of(name) + 1;

    if (byte_at(s, end_of(name), 0) == ':') {
        const char *port_end = skip(s, password, DIGITS);
        bool is_port =
            port_end > password && port_end - password <= 5 && is_one_of(byte_at(s, port_end, 0), "/,;?\"' \n");
        const char *host_mark = is_port ? NULL : find_host_mark(s, password);

        if (host_mark) {
            if (!is_placeholder(between(password, host_mark)))
                mask(s, between(password, host_mark));
            return host_mark + 1;
        }
    }
    /* A token in the place of the user's name, as git hosts and Sentry take it. */
    if (at_sign && at_sign - user >= 12 && is_secret_value(between(user, at_sign), NAME_KEY))
        mask(s, between(user, at_sign));
    return at_sign ? NULL : scan_webhook(s, name);
}

/* user:password@tcp(db:3306)/app, user:password@db:5432, and Oracle's user/password@db */
void scan_login(struct scan *s, const char *at_sign)
{
    const char *from = at_sign;
    struct bytes host = word_at(s, at_sign + 1);
    bool is_dsn = byte_at(s, end_of(host), 0) == '(' && (!host.length || listed("tcp tcp6 unix", host));

    while (from > s->line && at_sign - from < LOOK_AHEAD / 2 && !is_blank(from[-1]) &&
           !(is_quote(from[-1]) && is_one_of(byte_at(s, from, -2), " =:([,\n")))
        from--;
    /* In a URL with several hosts, each may have a login of its own. */
    const char *earlier = memrchr(from, '@', (size_t)(at_sign - from));
    const char *comma = earlier ? memchr(earlier, ',', (size_t)(at_sign - earlier)) : NULL;
    struct bytes user = word_at(s, comma ? comma + 1 : from);
    if (byte_at(s, end_of(user), 0) == '=')
        user = word_at(s, end_of(user) + 1);
    bool is_oracle = starts_with(between(user.data, at_sign), "jdbc:oracle:thin:");
    user = is_oracle ? word_at(s, user.data + strlen("jdbc:oracle:thin:")) : user;
    if (!user.length || end_of(user) >= at_sign || *end_of(user) != (is_oracle ? '/' : ':'))
        return;
    struct bytes password = between(end_of(user) + 1, at_sign);
    if (is_dsn || is_oracle ? !is_placeholder(password)
                            : host.length > 1 && (is_letter(*user.data) || made_of(user, is_digit, "")) &&
                                  !has_byte(password, ':') && !starts_with(password, "//") &&
                                  !listed("mailto sip sips to from", user) && !listed("sha256 sha512", host) &&
                                  is_secret_value(password, NAME_KEY))
        mask(s, password);
}
