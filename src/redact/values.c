#include "redact/values.h"

/* Whole values that choose a behaviour, a type, an architecture or a method. */
static const char settings[] =
    "yes no true false on off none null nil ~ x n/a ask auto always never enabled disabled enable disable "
    "required requisite sufficient optional prompt interactive stdin empty unset undefined hidden redacted "
    "masked "
    "filtered censored omit not_logging_password not_logging_parameter value_specified_in_no_log_parameter "
    "read write include on_create string str bool boolean int integer bytes all any amd64 arm64 i386 armhf "
    "md5 sha1 sha256 sha512 scram-sha-1 scram-sha-256 bcrypt yescrypt argon2 argon2id pbkdf2 crypt";

/* A reference starts with the first mark and holds the second. */
static const char *const references[][2] = {
    {"${", "}"},
    {"$(", ""},
    {"{{", ""},
    {"{%", ""},
    {"<%", ""},
    {"%(", ")"},
    {"%{", "}"},
    {"#{", "}"},
    {"((", "))"},
    {"$__", "{"},
    {"$ENV{", "}"},
    {"@{", "}"},
    {"ENC[", ","},
    {"ENC(", ")"},
    {"!secret ", ""},
    {"!vault", ""},
    {"!env", ""},
    {"!include", ""},
    {"!Ref ", ""},
    {"!Sub ", ""},
    {"!GetAtt ", ""},
    {"env:", ""},
    {"file:", ""},
    {"vault:", ""},
    {"exec:", ""},
    {"cmd:", ""},
    {"pkcs11:", ""},
    {"ref+", "://"},
    {"arn:", ":"},
    {"$env:", ""},
    {"os.environ", ""},
    {"ENV[", "]"},
    {"$_", "["},
    {"{env.", "}"},
    {"{file.", "}"},
    {"{$", "}"},
    {"%env(", ")"},
    {"$ANSIBLE_VAULT", ""},
    {"-----BEGIN", ""},
    /* PAM's controls */
    {"[success=", ""},
    {"[default=", ""},
};

static const char *const brackets[] = {"<>", "[]", "()", "{}", "%%", "@@", "__", "``"};

static const char top_folders[] =
    "etc var usr run opt srv home root tmp dev proc sys mnt media boot lib bin sbin "
    "data app config certs secrets path vault nix snap";

static const char file_endings[] = "key pem crt cer der pub p12 pfx jks keytab gpg asc txt json yml yaml conf "
                                   "cnf cfg ini env db so sh php py bin sql log gz tgz zip xml toml list file";

static const char objects[] = "self this var local data module config settings process os args options opts "
                              "params request env secrets vault item";

static const char variables[] = "user username name value val var input arg line reply answer file new old tmp";

static bool holds(struct bytes text, const char *part)
{
    return memmem(text.data, text.length, part, strlen(part));
}

/* "$password", "$DB_PASS" and "$1" are variables. "$ecret" and "$Xk29fj" are passwords. */
static bool is_variable(struct bytes value)
{
    struct bytes name = {value.data + 1, run_length(between(value.data + 1, end_of(value)), is_alnum, "_")};
    struct bytes rest = between(end_of(name), end_of(value));

    if (*value.data != '$' || !name.length)
        return false;
    if (rest.length && !(is_one_of(*rest.data, " /:$[{-.\"") && texture_of(name) != TEXTURE_RANDOM))
        return false;
    if (rest.length && is_one_of(*rest.data, "/:[") && (*rest.data != ':' || starts_with(rest, "::")))
        return true;
    if (name.length == 1)
        return !rest.length || *rest.data != '$';
    return name_kind(name) != NAME_PLAIN || listed(variables, name) ||
           (made_of(name, is_upper, "_") && name.length < 5) ||
           (texture_of(name) != TEXTURE_RANDOM && (has_byte(name, '_') || made_of(name, is_upper, DIGITS)));
}

static bool is_bracketed(struct bytes value)
{
    for (size_t i = 0; value.length > 2 && i < COUNT(brackets); i++)
        if (*value.data == brackets[i][0] && end_of(value)[-1] == brackets[i][1]) {
            struct bytes inner = {value.data + 1, value.length - 2};

            return texture_of(inner) != TEXTURE_RANDOM || (*value.data == '`' && has_byte(inner, ' '));
        }
    return false;
}

/* Its second mark comes last, or what it starts with is followed by words. */
static bool is_reference(struct bytes value)
{
    for (size_t i = 0; i < COUNT(references); i++) {
        const char *start = references[i][0], *mark = references[i][1];

        if (!starts_with(value, start) || !holds(value, mark))
            continue;
        struct bytes rest = between(value.data + strlen(start), end_of(value));
        struct bytes first = {rest.data, run_length(rest, is_alnum, "_")};
        /* Two marks may start a random password too. */
        if (strlen(start) > 2 || is_one_of(end_of(value)[-1], "})>") || !rest.length || has_byte(value, ' ') ||
            (first.length > 2 && texture_of(first) != TEXTURE_RANDOM))
            return true;
    }
    return false;
}

bool is_placeholder(struct bytes value)
{
    return !value.length || (value.length < 3 && !is_alnum(*value.data) && !is_digit(end_of(value)[-1])) ||
           made_of(value, NULL, "*xX.#-_?!\\\"' ") || starts_with(value, "[REDACTED]") || is_variable(value) ||
           is_bracketed(value) || is_reference(value);
}

static bool is_path(struct bytes value)
{
    size_t slash = run_length(value, NULL, ".~@<");
    const char *dot = memrchr(value.data, '.', value.length);

    if (value.length > 3 && (starts_with(value, "%d/") || starts_with(value, "%h/") ||
                             (is_upper(*value.data) && value.data[1] == ':' && value.data[2] == '\\')))
        return true;
    if (slash < value.length && value.data[slash] == '/') {
        struct bytes rest = between(value.data + slash + 1, end_of(value));
        struct bytes top = {rest.data, run_length(rest, is_alnum, "")};

        /* One base64 secret in 64 starts with a slash. */
        return (listed(top_folders, top) && (top.length == rest.length || *end_of(top) == '/')) ||
               (texture_of(rest) != TEXTURE_RANDOM && (slash || has_byte(rest, '/')));
    }
    return dot && listed(file_endings, between(dot + 1, end_of(value))) && made_of(value, is_alnum, "._-/$");
}

/* Credentials within it are found by the rule for URLs. */
static bool is_url(struct bytes value)
{
    size_t scheme = run_length(value, is_lower, "+");

    return scheme > 1 && starts_with(between(value.data + scheme, end_of(value)), "://");
}

bool is_expression(struct bytes value)
{
    struct bytes first = {value.data, run_length(value, is_alnum, "_")};
    struct bytes head = {value.data, run_length(value, is_alnum, "_.:")};
    char next = (char)(head.length < value.length ? *end_of(head) : 0);

    if (next == '(' && head.length + 1 < value.length && is_quote(end_of(head)[1]))
        return true;
    if (first.length < 2 || texture_of(head) == TEXTURE_RANDOM)
        return false;
    if (next == '(' || next == '[')
        return head.length + 1 == value.length || is_one_of(end_of(head)[1], "'\")$") ||
               (head.length > 3 && is_one_of(end_of(value)[-1], ")]"));
    return first.length + 1 < head.length && *end_of(first) == '.' && listed(objects, first);
}

bool is_secret_value(struct bytes value, enum name_kind kind)
{
    if (kind == NAME_KEY && starts_with(value, "base64:"))
        kind = NAME_TOKEN;
    if (kind == NAME_PLAIN || (kind == NAME_KEY && (value.length < 5 || has_byte(value, ' ') ||
                                                    (texture_of(value) != TEXTURE_RANDOM && !is_mixed(value)))))
        return false;
    /* A fingerprint, or the id of a public key. */
    if (kind == NAME_KEY && (starts_with(value, "SHA256:") || starts_with(value, "MD5:") ||
                             (starts_with(value, "0x") && value.length <= 18) || is_one_of(*value.data, "^\\")))
        return false;
    return !(value.length < 3 && made_of(value, is_digit, "-")) && !is_placeholder(value) &&
           !listed(settings, value) && !is_path(value) && !is_url(value);
}
