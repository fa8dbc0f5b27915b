#include "host/shell/script/foresee.h"

#define LINES_LIMIT 500

struct seer {
    struct arena *arena;
    const struct words *allowed;
    const struct script_host *host;
    struct word_set seen;
    struct foresight *ret;
};

static const char *stage_text(struct arena *a, const struct stage *stage)
{
    struct words words = phrase_texts(a, stage->words.items, stage->words.count);

    return shell_line(a, words_argv(a, &words));
}

struct words line_fixed_parts(struct arena *a, const struct line *line, const struct findings *findings)
{
    struct words parts = {0};

    for (size_t at = 0; at < line->count; at++) {
        if (findings->stages[at].sends)
            words_add(a, &parts, stage_text(a, &line->items[at]));
        EACH (filter, &findings->stages[at].filters)
            words_addf(a, &parts, "%s ... %s", line->items[at].words.items[findings->stages[at].program].text,
                       *filter);
    }
    return parts;
}

bool line_is_open(const struct line *line)
{
    return (line->folder && strchr(line->folder, '$')) ||
           ANY(stage, line, ANY(word, &stage->words, word->origin == ORIGIN_UNKNOWN));
}

/* The judge rewrites words. */
static struct line copy_of(struct arena *a, const struct line *line)
{
    struct line copy = {line->folder, .is_fed = line->is_fed, .pipefail = line->pipefail};

    EACH (stage, line) {
        struct stage *made = PUSH(a, &copy);

        *made = *stage;
        made->words = (struct phrase){0};
        EACH (word, &stage->words)
            *PUSH(a, &made->words) = *word;
    }
    return copy;
}

static const char *judge(struct seer *s, struct arena *scratch, struct line line)
{
    struct findings findings;

    if (!line_judge(scratch, &line, s->allowed, &findings))
        return findings.fault;
    for (size_t at = 0; at < line.count; at++) {
        /* A change must not be cut off halfway by a value that is refused. */
        if (findings.stages[at].by_admin)
            return arena_printf(scratch,
                                "commands.allow admits `%s` only where there is no variable, branch or loop",
                                stage_text(scratch, &line.items[at]));
    }
    struct words fixed = line_fixed_parts(s->arena, &line, &findings);
    EACH (part, &fixed)
        set_add(s->arena, &s->ret->fixed, *part);
    return NULL;
}

static bool see_step(void *context, struct arena *scratch, struct script_step *one)
{
    struct seer *s = context;

    s->ret->fault = arena_strdup(s->arena, judge(s, scratch, copy_of(scratch, &one->line)));
    if (set_add(s->arena, &s->seen, line_rebuild(s->arena, &one->line)))
        *PUSH(s->arena, &s->ret->lines) = one->line;
    if (s->ret->lines.count > LINES_LIMIT)
        s->ret->fault = "it has more than 500 different commands";
    return !s->ret->fault;
}

static bool look_up(void *context, const char *name, const char **ret)
{
    const struct seer *s = context;

    return s->host->look_up(s->host->context, name, ret);
}

bool script_foresee(struct arena *a, const struct script *script, const struct words *allowed,
                    const struct script_host *host, struct foresight *ret)
{
    struct seer s = {a, allowed, host, .ret = ret};

    *ret = (struct foresight){0};
    struct ending ending =
        script_run(a, script, &(struct script_host){&s, true, .run = see_step, .look_up = look_up});
    ret->fault = ending.fault ? ending.fault : ret->fault;
    return ending.status >= 0 || ret->fault;
}
