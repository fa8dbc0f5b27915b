/* Everything that reads a command's text. What was rebuilt must hold the words that were judged. */
#include "fuzz.h"

#include "host/shell/blocklist.h"
#include "host/shell/judge.h"

static void check_words_survive_quoting(struct arena *a, const struct stage *stage)
{
    struct words words = phrase_texts(a, stage->words.items, stage->words.count);
    struct line again;

    MUST(!line_parse(a, shell_line(a, words_argv(a, &words)), &again));
    MUST(again.count == 1 && again.items->words.count == words.count);
    for (size_t i = 0; i < words.count; i++)
        MUST(!again.items->words.items[i].glob && text_is(again.items->words.items[i].text, words.items[i]));
}

static void take_command(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct words allowed = words_of(a, WORDS("app show *"));
    struct sketch sketch = sketch_of(a, input.data);
    struct findings findings;
    struct line line;

    blocklist_reason(a, input.data, &sketch);
    if (line_parse(a, input.data, &line) || !line_judge(a, &line, &allowed, &findings))
        return;
    EACH (stage, &line)
        check_words_survive_quoting(a, stage);
    /* The judge rewrites some words, and must have nothing more to say about the result. */
    const char *rebuilt = line_rebuild(a, &line);
    MUST(line_judge(a, &line, &allowed, &findings) && text_is(rebuilt, line_rebuild(a, &line)));
}

const struct parser command_parsers[] = {{'c', take_command}, {0}};
