#include "host/shell/invocation.h"

#include "base/formats/path.h"
#include "host/shell/computed.h"
#include "host/shell/ps.h"

#define SHORTEST_ABBREVIATION 5 /* with its dashes */
#define NAMED_SUBCOMMANDS 10

struct sorter {
    struct arena *arena;
    const struct forms *forms;
    struct word *at, *end;
    struct words subcommands;
    struct {
        const struct entry **items;
        size_t count;
    } entries; /* those whose options apply, the innermost last */
    struct values operands;
    bool options_ended;
    struct invocation *ret;
};

static bool form_continues(const struct form *form, const struct words *subcommands)
{
    for (size_t i = 0; i < subcommands->count; i++)
        if (i + 1 >= form->count || !words_have(&form->items[i + 1], subcommands->items[i]))
            return false;
    return true;
}

/* Goes down to `subcommand`, or to the program itself for NULL. */
static bool descend(struct sorter *s, const char *subcommand)
{
    const struct entry *runs = NULL;
    size_t level = s->subcommands.count + (subcommand != NULL);
    bool known = false;

    EACH (form, s->forms) {
        if (!form_continues(form, &s->subcommands) ||
            (subcommand && (level >= form->count || !words_have(&form->items[level], subcommand))))
            continue;
        known = true;
        if (form->count != level + 1)
            continue;
        *PUSH(s->arena, &s->entries) = form->entry;
        s->ret->manners |= form->entry->manners;
        runs = form->entry->runs ? form->entry : runs;
    }
    if (!known)
        return false;
    s->ret->entry = runs;
    if (subcommand) {
        words_add(s->arena, &s->subcommands, subcommand);
        s->ret->name = arena_printf(s->arena, "%s %s", s->ret->name, subcommand);
    }
    return true;
}

static const struct option *find_option(const struct sorter *s, const char *name)
{
    bool may_abbreviate = text_starts(name, "--") && strlen(name) >= SHORTEST_ABBREVIATION, ambiguous = false;
    const struct option *longer = NULL;

    for (size_t i = s->entries.count; i--;)
        EACH (option, &s->entries.items[i]->options) {
            if (text_is(option->name, name))
                return option->effects & EFFECT_NEVER ? NULL : option;
            if (may_abbreviate && text_starts(option->name, name)) {
                ambiguous |=
                    (longer && !text_is(longer->name, option->name)) || (option->effects & EFFECT_NEVER);
                longer = longer ? longer : option;
            }
        }
    return ambiguous ? NULL : longer;
}

static const char *unlisted_option(const struct sorter *s, const char *name)
{
    return arena_printf(s->arena, "`%s` is not among the options of %s that are known to only read", name,
                        s->ret->name);
}

static const char *unlisted_subcommand(const struct sorter *s, const char *name)
{
    size_t level = s->subcommands.count + 1;
    struct words listed = {0};

    EACH (form, s->forms)
        if (form->count > level && form->entry->runs && form_continues(form, &s->subcommands))
            EACH (one, &form->items[level])
                if (!ANY(longer, &form->items[level], longer > one && text_starts(*longer, *one)))
                    words_add_once(s->arena, &listed, *one);
    const char *more = listed.count > NAMED_SUBCOMMANDS ? " and more" : "";
    listed.count = MIN(listed.count, NAMED_SUBCOMMANDS);
    if (!listed.count)
        return arena_printf(s->arena, "`%s` is not known to only read", s->ret->name);
    return arena_printf(s->arena, "%s the subcommands of %s that are known to only read (%s%s)",
                        name ? arena_printf(s->arena, "`%s` is not among", name) : "it lacks one of",
                        s->ret->name, words_join(s->arena, &listed, ", "), more);
}

/* Whether its first `length` bytes were typed. */
static bool is_typed(const struct word *word, size_t length)
{
    return !word->origin || length <= word->typed;
}

/* Up to the `;`, or the `+` after `{}`. */
static const char *take_exec(struct sorter *s, const struct option *option)
{
    struct word *first = s->at;

    for (; s->at < s->end; s->at++)
        if (s->at > first &&
            (text_is(s->at->text, ";") || (text_is(s->at->text, "+") && text_is(s->at[-1].text, "{}")))) {
            *PUSH(s->arena, &s->ret->values) =
                (struct value){&option->value, first->text, first, (size_t)(s->at - first), .source = first};
            return s->at++->origin ? computed_as(s->arena, s->at - 1, "the end of -exec") : NULL;
        }
    return arena_printf(s->arena, "`%s` has no end", option->name);
}

/* Were the table wrong about an option taking a value, such a value would be an option that nobody judged. */
static bool looks_like_option(const char *text)
{
    return *text == '-' && (text[1] == '-' || isalpha((unsigned char)text[1]));
}

static bool takes_dashes(const struct slot *slot)
{
    return slot->kind == KIND_ANY || slot->kind == KIND_PATTERN || slot->kind == KIND_FILTER;
}

static const char *take_value(struct sorter *s, const struct option *option, const char *attached)
{
    const struct slot *slot = &option->value;

    s->ret->effects |= option->effects;
    if (attached && (!slot->kind || slot->kind == KIND_PAIR || slot->kind == KIND_EXEC))
        return arena_printf(s->arena, "`%s` takes no value like `%s`", option->name, attached);
    if (attached)
        *PUSH(s->arena, &s->ret->values) = (struct value){slot, attached, .source = s->at - 1};
    if (attached || !slot->kind || slot->optional)
        return NULL;
    if (slot->kind == KIND_EXEC)
        return take_exec(s, option);
    if (slot->repeats && (s->at == s->end || looks_like_option(s->at->text)))
        return NULL;
    if (s->at == s->end)
        return arena_printf(s->arena, "`%s` lacks its value", option->name);
    for (int left = slot->kind == KIND_PAIR ? 2 : 1; left && s->at < s->end; left--, s->at++) {
        if (looks_like_option(s->at->text) && !takes_dashes(slot))
            return arena_printf(s->arena, "`%s` is no value for %s", s->at->text, option->name);
        *PUSH(s->arena, &s->ret->values) =
            (struct value){slot, s->at->text, s->at, .is_late = s->operands.count > 0, .source = s->at};
    }
    return NULL;
}

static const char *take_long(struct sorter *s, struct word *word)
{
    const char *sign = strchr(word->text, '=');
    const char *name = arena_strndup(s->arena, word->text, strcspn(word->text, "="));
    const struct option *option = find_option(s, name);

    if (!is_typed(word, strlen(name) + 1))
        return computed_as(s->arena, word, "an option");
    if (!option)
        return unlisted_option(s, name);
    if (!text_is(name, option->name))
        word->text = arena_printf(s->arena, "%s%s", option->name, sign ? sign : "");
    word->typed += strlen(option->name) - strlen(name);
    return take_value(s, option, sign ? sign + 1 : NULL);
}

static const char *take_cluster(struct sorter *s, const struct word *word)
{
    const char *cluster = word->text;

    for (const char *letter = cluster + 1; *letter; letter++) {
        const char name[] = {'-', *letter, '\0'};
        const struct option *option = find_option(s, name);

        if (!is_typed(word, (size_t)(letter - cluster) + 1))
            return computed_as(s->arena, word, "an option");
        if (!option && isdigit((unsigned char)*letter) && (s->ret->manners & MANNER_NUMERIC))
            continue;
        /* In the old form `head -5c`, the letter takes no value. */
        if (option && option->value.kind && (s->ret->manners & MANNER_NUMERIC) &&
            isdigit((unsigned char)cluster[1]))
            return unlisted_option(s, cluster);
        if (!option)
            return unlisted_option(s, isgraph((unsigned char)*letter) ? name : cluster);
        if (option->value.kind)
            return take_value(s, option, letter[1] ? letter + 1 : NULL);
        s->ret->effects |= option->effects;
    }
    return NULL;
}

/* To other programs `--` may mean something else, such as the start of a second command. */
static bool takes_names(const struct entry *entry)
{
    for (size_t i = 0; entry && i < entry->operands.count; i++)
        if (entry->operands.items[i].kind != KIND_TEXT && entry->operands.items[i].kind != KIND_CHOICE)
            return true;
    return false;
}

static const char *take_option(struct sorter *s)
{
    struct word *word = s->at++;
    bool whole = s->ret->manners & MANNER_WHOLE;

    if (!is_typed(word, 2))
        return computed_as(s->arena, word, "an option");
    if (!s->operands.count && descend(s, word->text))
        return word->origin ? computed_as(s->arena, word, "an option") : NULL;
    if (text_is(word->text, "--") && !whole && takes_names(s->ret->entry)) {
        s->options_ended = true;
        return NULL;
    }
    return whole || word->text[1] == '-' ? take_long(s, word) : take_cluster(s, word);
}

static const char *take_operand(struct sorter *s)
{
    struct word *word = s->at++;

    if (!s->operands.count && descend(s, word->text))
        return word->origin ? computed_as(s->arena, word, "a subcommand") : NULL;
    const struct entry *entry = s->ret->entry;
    if (!entry)
        return word->origin ? computed_as(s->arena, word, "a subcommand") : unlisted_subcommand(s, word->text);
    bool is_command = s->operands.count < entry->operands.count &&
                      entry->operands.items[s->operands.count].kind == KIND_COMMAND;
    *PUSH(s->arena, &s->operands) =
        (struct value){NULL, word->text, word, is_command ? (size_t)(s->end - word) : 0, true, .source = word};
    s->options_ended |= (s->ret->manners & MANNER_ORDERED) != 0;
    if (is_command)
        s->at = s->end;
    return NULL;
}

/* With `grep -e` or `sed -e`, the first operand is a file already. */
static bool option_gave(const struct invocation *invocation, enum kind kind)
{
    return ANY(value, &invocation->values,
               value->slot->kind == kind && (kind == KIND_PATTERN || kind == KIND_SED));
}

static const char *place_operands(struct sorter *s)
{
    const struct entry *entry = s->ret->entry;
    size_t at = entry->operands.count && option_gave(s->ret, entry->operands.items[0].kind);
    bool filled = false;

    EACH (operand, &s->operands) {
        const struct slot *slot = at < entry->operands.count ? &entry->operands.items[at] : NULL;

        if (!slot || (*operand->text == '-' && operand->text[1] && !takes_dashes(slot)))
            return arena_printf(s->arena, "with the operand `%s`, %s is not known to only read", operand->text,
                                s->ret->name);
        operand->slot = slot;
        *PUSH(s->arena, &s->ret->values) = *operand;
        filled = slot->repeats;
        at += !slot->repeats;
    }
    if (at < entry->operands.count && !filled && !entry->operands.items[at].optional)
        return arena_printf(s->arena, "`%s` is not listed without more operands", s->ret->name);
    return NULL;
}

static const char *missing_option(const struct sorter *s)
{
    struct words needed = {0};

    EACH (entry, &s->entries)
        EACH (option, &(*entry)->options)
            if ((option->effects & EFFECT_NEEDED) && needed.count < 6)
                words_add(s->arena, &needed, option->name);
    if (!needed.count || (s->ret->effects & EFFECT_NEEDED))
        return NULL;
    return arena_printf(s->arena, "`%s` is a read only with an option such as %s", s->ret->name,
                        words_join(s->arena, &needed, ", "));
}

const char *invocation_sort(struct arena *a, const struct forms *forms, struct word *words, size_t count,
                            struct invocation *ret)
{
    struct sorter s = {a, forms, words + 1, words + count, .ret = ret};
    const char *fault = NULL;

    *ret = (struct invocation){path_name(words[0].text)};
    if (count == 2 && !words[1].origin && text_in(words[1].text, WORDS("--help", "--version")))
        return NULL;
    descend(&s, NULL);
    if (ret->manners & MANNER_PS)
        return ps_fault(a, words + 1, count - 1);
    while (!fault && s.at < s.end) {
        bool is_option =
            *s.at->text == '-' && s.at->text[1] && !s.options_ended && !(ret->manners & MANNER_PLAIN);

        fault = is_option ? take_option(&s) : take_operand(&s);
    }
    if (!fault)
        fault = ret->entry ? missing_option(&s) : unlisted_subcommand(&s, NULL);
    if (!fault && ret->entry)
        fault = place_operands(&s);
    const char *remark = s.entries.count ? s.entries.items[s.entries.count - 1]->remark : NULL;
    if (fault && remark)
        return arena_printf(a, "%s, since %s", fault, remark);
    return fault ? fault : computed_fault(a, ret);
}
