#include "host/firewall/rules.h"

#include <arpa/inet.h>

#define JUMPS_FOLLOWED 1000

struct network {
    int family, length;
    unsigned char bytes[16];
};

static bool network_parse(const char *text, struct network *ret)
{
    char address[INET6_ADDRSTRLEN] = "";
    size_t length = strcspn(text, "/");

    if (length >= sizeof address)
        return false;
    memcpy(address, text, length);
    *ret = strchr(address, ':') ? (struct network){AF_INET6, 128} : (struct network){AF_INET, 32};
    if (text[length]) {
        if (!text_is_digits(text + length + 1) || text_int(text + length + 1) > ret->length)
            return false;
        ret->length = (int)text_int(text + length + 1);
    }
    return inet_pton(ret->family, address, ret->bytes) == 1;
}

static void network_cut(struct network *network, int length)
{
    for (int bit = length; bit < 128; bit++)
        network->bytes[bit / 8] &= (unsigned char)~(0x80 >> bit % 8);
}

const char *network_normal(struct arena *a, const char *text)
{
    char address[INET6_ADDRSTRLEN];
    struct network network;

    if (!network_parse(text, &network))
        return NULL;
    network_cut(&network, network.length);
    inet_ntop(network.family, network.bytes, address, sizeof address);
    return network.length == (network.family == AF_INET ? 32 : 128)
               ? arena_strdup(a, address)
               : arena_printf(a, "%s/%d", address, network.length);
}

bool network_holds(const char *outer, const char *inner)
{
    struct network wide, narrow;

    if (!network_parse(outer, &wide) || !network_parse(inner, &narrow) || wide.family != narrow.family ||
        wide.length > narrow.length)
        return false;
    network_cut(&wide, wide.length);
    network_cut(&narrow, wide.length);
    return memcmp(wide.bytes, narrow.bytes, sizeof wide.bytes) == 0;
}

enum family network_family(const char *network)
{
    return !network || text_is(network, SOME_SOURCES) ? FAMILY_BOTH
           : strchr(network, ':')                     ? FAMILY_V6
                                                      : FAMILY_V4;
}

struct range {
    int64_t low, high;
};

/* Moves `*list` past the range. */
static bool next_range(const char **list, struct range *ret)
{
    char *end;

    if (!isdigit((unsigned char)**list))
        return false;
    ret->low = ret->high = strtol(*list, &end, 10);
    if ((*end == '-' || *end == ':') && isdigit((unsigned char)end[1]))
        ret->high = strtol(end + 1, &end, 10);
    *list = end + (*end == ',');
    return true;
}

const char *port_list_normal(struct arena *a, const char *text)
{
    struct words parts = {0};

    for (struct range range; next_range(&text, &range);) {
        if (range.low > range.high || range.high > 65535)
            return NULL;
        if (range.low == range.high)
            words_addf(a, &parts, "%" PRId64, range.low);
        else
            words_addf(a, &parts, "%" PRId64 "-%" PRId64, range.low, range.high);
    }
    words_sort(&parts);
    return *text || !parts.count ? NULL : words_join(a, &parts, ",");
}

static bool list_meets(const char *list, struct range wanted, bool wholly)
{
    for (struct range range; next_range(&list, &range);)
        if (wholly ? range.low <= wanted.low && wanted.high <= range.high
                   : range.low <= wanted.high && wanted.low <= range.high)
            return true;
    return false;
}

static bool ports_cover(const char *outer, const char *inner)
{
    for (struct range range; outer && inner && next_range(&inner, &range);)
        if (!list_meets(outer, range, true))
            return false;
    return !outer || inner;
}

static bool ports_overlap(const char *one, const char *other)
{
    for (struct range range; one && other && next_range(&other, &range);)
        if (list_meets(one, range, false))
            return true;
    return !one || !other;
}

static void add_word(struct arena *a, struct words *words, struct buf *word)
{
    struct words parts = text_split(a, buf_text(word), ",");

    words_sort(&parts);
    if (word->length)
        words_add(a, words, words_join(a, &parts, ","));
    *word = (struct buf){a};
}

struct words rule_words(struct arena *a, const char *text)
{
    struct words words = {0};
    struct buf word = {a};
    bool quoted = false;
    int depth = 0;

    for (; *text; text++) {
        if (*text == '"')
            quoted = !quoted;
        else if (quoted)
            buf_char(&word, *(text += *text == '\\' && text[1] == '"'));
        else if (*text == '{' || *text == '}')
            depth += *text == '{' ? 1 : -1;
        else if (!isspace((unsigned char)*text) && *text != '\\')
            buf_char(&word, *text);
        else if (depth <= 0 && !(word.length && word.data[word.length - 1] == ','))
            add_word(a, &words, &word);
    }
    add_word(a, &words, &word);
    return words;
}

bool rule_is_plain(const struct filter_rule *rule)
{
    return (rule->effect == EFFECT_ADMITS || rule->effect == EFFECT_STOPS) && !rule->conditional &&
           !rule->bystander && !rule->named && !text_is(rule->traffic.source, SOME_SOURCES);
}

bool rule_is_for(const struct filter_rule *rule, const struct traffic *traffic)
{
    const struct traffic *own = &rule->traffic;

    return rule_is_plain(rule) && own->families == traffic->families &&
           text_is(own->protocol, traffic->protocol) && text_is(own->ports, traffic->ports) &&
           text_is(own->source, traffic->source);
}

const char *traffic_text(struct arena *a, const struct traffic *traffic)
{
    struct buf text = {a};

    if (traffic->ports)
        buf_printf(&text, "port %s%s", traffic->ports, traffic->protocol ? "/" : "");
    buf_add(&text, traffic->protocol ? traffic->protocol : traffic->ports ? "" : "everything");
    if (traffic->source)
        buf_printf(&text, " from %s", traffic->source);
    return buf_text(&text);
}

void rule_set_key(struct arena *a, struct filter_rule *rule, const struct words *words)
{
    rule->key = rule_is_plain(rule)
                    ? arena_printf(a, "%d %d %" PRId64 " %s", rule->effect, rule->traffic.families, rule->rank,
                                   traffic_text(a, &rule->traffic))
                    : words_join(a, words, " ");
}

static const char *chain_key(struct arena *a, const char *name, enum family families)
{
    return arena_printf(a, "%d %s", families, name);
}

struct chain *ruleset_find(struct arena *a, const struct ruleset *set, const char *name, enum family families)
{
    return lookup_find(&set->by_name, chain_key(a, name, families));
}

struct chain *ruleset_ensure(struct arena *a, struct ruleset *set, const char *table, const char *own_name,
                             enum family families)
{
    const char *name = arena_printf(a, "%s%s%s", table, *table ? " " : "", own_name);
    struct chain *chain = ruleset_find(a, set, name, families);

    if (chain)
        return chain;
    chain = *PUSH(a, &set->chains) = NEW(a, struct chain);
    *chain = (struct chain){name, table, families};
    lookup_add(a, &set->by_name, chain_key(a, name, families), chain);
    return chain;
}

struct word_set chain_keys(struct arena *a, const struct chain *chain)
{
    struct word_set keys = {0};

    if (chain)
        EACH (rule, &chain->rules)
            set_add(a, &keys, rule->key);
    return keys;
}

static bool has_senders_of(const struct traffic *outer, const struct traffic *inner)
{
    return !outer->source || (inner->source && network_holds(outer->source, inner->source));
}

static bool traffic_covers(const struct traffic *outer, const struct traffic *inner)
{
    return (outer->families & inner->families) == inner->families &&
           (!outer->protocol || text_is(outer->protocol, inner->protocol)) &&
           ports_cover(outer->ports, inner->ports) && has_senders_of(outer, inner);
}

bool traffic_overlaps(const struct traffic *one, const struct traffic *other)
{
    return (one->families & other->families) &&
           (!one->protocol || !other->protocol || text_is(one->protocol, other->protocol)) &&
           ports_overlap(one->ports, other->ports) &&
           (has_senders_of(one, other) || has_senders_of(other, one) || text_is(one->source, SOME_SOURCES) ||
            text_is(other->source, SOME_SOURCES));
}

/* A saved file may hold a loop, so the jumps are counted. */
static const struct filter_rule *decider(struct arena *a, const struct ruleset *set, const struct chain *chain,
                                         const struct traffic *traffic, int *jumps)
{
    EACH (rule, &chain->rules) {
        if (rule->effect == EFFECT_NONE || rule->conditional || rule->bystander ||
            !traffic_covers(&rule->traffic, traffic))
            continue;
        if (rule->effect != EFFECT_JUMPS)
            return rule;
        if (!rule->target)
            return NULL;
        const struct chain *inner = ruleset_find(
            a, set, arena_printf(a, "%s%s%s", chain->table, *chain->table ? " " : "", rule->target),
            chain->families);
        const struct filter_rule *found =
            inner && ++*jumps < JUMPS_FOLLOWED ? decider(a, set, inner, traffic, jumps) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

bool chain_shuts(struct arena *a, const struct ruleset *set, const struct chain *chain,
                 const struct traffic *traffic, const struct filter_rule **ret_by)
{
    struct traffic one = *traffic;

    for (one.families = FAMILY_V4; one.families <= FAMILY_V6; one.families++) {
        int jumps = 0;

        if (!(one.families & traffic->families & chain->families))
            continue;
        *ret_by = decider(a, set, chain, &one, &jumps);
        if (*ret_by ? (*ret_by)->effect == EFFECT_STOPS : chain->shut_by_default)
            return true;
    }
    return false;
}

bool rule_opposes(const struct filter_rule *rule, const struct traffic *traffic, enum effect effect)
{
    return rule->effect == (effect == EFFECT_ADMITS ? EFFECT_STOPS : EFFECT_ADMITS) && !rule->bystander &&
           traffic_overlaps(&rule->traffic, traffic);
}

/* The chains of fail2ban and its like hold only bans. */
static bool may_jump_away(const struct filter_rule *rule, const struct traffic *traffic)
{
    return rule->effect == EFFECT_JUMPS && !rule->bystander && traffic_overlaps(&rule->traffic, traffic) &&
           !(rule->target && text_matches_any(rule->target, WORDS("f2b-*", "CROWDSEC*", "sshguard")));
}

size_t rules_place(const struct filter_rules *rules, const struct traffic *traffic, enum effect effect)
{
    const struct filter_rule *first =
        FIND(rule, rules,
             (rule_opposes(rule, traffic, effect) || may_jump_away(rule, traffic)) &&
                 has_senders_of(&rule->traffic, traffic));

    return first ? (size_t)(first - rules->items) : rules->count;
}
