/* Credentials before the @ of a URL, and of a connection string that has no scheme. */
#include "redact/scan.h"

/* The @ before the host. A password may hold another, and a slash too, though it should not. */
static const char *find_host_mark(const struct scan *s, const char *from)
{
    const char *limit = s->line_end - from > 8 * LOOK_AHEAD ? from + 8 * LOOK_AHEAD : s->line_end,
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
    struct bytes user = word_at(s, from);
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
