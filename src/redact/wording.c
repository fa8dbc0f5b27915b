#include "redact/wording.h"

/* The letters that commonly follow each letter, in English and in the names of software. */
static const char *const followers['z' - 'a' + 1] = {
    /* a */ "bcdfgiklmnprstuvwxy",
    /* b */ "abeilorsuy",
    /* c */ "acehikloprstuy",
    /* d */ "abdegilmorsuy",
    /* e */ "abcdefghilmnopqrstuvwxy",
    /* f */ "aefilorstuy",
    /* g */ "aeghilnorsu",
    /* h */ "aeimortuy",
    /* i */ "abcdefgklmnoprstvxz",
    /* j */ "aeou",
    /* k */ "aeisu",
    /* l */ "adeilopstuvy",
    /* m */ "abeimopsuy",
    /* n */ "acdefgiklmnopstuvy",
    /* o */ "abcdfgiklmnoprstuvwx",
    /* p */ "adehiloprstuy",
    /* q */ "lu",
    /* r */ "abcdefgiklmnoprstuvy",
    /* s */ "acefhiklmnopqstuwy",
    /* t */ "acefhilmoprstuy",
    /* u */ "abcdefgilmnoprst",
    /* v */ "aeio",
    /* w */ "aehinors",
    /* x */ "ceipt",
    /* y */ "eimnopst",
    /* z */ "aeo",
};

static const char status_words[] =
    "access account already an attempt authentication authorization bad blank cannot can't changed connection "
    "context could couldn't denied deprecated does doesn't empty EOF error expired failed failure forbidden "
    "illegal incorrect insufficient invalid is locked malformed mismatch missing must no not operation ok "
    "permission refused rejected required requires revoked rotated should sorry success timed timeout too "
    "unable unauthorized unavailable unchanged unexpected unknown unrecognized unsupported updated valid was "
    "wrong";

static const char sentence_words[] =
    "a about accepted after again against age aging all also and any are argument as at auth based be because "
    "been before below between but by cache can change changes check checking checks complexity configuration "
    "database did during each encryption entry exists expiration expires expiry field file files flag for "
    "format found from generation given has hash hashes hashing have here history if in information instead "
    "into it its length lifetime list login management manager may method module name needed of on only option "
    "options or out over parameter per please policy prompt protected protection provided quality quick "
    "recovery refresh request reset ring rotation section server service set settings so specified storage "
    "store strength string supplied support that the then they this to type under unless until update used "
    "user using validation value verification via when where which while will with within without would you "
    "your";

bool listed(const char *list, struct bytes word)
{
    for (const char *end; word.length && *list; list = *end ? end + 1 : end) {
        end = strchrnul(list, ' ');
        if ((size_t)(end - list) == word.length && strncasecmp(list, word.data, word.length) == 0)
            return true;
    }
    return false;
}

bool is_status_word(struct bytes word)
{
    return listed(status_words, word);
}

bool is_sentence_word(struct bytes word)
{
    return listed(sentence_words, word) || is_status_word(word);
}

static bool is_separator(char byte)
{
    return is_one_of(byte, "-_./: '") || (unsigned char)byte >= 0x80;
}

/* Whether the byte at `at`, which is not the first, would be a surprise in a name that a person chose. */
static bool is_odd(struct bytes text, size_t at)
{
    char before = text.data[at - 1], byte = text.data[at];
    struct bytes rest = {text.data + at, text.length - at};

    if (is_digit(byte)) {
        size_t digits = is_letter(before) ? run_length(rest, is_digit, "") : 0;

        return digits && digits < rest.length && is_letter(rest.data[digits]);
    }
    if (!is_letter(byte))
        return !is_separator(byte);
    if (!is_letter(before))
        return is_digit(before);
    /* A capital starts a new word in camelCase, and such a word has three letters or more. */
    if (is_lower(before) && is_upper(byte))
        return rest.length < 3 || !is_letter(rest.data[1]) || is_lower(rest.data[1]) != is_lower(rest.data[2]);
    if (at >= 2 && is_upper(text.data[at - 2]) && is_upper(before) && is_lower(byte) &&
        run_length(rest, is_lower, "") < 3)
        return true;
    return !is_one_of(lower(byte), followers[lower(before) - 'a']);
}

enum texture texture_of(struct bytes text)
{
    size_t odd = 0, letters = 0, digits = 0, separators = 0;

    for (size_t at = 0; at < text.length; at++) {
        char byte = text.data[at];

        odd += at ? is_odd(text, at) : !is_alnum(byte) && !is_separator(byte);
        letters += is_letter(byte) || byte == '\'' || (unsigned char)byte >= 0x80;
        digits += is_digit(byte);
        separators += is_separator(byte);
    }
    /* "sha256" and "node01" are names. A longer run of letters and digits with no break in it is seldom one. */
    if ((odd >= 2 && odd * 5 >= text.length) || (letters && digits >= 2 && !separators && text.length >= 11))
        return TEXTURE_RANDOM;
    return letters == text.length ? TEXTURE_WORD : TEXTURE_IDENTIFIER;
}

bool is_mixed(struct bytes text)
{
    bool has_upper = false, has_lower = false, has_digit = false;

    for (const char *at = text.data; at < end_of(text); at++) {
        if (is_one_of(*at, " ,./:_"))
            return false;
        has_upper |= is_upper(*at);
        has_lower |= is_lower(*at);
        has_digit |= is_digit(*at);
    }
    return text.length >= 8 && has_upper && has_lower && has_digit;
}
