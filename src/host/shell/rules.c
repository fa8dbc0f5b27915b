#include "host/shell/rules.h"

#include "base/formats/path.h"
#include "host/shell/script/syntax.h"

#include <fnmatch.h>

#define ANY_MORE "..."

static const char *rule_parse(struct arena *a, const char *rule, struct words *ret)
{
    struct script script;
    struct line line;
    const char *fault = script_parse(a, rule, &script);

    *ret = (struct words){0};
    if (!fault)
        fault = script.has_brace_list ? "it has a brace list" : script_flatten(a, &script, &line);
    if (fault)
        return arena_printf(a, "must be a program and its words, but %s", fault);
    if (line.count > 1 || line.folder || line.items->settings.count || line.items->redirections.count)
        return "must be one program and its words, without pipes, settings or redirections";
    *ret = phrase_texts(a, line.items->words.items, line.items->words.count);
    return NULL;
}

static const char *check_rule(struct arena *a, const json_t *value)
{
    struct words words;

    return rule_parse(a, json_string_value(value), &words);
}

const struct setting command_settings[] = {
    {"unlisted", SET_TEXT, .choices = WORDS("deny", "ask")},
    {"allow", SET_TEXT, .list = true, .check = check_rule},
    {"deny", SET_TEXT, .list = true, .check = check_rule},
    {0},
};

/* A wildcard stands for no option, and leads into no other folder. */
static bool word_is_allowed(const char *pattern, const char *word)
{
    return text_is(pattern, word) || (fnmatch(pattern, word, FNM_PATHNAME | FNM_PERIOD) == 0 &&
                                      (*word != '-' || *pattern == '-') && !strstr(word, ".."));
}

static bool rule_allows(const struct words *rule, const struct words *words)
{
    bool open_ended = rule->count > 1 && text_is(rule->items[rule->count - 1], ANY_MORE);
    size_t fixed = rule->count - open_ended;

    if (!fixed || words->count < fixed || (words->count > fixed && !open_ended && fixed > 1))
        return false;
    for (size_t i = 0; i < fixed; i++)
        if (!word_is_allowed(rule->items[i], words->items[i]))
            return false;
    return true;
}

bool rules_allow(struct arena *a, const struct words *rules, const struct words *words)
{
    EACH (text, rules) {
        struct words rule;

        if (!rule_parse(a, *text, &rule) && rule_allows(&rule, words))
            return true;
    }
    return false;
}

static bool word_is_denied(struct arena *a, const char *program, const char *pattern, const char *word)
{
    if (text_matches(word, pattern) ||
        (*word == '/' && *pattern == '/' && path_covered(path_clean(a, word), pattern)))
        return true;
    if (text_starts(pattern, "--") && text_starts(word, "--") && word[2])
        return strncmp(pattern, word, strcspn(word, "=")) == 0 && !(strchr(pattern, '=') && strchr(word, '='));
    if (*pattern == '-' && pattern[1] && !pattern[2] && *word == '-' && word[1] != '-')
        return strchr(word + 1, pattern[1]) != NULL;
    /* These take any beginning of a subcommand for the whole. */
    return *word && text_in(program, WORDS("ip", "bridge", "tc", "nmcli")) &&
           (text_starts(pattern, word) || text_starts(word, pattern));
}

/* Wider than allowing: the program may be in any folder, and the rule's words anywhere after it. */
static bool rule_denies(struct arena *a, const struct words *rule, const struct words *words)
{
    const char *program = path_name(words->items[0]);

    if (!rule->count || !text_matches(program, path_name(rule->items[0])))
        return false;
    for (size_t i = 1; i < rule->count; i++) {
        bool found = text_is(rule->items[i], ANY_MORE);

        for (size_t at = 1; at < words->count && !found; at++)
            found = word_is_denied(a, program, rule->items[i], words->items[at]);
        if (!found)
            return false;
    }
    return true;
}

const char *rules_deny(struct arena *a, const struct words *rules, const struct words *words)
{
    EACH (text, rules) {
        struct words rule;

        if (words->count && !rule_parse(a, *text, &rule) && rule_denies(a, &rule, words))
            return *text;
    }
    return NULL;
}
