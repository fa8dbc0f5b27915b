#include "host/shell/computed.h"

const char *computed_as(struct arena *a, const struct word *word, const char *place)
{
    return arena_printf(a, "`%.100s` is computed, and only what is typed out may be %s", word->text, place);
}

static bool lists_words(const struct slot *slot)
{
    return slot->kind == KIND_CHOICE && ALL(choice, &slot->choices, !strpbrk(*choice, "*?[!"));
}

/* echo, printf and test have no options in the table, and lsof, less and tail have some that start with +. */
static bool could_be_option(const struct invocation *invocation, const struct value *value)
{
    const struct slot *slot = value->slot;

    if (!value->is_operand || value->word->typed)
        return false;
    if (!(invocation->manners & MANNER_PLAIN))
        return *value->text == '+' && slot->kind != KIND_PATTERN && slot->kind != KIND_ANY &&
               !words_have(&slot->choices, "+*");
    for (const struct value *before = invocation->values.items; before < value; before++)
        if (*before->text != '-')
            return false;
    return text_in(value->text, WORDS("--help", "--version")) ||
           (text_matches(value->text, "-[a-zA-Z]*") && text_made_of(value->text + 1, ""));
}

bool is_unmasked_filter(const struct invocation *invocation, const struct value *value)
{
    return value->slot->kind == KIND_FILTER && (!value->is_operand || (invocation->effects & EFFECT_INSPECTS));
}

static const char *place_of(const struct invocation *invocation, const struct value *value)
{
    if (is_unmasked_filter(invocation, value) && value->source->origin >= ORIGIN_HOST)
        return "a pattern for text that is not masked yet (pipe the output into grep instead)";
    switch (value->slot->kind) {
    case KIND_AWK:
    case KIND_SED:
    case KIND_JQ:
    case KIND_SQL:
    case KIND_TEMPLATE:
    case KIND_FORMAT:
        return value->source->origin >= ORIGIN_HOST ? "a script or a format (awk -v and jq --arg take values)"
                                                    : NULL;
    case KIND_AWK_SETTING:
        return strcspn(value->source->text, "=") >= value->source->typed ? "the name of an awk variable" : NULL;
    default:
        return lists_words(value->slot)             ? "a word that chooses what a program does"
               : could_be_option(invocation, value) ? "an option"
                                                    : NULL;
    }
}

const char *computed_fault(struct arena *a, const struct invocation *invocation)
{
    EACH (value, &invocation->values) {
        const char *place = value->source->origin ? place_of(invocation, value) : NULL;

        if (place)
            return computed_as(a, value->source, place);
    }
    return NULL;
}

bool sends_to_network(const struct invocation *invocation)
{
    return invocation->manners & (MANNER_PROBES | MANNER_SENDS);
}
