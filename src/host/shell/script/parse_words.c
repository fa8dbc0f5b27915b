/* From the text of a word to its parts. */
#include "host/shell/script/parser.h"

#define DEPTH_LIMIT 24
#define LISTED_PARTS_LIMIT 20000
#define RANGE_LIMIT 1000

static bool read_part(struct parser *p, struct token *token, bool quoted);

bool parser_reject(struct parser *p, size_t length, const char *what)
{
    p->fault = arena_printf(p->arena, "`%.*s` is %s", (int)MIN(length, 60), p->at, what);
    return false;
}

bool parser_enter(struct parser *p)
{
    return ++p->depth <= DEPTH_LIMIT || parser_reject(p, 10, "nested too deeply");
}

bool ends_word(char byte)
{
    return !byte || strchr(" \t\n;&|<>()", byte);
}

static void add_text(struct parser *p, struct token *token, const char *text, size_t length, bool quoted)
{
    *PUSH(p->arena, token) = (struct part){PART_TEXT, quoted, arena_strndup(p->arena, text, length)};
}

struct token token_of(struct arena *a, const char *text)
{
    struct token token = {0};

    *PUSH(a, &token) = (struct part){PART_TEXT, true, text};
    return token;
}

const char *token_text(struct arena *a, const struct token *token)
{
    struct buf text = {a};

    EACH (part, token) {
        if (part->kind != PART_TEXT)
            return NULL;
        buf_add(&text, part->text);
    }
    return buf_text(&text);
}

static bool reject_unclosed(struct parser *p, const char *opening, size_t length)
{
    p->at = opening;
    return parser_reject(p, length, "never closed");
}

static bool read_substitution(struct parser *p, struct part *part)
{
    const char *opening = p->at;
    struct node *command = NEW(p->arena, struct node);

    part->kind = PART_COMMAND;
    part->command = command;
    p->at += 2;
    if (!parse_list(p, command))
        return false;
    return *p->at++ == ')' || reject_unclosed(p, opening, 2);
}

static bool read_backquotes(struct parser *p, struct part *part)
{
    size_t length = strcspn(p->at + 1, "`\\");
    const char *after = p->at + length + 2;

    if (p->at[length + 1] != '`')
        return parser_reject(p, length + 2, "a substitution that shells read in different ways (write $(...))");
    p->at = arena_printf(p->arena, "$(%.*s\n)", (int)length, p->at + 1);
    if (!read_substitution(p, part))
        return false;
    if (*p->at)
        return parser_reject(p, 10, "out of place");
    p->at = after;
    return true;
}

bool parse_arithmetic(struct parser *p, struct token *ret)
{
    const char *opening = p->at;
    struct part part = {PART_ARITHMETIC, true};

    p->at += 2;
    for (int open = 0; open || !text_starts(p->at, "))");) {
        open += (*p->at == '(') - (*p->at == ')');
        if (!*p->at || open < 0)
            return reject_unclosed(p, opening, 2);
        if (!read_part(p, &part.inner, true))
            return false;
    }
    p->at += 2;
    *PUSH(p->arena, ret) = part;
    return true;
}

static size_t variable_name_length(const char *at)
{
    return *at && strchr("123456789?#@*", *at) ? 1 : *at == '0' ? 0 : text_name_length(at);
}

static void take_name(struct parser *p, struct part *part)
{
    size_t length = variable_name_length(p->at);

    part->kind = PART_VARIABLE;
    part->text = arena_strndup(p->arena, p->at, length);
    p->at += length;
    if (!text_in(part->text, WORDS("#", "@", "*")))
        return;
    part->counts = *part->text == '#';
    part->all = *part->text == '*' ? '*' : '@';
    part->text = "@";
}

static bool read_modifier(struct parser *p, struct part *part)
{
    for (const char *const *sign = WORDS(":-", ":+", ":?", "-", "+", "##", "#", "%%", "%"); *sign; sign++)
        if (!part->modifier && text_starts(p->at, *sign))
            part->modifier = *sign;
    if (!part->modifier)
        return true;
    /* Quotes around the whole leave a pattern active. */
    bool quoted = part->quoted && !strchr("#%", *part->modifier);
    for (p->at += strlen(part->modifier); *p->at && *p->at != '}';) {
        if (quoted && strchr("'\"", *p->at))
            return parser_reject(p, 1, "a quote that shells read in different ways there");
        if (!read_part(p, &part->inner, quoted))
            return false;
    }
    return true;
}

static bool read_braced_variable(struct parser *p, struct part *part)
{
    const char *opening = p->at;
    bool counts = p->at[2] == '#' && text_name_length(p->at + 3);

    p->at += 2 + counts;
    take_name(p, part);
    part->counts |= counts;
    if (text_starts(p->at, "[@]") || text_starts(p->at, "[*]")) {
        part->all = p->at[1];
        p->at += 3;
    }
    if (!part->counts && !part->all && !read_modifier(p, part))
        return false;
    if (*part->text && *p->at++ == '}')
        return true;
    p->at = opening;
    return parser_reject(p, strcspn(opening, "}") + 1, "a form of expansion that opsgate does not follow");
}

static bool read_escapes(struct parser *p, struct token *token)
{
    static const char letters[] = "ntr\\", meant[] = "\n\t\r\\";
    const char *opening = p->at;

    add_text(p, token, "", 0, true);
    for (p->at += 2; *p->at != '\''; p->at++) {
        const char *letter = *p->at == '\\' && p->at[1] ? strchr(letters, p->at[1]) : NULL;

        if (!*p->at)
            return reject_unclosed(p, opening, 2);
        if (*p->at == '\\' && !letter)
            return parser_reject(p, 2, "an escape that opsgate does not follow");
        add_text(p, token, letter ? meant + (letter - letters) : p->at, 1, true);
        p->at += letter != NULL;
    }
    p->at++;
    return true;
}

/* A dollar that starts nothing, as at the end of a pattern, is a plain character. */
static bool is_plain_dollar(const char *at, bool quoted)
{
    return !at[1] || strchr(quoted ? "\" \t\n|)/'.,:%" : " \t\n|;", at[1]) ||
           (quoted && at[1] == '\\' && at[2] != '\n');
}

static bool read_expansion(struct parser *p, struct token *token, bool quoted)
{
    struct part part = {.quoted = quoted};
    bool was_read = true;

    if (text_starts(p->at, "$((")) {
        p->at++;
        return parse_arithmetic(p, token);
    }
    if (text_starts(p->at, "$'"))
        return read_escapes(p, token);
    if (*p->at == '`') {
        was_read = read_backquotes(p, &part);
    } else if (p->at[1] == '(') {
        was_read = read_substitution(p, &part);
    } else if (p->at[1] == '{') {
        was_read = read_braced_variable(p, &part);
    } else if (variable_name_length(p->at + 1)) {
        p->at++;
        take_name(p, &part);
    } else {
        return parser_reject(p, 2, "an expansion that opsgate does not follow (single quotes keep it as text)");
    }
    *PUSH(p->arena, token) = part;
    return was_read;
}

static bool read_quotes(struct parser *p, struct token *token)
{
    const char *opening = p->at++;

    if (*opening == '\'' || *p->at == '"') {
        size_t length = *opening == '\'' ? strcspn(p->at, "'") : 0;

        add_text(p, token, p->at, length, true);
        p->at += length;
    }
    while (*p->at && *p->at != *opening)
        if (!read_part(p, token, true))
            return false;
    return *p->at++ || reject_unclosed(p, opening, 1);
}

/* Each brace and comma outside quotes becomes a part by itself. */
static bool read_part(struct parser *p, struct token *token, bool quoted)
{
    const char *at = p->at;

    if (*at == '`' || (*at == '$' && !is_plain_dollar(at, quoted))) {
        bool was_read = parser_enter(p) && read_expansion(p, token, quoted);

        p->depth--;
        return was_read;
    }
    if (!quoted && (*at == '\'' || *at == '"'))
        return read_quotes(p, token);
    if (*at == '\\' && !at[1])
        return parser_reject(p, 1, "a backslash at the very end");
    if (*at == '\\' && (!quoted || strchr("$`\"\\\n", at[1]))) {
        if (at[1] != '\n' || quoted)
            add_text(p, token, at + 1, at[1] != '\n', true);
        p->at += 2;
        return true;
    }
    size_t length = MAX(strcspn(at, "$`\"'\\{},;&|<>() \t\n"), 1);
    add_text(p, token, at, length, quoted);
    p->at += length;
    return true;
}

static bool read_home(struct parser *p, struct token *token)
{
    size_t length = strcspn(p->at + 1, "/ \t\n;&|<>()");
    const char *user = arena_strndup(p->arena, p->at + 1, length);

    if (length && (!text_made_of(user, "_.-") || !(isalpha((unsigned char)*user) || *user == '_')))
        return parser_reject(p, length + 1, "no user's home folder (quote the tilde)");
    *PUSH(p->arena, token) = (struct part){PART_HOME, true, user};
    p->at += length + 1;
    return true;
}

bool parse_token(struct parser *p, struct token *ret)
{
    *ret = (struct token){0};
    if (*p->at == '~' && !read_home(p, ret))
        return false;
    while (!ends_word(*p->at))
        if (!read_part(p, ret, false))
            return false;
    return true;
}

static bool read_document_text(struct parser *p, const char *text, struct token *ret)
{
    const char *resumed = p->at;

    for (p->at = text; *p->at;)
        if (text_starts(p->at, "\\\""))
            add_text(p, ret, p->at++, 1, true);
        else if (!read_part(p, ret, true))
            return false;
    p->at = resumed;
    return true;
}

bool parse_document(struct parser *p, struct token *ret)
{
    const char *opening = p->at - 2;
    bool strips_tabs = *p->at == '-';
    struct words lines = {0};
    struct token delimiter;

    p->at += strips_tabs;
    p->at += strspn(p->at, " \t");
    if (!parse_token(p, &delimiter))
        return false;
    const char *last = token_text(p->arena, &delimiter), *line_end = strchr(p->at, '\n');
    for (const char *at = p->document.line_end || !delimiter.count ? NULL : line_end; at && *at++;) {
        at += strips_tabs ? strspn(at, "\t") : 0;
        words_add(p->arena, &lines, arena_strndup(p->arena, at, strcspn(at, "\n")));
        at += strcspn(at, "\n");
        if (!text_is(lines.items[lines.count - 1], last))
            continue;
        lines.count--;
        const char *text = words_join(p->arena, &lines, "\n");
        bool is_plain = ANY(part, &delimiter, part->quoted);
        *ret = is_plain && lines.count ? token_of(p->arena, text) : (struct token){0};
        if (!is_plain && !read_document_text(p, text, ret))
            return false;
        p->document.line_end = line_end;
        p->document.after = at;
        return true;
    }
    p->at = opening;
    return parser_reject(p, 2, "a here-document without an end, or the second of its line");
}

static bool is_sign(const struct part *part, const char *sign)
{
    return part->kind == PART_TEXT && !part->quoted && text_is(part->text, sign);
}

static bool has_brace_list(const struct token *token)
{
    bool opened = false, lists = false;

    EACH (part, token) {
        if (lists && is_sign(part, "}"))
            return true;
        opened |= is_sign(part, "{");
        lists |= opened && part->kind == PART_TEXT && !part->quoted &&
                 (is_sign(part, ",") || strstr(part->text, ".."));
    }
    return false;
}

static bool is_range_end(const char *text, int64_t *ret)
{
    return text_is_digits(text) && strlen(text) < 10 && (*text != '0' || !text[1]) && text_to_int(text, ret);
}

/* {1..9} or {a..d} */
static bool list_range(struct arena *a, const struct token *inside, struct tokens *ret)
{
    const char *text = inside->count == 1 && !inside->items->quoted ? token_text(a, inside) : NULL;
    const char *dots = text ? strstr(text, "..") : NULL;
    bool of_letters = dots && text_matches_any(text, WORDS("[a-z]..[a-z]", "[A-Z]..[A-Z]"));
    int64_t from = of_letters ? (unsigned char)text[0] : 0, to = of_letters ? (unsigned char)text[3] : 0;

    if (!dots || (!of_letters && !(is_range_end(arena_strndup(a, text, (size_t)(dots - text)), &from) &&
                                   is_range_end(dots + 2, &to))))
        return false;
    for (int64_t step = from < to ? 1 : -1; ret->count < RANGE_LIMIT; from += step) {
        *PUSH(a, ret) =
            token_of(a, of_letters ? arena_printf(a, "%c", (int)from) : arena_printf(a, "%" PRId64, from));
        if (from == to)
            return true;
    }
    return false;
}

/* Gives the closing brace, or NULL when what opens here is no list. */
static const struct part *list_choices(struct arena *a, struct part *opening, const struct part *end,
                                       struct tokens *ret)
{
    struct tokens choices = {0};
    struct part *start = opening + 1;
    int depth = 0;

    for (struct part *at = start; at < end; at++) {
        if (!depth && (is_sign(at, ",") || is_sign(at, "}"))) {
            *PUSH(a, &choices) = (struct token){start, (size_t)(at - start)};
            start = at + 1;
        }
        depth += is_sign(at, "{") - is_sign(at, "}");
        if (depth >= 0)
            continue;
        if (choices.count == 1)
            return list_range(a, choices.items, ret) ? at : NULL;
        *ret = choices;
        return at;
    }
    return NULL;
}

static void add_parts(struct parser *p, struct token *to, const struct part *from, const struct part *end)
{
    for (; from < end; from++, p->listed_parts++)
        *PUSH(p->arena, to) = *from;
}

/* Shells differ on braces that are no list beside some that are, so each must be one. */
static bool write_out(struct parser *p, const struct token *token, struct tokens *to)
{
    struct part *opening = FIND(part, token, is_sign(part, "{") || is_sign(part, "}"));
    struct tokens choices = {0};

    if (!opening) {
        *PUSH(p->arena, to) = *token;
        return true;
    }
    const struct part *end = token->items + token->count;
    const struct part *closing = is_sign(opening, "{") ? list_choices(p->arena, opening, end, &choices) : NULL;
    EACH (choice, &choices) {
        struct token made = {0};

        add_parts(p, &made, token->items, opening);
        add_parts(p, &made, choice->items, choice->items + choice->count);
        add_parts(p, &made, closing ? closing + 1 : end, end);
        if (!closing || ++p->listed_parts > LISTED_PARTS_LIMIT || !write_out(p, &made, to))
            return false;
    }
    return closing;
}

bool parse_words(struct parser *p, struct tokens *to)
{
    const char *start = p->at;
    struct token token;

    if (!parse_token(p, &token))
        return false;
    if (!has_brace_list(&token)) {
        *PUSH(p->arena, to) = token;
        return true;
    }
    p->script->has_brace_list = true;
    if (write_out(p, &token, to))
        return true;
    size_t length = (size_t)(p->at - start);
    p->at = start;
    return parser_reject(p, length,
                         "no plain brace list, or too long a one (quote it, or write the words out)");
}
