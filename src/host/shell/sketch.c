#include "host/shell/sketch.h"

#include "base/formats/path.h"

#define FOLDERS_LIMIT 200
#define DEPTH_LIMIT 8

struct reader {
    struct arena *arena;
    struct sketch *sketch;
    int depth;
    struct buf word;
    bool in_word, is_target, is_fed;
    struct words words;
};

struct wrapper {
    const char *name;
    const char *valued; /* the letters of its options that take the next word */
    int operands;       /* before the program */
};

static const struct wrapper wrappers[] = {
    {"sudo", "ughpCDRTU"},
    {"doas", "uC"},
    {"env", "uC"},
    {"nice", "n"},
    {"ionice", "cn"},
    {"timeout", "sk", 1},
    {"stdbuf", "ioe"},
    {"xargs", "IndPLsaE"},
    {"nohup", ""},
    {"setsid", ""},
    {"exec", "a"},
    {"command", ""},
    {"builtin", ""},
    {"busybox", ""},
    {"time", "fo"},
    {"watch", "n"},
    {"chroot", "", 1},
    {"flock", "wE", 1},
    {"taskset", "", 1},
    {"chrt", "", 1},
    {"unshare", ""},
    {"nsenter", "t"},
    {"runuser", "ug"},
    {"systemd-run", "upEM"},
    {"strace", "eops"},
    {"ssh", "bcDeFiJLlmOopRSWw", 1},
    {"eval", ""},
    {"if", ""},
    {"then", ""},
    {"else", ""},
    {"elif", ""},
    {"while", ""},
    {"until", ""},
    {"do", ""},
    {"!", ""},
    {"{", ""},
};

static void read_text(struct arena *a, struct sketch *sketch, const char *text, int depth);

bool is_shell(const char *program)
{
    return text_in(program, WORDS("sh", "bash", "dash", "ash", "zsh", "ksh"));
}

static const struct wrapper *wrapper_named(const char *word)
{
    for (size_t i = 0; i < COUNT(wrappers); i++)
        if (text_is(wrappers[i].name, path_name(word)))
            return &wrappers[i];
    return NULL;
}

static size_t after_wrapper(const struct wrapper *wrapper, const struct words *words, size_t at)
{
    for (int operands = wrapper->operands; at < words->count; at++) {
        const char *word = words->items[at];

        if (*word != '-' && !operands--)
            break;
        if (*word == '-' && word[1])
            at += word[1] == '-' ? text_in(word, WORDS("--user", "--group", "--signal", "--kill-after",
                                                       "--unset", "--adjustment", "--class", "--classdata"))
                                 : strcspn(word + 1, wrapper->valued) + 2 == strlen(word);
    }
    return at;
}

static void add_invocations(struct reader *r, struct words words, int depth)
{
    bool runs_text = false;

    for (size_t at = 0; at < words.count;) {
        const char *program = path_name(words.items[at]);
        const struct wrapper *wrapper = wrapper_named(program);

        if (setting_name_length(words.items[at])) {
            at++;
            continue;
        }
        if (depth++ > 2 * DEPTH_LIMIT) {
            r->sketch->too_tangled = true;
            return;
        }
        *PUSH(r->arena, r->sketch) = (struct sketched){{words.items + at, words.count - at}, r->is_fed};
        runs_text |= is_shell(program) ||
                     text_in(program, WORDS("eval", "su", "ssh", "watch", "flock", "runuser", "env", "trap"));
        at = wrapper ? after_wrapper(wrapper, &words, at + 1) : words.count;
    }
    for (size_t at = 1; at < words.count; at++) {
        const char *word = words.items[at];

        if (runs_text && (strpbrk(word, " \t\n;|&>") || text_matches(words.items[at - 1], "-*c")))
            read_text(r->arena, r->sketch, word, r->depth + 1);
    }
}

/* Each command of find's -exec is an invocation of its own. */
static void add_found_commands(struct reader *r)
{
    for (size_t at = 1, start = 0; at <= r->words.count; at++) {
        if (start && (at == r->words.count || text_in(r->words.items[at], WORDS(";", "+")))) {
            add_invocations(r, (struct words){r->words.items + start, at - start}, 0);
            start = 0;
        } else if (!start && at < r->words.count &&
                   text_in(r->words.items[at], WORDS("-exec", "-execdir", "-ok", "-okdir"))) {
            start = at + 1;
        }
    }
}

static void end_word(struct reader *r)
{
    if (!r->in_word)
        return;
    words_add(r->arena, &r->sketch->words, buf_text(&r->word));
    words_add(r->arena, r->is_target ? &r->sketch->written : &r->words, buf_text(&r->word));
    r->word = (struct buf){r->arena};
    r->in_word = r->is_target = false;
}

static void end_command(struct reader *r, bool feeds)
{
    end_word(r);
    add_invocations(r, r->words, 0);
    add_found_commands(r);
    r->is_fed = feeds || (r->is_fed && !r->words.count);
    r->words = (struct words){0};
}

/* Each of these takes a part of a word, and gives what follows it. */
static const char *take_escapes(struct reader *r, const char *at)
{
    while (*at && *at != '\'') {
        bool is_hex = text_starts(at, "\\x"), is_octal = *at == '\\' && isdigit((unsigned char)at[1]);
        char *digits = arena_strndup(r->arena, at + is_hex + (is_hex || is_octal),
                                     is_hex ? strnlen(at + 2, 2) : strnlen(at + is_octal, 3));
        char *end = digits;
        long code = is_hex || is_octal ? strtol(digits, &end, is_hex ? 16 : 8) : 0;

        buf_char(&r->word, (char)(end > digits && code ? code : *at));
        at += end > digits ? 1 + is_hex + (end - digits) : 1;
    }
    return at + (*at != '\0');
}

static const char *take_variable(struct reader *r, const char *at)
{
    size_t length = at[1] == '{' ? strcspn(at + 1, "}$") : text_name_length(at + 1);

    if (at[1] == '{') {
        words_add(r->arena, &r->sketch->words, arena_strndup(r->arena, at + 1, length));
        length += at[1 + length] == '}';
    }
    buf_add(&r->word, length ? "*" : at[1] == '"' ? "" : "$");
    return at + 1 + length + (!length && at[1] && strchr("@*", at[1]));
}

static const char *take_quoted(struct reader *r, const char *at)
{
    const char *start = at;
    char quote = *at++;
    bool substitutes = false;

    while (*at && *at != quote) {
        substitutes |= quote == '"' && (*at == '`' || text_starts(at, "$("));
        if (quote == '"' && *at == '$' && at[1] != '"') {
            at = take_variable(r, at);
            continue;
        }
        at += quote == '"' && *at == '\\' && at[1] && strchr("\"\\$`", at[1]);
        buf_char(&r->word, *at++);
    }
    if (substitutes)
        read_text(r->arena, r->sketch, arena_strndup(r->arena, start + 1, (size_t)(at - start - 1)),
                  r->depth + 1);
    return at + (*at != '\0');
}

static const char *take_brace(struct reader *r, const char *at)
{
    size_t length = 1 + strcspn(at + 1, "{} \t\n;");
    const char *list = arena_strndup(r->arena, at, length);

    if (at[length] != '}' || (!strchr(list, ',') && !strstr(list, ".."))) {
        buf_char(&r->word, '{');
        return at + 1;
    }
    words_add(r->arena, &r->sketch->words, list);
    buf_char(&r->word, '*');
    return at + length + 1;
}

static const char *take_part(struct reader *r, const char *at)
{
    if (text_starts(at, "\\\n"))
        return at + 2;
    r->in_word = true;
    if (*at == '\'' || *at == '"')
        return take_quoted(r, at);
    if (*at == '$')
        return at[1] == '\'' ? take_escapes(r, at + 2) : take_variable(r, at);
    if (*at == '{')
        return take_brace(r, at);
    at += *at == '\\' && at[1];
    buf_char(&r->word, *at);
    return at + 1;
}

static void read_text(struct arena *a, struct sketch *sketch, const char *text, int depth)
{
    struct reader r = {a, sketch, depth, {a}};

    sketch->too_tangled |= depth > DEPTH_LIMIT || sketch->words.count > 50000;
    for (const char *at = text; *at && !sketch->too_tangled;) {
        if (*at == '#' && !r.in_word && sketch->skips_comments) {
            at += strcspn(at, "\n");
        } else if (!strchr(" \t\r<>;&|()`\n", *at)) {
            at = take_part(&r, at);
        } else if (*at == '>' || *at == '<') {
            r.in_word &= !text_in(buf_text(&r.word), WORDS("0", "1", "2"));
            buf_truncate(&r.word, r.in_word ? r.word.length : 0);
            end_word(&r);
            r.is_target = *at == '>';
            at += strspn(at, "<>&|");
        } else if (strchr(" \t\r", *at)) {
            end_word(&r);
            at++;
        } else {
            end_command(&r, *at == '|' && at[1] != '|');
            at += text_starts(at, "||") ? 2 : 1;
        }
    }
    end_command(&r, false);
}

struct sketch sketch_of(struct arena *a, const char *text)
{
    struct sketch sketch = {0};

    read_text(a, &sketch, text, 0);
    /* A quote in a comment would hide what follows it, and a # that starts no comment the rest of its line. */
    sketch.skips_comments = true;
    if (strchr(text, '#'))
        read_text(a, &sketch, text, 0);
    return sketch;
}

struct sketch sketch_of_line(struct arena *a, const struct line *line)
{
    struct buf text = {a};

    if (line->folder)
        buf_printf(&text, "cd %s; ", shell_word(a, line->folder));
    EACH (stage, line) {
        struct words words = phrase_texts(a, stage->words.items, stage->words.count);

        buf_printf(&text, "%s %s ", shell_line(a, words_argv(a, &words)), stage->joint ? stage->joint : "");
    }
    return sketch_of(a, buf_text(&text));
}

struct words sketch_folders(struct arena *a, const struct sketch *sketch)
{
    struct words folders = words_of(a, WORDS("/"));

    EACH (one, sketch) {
        const char *to = one->words.items[one->words.count - 1];

        if (text_in(one->words.items[0], WORDS("cd", "pushd")) && one->words.count > 1 &&
            folders.count <= FOLDERS_LIMIT)
            words_add_once(a, &folders, *to == '/' ? to : path_join(a, folders.items[folders.count - 1], to));
    }
    return folders;
}
