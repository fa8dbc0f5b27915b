/*
 * firewalld. A zone is a chain, and each of its services, ports and rich rules is a rule: "service ssh", "port
 * 80/tcp", "rule ...". firewalld.richlanguage(5) gives their order: by priority, and at 0 what denies before
 * what allows.
 */
#include "host/firewall/firewalls.h"

#define PRIORITY_LIMIT 32768

static const char *attribute(struct arena *a, const char *line, const char *name)
{
    const char *start = arena_printf(a, " %s=\"", name), *at = strstr(line, start);

    return at ? arena_strndup(a, at + strlen(start), strcspn(at + strlen(start), "\"")) : NULL;
}

static void read_rich_word(struct arena *a, struct filter_rule *rule, const char *before, const char *word)
{
    struct traffic *traffic = &rule->traffic;
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : "";

    if (text_starts(word, "priority=")) {
        rule->rank = 2 * MAX(-PRIORITY_LIMIT, MIN(text_int(value), PRIORITY_LIMIT));
    } else if (text_starts(word, "family=")) {
        traffic->families = text_is(value, "ipv6") ? FAMILY_V6 : FAMILY_V4;
    } else if (text_is(before, "source") && *value) {
        traffic->source = network_normal(a, value);
        traffic->source = traffic->source ? traffic->source : SOME_SOURCES;
    } else if (text_is(before, "port") && text_starts(word, "port=")) {
        rule->conditional |= !(traffic->ports = port_list_normal(a, value));
    } else if (text_starts(word, "protocol=") || (text_is(before, "protocol") && *value)) {
        traffic->protocol = value;
    } else if (text_is(before, "service") && *value) {
        rule->named = true;
        rule->target = value;
    } else if (text_in(word, WORDS("accept", "drop", "reject"))) {
        rule->effect = text_is(word, "accept") ? EFFECT_ADMITS : EFFECT_STOPS;
    } else {
        rule->conditional |=
            !text_matches_any(word, WORDS("rule", "source", "port", "protocol", "service", "type=*"));
    }
}

static struct filter_rule read_rule(struct arena *a, const char *raw)
{
    struct filter_rule rule = {raw, raw, .traffic.families = FAMILY_BOTH};
    struct words words = rule_words(a, raw);
    const char *port = text_after(raw, "port "), *slash = strchr(raw, '/');

    if (text_starts(raw, "rule ")) {
        for (size_t i = 1; i < words.count; i++)
            read_rich_word(a, &rule, words.items[i - 1], words.items[i]);
    } else if (port && slash) {
        rule.effect = EFFECT_ADMITS;
        rule.traffic.protocol = slash + 1;
        rule.conditional =
            !(rule.traffic.ports = port_list_normal(a, arena_strndup(a, port, (size_t)(slash - port))));
    } else if ((rule.target = text_after(raw, "service ")) ||
               (rule.traffic.protocol = text_after(raw, "protocol "))) {
        rule.effect = EFFECT_ADMITS;
        rule.named = rule.target != NULL;
    }
    /* Until its service's ports are known, it is taken to be for none. */
    rule.bystander = rule.named;
    rule.rank += rule.effect != EFFECT_STOPS;
    rule_set_key(a, &rule, &words);
    return rule;
}

/* A file in /etc comes first, and replaces the one of the same name in /usr. */
static void add_service_ports(struct arena *a, struct filter_rule *rule, const struct words *lines)
{
    const char *mark = arena_printf(a, "/%s.xml:", rule->target), *file = NULL;
    struct words ports = {0}, protocols = {0}, shown = {0};

    EACH (line, lines) {
        const char *port = strstr(*line, mark) ? attribute(a, *line, "port") : NULL,
                   *protocol = port ? attribute(a, *line, "protocol") : NULL;

        if (!protocol || (file && !text_starts(*line, file)))
            continue;
        file = arena_strndup(a, *line, strcspn(*line, ":") + 1);
        words_add_once(a, &ports, port);
        words_add_once(a, &protocols, protocol);
        words_addf(a, &shown, "%s/%s", port, protocol);
    }
    if (!(rule->traffic.ports = port_list_normal(a, words_join(a, &ports, ","))))
        return;
    rule->bystander = false;
    rule->traffic.protocol = protocols.count == 1 ? protocols.items[0] : NULL;
    rule->text = arena_printf(a, "%s (%s)", rule->raw, words_join(a, &shown, " "));
}

static void add_rule(struct arena *a, struct chain *zone, const char *raw, const struct words *services)
{
    struct filter_rule rule = read_rule(a, raw), *at = PUSH(a, &zone->rules);

    if (rule.named)
        add_service_ports(a, &rule, services);
    for (; at > zone->rules.items && at[-1].rank > rule.rank; at--)
        *at = at[-1];
    *at = rule;
}

static void read_setting(struct arena *a, struct chain *zone, const char *line, const struct words *services)
{
    const char *key = arena_strndup(a, line, strcspn(line, ":"));
    struct words values = text_split(a, line + strlen(key), ": ");

    if (text_is(key, "target") && values.count) {
        zone->shut_by_default = !text_is(values.items[0], "ACCEPT");
        zone->policy = text_in(values.items[0], WORDS("ACCEPT", "DROP")) ? values.items[0] : "REJECT";
    } else if (text_is(key, "interfaces")) {
        zone->interfaces = text_split(a, text_after(line, "interfaces:"), " ");
    } else if (text_is(key, "sources")) {
        zone->sources = text_split(a, text_after(line, "sources:"), " ");
    } else if (text_in(key, WORDS("services", "ports", "protocols", "source-ports", "icmp-blocks"))) {
        EACH (value, &values)
            add_rule(a, zone, arena_printf(a, "%.*s %s", (int)strlen(key) - 1, key, *value), services);
    }
}

void firewalld_read(struct arena *a, const char *zones, const struct firewalld_facts *facts,
                    struct ruleset *set)
{
    struct words lines = text_split(a, zones, "\n"), services = text_split(a, facts->services, "\n");
    struct chain *zone = NULL;

    EACH (line, &lines) {
        const char *text = text_trim(a, *line);

        if (!isspace((unsigned char)**line))
            zone = ruleset_ensure(a, set, "", arena_strndup(a, text, strcspn(text, " ")), FAMILY_BOTH);
        else if (zone && text_starts(text, "rule "))
            add_rule(a, zone, text, &services);
        else if (zone && text_starts(text, "port="))
            add_rule(a, zone, arena_printf(a, "forward-port %s", text), &services);
        else if (zone)
            read_setting(a, zone, text, &services);
    }
    struct chain **usual =
        FIND(one, &set->chains, facts->interface && words_have(&(*one)->interfaces, facts->interface));
    EACH (one, &set->chains) {
        bool is_default = text_is((*one)->name, facts->default_zone);

        (*one)->incoming = usual ? one == usual : is_default;
        (*one)->absent = !is_default && !(*one)->interfaces.count && !(*one)->sources.count;
    }
}

static const char *spell(struct arena *a, const struct chain *chain, const struct traffic *traffic,
                         enum effect effect, const struct filter_rule *next)
{
    bool admits = effect == EFFECT_ADMITS, overtakes = next && next->rank < admits;
    struct buf text = {a};

    (void)chain;
    if (admits && !overtakes && !traffic->source)
        return arena_printf(a, "port %s/%s", traffic->ports, traffic->protocol);
    buf_add(&text, "rule");
    if (overtakes)
        buf_printf(&text, " priority=\"%" PRId64 "\"", (next->rank - (next->effect != EFFECT_STOPS)) / 2 - 1);
    if (traffic->source)
        buf_printf(&text, " family=\"ipv%d\" source address=\"%s\"", traffic->families == FAMILY_V4 ? 4 : 6,
                   traffic->source);
    if (traffic->ports)
        buf_printf(&text, " port port=\"%s\" protocol=\"%s\"", traffic->ports, traffic->protocol);
    buf_add(&text, admits ? " accept" : " drop");
    return buf_text(&text);
}

static const char *const *command_for(struct arena *a, const struct rule_step *one, bool adds)
{
    const char *raw = one->rule.raw, *verb = adds ? "add" : "remove";
    struct words argv = words_of(a, one->saved ? WORDS("firewall-cmd", "--permanent") : WORDS("firewall-cmd"));
    int kind = (int)strcspn(raw, " ");

    words_addf(a, &argv, "--zone=%s", one->chain->name);
    if (text_starts(raw, "rule "))
        words_addf(a, &argv, "--%s-rich-rule=%s", verb, raw);
    else
        words_addf(a, &argv, "--%s-%.*s=%s", verb, kind, raw, raw + kind + (raw[kind] != '\0'));
    return words_argv(a, &argv);
}

/* No reload follows, since it would drop the live rules that were never saved. */
static struct firewall_commands commands(struct arena *a, const struct firewall *f,
                                         const struct rule_steps *steps)
{
    struct firewall_commands all = {0};

    (void)f;
    EACH (one, steps)
        *PUSH(a, &all) = (struct command){command_for(a, one, one->adds)};
    return all;
}

/* To add what is there, or remove what is not, only warns. */
static void cover(struct arena *a, const struct firewall *f, const struct rule_steps *steps,
                  struct guard *guard)
{
    (void)f;
    for (size_t i = steps->count; i--;)
        words_add(a, &guard->then, shell_line(a, command_for(a, &steps->items[i], !steps->items[i].adds)));
}

const struct firewall_driver firewalld_driver = {
    .name = "firewalld",
    .saving = SAVES_BY_COMMAND,
    .ranks = true,
    .read = read_rule,
    .spell = spell,
    .commands = commands,
    .cover = cover,
};
