/* A script with nothing to compute is one line, which the host can run in one go. */
#include "host/shell/script/fields.h"
#include "host/shell/script/syntax.h"

#define COMPUTES "it has a variable, a substitution or a home folder"

static const char *flatten_words(struct arena *a, const struct tokens *tokens, struct phrase *ret)
{
    struct fields f = {a};

    EACH (token, tokens) {
        EACH (part, token) {
            if (part->kind != PART_TEXT)
                return COMPUTES;
            fields_add(&f, part->text, part->quoted, ORIGIN_TYPED);
        }
        fields_end(&f);
    }
    *ret = f.done;
    return f.fault;
}

static const char *flatten_command(struct arena *a, const struct node *node, struct stage *ret)
{
    if (node->kind != NODE_SIMPLE || node->function || node->input_kind)
        return "it has a block of commands, or takes its input from a file";
    EACH (assignment, &node->assignments) {
        const char *value = assignment->is_list ? NULL : token_text(a, assignment->values.items);

        if (!value)
            return COMPUTES;
        words_addf(a, &ret->settings, "%s=%s", assignment->name, value);
    }
    ret->redirections = node->redirections;
    const char *fault = flatten_words(a, &node->words, &ret->words);
    return fault || ret->words.count ? fault : "it has no program";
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

const char *script_flatten(struct arena *a, const struct script *script, struct line *ret)
{
    *ret = (struct line){0};
    EACH (pipeline, &script->body.children)
        EACH (command, &pipeline->children) {
            struct stage *stage = PUSH(a, ret);
            const char *fault = pipeline->negated ? "it has a `!`" : flatten_command(a, command, stage);

            if (fault)
                return fault;
            stage->joint =
                command + 1 < pipeline->children.items + pipeline->children.count ? "|" : pipeline->joint;
        }
    if (!ret->count)
        return "it has no command";
    ret->items[ret->count - 1].joint = NULL;
    take_folder(ret);
    return NULL;
}

const char *line_parse(struct arena *a, const char *text, struct line *ret)
{
    struct script script;
    const char *fault = script_parse(a, text, &script);

    *ret = (struct line){0};
    return fault ? fault : script_flatten(a, &script, ret);
}
