/* A password that has no name of its own, because it follows its user's. */
#include "redact/scan.h"

/* A setting with one of these names may hold user:password. So may Postfix's table type "static". */
static const char settings[] = "user users login account userpass auth static";

/* Functions that take a password, and which argument it is. */
static const struct {
    const char *names;
    int place;
} functions[] = {
    {"login authenticate auth HTTPBasicAuth HTTPDigestAuth BasicAuth SetBasicAuth PlainCredentials "
     "simple_bind_s "
     "NetworkCredential UsernamePasswordCredentials PasswordAuthentication oci_connect",
     2},
    {"PDO mysqli mysqli_connect mysql_connect mysql_pconnect connect getConnection ldap_bind ftp_login "
     "imap_open "
     "odbc_connect PlainAuth Sequelize",
     3},
};

void sieve_logins(struct sieve *sieve)
{
    sieve_add_words(sieve, settings);
    for (size_t i = 0; i < COUNT(functions); i++)
        sieve_add_words(sieve, functions[i].names);
}

static void scan_arguments(struct scan *s, const char *at, int place)
{
    const char *limit = horizon(s, at);

    for (at = skip_blanks(s, at); at < limit && --place; at = skip_blanks(s, at + 1)) {
        at = is_quote(*at) ? read_argument(s, at, limit, 0).next
                           : at + run_length(ahead(s, at), is_alnum, "$_.");
        if (byte_at(s, at, 0) != ',')
            return;
    }
    struct argument password = read_argument(s, at, limit, 0);
    if (password.quoted && is_secret_value(password.text, NAME_PASSWORD))
        mask(s, password.text);
}

static void scan_setting(struct scan *s, const char *at)
{
    struct bytes login = read_argument(s, at, horizon(s, at), 0).text;
    const char *colon = login.data + run_length(login, is_alnum, "_-.@");

    if (colon == login.data || colon == end_of(login) || *colon != ':')
        return;
    /* Another colon makes it an ARN, or a name such as system:serviceaccount:default:app. */
    struct bytes password = between(colon + 1, end_of(login));
    bool is_group = password.length < 12 && made_of(password, is_lower, "-_");
    if (!is_group && !has_byte(password, ':') && !starts_with(password, "//") &&
        is_secret_value(password, NAME_KEY))
        mask(s, password);
}

void scan_login_word(struct scan *s, struct bytes word)
{
    const char *sign = skip_blanks(s, skip(s, end_of(word), "\"'"));
    const char *value = is_one_of(byte_at(s, sign, 0), ":=") ? skip_blanks(s, sign + 1) : sign;

    if (byte_at(s, value, 0) == '(') {
        for (size_t i = 0; i < COUNT(functions); i++)
            if (listed(functions[i].names, word))
                scan_arguments(s, value + 1, functions[i].place);
    } else if (value > sign && listed(settings, word)) {
        scan_setting(s, value);
    }
}
