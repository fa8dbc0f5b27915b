/*
 * A name is judged by how it ends, with letter case and the marks between its words left aside: DB_PASSWORD,
 * dbPassword and db.password are one name. The longest ending decides.
 */
#include "redact/names.h"

#include "redact/sieve.h"

#include <pthread.h>

/* An ending after `_` counts only as a word of its own, and one after `^` only as the whole name. */
static const struct {
    enum name_kind kind;
    const char *endings;
} names[] = {
    {NAME_PASSWORD, "password passwd passwort passphrase passcode pass pword pswd passw pwd _pw psk "
                    "bindpw rootpw ldappw adminpw dbpw userpw authtok masterauth sstauth rediscliauth "
                    "presharedkey sharedkey sharedsecret wepkey wpakey wirelesskey authenticationkey keystring "
                    "rocommunity rwcommunity trapcommunity snmpcommunity communitystring "
                    "bindcredentials securitycredentials basicauth httpauth userpwd userinfo "
                    "tokenpin userpin sopin simpin pincode keypin"},
    {NAME_TOKEN, "secret token credential credentials creds ^pass _pat bearer pepper "
                 "apikey accesskey secretkey privatekey privkey authkey licensekey licencekey masterkey "
                 "encryptionkey encryptkey cryptkey cipherkey signingkey appkey applicationkey accountkey "
                 "clientkey consumerkey adminkey serverkey servicekey subscriptionkey integrationkey "
                 "activationkey securitykey sessionkey hmackey jwtkey deskey aeskey unsealkey recoverykey "
                 "noncekey loggedinkey webhookkey ^skey secretkeybase secretid erlangcookie "
                 "passwordsalt hashsalt amzsignature googsignature "
                 "privateexponent"},
    {NAME_KEY,
     "key _keys salt _auth ^encrypt signature ^sig _pin community sessionid sessid _otp _seed _sk _jwt "
     "clustertoken "
     "passwords secrets tokens apikeys ^prime ^exponent ^coefficient"},
    {NAME_AUTHORIZATION, "authorization"},
    {NAME_COOKIE, "^cookie ^setcookie httpcookie"},
    {NAME_PLAIN,
     "qpsk bpsk bypass compass surpass trespass overpass lowpass highpass multipass onepass askpass ^sshpass "
     "firstpass "
     "proxypass cgipass wsgipass grpcpass memcachedpass _nopass _nopasswd _nopassword ^oldpwd "
     "chpasswd gpasswd htpasswd mkpasswd smbpasswd slappasswd ldappasswd vncpasswd kpasswd yppasswd "
     "prohibitpassword withoutpassword nativepassword sha2password sha256password clearpassword "
     "useauthtok chauthtok obscureauthtok validatepassword "
     "existingsecret pullsecret pullsecrets tlssecret loadcredential importcredential allowcredentials "
     "pagetoken nexttoken continuationtoken synctoken canceltoken entrytoken "
     "publickey publickeys pubkey pubkeys hostkey hostkeys sshkey sshkeys authorizedkey authorizedkeys gpgkey "
     "gpgkeys pgpkey aptkey recvkey recvkeys defaultkey trustedkey trustedkeys sitekey publishablekey dnskey "
     "idempotencykey cachekey sortkey primarykey foreignkey uniquekey partitionkey objectkey "
     "rowkey lockkey groupkey topologykey websocketkey hotkey bindkey monkey sensekey dkimsignature "
     "pubkeyauth kernelkey messagekey shardkey tagkey labelkey s3key conditioncredential"},
};

/* These may follow the word that tells, as in password_hash. So may a number. */
static const char suffixes[] =
    "in hash hashed pbkdf2 data value content contents text raw plain plaintext clear hex b64 base64 md5 sha "
    "sha1 "
    "sha2 "
    "sha256 enc encrypted confirm confirmation again old new current prod production "
    "staging dev test live admin root read write ro rw";

/* A name that starts with one of these is a switch or a limit, as in require_password. */
static const char verbs[] = "no ask use has is allow allows require requires skip show hide enable disable "
                            "change force prompt min max num with without ignore generate expire lock";

struct ending {
    struct bytes letters;
    char mark;
    enum name_kind kind;
};

static struct ending endings[256];
static size_t ending_count;
static pthread_once_t indexed = PTHREAD_ONCE_INIT;
static struct sieve last_letters, suffix_words;

/* Of the last three letters. Of a last word of two, as in db_pw and dbPw, only those two. */
static unsigned tail_key(struct bytes name)
{
    const char *end = end_of(name);
    bool has_three = name.length > 2 && is_letter(end[-3]) && !(is_lower(end[-3]) && is_upper(end[-2]));

    return letters_key((char)(has_three ? end[-3] : 0), end[-2], end[-1]);
}

static void index_endings(void)
{
    for (size_t row = 0; row < COUNT(names); row++)
        for (const char *at = names[row].endings, *end; *at; at = *end ? end + 1 : end) {
            end = strchrnul(at, ' ');
            if (ending_count == COUNT(endings))
                abort();
            endings[ending_count] = (struct ending){between(at + !is_letter(*at), end), *at, names[row].kind};
            struct bytes letters = endings[ending_count++].letters;
            sieve_add(&last_letters, tail_key(letters));
            sieve_add(&last_letters, tail_key(between(end_of(letters) - 2, end_of(letters))));
        }
    sieve_add_words(&suffix_words, suffixes);
}

static bool starts_word(struct bytes name, const char *at)
{
    return at == name.data || !is_alnum(at[-1]) || (is_upper(*at) && !is_upper(at[-1]));
}

static struct bytes last_word(struct bytes name)
{
    const char *at = end_of(name) - 1;

    while (!starts_word(name, at))
        at--;
    return between(at, end_of(name));
}

static struct bytes without_number(struct bytes name)
{
    size_t length = name.length;

    while (length && is_digit(name.data[length - 1]))
        length--;
    while (length && length < name.length && !is_alnum(name.data[length - 1]))
        length--;
    return (struct bytes){name.data, length};
}

/* Where in `name` the letters start that it ends in, or NULL. */
static const char *start_of_ending(struct bytes name, struct bytes letters)
{
    const char *at = end_of(name);

    for (size_t left = letters.length; left; left--) {
        if (at > name.data && !is_alnum(at[-1]))
            at--;
        if (at == name.data || lower(*--at) != letters.data[left - 1])
            return NULL;
    }
    return at;
}

static const struct ending *longest_ending(struct bytes name)
{
    const struct ending *best = NULL;
    const char last = lower(end_of(name)[-1]);

    for (const struct ending *ending = endings; ending < endings + ending_count; ending++) {
        const char *at = end_of(ending->letters)[-1] == last ? start_of_ending(name, ending->letters) : NULL;

        if (at && (ending->mark != '_' || starts_word(name, at)) &&
            (ending->mark != '^' || at == name.data + run_length(name, NULL, "-")) &&
            (!best || ending->letters.length >= best->letters.length))
            best = ending;
    }
    return best;
}

static bool starts_with_verb(struct bytes name)
{
    const char *first = name.data + run_length(name, NULL, "-"), *end = first + 1;

    while (end < end_of(name) && is_alnum(*end) && !starts_word(name, end))
        end++;
    return end < end_of(name) && listed(verbs, between(first, end));
}

static enum name_kind kind_by_ending(struct bytes name)
{
    if (name.length < 2 || !is_letter(end_of(name)[-1]))
        return NAME_PLAIN;
    if (!sieve_passes(&last_letters, tail_key(name)))
        return NAME_PLAIN;
    /* Only their spelling tells these from "pwd", the program sshpass and a plain "auth". */
    if (bytes_equal(name, bytes_of("PWD")))
        return NAME_PLAIN;
    if (bytes_equal(name, bytes_of("SSHPASS")))
        return NAME_PASSWORD;
    if (bytes_equal(name, bytes_of("_auth")))
        return NAME_TOKEN;
    const struct ending *ending = longest_ending(name);
    if (!ending)
        return NAME_PLAIN;
    /* Among environment variables, APP_KEY and AUTH_SALT are secrets far more often than not. */
    if (ending->kind == NAME_KEY && has_byte(name, '_') && made_of(name, is_upper, "_" DIGITS) &&
        listed("key salt", ending->letters))
        return NAME_TOKEN;
    return starts_with_verb(name) ? MIN(ending->kind, NAME_KEY) : ending->kind;
}

struct bytes name_stem(struct bytes name)
{
    pthread_once(&indexed, index_endings);
    while (name.length && end_of(name)[-1] == '_')
        name.length--;
    if (name.length < 2 || !is_alnum(end_of(name)[-1]))
        return name;
    struct bytes last = last_word(name);
    if (last.data > name.data && sieve_passes(&suffix_words, word_key(last)) && listed(suffixes, last))
        name = between(name.data, last.data - !is_alnum(last.data[-1]));
    return without_number(name);
}

enum name_kind name_kind(struct bytes name)
{
    return kind_by_ending(name_stem(name));
}

enum name_kind name_kind_after(struct bytes word_before, struct bytes name)
{
    if (word_before.length && end_of(word_before) + 1 == name.data && name.length <= 4 &&
        lower(*name.data) == 'k' && name.data[-1] == ' ' && listed("key keys", name))
        return name_kind(between(word_before.data, end_of(name)));
    return name_kind(name);
}
