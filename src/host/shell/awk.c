/* awk that computes and prints: no command, no other file, no environment. */
#include "host/shell/scripts.h"

#define DEPTH_LIMIT 64

/* What a slash means after the last token. */
enum slash { SLASH_REGEX, SLASH_DIVIDES, SLASH_UNCLEAR };

struct scan {
    struct arena *arena;
    const char *at;
    enum slash slash;
    int depth;
    int print_depth; /* of the print statement that is open, or -1 */
    bool heading_follows;
    bool is_heading[DEPTH_LIMIT]; /* of an if, a for or a while */
};

static const char *const reaching[] = {"system",    "getline",  "close",    "ENVIRON", "ARGV",
                                       "ARGC",      "ARGIND",   "PROCINFO", "SYMTAB",  "FUNCTAB",
                                       "extension", "function", "func",     NULL};
static const char *const keywords[] = {"BEGIN", "END",    "if",    "else",     "while", "for",    "do",   "in",
                                       "print", "printf", "break", "continue", "next",  "delete", "exit", NULL};
static const char *const functions[] = {
    "length",  "substr",  "index",   "split",   "sub",      "gsub",     "gensub", "match",
    "sprintf", "tolower", "toupper", "int",     "sqrt",     "exp",      "log",    "sin",
    "cos",     "atan2",   "rand",    "srand",   "asort",    "asorti",   "and",    "or",
    "lshift",  "rshift",  "mktime",  "systime", "strftime", "strtonum", "fflush", NULL};

static const char *outside(const struct scan *s, size_t length, const char *why)
{
    return arena_printf(s->arena, "`%.*s` in the awk program %s", (int)length, s->at, why);
}

static const char *scan_name(struct scan *s)
{
    size_t length = text_name_length(s->at);
    const char *name = arena_strndup(s->arena, s->at, length);
    bool is_keyword = text_in(name, keywords), is_function = text_in(name, functions);

    if (text_in(name, reaching) || (s->at[length] == '(' && !is_keyword && !is_function))
        return outside(s, length, "does more than compute and print");
    if (text_in(name, WORDS("print", "printf")))
        s->print_depth = s->depth;
    s->heading_follows = text_in(name, WORDS("if", "for", "while", "switch"));
    s->slash = is_keyword ? SLASH_REGEX : SLASH_DIVIDES;
    if (is_function || text_in(name, WORDS("case", "return", "default", "nextfile", "BEGINFILE", "ENDFILE")))
        s->slash = SLASH_UNCLEAR;
    s->at += length;
    return NULL;
}

static const char *scan_number(struct scan *s)
{
    size_t length = strspn(s->at, DIGITS ".");

    if (tolower((unsigned char)s->at[length]) == 'e' && isdigit((unsigned char)s->at[length + 1]))
        length += 1 + strspn(s->at + length + 1, DIGITS);
    if (text_name_length(s->at + length))
        return outside(s, length + 1, "is not a plain number");
    s->at += length;
    s->slash = SLASH_DIVIDES;
    return NULL;
}

static const char *scan_string(struct scan *s)
{
    const char *end = s->at + 1;

    for (; *end != '"'; end++) {
        end += *end == '\\';
        if (!*end || *end == '\n')
            return outside(s, 1, "is never closed");
    }
    s->at = end + 1;
    s->slash = SLASH_UNCLEAR;
    return NULL;
}

static const char *scan_slash(struct scan *s)
{
    const char *end = s->slash == SLASH_REGEX ? regex_end(s->at + 1, '/', true) : s->at;

    if (!end || s->slash == SLASH_UNCLEAR || (s->slash == SLASH_DIVIDES && s->at[1] == '='))
        return outside(s, 1, "is read in different ways by different awks");
    s->at = end + 1;
    s->slash = SLASH_UNCLEAR;
    return NULL;
}

static const char *scan_operator(struct scan *s, bool heading_follows)
{
    char sign = *s->at;
    bool doubled = strchr("|&+-", sign) && s->at[1] == sign;

    if (!doubled && !strchr("{}()[];,<>=!~+-*%^?:$\n", sign))
        return outside(s, 1, sign == '|' ? "runs a command" : "is not part of plain awk");
    if (sign == '>' && s->at[1] != '=' && s->print_depth >= s->depth)
        return outside(s, 1, "writes to a file (put a comparison in parentheses)");
    if ((sign == '(' && s->depth == DEPTH_LIMIT) || (sign == ')' && !s->depth))
        return outside(s, 1, "is unmatched or nested too deeply");
    s->slash = sign == ']' ? SLASH_DIVIDES : SLASH_REGEX;
    if (sign == '(')
        s->is_heading[s->depth++] = heading_follows;
    else if (sign == ')')
        s->slash = s->is_heading[--s->depth] ? SLASH_UNCLEAR : SLASH_DIVIDES;
    else if (sign == '$' || (doubled && strchr("+-", sign)))
        s->slash = SLASH_UNCLEAR;
    else if ((sign == ';' || sign == '}') && s->depth <= s->print_depth)
        s->print_depth = -1;
    s->at += 1 + doubled;
    return NULL;
}

const char *awk_fault(struct arena *a, const char *program)
{
    struct scan s = {a, program, .print_depth = -1};
    const char *fault = NULL;

    while (!fault && *(s.at += strspn(s.at, " \t"))) {
        bool heading_follows = s.heading_follows;

        s.heading_follows = heading_follows && *s.at == '\n';
        if (isdigit((unsigned char)*s.at) || *s.at == '.')
            fault = scan_number(&s);
        else if (text_name_length(s.at))
            fault = scan_name(&s);
        else if (*s.at == '"')
            fault = scan_string(&s);
        else
            fault = *s.at == '/' ? scan_slash(&s) : scan_operator(&s, heading_follows);
    }
    return fault;
}

const char *awk_setting_fault(struct arena *a, const char *setting)
{
    size_t length = text_name_length(setting);

    if (length && setting[length] == '=' && !text_in(arena_strndup(a, setting, length), reaching))
        return NULL;
    return arena_printf(a, "`%s` sets no plain awk variable", setting);
}
