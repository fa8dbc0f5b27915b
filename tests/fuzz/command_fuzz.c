/* Everything that reads a command's text, under libFuzzer. What was rebuilt must hold the words that were
 * judged. */
#include "toolsets/linux/shell/blocklist.h"
#include "toolsets/linux/shell/judge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_words_survive_quoting(struct arena *a, const struct stage *stage)
{
    struct words words = phrase_texts(a, stage->words.items, stage->words.count);
    struct line again;

    if (line_parse(a, shell_line(a, words_argv(a, &words)), &again) || again.count != 1 ||
        again.items->words.count != words.count)
        abort();
    for (size_t i = 0; i < words.count; i++)
        if (again.items->words.items[i].glob || !text_is(again.items->words.items[i].text, words.items[i]))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_done) struct arena a = {0};
    const char *text = arena_strndup(&a, (const char *)data, size);
    struct words allowed = words_of(&a, WORDS("app show *"));
    struct sketch sketch = sketch_of(&a, text);
    struct findings findings;
    struct line line;

    blocklist_reason(&a, text, &sketch);
    if (line_parse(&a, text, &line) || !line_judge(&a, &line, &allowed, &findings))
        return 0;
    EACH (stage, &line)
        check_words_survive_quoting(&a, stage);
    /* The judge rewrites some words, and must have nothing more to say about the result. */
    const char *rebuilt = line_rebuild(&a, &line);
    if (!line_judge(&a, &line, &allowed, &findings) || !text_is(rebuilt, line_rebuild(&a, &line)))
        abort();
    return 0;
}
