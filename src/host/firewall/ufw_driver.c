/* ufw as two chains, one for each family. A rule's `raw` is its tuples in ufw's files, a line for each. */
#include "host/firewall/firewalls.h"
#include "host/firewall/ufw.h"

static const char *unless_any(const char *text)
{
    return text_is(text, "any") ? NULL : text;
}

static struct ufw_rule first_tuple(struct arena *a, const char *raw)
{
    return ufw_read_rule(a, arena_strndup(a, raw, strcspn(raw, "\n")));
}

static struct filter_rule read_rule(struct arena *a, const char *raw)
{
    struct words tuples = text_split(a, raw, "\n"), ports = {0};
    struct ufw_rule first = first_tuple(a, raw);
    struct filter_rule rule = {raw, ufw_rule_text(a, &first),
                               .traffic = {FAMILY_BOTH, unless_any(first.protocol)},
                               .named = first.app || first.source_app, .conditional = !first.action};
    struct words words = words_of(a, WORDS(rule.text, first.way, first.source_app));

    if (first.action) {
        EACH (tuple, &tuples) {
            struct ufw_rule one = ufw_read_rule(a, *tuple);

            words_add_once(a, &ports, one.port);
            rule.traffic.protocol = text_is(one.protocol, first.protocol) ? rule.traffic.protocol : NULL;
        }
        rule.more_lines = tuples.count - 1;
        rule.traffic.ports = port_list_normal(a, words_join(a, &ports, ","));
        rule.traffic.source = network_normal(a, first.from);
        rule.traffic.families = network_family(rule.traffic.source);
        rule.effect = ufw_rule_admits(&first) ? EFFECT_ADMITS : EFFECT_STOPS;
        rule.bystander = !text_is(first.direction, "in");
        rule.conditional = unless_any(first.to) || unless_any(first.source_port) || first.interface;
    }
    rule_set_key(a, &rule, &words);
    return rule;
}

static bool is_same_application(const struct ufw_rule *one, const struct ufw_rule *other)
{
    return (one->app || one->source_app) && text_is(one->app, other->app) &&
           text_is(one->source_app, other->source_app) && text_is(one->from, other->from) &&
           text_is(one->to, other->to) && text_is(one->way, other->way) &&
           text_is(one->direction, other->direction);
}

static void read_chain(struct arena *a, const char *text, const struct ufw *defaults, struct chain *chain)
{
    struct ufw_rules tuples = {0};

    chain->incoming = true;
    chain->policy = arena_printf(a, "%s incoming, %s outgoing", defaults->incoming, defaults->outgoing);
    chain->shut_by_default = !text_is(defaults->incoming, "allow");
    ufw_read_rules(a, text, &tuples);
    for (size_t i = 0; i < tuples.count;) {
        const struct ufw_rule *first = &tuples.items[i++];
        struct words lines = words_of(a, WORDS(first->raw));

        while (i < tuples.count && is_same_application(first, &tuples.items[i]))
            words_add(a, &lines, tuples.items[i++].raw);
        *PUSH(a, &chain->rules) = read_rule(a, words_join(a, &lines, "\n"));
    }
}

void ufw_read_chains(struct arena *a, const struct survey *s, struct ruleset *set)
{
    const char *const files[] = {UFW_RULE_FILES};
    const char *settings = survey_file(s, UFW_DEFAULTS),
               *v6 = settings ? text_value(a, settings, "IPV6", '=') : NULL;
    struct ufw defaults;

    ufw_read_defaults(a, settings, &defaults);
    read_chain(a, survey_file(s, "%s", files[0]), &defaults, ruleset_ensure(a, set, "", "user", FAMILY_V4));
    if (v6 && strcasestr(v6, "yes"))
        read_chain(a, survey_file(s, "%s", files[1]), &defaults, ruleset_ensure(a, set, "", "user", FAMILY_V6));
}

static const char *everyone(const struct chain *chain)
{
    return chain->families == FAMILY_V4 ? "0.0.0.0/0" : "::/0";
}

static const char *spell(struct arena *a, const struct chain *chain, const struct traffic *traffic,
                         enum effect effect, const struct filter_rule *next)
{
    (void)next;
    return arena_printf(a, "%s %s %s %s any %s in", effect == EFFECT_ADMITS ? "allow" : "deny",
                        traffic->protocol ? traffic->protocol : "any",
                        traffic->ports ? text_swap(a, traffic->ports, "-", ':') : "any", everyone(chain),
                        traffic->source ? traffic->source : everyone(chain));
}

static void add_pair(struct arena *a, struct words *argv, const char *key, const char *value)
{
    if (unless_any(value))
        words_add_all(a, argv, WORDS(key, value));
}

/* The long form, with an address that holds it to the chain's family. */
static void add_rule(struct arena *a, struct words *argv, const struct chain *chain,
                     const struct ufw_rule *rule)
{
    struct words ways = text_split(a, rule->way, "!");

    words_add(a, argv, rule->action);
    EACH (way, &ways) {
        const char *interface = strchr(*way, '_');

        if (interface)
            words_add_all(a, argv,
                          WORDS(arena_strndup(a, *way, (size_t)(interface - *way)), "on", interface + 1));
        else if (text_is(rule->direction, "out"))
            words_add(a, argv, "out");
    }
    if (rule->log)
        words_add(a, argv, rule->log);
    add_pair(a, argv, "from", unless_any(rule->from) ? rule->from : everyone(chain));
    add_pair(a, argv, rule->source_app ? "app" : "port",
             rule->source_app ? rule->source_app : rule->source_port);
    words_add_all(a, argv, WORDS("to", rule->to));
    add_pair(a, argv, rule->app ? "app" : "port", rule->app ? rule->app : rule->port);
    add_pair(a, argv, "proto", rule->app || rule->source_app ? NULL : rule->protocol);
}

/* ufw counts the tuples of IPv4, and then goes on with those of IPv6. */
static struct firewall_commands commands(struct arena *a, const struct firewall *f,
                                         const struct rule_steps *steps)
{
    struct firewall_commands all = {0};
    size_t v4_lines = 0;

    EACH (rule, &f->live.chains.items[0]->rules)
        v4_lines += 1 + rule->more_lines;
    EACH (one, steps) {
        struct ufw_rule rule = first_tuple(a, one->rule.raw);
        struct words argv =
            words_of(a, text_is(rule.direction, "routed") ? WORDS("ufw", "route") : WORDS("ufw"));
        bool v4 = one->chain->families == FAMILY_V4;

        if (!rule.action)
            continue;
        if (!one->adds)
            words_add(a, &argv, "delete");
        else if (one->next.raw)
            add_pair(a, &argv, "insert", arena_printf(a, "%zu", (v4 ? 0 : v4_lines) + one->lines_before + 1));
        add_rule(a, &argv, one->chain, &rule);
        add_pair(a, &argv, "comment", one->adds ? rule.comment : NULL);
        *PUSH(a, &all) = (struct command){words_argv(a, &argv)};
        if (v4)
            v4_lines = one->adds ? v4_lines + 1 + one->rule.more_lines : v4_lines - 1 - one->rule.more_lines;
    }
    return all;
}

static void cover(struct arena *a, const struct firewall *f, const struct rule_steps *steps,
                  struct guard *guard)
{
    (void)steps;
    words_add_all(a, &guard->files, WORDS(UFW_RULE_FILES));
    if (f->active)
        words_add(a, &guard->then, "ufw reload");
}

const struct firewall_driver ufw_driver = {
    .name = "ufw",
    .saving = SAVES_AT_ONCE,
    .read = read_rule,
    .spell = spell,
    .commands = commands,
    .cover = cover,
};
