/* Everything that reads a command's text. What was rebuilt must hold the words that were judged. */
#include "fuzz.h"

#include "host/shell/blocklist.h"
#include "host/shell/script/foresee.h"

/* A host may print control characters, which the parser refuses. Their stand-in, too, must be in quotes. */
static const char *without_controls(struct arena *a, const char *text)
{
    char *plain = arena_strdup(a, text);

    for (char *at = plain; *at; at++)
        if (iscntrl((unsigned char)*at) && !strchr("\t\n", *at))
            *at = ';';
    return plain;
}

static void check_words_survive_quoting(struct arena *a, const struct stage *stage)
{
    struct words words = phrase_texts(a, stage->words.items, stage->words.count);
    struct line again;

    MUST(!line_parse(a, without_controls(a, shell_line(a, words_argv(a, &words))), &again));
    MUST(again.count == 1 && again.items->words.count == words.count);
    for (size_t i = 0; i < words.count; i++)
        MUST(!again.items->words.items[i].glob &&
             text_is(again.items->words.items[i].text, without_controls(a, words.items[i])));
}

/* Each program prints the start of the script itself. */
static bool run_step(void *context, struct arena *scratch, struct script_step *one)
{
    const struct bytes *text = context;
    struct findings findings;

    if (!line_judge(scratch, &one->line, &(struct words){0}, &findings))
        return false;
    for (size_t at = 0; at < one->line.count; at++) {
        const struct stage *stage = &one->line.items[at];

        MUST(!stage->words.items->origin && !stage->words.items[findings.stages[at].program].origin);
        EACH (word, &stage->words)
            MUST(word->origin < (findings.stages[at].sends ? ORIGIN_HOST : ORIGIN_UNKNOWN));
        check_words_survive_quoting(scratch, stage);
    }
    if (!step_answer(scratch, one))
        one->out = (struct bytes){text->data, MIN(text->length, 200)};
    return true;
}

static bool match(void *context, const char *folder, const char *glob, struct words *ret)
{
    static const char *names[] = {"-rf", "a b"};

    (void)context;
    (void)folder;
    *ret = (struct words){names, strlen(glob) % 3};
    return true;
}

static bool look_up(void *context, const char *name, const char **ret)
{
    (void)context;
    /* The host's shell evaluates it. */
    MUST(text_made_of(name + (*name == '~'), "_.-"));
    *ret = strlen(name) % 2 ? NULL : "/root";
    return true;
}

static void take_script(struct arena *a, struct bytes input)
{
    struct script_host host = {&input, false, KIB, run_step, match, look_up};
    struct foresight seen;
    struct script script;

    if (script_parse(a, input.data, &script))
        return;
    MUST(script_foresee(a, &script, &(struct words){0}, &host, &seen));
    if (!seen.fault)
        MUST(script_run(a, &script, &host).out.length <= KIB);
}

static void take_command(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct words allowed = words_of(a, WORDS("app show *"));
    struct sketch sketch = sketch_of(a, input.data);
    struct findings findings;
    struct line line;

    blocklist_reason(a, input.data, &sketch);
    take_script(a, input);
    if (line_parse(a, input.data, &line) || !line_judge(a, &line, &allowed, &findings))
        return;
    EACH (stage, &line)
        check_words_survive_quoting(a, stage);
    /* The judge rewrites some words, and must have nothing more to say about the result. */
    const char *rebuilt = line_rebuild(a, &line);
    MUST(line_judge(a, &line, &allowed, &findings) && text_is(rebuilt, line_rebuild(a, &line)));
}

const struct parser command_parsers[] = {{'c', take_command}, {0}};
