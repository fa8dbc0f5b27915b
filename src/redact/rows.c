/* Files of credentials that have no names in them, only columns. Each is known by the shape of a whole line. */
#include "redact/scan.h"

#define MOST_FIELDS 5

static const char digests[] = "md5 sha1 sha256 sha384 sha512 aes128 aes256 aes128cmac M";

struct row {
    struct argument fields[MOST_FIELDS];
    size_t count;
    bool is_indented;
    bool has_newline; /* so it is a line of a file, and no field of a result */
};

static const struct bytes no_secret;

static bool is_random(struct bytes text)
{
    return is_secret_value(text, NAME_KEY);
}

/* The rest of `field` after its `count`th colon. Its data is NULL when there are fewer. */
static struct bytes after_colons(struct bytes field, int count)
{
    const char *at = field.data;

    for (; at && count; count--) {
        at = memchr(at, ':', (size_t)(end_of(field) - at));
        at = at ? at + 1 : NULL;
    }
    return at ? between(at, end_of(field)) : no_secret;
}

static struct bytes column(struct bytes field, int index)
{
    struct bytes rest = after_colons(field, index), next = rest.data ? after_colons(rest, 1) : rest;

    return next.data ? between(rest.data, next.data - 1) : rest;
}

static bool is_user(struct bytes text)
{
    return made_of(text, is_alnum, "_-.@+*") && !is_digit(*text.data);
}

static bool is_mail_host(struct bytes text)
{
    return made_of(text, is_alnum, "[]:.-@*") && has_byte(text, '.') && end_of(text)[-1] != ':' &&
           (is_one_of(*text.data, "[@") || (is_letter(*text.data) && has_byte(text, '@')) ||
            starts_with(text, "smtp") || starts_with(text, "mail") || starts_with(text, "relay") ||
            starts_with(text, "email"));
}

/* host:port:database:user:password */
static struct bytes pgpass(const struct row *row)
{
    struct bytes line = row->fields[0].text, port = column(line, 1);
    bool has_port = port.data && (listed("*", port) || (port.length >= 4 && port.length <= 5 &&
                                                        made_of(port, is_digit, "") && *port.data != '0'));

    return row->count == 1 && has_port && made_of(column(line, 0), is_alnum, "_-.*/") &&
                   after_colons(line, 4).data && is_user(column(line, 2)) && is_user(column(line, 3)) &&
                   !made_of(line, is_digit, "abcdef:")
               ? after_colons(line, 4)
               : no_secret;
}

/* Postfix: [relay]:587 user:password. Exim: relay:user:password */
static struct bytes mail_relay(const struct row *row)
{
    struct bytes first = row->fields[0].text, login = row->fields[1].text;

    if (row->count == 1 && is_mail_host(column(first, 0)) && after_colons(first, 2).data &&
        is_user(column(first, 1)))
        return after_colons(first, 2);
    /* A transport map has the same shape. */
    if (row->count == 2 && is_mail_host(first) && made_of(column(login, 0), is_alnum, "_-.@+") &&
        !listed("smtp lmtp relay local virtual error discard retry uucp dovecot", column(login, 0)))
        return after_colons(login, 1);
    return no_secret;
}

/* PgBouncer: "user" "password" */
static struct bytes user_list(const struct row *row)
{
    return row->count == 2 && !row->is_indented && row->fields[0].quoted && row->fields[1].quoted &&
                   is_user(row->fields[0].text) && !has_byte(row->fields[1].text, ' ')
               ? row->fields[1].text
               : no_secret;
}

/* PPP: client server secret addresses */
static struct bytes ppp_secrets(const struct row *row)
{
    const struct argument *fields = row->fields;
    bool any_server = (row->count == 3 || row->count == 4) && listed("* pptpd l2tpd", fields[1].text);
    bool any_address = row->count == 4 && listed("*", fields[3].text);

    return (any_server || any_address) && is_user(fields[0].text) && is_user(fields[1].text) &&
                   (fields[2].quoted || is_random(fields[2].text) ||
                    (any_server && any_address && is_letter(*fields[2].text.data)))
               ? fields[2].text
               : no_secret;
}

/* NTP and chrony: number, digest, key */
static struct bytes time_keys(const struct row *row)
{
    return row->count == 3 && made_of(row->fields[0].text, is_digit, "") &&
                   listed(digests, row->fields[1].text) && row->fields[2].text.length > 3
               ? row->fields[2].text
               : no_secret;
}

/* pam_radius: address secret seconds */
static struct bytes radius_server(const struct row *row)
{
    const struct argument *fields = row->fields;

    return row->count == 3 && made_of(fields[0].text, is_digit, ".:") && has_byte(fields[0].text, '.') &&
                   made_of(fields[2].text, is_digit, "") && is_mixed(fields[1].text)
               ? fields[1].text
               : no_secret;
}

/* Nagios: $USER3$=password */
static struct bytes nagios_macro(const struct row *row)
{
    struct bytes line = row->fields[0].text;
    const char *sign = starts_with(line, "$USER") ? memmem(line.data, line.length, "$=", 2) : NULL;

    return sign && is_random(between(sign + 2, end_of(line))) ? between(sign + 2, end_of(line)) : no_secret;
}

/* rsyncd and s3fs: user:password. htdigest: user:realm:hash. Only a line of a file, since ids look the same. */
static struct bytes user_and_password(const struct row *row)
{
    struct bytes line = row->fields[0].text, user = column(line, 0), rest = after_colons(line, 1);

    if (row->count != 1 || !rest.data || !row->has_newline || row->is_indented || !is_user(user) ||
        listed(digests, user) || listed("id uuid commit digest checksum", user) || row->fields[0].quoted)
        return no_secret;
    if (has_byte(rest, ':'))
        return column(line, 2).length == 32 && made_of(after_colons(line, 2), is_digit, "abcdef")
                   ? column(line, 2)
                   : no_secret;
    return rest.length >= 8 && (is_lower(*user.data) || starts_with(user, "AKIA")) &&
                   made_of(rest, is_alnum, "+/!@#%^&*") && is_random(rest)
               ? rest
               : no_secret;
}

/* rsyslog: selector :ommysql:host,database,user,password;template */
static struct bytes syslog_database(const struct row *row)
{
    struct bytes action = row->fields[1].text;
    bool is_database =
        row->count == 2 && (starts_with(action, ":ommysql:") || starts_with(action, ":ompgsql:"));
    const char *at = is_database ? action.data : NULL;

    for (int commas = 3; at && commas; commas--) {
        at = memchr(at, ',', (size_t)(end_of(action) - at));
        at = at ? at + 1 : NULL;
    }
    const char *end = at ? memchr(at, ';', (size_t)(end_of(action) - at)) : NULL;
    return at ? between(at, end ? end : end_of(action)) : no_secret;
}

/* Sendmail: AuthInfo:relay "U:user" "P:password" */
static struct bytes auth_info(const struct row *row)
{
    for (size_t i = 1; i < row->count && starts_with(row->fields[0].text, "AuthInfo:"); i++)
        if (starts_with(row->fields[i].text, "P:") || starts_with(row->fields[i].text, "P="))
            return between(row->fields[i].text.data + 2, end_of(row->fields[i].text));
    return no_secret;
}

/* Monit: allow user:password. An IPv6 address has more colons. */
static struct bytes monit_login(const struct row *row)
{
    struct bytes password = row->count > 1 && listed("allow", row->fields[0].text)
                                ? after_colons(row->fields[1].text, 1)
                                : no_secret;

    return password.data && is_user(column(row->fields[1].text, 0)) && !has_byte(password, ':') &&
                   is_random(password)
               ? password
               : no_secret;
}

/* Expect: send "password\r" */
static struct bytes typed_answer(const struct row *row)
{
    struct bytes typed =
        row->count > 1 && listed("send", row->fields[0].text) ? row->fields[row->count - 1].text : no_secret;

    if (typed.length < 8 || !row->fields[row->count - 1].quoted || end_of(typed)[-2] != '\\')
        return no_secret;
    typed.length -= 2;
    return !has_byte(typed, ' ') && is_random(typed) ? typed : no_secret;
}

static struct bytes (*const shapes[])(const struct row *row) = {
    pgpass,       mail_relay,        user_list,       ppp_secrets, time_keys,   radius_server,
    nagios_macro, user_and_password, syslog_database, auth_info,   monit_login, typed_answer,
};

void scan_row(struct scan *s)
{
    struct row row = {.is_indented = s->statement != s->margin, .has_newline = s->line_end < s->end};

    if (s->in_comment || s->line_end - s->statement > LOOK_AHEAD)
        return;
    for (const char *at = s->statement; at < s->line_end && *at != '#'; row.count++) {
        if (row.count == MOST_FIELDS)
            return;
        struct bytes field = field_at(s, at);
        row.fields[row.count] =
            *at == '"' ? read_argument(s, at, s->line_end, 0) : (struct argument){field, end_of(field)};
        at = skip_blanks(s, row.fields[row.count].next);
    }
    for (size_t i = 0; row.count && i < COUNT(shapes); i++) {
        struct bytes secret = shapes[i](&row);

        if (secret.data && is_secret_value(secret, NAME_PASSWORD))
            mask(s, secret);
    }
}
