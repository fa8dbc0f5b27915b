#include "host/firewall/ufw.h"

#include "base/digest.h"
#include "base/lookup.h"
#include "host/ports.h"

#define UFW_ANY "any"

static const char *address_of(const char *text)
{
    return text_in(text, WORDS("0.0.0.0/0", "::/0")) ? UFW_ANY : text;
}

static const char *app_name(struct arena *a, const char *text)
{
    struct buf name = {a};

    for (; *text; text++) {
        bool blank = text_starts(text, "%20");

        buf_append(&name, blank ? " " : text, 1);
        text += blank ? 2 : 0;
    }
    return buf_text(&name);
}

/* [route:]ACTION[_LOG] PROTOCOL PORT TO SOURCE_PORT FROM [APP SOURCE_APP] [DIRECTION[_IFACE]] [comment=HEX] */
struct ufw_rule ufw_read_rule(struct arena *a, const char *text)
{
    struct words fields = text_split(a, text, " \t");
    const char **field = fields.items;
    const char *comment = fields.count ? text_after(field[fields.count - 1], "comment=") : NULL;
    size_t count = fields.count - (comment != NULL);

    if (count < 6 || count > 9)
        return (struct ufw_rule){text};
    const char *routed = text_after(field[0], "route:"), *way = count % 2 ? field[count - 1] : "in";
    const char *verb = routed ? routed : field[0], *log = strchr(verb, '_'), *interface = strchr(way, '_');
    struct ufw_rule rule = {.raw = text,
                            .action = arena_strndup(a, verb, strcspn(verb, "_")),
                            .protocol = field[1],
                            .port = field[2],
                            .to = address_of(field[3]),
                            .source_port = field[4],
                            .from = address_of(field[5]),
                            .direction = routed ? "routed" : arena_strndup(a, way, strcspn(way, "_")),
                            .interface = interface ? interface + 1 : NULL,
                            .app = count >= 8 && !text_is(field[6], "-") ? app_name(a, field[6]) : NULL,
                            .log = log ? log + 1 : NULL,
                            .comment = comment ? hex_decode(a, comment).data : NULL,
                            .v6 = strchr(field[3], ':') != NULL,
                            .way = way,
                            .source_app = count >= 8 && !text_is(field[7], "-") ? app_name(a, field[7]) : NULL};
    return text_in(rule.action, WORDS("allow", "limit", "deny", "reject")) ? rule : (struct ufw_rule){text};
}

void ufw_read_rules(struct arena *a, const char *text, struct ufw_rules *rules)
{
    struct words lines = text_split(a, text, "\r\n");

    EACH (line, &lines) {
        const char *tuple = text_after(*line, "### tuple ###");

        if (tuple)
            *PUSH(a, rules) = ufw_read_rule(a, text_trim(a, tuple));
    }
}

static const char *policy_of(struct arena *a, const char *text, const char *key, const char *preset)
{
    const char *value = text ? text_value(a, text, key, '=') : NULL;

    if (!value)
        return preset;
    return strcasestr(value, "ACCEPT") ? "allow" : strcasestr(value, "REJECT") ? "reject" : "deny";
}

void ufw_read_defaults(struct arena *a, const char *text, struct ufw *ufw)
{
    ufw->incoming = policy_of(a, text, "DEFAULT_INPUT_POLICY", "deny");
    ufw->outgoing = policy_of(a, text, "DEFAULT_OUTPUT_POLICY", "allow");
}

struct ufw_rule ufw_allow(const char *port, const char *protocol)
{
    return (struct ufw_rule){NULL, "allow", protocol, port, UFW_ANY, UFW_ANY, UFW_ANY, "in"};
}

bool ufw_rule_is_for_all(const struct ufw_rule *rule)
{
    return text_is(rule->from, UFW_ANY) && text_is(rule->to, UFW_ANY) && text_is(rule->source_port, UFW_ANY) &&
           !rule->interface;
}

static void add_unless_any(struct buf *text, const char *before, const char *value)
{
    if (value && !text_is(value, UFW_ANY))
        buf_printf(text, "%s%s", before, value);
}

const char *ufw_rule_text(struct arena *a, const struct ufw_rule *rule)
{
    struct buf text = {a};
    bool incoming = text_is(rule->direction, "in");

    if (!rule->action)
        return rule->raw;
    buf_add(&text, rule->action);
    if (!incoming || rule->interface)
        buf_printf(&text, " %s", rule->direction);
    add_unless_any(&text, " on ", rule->interface);
    add_unless_any(&text, " ", rule->log);
    if (ufw_rule_is_for_all(rule) && !text_is(rule->port, UFW_ANY)) {
        buf_printf(&text, " %s", rule->port);
        add_unless_any(&text, "/", rule->protocol);
    } else {
        buf_printf(&text, " from %s", rule->from);
        add_unless_any(&text, " port ", rule->source_port);
        buf_printf(&text, " to %s", rule->to);
        add_unless_any(&text, " port ", rule->port);
        add_unless_any(&text, " proto ", rule->protocol);
    }
    if (rule->app)
        buf_printf(&text, " (%s)", rule->app);
    return buf_text(&text);
}

void ufw_rule_put(struct arena *a, json_t *object, const struct ufw_rule *rule)
{
    if (!rule->action) {
        put_text(object, "raw", rule->raw);
        return;
    }
    char *action = arena_strdup(a, rule->action);

    for (char *letter = action; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    ports_put(object, rule->port);
    put_text(object, "protocol", rule->protocol);
    put_text(object, "action", action);
    put_text(object, "from", text_is(rule->from, UFW_ANY) ? "Anywhere" : rule->from);
    put_text(object, "to", text_is(rule->to, UFW_ANY) ? NULL : rule->to);
    put_text(object, "fromPort", text_is(rule->source_port, UFW_ANY) ? NULL : rule->source_port);
    put_text(object, "direction", text_is(rule->direction, "in") ? NULL : rule->direction);
    put_text(object, "interface", rule->interface);
    put_text(object, "app", rule->app);
    put_text(object, "comment", rule->comment);
    if (rule->v6)
        put_bool(object, "v6", true);
}

bool ufw_rule_admits(const struct ufw_rule *rule)
{
    return text_is(rule->action, "allow") || text_is(rule->action, "limit");
}

bool ufw_rule_covers(const struct ufw_rule *rule, const char *port, const char *protocol)
{
    return text_is(rule->direction, "in") && text_in(rule->protocol, WORDS(UFW_ANY, protocol)) &&
           (text_is(rule->port, UFW_ANY) || ports_hold(rule->port, port));
}

bool ufw_rule_is_only_for(const struct ufw_rule *rule, const char *port, const char *protocol)
{
    return ufw_rule_covers(rule, port, protocol) && text_is(rule->port, port) && !rule->app;
}

const struct ufw_rule *ufw_decider(const struct ufw *ufw, const char *port, const char *protocol)
{
    return FIND(rule, &ufw->rules,
                !rule->v6 && ufw_rule_covers(rule, port, protocol) && ufw_rule_is_for_all(rule));
}

const struct ufw_rule *ufw_opener(const struct ufw *ufw, const char *port, const char *protocol)
{
    bool shut[2] = {false, false}; /* for IPv4 and IPv6 */

    EACH (rule, &ufw->rules) {
        if (shut[rule->v6] || !ufw_rule_covers(rule, port, protocol))
            continue;
        if (ufw_rule_admits(rule))
            return rule;
        shut[rule->v6] = ufw_rule_is_for_all(rule);
    }
    return NULL;
}

bool ufw_shuts(const struct ufw *ufw, const char *port, const char *protocol)
{
    return ufw->active && !ufw_opener(ufw, port, protocol) &&
           (!text_is(ufw->incoming, "allow") || ufw_decider(ufw, port, protocol));
}

struct ufw_change ufw_mirror(struct arena *a, const struct ufw *ufw, const struct words *from, const char *to)
{
    struct ufw_change change = {0};
    struct words open = {0};

    EACH (port, from)
        if (ufw_opener(ufw, *port, "tcp"))
            words_add(a, &open, *port);
    EACH (rule, &ufw->rules)
        EACH (port, &open)
            if (ufw_rule_covers(rule, *port, "tcp") && !ufw_rule_covers(rule, to, "tcp")) {
                struct ufw_rule *twin = PUSH(a, &change.add);

                *twin = *rule;
                twin->port = to;
                twin->protocol = "tcp";
                twin->app = NULL;
            }
    return ufw_needed(a, ufw, &change);
}

static struct word_set texts_of(struct arena *a, const struct ufw_rules *rules)
{
    struct word_set texts = {0};

    EACH (rule, rules)
        set_add(a, &texts, ufw_rule_text(a, rule));
    return texts;
}

/* Each of `rules` once, if it is (or is not) among `others`. */
static struct ufw_rules pick(struct arena *a, const struct ufw_rules *rules, bool among,
                             const struct ufw_rules *others)
{
    struct word_set theirs = texts_of(a, others), seen = {0};
    struct ufw_rules picked = {0};

    EACH (rule, rules) {
        const char *text = ufw_rule_text(a, rule);

        if (set_has(&theirs, text) == among && set_add(a, &seen, text))
            *PUSH(a, &picked) = *rule;
    }
    return picked;
}

struct ufw_change ufw_needed(struct arena *a, const struct ufw *ufw, const struct ufw_change *change)
{
    return (struct ufw_change){pick(a, &change->add, false, &ufw->rules),
                               pick(a, &change->drop, true, &ufw->rules),
                               text_is(change->incoming, ufw->incoming) ? NULL : change->incoming,
                               text_is(change->outgoing, ufw->outgoing) ? NULL : change->outgoing,
                               change->enable && !ufw->active,
                               change->disable && ufw->active};
}

struct ufw ufw_after(struct arena *a, const struct ufw *ufw, const struct ufw_change *change)
{
    struct ufw after = {ufw->installed, (ufw->active || change->enable) && !change->disable,
                        change->incoming ? change->incoming : ufw->incoming,
                        change->outgoing ? change->outgoing : ufw->outgoing};
    struct word_set dropped = texts_of(a, &change->drop);

    EACH (rule, &ufw->rules)
        if (!set_has(&dropped, ufw_rule_text(a, rule)))
            *PUSH(a, &after.rules) = *rule;
    EACH (rule, &change->add)
        *PUSH(a, &after.rules) = *rule;
    return after;
}

struct ufw_change ufw_inverse(const struct ufw *before, const struct ufw_change *change)
{
    return (struct ufw_change){change->drop,
                               change->add,
                               change->incoming ? before->incoming : NULL,
                               change->outgoing ? before->outgoing : NULL,
                               change->disable,
                               change->enable};
}

struct words ufw_commands(struct arena *a, const struct ufw_change *change)
{
    struct words commands = {0};

    if (change->disable)
        words_add(a, &commands, "disable");
    EACH (rule, &change->add)
        words_add(a, &commands, ufw_rule_text(a, rule));
    if (change->outgoing)
        words_addf(a, &commands, "default %s outgoing", change->outgoing);
    if (change->incoming)
        words_addf(a, &commands, "default %s incoming", change->incoming);
    EACH (rule, &change->drop)
        words_addf(a, &commands, "delete %s", ufw_rule_text(a, rule));
    if (change->enable)
        words_add(a, &commands, "--force enable");
    return commands;
}

const char *ufw_listing(struct arena *a, const struct ufw *ufw)
{
    struct word_set distinct = texts_of(a, &ufw->rules);
    struct buf text = {a};

    buf_printf(&text, "status %s\ndefault %s incoming\ndefault %s outgoing\n",
               ufw->active ? "active" : "inactive", ufw->incoming, ufw->outgoing);
    EACH (rule, &distinct.words)
        buf_printf(&text, "%s\n", *rule);
    return buf_text(&text);
}

static void save_rules(json_t *array, const struct ufw_rules *rules)
{
    EACH (rule, rules) {
        json_t *saved = push_object(array);

        put_printf(saved, "tuple", "%s%s%s %s %s %s %s %s in%s%s", rule->action, rule->log ? "_" : "",
                   rule->log ? rule->log : "", rule->protocol, rule->port, rule->to, rule->source_port,
                   rule->from, rule->interface ? "_" : "", rule->interface ? rule->interface : "");
    }
}

void ufw_change_save(json_t *object, const struct ufw_change *change)
{
    save_rules(put_array(object, "add"), &change->add);
    save_rules(put_array(object, "drop"), &change->drop);
    put_text(object, "incoming", change->incoming);
    put_text(object, "outgoing", change->outgoing);
    put_bool(object, "enable", change->enable);
    put_bool(object, "disable", change->disable);
}

static struct ufw_rules load_rules(struct arena *a, const json_t *array)
{
    struct ufw_rules rules = {0};

    EACH_ITEM (saved, array)
        *PUSH(a, &rules) = ufw_read_rule(a, get_text(saved, "tuple"));
    return rules;
}

struct ufw_change ufw_change_load(struct arena *a, const json_t *object)
{
    return (struct ufw_change){load_rules(a, get(object, "add")), load_rules(a, get(object, "drop")),
                               get_text(object, "incoming"),      get_text(object, "outgoing"),
                               get_bool(object, "enable"),        get_bool(object, "disable")};
}
