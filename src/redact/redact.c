/* One pass over the text, so that no input can make it slow. */
#include "redact/redact.h"

struct scan {
    struct arena *arena;
    const char *text, *end;
    const char *line, *line_end; /* the end is before any CR LF */
    const char *first_word;
    struct spans spans;
    bool in_key_block;
    long block_indent; /* of the YAML key whose value is the lines below it; -1 outside one */
};

static void mask(struct scan *s, const char *from, const char *to)
{
    if (to > from)
        *PUSH(s->arena, &s->spans) = (struct span){(size_t)(from - s->text), (size_t)(to - from)};
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '-' || byte == '.';
}

static const char *skip(const struct scan *s, const char *at, const char *set)
{
    while (at < s->line_end && is_one_of(*at, set))
        at++;
    return at;
}

static const char *until(const struct scan *s, const char *at, const char *set)
{
    while (at < s->line_end && !is_one_of(*at, set))
        at++;
    return at;
}

static bool has_at(const struct scan *s, const char *at, const char *word)
{
    return (size_t)(s->line_end - at) >= strlen(word) && strncasecmp(at, word, strlen(word)) == 0;
}

static inline bool ends_in(struct bytes name, const char *ending)
{
    size_t length = strlen(ending);

    return name.length >= length && (name.data[name.length - 1] | ' ') == (ending[length - 1] | ' ') &&
           strncasecmp(name.data + name.length - length, ending, length) == 0;
}

static bool is_word(struct bytes name, const char *const words[])
{
    for (; *words; words++)
        if (name.length == strlen(*words) && ends_in(name, *words))
            return true;
    return false;
}

bool redact_is_secret_name(struct bytes name)
{
    static const struct bytes endings[] = {
        LITERAL("password"),     LITERAL("passwd"),        LITERAL("passphrase"),    LITERAL("secret"),
        LITERAL("token"),        LITERAL("apikey"),        LITERAL("accesskey"),     LITERAL("secretkey"),
        LITERAL("privatekey"),   LITERAL("presharedkey"),  LITERAL("authkey"),       LITERAL("licensekey"),
        LITERAL("masterkey"),    LITERAL("encryptionkey"), LITERAL("signingkey"),    LITERAL("secretkeybase"),
        LITERAL("credential"),   LITERAL("requirepass"),   LITERAL("masterauth"),    LITERAL("bindpw"),
        LITERAL("rootpw"),       LITERAL("authtok"),       LITERAL("authorization"), LITERAL("clientkeydata"),
        LITERAL("passwordhash"), LITERAL("authpass"),      LITERAL("dbpass"),        LITERAL("rocommunity"),
        LITERAL("rwcommunity"),
    };
    static const char *const last_words[] = {"pass", "pwd", "psk", "pw"};
    char tail[16] = "", *end = tail + sizeof tail, *start = end;

    if (name.length < 3 || is_word(name, WORDS("NOPASSWD", "OLDPWD")) ||
        (name.length == 3 && !strncmp(name.data, "PWD", 3)))
        return false;
    for (size_t at = name.length; at && start > tail; at--)
        if (isalnum((unsigned char)name.data[at - 1]))
            *--start = (char)tolower((unsigned char)name.data[at - 1]);
    /* Every word of every result comes here, so the last letter is compared first. */
    for (const struct bytes *ending = endings; ending < endings + COUNT(endings); ending++)
        if (end[-1] == ending->data[ending->length - 1] &&
            memcmp(end - ending->length, ending->data, ending->length) == 0)
            return true;
    /* These count only as a word of their own: DB_PASS is a secret, and "bypass" is none. */
    for (size_t i = 0; i < COUNT(last_words); i++)
        if (ends_in(name, last_words[i]) &&
            (name.length == strlen(last_words[i]) ||
             is_one_of(name.data[name.length - strlen(last_words[i]) - 1], "_-.")))
            return !ends_in(name, "proxy_pass") && !ends_in(name, "cgi_pass") && !ends_in(name, "wsgi_pass") &&
                   !ends_in(name, "grpc_pass");
    return name.length > 4 && strncmp(name.data + name.length - 4, "_KEY", 4) == 0;
}

/* Switches, and what PAM and nsswitch.conf put after the words password and passwd. */
static bool is_harmless(const struct scan *s, const char *value, const char *end)
{
    static const char *const whole[] = {"yes",  "no",   "true", "false", "on",     "off",
                                        "none", "null", "ask",  "x",     REDACTED, NULL};
    static const char *const first[] = {"required", "requisite", "sufficient", "optional", "include",
                                        "substack", "files",     "compat",     "sss",      NULL};
    const char *blank = value;

    while (blank < end && !is_one_of(*blank, " \t"))
        blank++;
    return is_word((struct bytes){value, (size_t)(end - value)}, whole) || has_at(s, value, "[success=") ||
           has_at(s, value, "[default=") || is_word((struct bytes){value, (size_t)(blank - value)}, first);
}

static const char *quoted_end(const struct scan *s, const char *value, char quote, bool quote_is_escaped)
{
    for (; value < s->line_end && *value != quote; value++)
        if (*value == '\\' && value + 1 < s->line_end) {
            if (quote_is_escaped && value[1] == quote)
                break;
            value++;
        }
    return value;
}

/* Where the value of the name that ends at `at` starts, or NULL when what follows is no assignment. */
static const char *value_start(const struct scan *s, const char *name, const char *at)
{
    const char *next = skip(s, skip(s, at, "\\\"']"), " \t");

    if (next < s->line_end && is_one_of(*next, "=:"))
        return skip(s, skip(s, next, "=:>"), " \t");
    /* <password>x</password>, and define('DB_PASSWORD', 'x') */
    if (name > s->line && at < s->line_end &&
        ((name[-1] == '<' && *at == '>') ||
         (name - 1 > s->line && name[-2] == '(' && next < s->line_end && *next == ',')))
        return skip(s, next + 1, " ");
    if (next == at || !is_one_of(*at, " \t") || next == s->line_end)
        return NULL;
    if (*name == '-' && name[1] == '-')
        return *next == '-' ? NULL : next;
    /* A directive has one value. More words make a sentence, as in "password changed for root". */
    bool quoted = is_one_of(*next, "\"'");
    bool alone =
        name == s->first_word && (quoted || has_at(s, name, "rocommunity") || has_at(s, name, "rwcommunity") ||
                                  skip(s, until(s, next, " \t"), " \t") == until(s, next, "#"));
    return alone || (quoted && has_at(s, name, "password")) ? next : NULL;
}

static const char *scan_assignment(struct scan *s, const char *name, const char *name_end)
{
    const char *value = value_start(s, name, name_end), *end;

    if (!value || value == s->line_end)
        return NULL;
    bool escaped = *value == '\\' && value + 1 < s->line_end && value[1] == '"';
    if (is_one_of(value[escaped], "\"'")) {
        value += escaped + 1;
        end = quoted_end(s, value, value[-1], escaped);
    } else if (is_one_of(*value, "|>") && skip(s, value, "|>+- ") == s->line_end) {
        s->block_indent = name - s->line;
        return s->line_end;
    } else if (is_one_of(*value, "{[(") && skip(s, value + 1, " ") == s->line_end) {
        return NULL;
    } else {
        bool whole_line =
            name == s->first_word && *name != '-' && (name == s->line || !is_one_of(name[-1], "<\"'"));

        for (const char *const *scheme = WORDS("Bearer ", "Basic ", "Token "); *scheme; scheme++)
            value += has_at(s, value, *scheme) ? strlen(*scheme) : 0;
        end = whole_line ? s->line_end : until(s, value, name > s->line && name[-1] == '<' ? "<" : " \t&\"'");
        while (end > value && is_one_of(end[-1], " \t,;"))
            end--;
    }
    if (!is_harmless(s, value, end))
        mask(s, value, end);
    return MAX(end, value);
}

/* scheme://user:password@host */
static const char *scan_url(struct scan *s, const char *at)
{
    const char *authority = at + 3, *end = until(s, authority, " \t/\"'<>");
    const char *last_at = memrchr(authority, '@', (size_t)(end - authority));
    const char *colon = last_at ? memchr(authority, ':', (size_t)(last_at - authority)) : NULL;

    if (colon)
        mask(s, colon + 1, last_at);
    return colon ? last_at : authority;
}

static const char *scan_password_hash(struct scan *s, const char *at)
{
    for (const char *const *kind =
             WORDS("$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$7$", "$y$", "$apr1$", "$argon2");
         *kind; kind++) {
        const char *end = has_at(s, at, *kind) ? until(s, at, " \t:\"'") : at;

        if (end - at >= 24) {
            mask(s, at, end);
            return end;
        }
    }
    return at + 1;
}

static bool is_known_token(const char *word, size_t length)
{
    static const char *const prefixes[] = {"ghp_",         "gho_",     "ghu_",     "ghs_",    "github_pat_",
                                           "glpat-",       "xoxb-",    "xoxp-",    "xapp-",   "sk-ant-",
                                           "sk-proj-",     "sk_live_", "rk_live_", "dop_v1_", "hvs.",
                                           "tskey-",       "AIza",     "npm_",     "pypi-Ag", "AGE-SECRET-KEY-",
                                           "grub.pbkdf2.", "eyJ",      "opsgate_"};

    if (length == 20 && (!strncmp(word, "AKIA", 4) || !strncmp(word, "ASIA", 4)))
        return true;
    for (size_t i = 0; length >= 24 && i < COUNT(prefixes); i++)
        if (strncmp(word, prefixes[i], strlen(prefixes[i])) == 0)
            return (*word != 'e' || memchr(word, '.', length)) && (*word != 'n' || length == 40) &&
                   (*word != 'o' || length == 72);
    return false;
}

static const char *scan_word(struct scan *s, const char *word)
{
    const char *end = word, *after;

    while (end < s->line_end && is_name_byte(*end))
        end++;
    struct bytes name = {word, (size_t)(end - word)};
    if (is_known_token(word, name.length)) {
        mask(s, word, end);
        return end;
    }
    if (name.length == 6 && has_at(s, word, "Bearer ") && (after = until(s, end + 1, " \t\"',")) - end > 16) {
        mask(s, end + 1, after);
        return after;
    }
    /* The last part of a path, as in "/etc/passwd: No such file", names no value. */
    bool in_path = word > s->line && word[-1] == '/' && end < s->line_end && *end == ':';
    return !in_path && redact_is_secret_name(name) && (after = scan_assignment(s, word, end)) ? after : end;
}

static const char *find(const struct scan *s, const char *from, const char *word)
{
    return memmem(from, (size_t)(s->line_end - from), word, strlen(word));
}

static const char *scan_key_header(struct scan *s, const char *at)
{
    const char *close = memmem(at + 10, MIN((size_t)(s->line_end - at - 10), 60), "-----", 5);

    if (!close || !memmem(at, (size_t)(close - at), "PRIVATE KEY", 11))
        return at + 10;
    s->in_key_block = true;
    return close + 5;
}

static const char *scan_key_block(struct scan *s, const char *at)
{
    const char *footer = find(s, at, "-----END");

    mask(s, skip(s, at, " \t"), footer ? footer : s->line_end);
    s->in_key_block = !footer;
    return footer ? footer + 8 : s->line_end;
}

static void scan_line(struct scan *s)
{
    const char *at = skip(s, s->line, " \t");

    if (s->block_indent >= 0 && (at == s->line_end || at - s->line > s->block_indent)) {
        mask(s, at, s->line_end);
        return;
    }
    s->block_indent = -1;
    s->first_word = skip(s, at, "#;+ \t");
    for (const char *const *lead = WORDS("- ", "export "); *lead; lead++)
        s->first_word += has_at(s, s->first_word, *lead) ? strlen(*lead) : 0;
    while (at < s->line_end)
        if (s->in_key_block)
            at = scan_key_block(s, at);
        else if (*at == '-' && has_at(s, at, "-----BEGIN"))
            at = scan_key_header(s, at);
        else if (is_name_byte(*at))
            at = scan_word(s, at);
        else if (*at == ':' && has_at(s, at, "://"))
            at = scan_url(s, at);
        else
            at = *at == '$' ? scan_password_hash(s, at) : at + 1;
}

static struct spans find_in_plain(struct arena *a, struct bytes text)
{
    struct scan s = {a, text.data, text.data + text.length, text.data, .block_indent = -1};

    while (s.line < s.end) {
        const char *newline = memchr(s.line, '\n', (size_t)(s.end - s.line)), *end = newline ? newline : s.end;

        s.line_end = end - (end > s.line && end[-1] == '\r');
        scan_line(&s);
        s.line = newline ? newline + 1 : s.end;
    }
    return s.spans;
}

/* Of the code that colours a terminal's text at `at`; 0 when there is none. */
static size_t colour_length(struct bytes text, size_t at)
{
    size_t end = at + 2;

    if (end >= text.length || text.data[at] != '\033' || text.data[at + 1] != '[')
        return 0;
    while (end < text.length && is_one_of(text.data[end], DIGITS ";:"))
        end++;
    /* grep follows each colour with a K. */
    return end < text.length && is_one_of(text.data[end], "mK") ? end + 1 - at : 0;
}

static size_t after_colours(struct bytes text, size_t at)
{
    for (size_t length; (length = colour_length(text, at));)
        at += length;
    return at;
}

struct bytes without_colours(struct arena *a, struct bytes text)
{
    struct buf plain = {a};

    if (!text.length || !memchr(text.data, '\033', text.length))
        return text;
    for (size_t at = 0; (at = after_colours(text, at)) < text.length; at++)
        buf_char(&plain, text.data[at]);
    return buf_bytes(&plain);
}

/* A colour between a name and its value must not hide the secret, so the search goes without them. */
struct spans redact_find(struct arena *a, struct bytes text)
{
    struct bytes plain = without_colours(a, text);
    struct spans spans = find_in_plain(a, plain);
    size_t at = 0, plain_at = 0;

    if (plain.length == text.length)
        return spans;
    EACH (span, &spans) {
        size_t plain_end = span->at + span->length;

        for (; plain_at < span->at; plain_at++)
            at = after_colours(text, at) + 1;
        span->at = at = after_colours(text, at);
        for (; plain_at < plain_end; plain_at++)
            at = after_colours(text, at) + 1;
        span->length = at - span->at;
    }
    return spans;
}

struct bytes redact_spans(struct arena *a, struct bytes text, const struct spans *spans)
{
    struct buf masked = {a};
    size_t done = 0;

    if (!spans->count)
        return text;
    EACH (span, spans) {
        buf_append(&masked, text.data + done, span->at - done);
        buf_add(&masked, REDACTED);
        done = span->at + span->length;
    }
    buf_append(&masked, text.data + done, text.length - done);
    return buf_bytes(&masked);
}

struct bytes redact(struct arena *a, struct bytes text)
{
    struct spans spans = redact_find(a, text);

    return redact_spans(a, text, &spans);
}

enum treatment { LOOK, MASK, MASK_DIFFS_TOO };

/* True when it holds a secret. */
static bool treat(json_t *value, bool is_secret, enum treatment how)
{
    SCOPED(arena_done) struct arena scratch = {0};
    bool found = false;

    if (json_is_string(value)) {
        struct bytes text = {json_string_value(value), json_string_length(value)};
        struct bytes masked = is_secret && text.length ? bytes_of(REDACTED) : redact(&scratch, text);

        if (masked.data != text.data && how != LOOK)
            json_string_setn_nocheck(value, masked.data, masked.length);
        return masked.data != text.data;
    }
    EACH_ITEM (item, value)
        found |= treat(item, is_secret, how);
    EACH_MEMBER (key, member, value) {
        bool names_secret = redact_is_secret_name(bytes_of(key)),
             is_pin = names_secret && json_is_number(member);

        if (is_pin && how != LOOK)
            put_text(value, key, REDACTED);
        else if (!is_pin && (how == MASK_DIFFS_TOO || !text_is(key, "diff")))
            found |= treat(member, names_secret, how);
        found |= is_pin;
    }
    return found;
}

void redact_json(json_t *value)
{
    treat(value, false, MASK);
}

void redact_json_strictly(json_t *value)
{
    treat(value, false, MASK_DIFFS_TOO);
}

bool redact_json_is_needed(const json_t *value)
{
    return treat((json_t *)value, false, LOOK);
}
