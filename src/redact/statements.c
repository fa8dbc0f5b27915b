/* A secret's name and its value in one statement, in the shapes that config languages and logs have. */
#include "redact/scan.h"

/* What may stand between a name and its value, the longer first. */
static const char *const signs[] = {"=>", ":=", "?=", "+=", "==", "!=", "=", ":: ", ":", "%3D", NULL};

/* After one of these words, a name and a plain word are a setting and no sentence. */
static const char setters[] = "set setenv env arg define setting option machine default login user username "
                              "neighbor poll account";

/* What a name in /etc/nsswitch.conf is followed by. */
static const char name_services[] = "files compat sss ldap nis db systemd winbind cache extrausers altfiles";

/* Words of which the name of a Kubernetes or Docker secret has one. */
static const char secret_nouns[] =
    "credentials creds secret secrets tls cert certs auth config admin login account db env";

/* What stock config files show in their comments, and the demo account that OpenSSL's has. */
static const char examples[] = "secret password passwd pass changeme example foobared";
static const char published[] = "pass:insta";

struct statement {
    struct bytes name;
    enum name_kind kind;
    const char *sign; /* NULL when only blanks part the two */
    const char *sign_at, *value;
    bool leads; /* the name is the first word of its line */
    char list_mark;
};

static bool is_name(const struct statement *t, const char *list)
{
    return listed(list, t->name);
}

/* "DB_PASSWORD" and "requirepass" turn up in settings alone, and "password" in sentences too. */
static bool is_everyday_word(const struct statement *t)
{
    return is_name(t, "password passwords passwd passphrase passcode pass secret secrets token tokens key keys "
                      "credential credentials creds bearer authorization cookie auth signature community pin "
                      "salt pepper seed pat jwt psk pw pwd encrypt prime sig otp exponent coefficient");
}

static struct bytes without_punctuation(struct bytes field)
{
    size_t opening = run_length(field, NULL, "([\"'`");

    return trim_end(between(field.data + opening, end_of(field)), ".,;:!?)]\"'`");
}

static bool has_random_word(const struct scan *s, const char *at)
{
    for (const char *end = horizon(s, at); at < end; at = skip_blanks(s, end_of(field_at(s, at)))) {
        struct bytes word = without_punctuation(field_at(s, at));

        if (word.length > 7 && !has_byte(word, '/') && texture_of(word) == TEXTURE_RANDOM)
            return true;
    }
    return false;
}

/* Whether words go on after "password:" or "token =", as in "cannot read secret: permission denied". */
static bool is_prose(const struct scan *s, const struct statement *t)
{
    struct bytes field = field_at(s, t->value), first = without_punctuation(field);
    struct bytes next = field_at(s, skip_blanks(s, end_of(field)));
    bool goes_on = next.length && *next.data != '#', is_word = texture_of(first) == TEXTURE_WORD;

    if (*t->sign != ':' || t->sign[1] == '=')
        return is_word && goes_on && t->leads && (s->in_comment || is_upper(*first.data)) &&
               is_sentence_word(first) && !has_random_word(s, t->value);
    if (!is_blank(t->value[-1]))
        return false;
    if (t->leads && !s->in_comment && !is_name(t, "passwd"))
        return is_status_word(first) && !has_random_word(s, t->value);
    if (is_status_word(first) || starts_with(field, "error:") ||
        (is_name(t, "passwd") && listed(name_services, first)))
        return true;
    if (!goes_on)
        return !t->leads && is_word &&
               (is_sentence_word(first) || starts_with(field, "...") ||
                (first.length > 5 && !strncmp(end_of(first) - 2, "ed", 2)));
    /* The next link in a chain of errors, or the number of one. */
    if ((end_of(field)[-1] == ':' && first.length <= 8) || (first.length <= 3 && is_letter(*next.data)))
        return true;
    return is_word && !has_byte(next, '=') &&
           !listed("user: username: host: port: database: db: email: url: role:", next);
}

/* Corosync's "token: 3000" is a time, and a test's "pass=12" a count. */
static bool is_quantity(const struct statement *t, struct bytes value)
{
    size_t digits = run_length(value, is_digit, "");
    struct bytes unit = between(value.data + digits, end_of(value));

    return digits && digits <= 6 && (!unit.length || listed("s ms m h d", unit)) &&
           (is_name(t, "token pass") ||
            (t->kind == NAME_TOKEN && digits > 2 && !strncmp(unit.data - 2, "00", 2)));
}

static bool names_other_secret(const struct statement *t, struct bytes value)
{
    const char *dash = memrchr(value.data, '-', value.length);

    return dash && is_name(t, "secret credentials") && made_of(value, is_lower, "-") &&
           texture_of(value) != TEXTURE_RANDOM && listed(secret_nouns, between(dash + 1, end_of(value)));
}

static bool is_secret(const struct scan *s, const struct statement *t, struct argument value)
{
    if (!is_secret_value(value.text, t->kind) || is_quantity(t, value.text) ||
        (!value.quoted && is_expression(value.text)))
        return false;
    if ((s->in_comment && listed(examples, value.text)) || listed(published, value.text) ||
        listed(published, between(t->name.data, end_of(value.text))))
        return false;
    return !(t->sign && *t->sign == ':' && names_other_secret(t, value.text));
}

/* A value without quotes may hold blanks. It ends before a comment, a command or the next setting. */
static const char *phrase_end(const struct scan *s, const struct statement *t, const char *end, char quote)
{
    bool in_shell = *t->sign == '=' && !is_blank(t->value[-1]) && is_upper(end_of(t->name)[-1]) && !quote;

    for (const char *at = end; at < s->line_end; at++) {
        const char *word = at + 1;

        if ((quote && (*at == quote || (*at == '\\' && byte_at(s, at, 1) == quote))) ||
            (*at == t->list_mark && *at == ';'))
            break;
        if (is_blank(*at) && word < s->line_end && !is_blank(*word) &&
            ((is_one_of(*word, "#;\\") && !is_alnum(byte_at(s, word, 1))) || starts_setting(s, at, false) ||
             (in_shell && (is_one_of(*word, "/-&|") || at[-1] == ';' || has_byte(word_at(s, word), '_') ||
                           is_program(word_at(s, word))))))
            break;
        end = is_blank(*at) ? end : at + 1;
    }
    return end_of(trim_end(between(t->value, end), ",;"));
}

/* ["a", "b"] */
static const char *scan_list(struct scan *s, const char *at, enum name_kind kind)
{
    while (is_quote(byte_at(s, at, 0))) {
        struct argument item = read_argument(s, at, horizon(s, at), 0);

        if (!is_secret_value(item.text, kind))
            break;
        at = skip(s, mask_argument(s, at, 0), ", ");
    }
    return at;
}

/* Past a YAML anchor or tag, a type's name, and the marks that some languages put before a quote. */
static const char *after_decoration(const struct scan *s, const struct statement *t)
{
    const char *at = t->value, *next = skip_blanks(s, end_of(field_at(s, at)));
    struct bytes field = field_at(s, at);

    if (*t->sign == ':' && next < s->line_end && field.length > 1 &&
        ((*at == '&' && made_of(between(at + 1, end_of(field)), is_alnum, "_-")) || starts_with(field, "!!") ||
         listed("!unsafe", field)))
        return next;
    if (*t->sign == ':' && listed("str string", field) && byte_at(s, next, 0) == '=')
        return skip_blanks(s, next + 1);
    if (starts_with(field, "<<\"") || (is_one_of(*at, "bru") && is_quote(byte_at(s, at, 1))))
        return at + 1 + (*at == '<');
    return at;
}

/* ${DB_PASSWORD:-fallback} holds a secret in its fallback alone. */
static const char *scan_fallback(struct scan *s, const char *at, enum name_kind kind)
{
    const char *from = at + (byte_at(s, at, 0) == ':'), *end = memchr(at, '}', ahead(s, at).length);

    if (!end || from == end || is_one_of(*from, "?+#%/") || (from == at && !is_one_of(*from, "-=")))
        return NULL;
    from += is_one_of(*from, "-=");
    if (*from != '$' && is_secret_value(between(from, end), kind))
        mask(s, between(from, end));
    return NULL;
}

static const char *scan_assignment(struct scan *s, struct statement *t)
{
    char quote = quote_at(s, t->value);
    bool is_colon = *t->sign == ':' && t->sign[1] != '=';

    if (ends_statement(s, t->value) && (t->value == s->line_end || is_blank(byte_at(s, t->value, 1)))) {
        if (t->name.data == s->statement + is_quote(*s->statement) && !s->in_comment)
            block_open(s, BLOCK_VALUE, s->statement, t->kind);
        return NULL;
    }
    /* The end of a prompt's text, or an empty value before the next setting. */
    if ((*t->value == quote && !is_alnum(byte_at(s, t->value, 1))) || *t->value == t->list_mark ||
        (!is_colon && !t->leads && is_blank(t->value[-1]) && !is_blank(t->sign_at[-1]) &&
         !is_quote(*t->value) &&
         (starts_setting(s, t->value - 1, true) || texture_of(field_at(s, t->value)) != TEXTURE_RANDOM)))
        return NULL;
    t->value = after_decoration(s, t);
    if (block_opens_at(s, t->value, t->name.data, t->kind))
        return NULL;
    if (t->kind >= NAME_AUTHORIZATION)
        return scan_header(s, t->value, t->kind);
    if (*t->value == '[' && is_quote(byte_at(s, skip_blanks(s, t->value + 1), 0)))
        return scan_list(s, skip_blanks(s, t->value + 1), t->kind);
    /* A map, or a YAML alias. */
    if ((*t->value == '{' && is_one_of(byte_at(s, t->value, 1), " \"'\n")) ||
        (is_colon && *t->value == '*' && texture_of(word_at(s, t->value + 1)) != TEXTURE_RANDOM &&
         ends_statement(s, end_of(word_at(s, t->value + 1)))))
        return NULL;

    struct argument value = read_argument(s, t->value, horizon(s, t->value), t->list_mark);
    bool has_blanks = !value.quoted && t->kind != NAME_KEY &&
                      (t->leads || t->list_mark == ';' || (quote && t->name.data[-1] == quote && !is_colon));
    if (!value.quoted && (starts_with(ahead(s, t->value), "!") && is_placeholder(ahead(s, t->value))))
        return NULL;
    if (!is_secret(s, t, value) || (!value.quoted && is_prose(s, t)) ||
        (!value.quoted && text_in(t->sign, WORDS("==", "!="))))
        return NULL;
    value = read_argument(s, t->value, s->line_end, t->list_mark);
    if (has_blanks && (t->leads ? !t->list_mark && !is_one_of(*value.next, ";,") : true))
        value.next = phrase_end(s, t, value.next, quote);
    mask(s, value.quoted ? value.text : between(t->value, value.next));
    return value.next;
}

/* --password VALUE */
static const char *scan_flag_value(struct scan *s, struct statement *t)
{
    const char *after = skip(s, end_of(t->name), "\"',");

    t->value = next_argument(s, end_of(t->name));
    if (after == s->line_end || (t->value && *t->value == '\\' && t->value + 1 == s->line_end))
        block_open(s, BLOCK_ARGUMENT, t->name.data, t->kind);
    if (!t->value)
        return NULL;
    struct argument value = read_argument(s, t->value, horizon(s, t->value), 0);
    if (!is_secret(s, t, value) || is_flag(value.text) || is_one_of(*t->value, "|") ||
        (!value.quoted && is_sentence_word(without_punctuation(value.text))) ||
        (made_of(value.text, is_upper, "_") && name_kind(value.text) != NAME_PLAIN))
        return NULL;
    return mask_argument(s, t->value, 0);
}

/* As a package manager prints it after a name such as base-passwd. */
static bool is_version(struct bytes text)
{
    size_t number = run_length(text, is_digit, ":");

    return number && number + 1 < text.length && text.data[number] == '.' && is_digit(text.data[number + 1]);
}

/* "requirepass VALUE", and the same within a line: "SetEnv DB_PASSWORD VALUE", "login me password VALUE". */
static bool is_directive(const struct scan *s, const struct statement *t, struct argument value)
{
    struct bytes bare = value.quoted ? value.text : without_punctuation(value.text);
    enum texture texture = is_mixed(bare) ? TEXTURE_RANDOM : texture_of(bare);
    bool is_last = ends_statement(s, value.next), is_everyday = is_everyday_word(t);

    if (t->kind == NAME_KEY)
        return (t->leads || !is_everyday || listed(setters, s->previous)) && is_last &&
               is_secret_value(bare, NAME_KEY);
    if (value.quoted)
        return t->leads || t->kind == NAME_PASSWORD || !is_everyday || texture == TEXTURE_RANDOM ||
               (is_last && *value.next == ';');
    if (!bare.length || is_sentence_word(bare) || end_of(value.text)[-1] == ':' || is_flag(value.text) ||
        !is_secret_value(bare, t->kind) || (!t->leads && (is_version(bare) || has_byte(bare, '\\'))))
        return false;
    if (texture == TEXTURE_RANDOM)
        return (t->leads && is_last && !s->in_comment) || !is_everyday ||
               ((is_mixed(bare) || bare.length >= (t->kind == NAME_PASSWORD ? 5 : 12)) &&
                !starts_setting(s, t->value - 1, false));
    if (is_everyday && (s->in_comment || is_upper(*t->name.data)) && texture == TEXTURE_WORD &&
        (is_upper(*bare.data) || s->in_comment))
        return false;
    if (t->leads && is_last)
        return true;
    if (s->in_comment && is_everyday)
        return false;
    if (listed(setters, word_at(s, s->statement)) &&
        is_blank(byte_at(s, end_of(word_at(s, s->statement)), 0)) && (is_lower(*s->statement) || !is_everyday))
        return is_last || t->kind == NAME_PASSWORD;
    if (!is_everyday)
        return is_last && !s->in_comment && (s->previous.data == s->statement || texture != TEXTURE_WORD);
    /* "hunter2" is no word of a sentence. */
    return t->kind == NAME_PASSWORD && texture == TEXTURE_IDENTIFIER && bare.length >= 6 &&
           made_of(bare, is_alnum, "!");
}

static const char *scan_directive(struct scan *s, struct statement *t)
{
    if (t->kind >= NAME_AUTHORIZATION &&
        (is_quote(*t->value) || (s->previous.data == s->statement && has_byte(s->previous, '_')) ||
         listed("set-header add-header header_up", s->previous)))
        return scan_header(s, t->value, t->kind);
    if (t->kind >= NAME_AUTHORIZATION)
        return NULL;
    struct argument value = read_argument(s, t->value, horizon(s, t->value), 0);
    return is_secret(s, t, value) && is_directive(s, t, value) ? mask_argument(s, t->value, 0) : NULL;
}

/* define('DB_PASSWORD', 'VALUE'), and Erlang's {password, "VALUE"} */
static const char *scan_call(struct scan *s, struct statement *t, const char *comma)
{
    const char *before = t->name.data;

    while (t->name.data - before < 8 && is_one_of(byte_at(s, before, -1), " \t\\\"'"))
        before--;
    before -= byte_at(s, before, -1) == '$' && listed(setters, s->previous);
    bool is_call =
        byte_at(s, before, -1) == '(' && is_alnum(byte_at(s, before, -2 - (byte_at(s, before, -2) == ' ')));
    /* Over several lines, the bracket ends the line before. */
    is_call |= t->name.data == s->statement + 1 && s->line - s->text > 2 && memchr(s->line - 3, '(', 2);
    if (!is_call && !(byte_at(s, before, -1) == '{' && before == t->name.data))
        return NULL;
    t->value = skip(s, comma + 1, " \t<");
    if (t->value == s->line_end && before < t->name.data)
        block_open(s, BLOCK_ARGUMENT, t->name.data, t->kind);
    if (!is_quote(byte_at(s, t->value, byte_at(s, t->value, 0) == '\\')))
        return NULL;
    if (t->kind >= NAME_AUTHORIZATION)
        return scan_header(s, t->value, t->kind);
    struct argument value = read_argument(s, t->value, horizon(s, t->value), 0);
    /* In SQL, VALUES ('password', 'user') lists names. */
    return is_secret(s, t, value) && !is_sentence_word(value.text) ? mask_argument(s, t->value, 0) : NULL;
}

/* A proxy's test of a header: "hdr(X-Api-Key) -m str VALUE", "%{HTTP:X-Token} !^VALUE$" */
static const char *scan_header_test(struct scan *s, const char *at)
{
    at = skip_blanks(s, at);
    while (byte_at(s, at, 0) == '-' && at - end_of(s->previous) < LOOK_AHEAD) {
        struct bytes flag = field_at(s, at);

        at = skip_blanks(s, end_of(listed("-m", flag) ? field_at(s, skip_blanks(s, end_of(flag))) : flag));
    }
    struct bytes value = trim_end(field_at(s, skip(s, at, "!^=~ \"'")), "$\"'");
    if (!is_secret_value(value, NAME_KEY))
        return NULL;
    mask(s, value);
    return end_of(value);
}

static const char *find_sign(const struct scan *s, const char *at)
{
    for (const char *const *sign = signs; *sign; sign++)
        if (starts_with(rest_of_line(s, at), *sign))
            return *sign;
    return NULL;
}

/* A colon with no blank after it also parts the fields of a path, an ARN or a host and its port. */
static enum name_kind kind_at_colon(const struct scan *s, const struct statement *t, const char *colon)
{
    bool is_tight = colon == end_of(t->name) && !is_one_of(byte_at(s, colon, 1), " \t\n\"'");
    char before = byte_at(s, t->name.data, -1);

    if (is_tight &&
        ((byte_at(s, colon, 1) == ':' && t->sign[1] != ':') || before == ':' || is_name(t, "passwd")))
        return NAME_PLAIN;
    /* A test's verdict. */
    if (bytes_equal(t->name, bytes_of("PASS")))
        return NAME_KEY;
    return t->kind;
}

const char *scan_statement(struct scan *s, struct bytes name, enum name_kind kind)
{
    const char before = byte_at(s, name.data, -1), *end = end_of(name);
    const char *after = skip_blanks(s, skip(s, end, "\\\"']}"));
    struct statement t = {name, kind, find_sign(s, after), after,
                          .leads = name.data == s->statement && *name.data != '-'};

    t.list_mark = (char)(before == '?' ? '&' : is_one_of(before, ",;&") && !t.leads ? before : 0);
    pair_note_name(s, name, kind);
    if (before == '{' && byte_at(s, name.data, -2) == '$' && *end != '}')
        return scan_fallback(s, end, kind);
    if (is_element_name(s, name) && is_one_of(byte_at(s, end, 0), "> "))
        return scan_element(s, end, kind);
    if (is_one_of(before, "(:") && is_one_of(byte_at(s, end, 0), ")}") &&
        listed("hdr req.hdr HTTP", s->previous))
        return scan_header_test(s, end + 1);
    if (t.sign) {
        /* The last part of a path, as in "/etc/passwd: No such file", names no value. */
        if (before == '/' && *after == ':' && !is_blank(byte_at(s, name.data, -2)))
            return NULL;
        t.kind = *after == ':' && t.sign[1] != '=' ? kind_at_colon(s, &t, after) : kind;
        t.value = skip_blanks(s, after + strlen(t.sign));
        return t.kind == NAME_PLAIN ? NULL : scan_assignment(s, &t);
    }
    if (*name.data == '-')
        return kind < NAME_AUTHORIZATION ? scan_flag_value(s, &t) : NULL;
    if (byte_at(s, after, 0) == ',')
        return scan_call(s, &t, after);
    /* SQL's PASSWORD('VALUE'), and setPassword("VALUE") */
    if (kind == NAME_PASSWORD && byte_at(s, end, 0) == '(' && is_quote(byte_at(s, end, 1))) {
        struct bytes value = read_argument(s, end + 1, horizon(s, end), 0).text;

        return !has_byte(value, ' ') && is_secret_value(value, kind) ? mask_argument(s, end + 1, 0) : NULL;
    }
    /* Neither the last part of a path, nor a variable that is being read. */
    if (before == '/' || before == '{' || (before == '$' && !listed(setters, s->previous)))
        return NULL;
    if (is_quote(before) && byte_at(s, end, 0) == before && s->previous.data == s->statement)
        end++;
    t.value = skip_blanks(s, end);
    return t.value > end && t.value < s->line_end ? scan_directive(s, &t) : NULL;
}
