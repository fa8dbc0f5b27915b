/* Statements in which a secret is known by its place, with other words between it and what tells. */
#include "redact/scan.h"

/*
 * The first column has the words that a phrase can start with. In the second:
 *   a|b  one of these words         *    any one argument        ...  a few arguments, or none
 *   $    a secret                   '$   one, if in quotes       ?    one, if it looks random
 *   !    one, if it looks generated and has capitals, small letters and digits, which few ids have
 *   /$   one after user/
 *   :$   one after the first colon  >$   one after a >           $.   one, if it ends the statement
 */
static const struct {
    const char *starts, *pattern;
} phrases[] = {
    /* SNMP */
    {"rocommunity rwcommunity rocommunity6 rwcommunity6", "$"},
    {"com2sec com2sec6", "-Cn * * * $"},
    {"com2sec com2sec6", "* * $."},
    {"authcommunity trapsink trap2sink informsink", "* $"},
    {"createUser",
     "... MD5|SHA|SHA-224|SHA-256|SHA-384|SHA-512 $ DES|AES|AES128|AES192|AES256|AES-128|AES-192|AES-256 $"},
    {"snmp-server", "community $"},
    /* Routers */
    {"password secret key key-string", "0|5|7|8|9 ?"},
    {"enable", "password|secret $."},
    {"message-digest-key", "* md5 $"},
    {"isakmp", "key $"},
    {"tacacs-server radius-server", "... key $."},
    {"area-password domain-password", "clear|md5 $"},
    {"isis", "password clear|md5 $"},
    /* IPsec, iSCSI, UPSes and Wi-Fi */
    {"PSK EAP XAUTH NTLM", "'$"},
    {"incominguser outgoinguser", "* $."},
    {"MONITOR", "* 0|1|2 * $ master|slave|primary|secondary"},
    {"wifi", "connect * password $"},
    {"wpa_passphrase", "* $."},
    /* Proxies */
    {"stats", "auth :$"},
    {"Bearer", "?"},
    {"dns acme_dns", "cloudflare|digitalocean|hetzner|duckdns|gandi|linode|vultr ?"},
    /* Databases and queues */
    {"sentinel", "auth-pass * $"},
    {"user", "* on|off ... >$"},
    {"SETUSER", "* ... >$"},
    {"-setcookie", "$"},
    {"IDENTIFIED", "BY '$"},
    {"IDENTIFIED", "BY ?"},
    {"IDENTIFIED", "WITH|VIA * BY|AS|USING '$"},
    {"PASSWORD", "FOR * = '$"},
    {"add_user change_password authenticate_user", "* $"},
    {"mysqladmin", "... password $"},
    {"sqlplus rman expdp impdp sqlldr", "... /$"},
    {"mc mcli", "alias set * * * $"},
    /* Setting a password from a script */
    {"echo printf", ":$ | ... chpasswd"},
    {"echo printf", "$ | ... --stdin|--password-stdin|--passphrase-fd|cryptsetup|kinit|vncpasswd|smbpasswd"},
    {"echo printf",
     "-n|-e|%s $ | ... --stdin|--password-stdin|--passphrase-fd|cryptsetup|kinit|vncpasswd|smbpasswd"},
    {"rootpw", "--plaintext $"},
    {"passwordeval PassCmd", "echo|\"echo|'echo $"},
    {"echo printf", "$ | sudo -S"},
    {"htpasswd", "-b|-bc|-cb|-bB|-Bb|-bm|-bcB|-cbB|-Bbc * * $"},
    {"htpasswd", "-nb|-bn|-nbB|-Bbn * $"},
    {"chpasswd", "<<< :$"},
    {"vault", "login ?"},
    {"operator", "unseal ?"},
    /* Messages */
    {"Unseal Recovery", "Key * ?"},
    {"password", "is generated for * $"},
    {"password passphrase token secret key", "is|is:|was ?"},
    {"password passphrase", "set|changed|reset to ?"},
    {"PASSWORD", "* = ?"},
    {"password", "for ... is|is:|to ?"},
    {"password passphrase passwd secret token credentials", "... !"},
    /* Traces of Redis, SMTP and IMAP */
    {"AUTH", "?"},
    {"AUTH", "PLAIN|LOGIN|XOAUTH2 ?"},
    {"AUTH LOGIN", "* !"},
};

#define MOST_SKIPPED 6
#define MOST_SECRETS 2

struct found {
    struct bytes secrets[MOST_SECRETS];
    size_t count;
};

void sieve_phrases(struct sieve *sieve)
{
    for (size_t i = 0; i < COUNT(phrases); i++)
        sieve_add_words(sieve, phrases[i].starts);
}

static bool is_among(struct bytes choices, struct bytes word)
{
    for (const char *at = choices.data, *end; at < end_of(choices); at = end + 1) {
        end = memchr(at + 1, '|', (size_t)(end_of(choices) - at - 1));
        end = end ? end : end_of(choices);
        if ((size_t)(end - at) == word.length && strncasecmp(at, word.data, word.length) == 0)
            return true;
    }
    return false;
}

/* The secret that `argument` holds by this part of a pattern. Its data is NULL when it holds none. */
static struct bytes secret_in(const struct scan *s, struct bytes part, struct argument argument)
{
    struct bytes none = {0}, text = argument.text;
    const char *mark = is_one_of(*part.data, ":>/") ? memchr(text.data, *part.data, text.length) : NULL;

    if (is_one_of(*part.data, "?!")) {
        text = argument.quoted ? text : trim_end(text, ".,");
        if (*part.data == '!' && !(is_mixed(text) && made_of(trim_end(text, "="), is_alnum, "+-!#%^*") &&
                                   texture_of(text) == TEXTURE_RANDOM))
            return none;
        return text.length >= 6 && is_secret_value(text, NAME_KEY) && !is_flag(text) ? text : none;
    }
    if ((is_one_of(*part.data, ":/") && (!mark || mark == text.data)) ||
        (*part.data == '>' && mark != text.data) || (*part.data == '\'' && !argument.quoted) ||
        (end_of(part)[-1] == '.' && !ends_statement(s, argument.next)))
        return none;
    text = mark ? between(mark + 1, end_of(text)) : text;
    if (!argument.quoted &&
        (is_sentence_word(text) || is_flag(text) || s->in_comment > (texture_of(text) == TEXTURE_RANDOM)))
        return none;
    return is_secret_value(text, NAME_PASSWORD) ? text : none;
}

/* A phrase may stop short once it has had a secret, unless a word that confirms it is all that remains. */
static bool match(struct scan *s, const char *pattern, const char *at, struct found *found)
{
    struct bytes part = between(pattern, strchrnul(pattern, ' '));
    const char *rest = end_of(part) + (*end_of(part) == ' '), *from = next_argument(s, at);

    if (!part.length)
        return true;
    if (!from)
        return found->count && strchr(pattern, '$');
    if (bytes_equal(part, bytes_of("..."))) {
        for (int skipped = 0; from && skipped <= MOST_SKIPPED; skipped++, from = next_argument(s, at)) {
            struct found tried = *found;

            if (match(s, rest, at, &tried)) {
                *found = tried;
                return true;
            }
            at = end_of(field_at(s, from));
        }
        return false;
    }
    if (*part.data == '*')
        return match(s, rest,
                     is_quote(*from) ? end_of(field_at(s, read_argument(s, from, horizon(s, from), 0).next))
                                     : end_of(field_at(s, from)),
                     found);
    if (!has_byte(part, '$') && !is_one_of(*part.data, "?!"))
        return is_among(part, trim_end(field_at(s, from), ";\"'"))
                   ? match(s, rest, end_of(field_at(s, from)), found)
                   : found->count && strchr(rest, '$');
    struct argument argument = read_argument(s, from, horizon(s, from), 0);
    struct bytes secret = secret_in(s, part, argument);
    if (!secret.data && !starts_with(argument.text, REDACTED))
        return found->count;
    found->secrets[found->count++] = secret;
    return match(s, rest, argument.next, found);
}

void scan_phrases(struct scan *s, struct bytes word)
{
    if (!is_blank(byte_at(s, end_of(word), is_quote(byte_at(s, end_of(word), 0)))))
        return;
    for (size_t i = 0; i < COUNT(phrases); i++) {
        struct found found = {0};

        if (listed(phrases[i].starts, word) && match(s, phrases[i].pattern, end_of(word), &found))
            for (size_t at = 0; at < found.count; at++)
                if (found.secrets[at].data)
                    mask_long(s, found.secrets[at]);
    }
}
