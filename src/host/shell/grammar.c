#include "host/shell/grammar.h"

#define INTERPRETER_KIB "2097152"

size_t setting_name_length(const char *word)
{
    size_t length = text_name_length(word);

    return word[length] == '=' && !isdigit((unsigned char)*word) ? length : 0;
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
    EACH (word, &stage->words) {
        if (word->guard)
            buf_printf(b, " sh -c %s sh", shell_word(b->arena, word->guard));
        buf_printf(b, " %s", shell_word(b->arena, word->text));
    }
    buf_add(b, ")");
    EACH (redirection, &stage->redirections)
        buf_printf(b, " %s", *redirection);
}

/*
 * Not every sh has pipefail. A stage that fails reports its place and its status as one number, and the largest
 * counts. 141 is no failure: a later stage, such as head, had read enough.
 */
static void rebuild_with_pipefail(struct buf *b, const struct line *line)
{
    buf_add(b, "exec 6>&1; last=0; for failed in $( { ");
    for (size_t at = 0; at < line->count; at++) {
        buf_add(b, at ? " | { { " : "{ { ");
        rebuild_stage(b, &line->items[at]);
        buf_printf(b, "; } 5>&- 6>&- || echo $((%zu000 + $?)) >&5; }", at + 1);
    }
    buf_add(b,
            "; } 5>&1 >&6 ); do [ $failed -lt $last ] || [ $((failed % 1000)) = 141 ] || last=$failed; done; "
            "exit $((last % 1000))");
}

const char *line_rebuild(struct arena *a, const struct line *line)
{
    struct buf text = {a};

    if (line->folder)
        buf_printf(&text, "cd -P %s || exit; ", shell_word(a, line->folder));
    if (line->pipefail && line->count > 1) {
        rebuild_with_pipefail(&text, line);
        return buf_text(&text);
    }
    EACH (stage, line) {
        rebuild_stage(&text, stage);
        if (stage->joint)
            buf_printf(&text, " %s ", stage->joint);
    }
    return buf_text(&text);
}
