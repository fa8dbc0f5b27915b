#include "host/shell/grammar.h"

#define INTERPRETER_KIB "2097152"

struct parser {
    struct arena *arena;
    const char *at;
    const char *fault;
};

/* A word in the making. */
struct letters {
    struct buf text, glob;
    bool wild, in_bracket, in_brace, brace_lists, odd_glob;
};

static bool reject(struct parser *p, size_t length, const char *what)
{
    p->fault = arena_printf(p->arena, "`%.*s` is %s", (int)length, p->at, what);
    return false;
}

static bool ends_word(char byte)
{
    return !byte || strchr(" \t\n;&|<>()", byte);
}

static void add_quoted(struct letters *l, char byte)
{
    buf_char(&l->text, byte);
    /* Shells disagree on backslashes in a pattern, so a bracket quotes. */
    buf_printf(&l->glob, strchr("*?[", byte) ? "[%c]" : "%c", byte);
    l->odd_glob |= byte == '\\' || l->in_bracket;
}

/* A dollar that starts nothing, as at the end of a pattern, is a plain character. */
static bool refuse_expansion(struct parser *p, bool in_quotes)
{
    char next = p->at[1];

    if (*p->at == '`')
        return reject(p, 1, "a command substitution");
    if (*p->at != '$' || !next || strchr(in_quotes ? "\" |)/'" : " \t|;", next))
        return true;
    if (next == '(')
        return reject(p, 2, "a command substitution");
    size_t length = MIN(1 + text_name_length(p->at + 1), 40);
    return reject(p, MAX(length, 2), "an expansion by the shell (single quotes keep it as text)");
}

static bool read_quoted(struct parser *p, struct letters *l)
{
    const char *opening = p->at++;

    for (; *p->at && *p->at != *opening; p->at++) {
        if (*opening == '"' && *p->at == '\\' && p->at[1] == '\n')
            return reject(p, 1, "a line continuation");
        if (*opening == '"' && *p->at == '\\' && p->at[1] && strchr("$`\"\\", p->at[1]))
            p->at++;
        else if (*opening == '"' && !refuse_expansion(p, true))
            return false;
        add_quoted(l, *p->at);
    }
    if (*p->at) {
        p->at++;
        return true;
    }
    p->at = opening;
    return reject(p, 1, "a quote that is never closed");
}

static bool read_bare(struct parser *p, struct letters *l)
{
    char byte = *p->at;

    if (byte == '\\') {
        if (!p->at[1] || p->at[1] == '\n')
            return reject(p, 1, "a line continuation");
        add_quoted(l, p->at[1]);
        p->at += 2;
        return true;
    }
    if (!refuse_expansion(p, false))
        return false;
    if (byte == '}' && l->brace_lists)
        return reject(p, 1, "the end of a brace expansion (write the words out)");
    l->in_brace |= byte == '{';
    l->brace_lists |= l->in_brace && (byte == ',' || text_starts(p->at, ".."));
    l->wild |= byte == '*' || byte == '?' || (byte == ']' && l->in_bracket);
    l->in_bracket = byte == '[' || (l->in_bracket && byte != ']');
    buf_char(&l->text, byte);
    buf_char(&l->glob, byte);
    p->at++;
    return true;
}

static bool read_word(struct parser *p, struct word *ret)
{
    struct letters l = {{p->arena}, {p->arena}};
    const char *start = p->at;

    if (*p->at == '#' || *p->at == '~')
        return reject(p, 1, *p->at == '#' ? "a comment" : "a home folder (write the path out)");
    while (!ends_word(*p->at))
        if (!(*p->at == '\'' || *p->at == '"' ? read_quoted(p, &l) : read_bare(p, &l)))
            return false;
    *ret = (struct word){buf_text(&l.text), l.wild ? buf_text(&l.glob) : NULL};
    if (!l.wild || !l.odd_glob)
        return true;
    size_t length = (size_t)(p->at - start);
    p->at = start;
    return reject(p, length, "a glob that shells read in different ways");
}

static void skip_blanks(struct parser *p)
{
    p->at += strspn(p->at, " \t");
}

static bool starts_redirection(const char *at)
{
    at += text_starts(at, "&>") ? 1 : strspn(at, DIGITS);
    return *at == '<' || *at == '>';
}

static bool read_redirection(struct parser *p, struct stage *stage)
{
    const char *start = p->at;
    size_t length = strspn(start, "&" DIGITS);
    struct word target = {""};

    length += strspn(start + length, "<>&");
    const char *sign = arena_strndup(p->arena, start, length);
    p->at += length;
    skip_blanks(p);
    if (!read_word(p, &target))
        return false;
    bool is_null = text_is(target.text, "/dev/null"), is_stream = text_in(target.text, WORDS("1", "2"));
    if (is_null && text_in(sign, WORDS("&>", "&>>", ">&"))) {
        words_add(p->arena, &stage->redirections, ">/dev/null 2>&1");
    } else if ((is_null && text_in(sign, WORDS("<", "0<", ">", ">>", "1>", "1>>", "2>", "2>>"))) ||
               (is_stream && text_in(sign, WORDS(">&", "1>&", "2>&")))) {
        words_addf(p->arena, &stage->redirections, "%s%s", sign, target.text);
    } else {
        length = (size_t)(p->at - start);
        p->at = start;
        return reject(p, length, "a redirection other than to /dev/null or between the two output streams");
    }
    return true;
}

size_t setting_name_length(const char *word)
{
    size_t length = text_name_length(word);

    return word[length] == '=' && !isdigit((unsigned char)*word) ? length : 0;
}

static bool read_stage(struct parser *p, struct stage *stage)
{
    for (skip_blanks(p); starts_redirection(p->at) || !ends_word(*p->at); skip_blanks(p)) {
        bool sets = !stage->words.count && setting_name_length(p->at);
        struct word word;

        if (starts_redirection(p->at)) {
            if (!read_redirection(p, stage))
                return false;
        } else if (!read_word(p, &word)) {
            return false;
        } else if (sets) {
            words_add(p->arena, &stage->settings, word.text);
        } else {
            *PUSH(p->arena, &stage->words) = word;
        }
    }
    if (*p->at == '(' || *p->at == ')')
        return reject(p, 1, "a subshell or a function");
    if (!stage->words.count)
        p->fault = *p->at ? arena_printf(p->arena, "`%c` has no program before it", *p->at)
                          : "a program is missing at the end";
    return stage->words.count > 0;
}

static bool read_joint(struct parser *p, struct stage *stage)
{
    for (const char *const *joint = WORDS("&&", "||", "|&", "|", ";"); *joint; joint++) {
        if (!text_starts(p->at, *joint))
            continue;
        p->at += strlen(*joint);
        stage->joint = text_is(*joint, "|&") ? "|" : *joint;
        if (text_is(*joint, "|&"))
            words_add(p->arena, &stage->redirections, "2>&1");
        return true;
    }
    if (*p->at == '&')
        return reject(p, 1, "a job in the background");
    p->fault = "it has a line break (join commands with `;`)";
    return false;
}

/* Only at the start, where every later stage is sure to run in that folder. */
static void take_folder(struct line *line)
{
    const struct stage *first = line->items;
    const struct word *words = first->words.items;

    if (line->count < 2 || first->words.count != 2 || !text_is(words[0].text, "cd") || *words[1].text != '/' ||
        words[1].glob || first->settings.count || !text_in(first->joint, WORDS("&&", ";")))
        return;
    line->folder = words[1].text;
    line->items++;
    line->count--;
}

const char *line_parse(struct arena *a, const char *text, struct line *ret)
{
    struct parser p = {a, text + strspn(text, " \t\r\n")};

    *ret = (struct line){0};
    for (const char *at = p.at; *at; at++)
        if (iscntrl((unsigned char)*at) && !strchr("\t\n", *at) && !text_is(at, "\r\n"))
            return arena_printf(a, "it has the control character 0x%02x", *at);
    if (text_ends(p.at, "\r\n"))
        p.at = arena_strndup(a, p.at, strlen(p.at) - 2);
    for (;;) {
        struct stage *stage = PUSH(a, ret);

        if (!read_stage(&p, stage) || (p.at[strspn(p.at, " \t\n")] && !read_joint(&p, stage)))
            return p.fault;
        if (!p.at[strspn(p.at, " \t\n")] && (!stage->joint || text_is(stage->joint, ";"))) {
            stage->joint = NULL;
            take_folder(ret);
            return NULL;
        }
    }
}

struct words phrase_texts(struct arena *a, const struct word *words, size_t count)
{
    struct words texts = {0};

    for (size_t i = 0; i < count; i++)
        words_add(a, &texts, words[i].text);
    return texts;
}

/* Through `exec`, since builtins such as bash's printf and test can set variables and run commands. */
static void rebuild_stage(struct buf *b, const struct stage *stage)
{
    buf_add(b, stage->interprets ? "(ulimit -v " INTERPRETER_KIB " 2>/dev/null; " : "(");
    buf_add(b, stage->homeless ? "export XDG_CONFIG_HOME=/dev/null; " : "");
    EACH (setting, &stage->settings)
        buf_printf(b, "export %s; ", shell_word(b->arena, *setting));
    buf_add(b, stage->builtin ? "" : "exec");
    EACH (word, &stage->words)
        buf_printf(b, " %s", shell_word(b->arena, word->text));
    buf_add(b, ")");
    EACH (redirection, &stage->redirections)
        buf_printf(b, " %s", *redirection);
    if (stage->joint)
        buf_printf(b, " %s ", stage->joint);
}

const char *line_rebuild(struct arena *a, const struct line *line)
{
    struct buf text = {a};

    if (line->folder)
        buf_printf(&text, "cd -P %s || exit; ", shell_word(a, line->folder));
    EACH (stage, line)
        rebuild_stage(&text, stage);
    return buf_text(&text);
}
