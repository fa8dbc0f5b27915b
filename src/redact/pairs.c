/* A name and its value as two parts side by side: XML elements and attributes, and name/value maps. */
#include "redact/scan.h"

/* A secret's name is the value of one of these, and the secret the value of one of those. */
static const char labels[] = "name key id variable env-entry-name param-name ParameterKey";
static const char carriers[] = "value default string val env-entry-value param-value ParameterValue";

#define LINES_APART 5

void sieve_pairs(struct sieve *sieve)
{
    sieve_add_words(sieve, labels);
    sieve_add_words(sieve, carriers);
}

bool is_element_name(const struct scan *s, struct bytes name)
{
    bool has_namespace = byte_at(s, name.data, -1) == ':' && end_of(s->previous) == name.data - 1;

    return byte_at(s, has_namespace ? s->previous.data : name.data, -1) == '<';
}

const char *scan_element(struct scan *s, const char *at, enum name_kind kind)
{
    const char *from = memchr(at, '>', ahead(s, at).length), *closer = "</";

    if (!from || from[-1] == '/')
        return NULL;
    from = skip_blanks(s, from + 1);
    if (from == s->line_end) {
        const char *end = memchr(from, '<', MIN((size_t)(s->end - from), 16 * KIB));

        if (end && end + 1 < s->end && end[1] == '/' && kind != NAME_KEY)
            s->block = (struct block){BLOCK_QUOTED, kind, .end = end};
        return NULL;
    }
    if (starts_with(rest_of_line(s, from), "<![CDATA[")) {
        from += strlen("<![CDATA[");
        closer = "]]>";
    } else if (*from == '<') {
        /* <password><value>x</value></password> */
        s->pair = (struct pair){kind, 1};
        return NULL;
    }
    /* With no end tag, it is a placeholder in a line of usage. A longer value is one run of characters. */
    const char *end = memmem(from, ahead(s, from).length, closer, strlen(closer));
    if (!end && made_of(ahead(s, from), is_alnum, "+/=_.-") && horizon(s, from) < s->line_end)
        return mask_argument(s, from, 0);
    if (!end || !is_secret_value(trim_end(between(from, end), " \t"), kind))
        return NULL;
    mask(s, trim_end(between(from, end), " \t"));
    return end;
}

void pair_note_name(struct scan *s, struct bytes name, enum name_kind kind)
{
    const char *after = skip(s, end_of(name), "\\\"'");

    if (!listed(labels, s->previous) || name.data - end_of(s->previous) > 8 ||
        !made_of(between(end_of(s->previous), name.data), NULL, "\\\"'=:> ") ||
        (end_of(s->previous) + 1 == name.data && name.data[-1] == ' '))
        return;
    kind = MIN(kind, NAME_PASSWORD);
    if (s->pair.early_value.data && is_secret_value(s->pair.early_value, kind))
        mask(s, s->pair.early_value);
    s->pair = (struct pair){kind, LINES_APART};
    /* <entry key="password">x</entry> */
    if (after > end_of(name) && byte_at(s, after, 0) == '>')
        scan_element(s, after, kind);
}

/* The first of its item: it follows the start of a tag, of a map or of a list's item. */
static bool starts_item(const struct scan *s, struct bytes word)
{
    const char *at = word.data - is_quote(byte_at(s, word.data, -1));

    at -= byte_at(s, at, -1) == ' ';
    return is_one_of(byte_at(s, at, -1), "{-") ||
           (s->previous.length && byte_at(s, s->previous.data, -1) == '<');
}

void scan_pair(struct scan *s, struct bytes word)
{
    const char *sign = skip_blanks(s, skip(s, end_of(word), "\\\"'"));
    bool is_element = is_element_name(s, word);

    if (!is_element && !is_one_of(byte_at(s, sign, 0), ":="))
        return;
    if (s->pair.name != NAME_PLAIN && listed(labels, word))
        s->pair = (struct pair){0};
    if ((s->pair.name == NAME_PLAIN && (is_element || !starts_item(s, word))) || !listed(carriers, word))
        return;
    const char *at = skip(s, sign, ":=> \t");
    enum name_kind kind = is_element || !starts_item(s, word) ? s->pair.name : NAME_PLAIN;
    struct argument value = read_argument(s, at, horizon(s, at), 0);

    s->pair = (struct pair){0};
    /* In YAML, the rest of the line. */
    if (!value.quoted && word.data == s->statement && !ends_statement(s, value.next))
        value.text = ahead(s, at);
    if (is_element)
        scan_element(s, end_of(word), kind);
    else if (kind == NAME_PLAIN)
        s->pair = (struct pair){.lines_left = word.data == s->statement ? 2 : 1, .early_value = value.text};
    else if (at < s->line_end && !block_opens_at(s, at, word.data, kind) && is_secret_value(value.text, kind))
        mask_long(s, value.text);
}
