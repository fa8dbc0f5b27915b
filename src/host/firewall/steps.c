#include "host/firewall/steps.h"

static void apply(struct arena *a, struct filter_rules *rules, const struct rule_step *one)
{
    struct filter_rules next = {0};

    for (size_t i = 0; i <= rules->count; i++) {
        if (i == one->index && one->adds)
            *PUSH(a, &next) = one->rule;
        if (i < rules->count && (i != one->index || one->adds))
            *PUSH(a, &next) = rules->items[i];
    }
    *rules = next;
}

struct filter_rules steps_outcome(struct arena *a, const struct rule_steps *steps, const struct chain *chain)
{
    struct filter_rules rules = chain->rules;

    EACH (one, steps)
        if (one->chain == chain)
            apply(a, &rules, one);
    return rules;
}

/* One chain while steps are added for it. */
struct draft {
    struct arena *a;
    struct rule_steps *steps;
    const struct chain *chain;
    bool saved;
    struct filter_rules rules;
};

static struct draft draft_of(struct arena *a, struct rule_steps *steps, const struct chain *chain, bool saved)
{
    return (struct draft){a, steps, chain, saved, steps_outcome(a, steps, chain)};
}

/* With a NULL `rule`, the one at `index` goes. */
static void take_step(struct draft *d, size_t index, const struct filter_rule *rule)
{
    struct rule_step *one = PUSH(d->a, d->steps);
    size_t next = index + !rule;

    *one = (struct rule_step){rule != NULL, d->saved, d->chain, rule ? *rule : d->rules.items[index], index};
    for (size_t i = 0; i < index; i++)
        one->lines_before += 1 + d->rules.items[i].more_lines;
    if (index)
        one->previous = d->rules.items[index - 1];
    if (next < d->rules.count)
        one->next = d->rules.items[next];
    apply(d->a, &d->rules, one);
}

static void add_to_chain(struct draft d, const struct firewall_driver *driver, const struct traffic *traffic,
                         enum effect effect)
{
    size_t place = rules_place(&d.rules, traffic, effect);

    for (size_t i = 0; i < place; i++)
        if (rule_is_for(&d.rules.items[i], traffic))
            return;
    for (size_t i = 0; i < d.rules.count;)
        if (rule_is_for(&d.rules.items[i], traffic))
            take_step(&d, i, NULL);
        else
            i++;
    place = rules_place(&d.rules, traffic, effect);
    struct filter_rule rule =
        driver->read(d.a, driver->spell(d.a, d.chain, traffic, effect,
                                        place < d.rules.count ? &d.rules.items[place] : NULL));
    if (driver->ranks)
        for (place = 0; place < d.rules.count && d.rules.items[place].rank <= rule.rank;)
            place++;
    take_step(&d, place, &rule);
}

void steps_add_rule(struct arena *a, const struct firewall *f, const struct chain *chain,
                    const struct traffic *traffic, enum effect effect, struct rule_steps *steps)
{
    const struct chain *twin = ruleset_find(a, &f->saved, chain->name, chain->families);

    add_to_chain(draft_of(a, steps, chain, false), f->driver, traffic, effect);
    if (twin && (f->driver->saving == SAVES_BY_COMMAND || twin->file))
        add_to_chain(draft_of(a, steps, twin, true), f->driver, traffic, effect);
}

void steps_delete_rule(struct arena *a, const struct firewall *f, const char *id, struct rule_steps *steps)
{
    for (int saved = 0; saved <= (f->driver->saving != SAVES_AT_ONCE); saved++)
        EACH (chain, saved ? &f->saved.chains : &f->live.chains) {
            struct draft d = draft_of(a, steps, *chain, saved);

            for (size_t i = 0; i < d.rules.count;)
                if (!d.rules.items[i].managed && text_is(rule_id(a, f, *chain, &d.rules.items[i]), id))
                    take_step(&d, i, NULL);
                else
                    i++;
        }
}

const char *step_file(const struct rule_step *one)
{
    return !one->adds ? one->rule.file : one->next.raw ? one->next.file : one->chain->file;
}

struct splice {
    size_t at, length;
    const char *text;
};

static size_t line_start(const char *text, size_t at)
{
    while (at && text[at - 1] != '\n')
        at--;
    return at;
}

static bool starts_line(const char *text, size_t at)
{
    return line_start(text, at) + strspn(text + line_start(text, at), " \t") >= at;
}

/* A rule that has its line to itself takes the line along, with the comment at its end. */
static struct splice removal(const char *text, const struct filter_rule *rule)
{
    size_t end = rule->at + rule->length;

    end += strspn(text + end, " \t;\r");
    if (!starts_line(text, rule->at) || !strchr("#\n", text[end]))
        return (struct splice){rule->at, end - rule->at, ""};
    end += strcspn(text + end, "\n");
    return (struct splice){line_start(text, rule->at), end + (text[end] == '\n') - line_start(text, rule->at),
                           ""};
}

/* The comments above a rule stay with it. */
static struct splice insertion(struct arena *a, const char *text, const struct rule_step *one, const char *line)
{
    size_t at = one->next.raw ? one->next.at : one->chain->end, start = line_start(text, at);
    const char *indent = arena_strndup(a, text + start, strspn(text + start, " \t"));

    if (!starts_line(text, at))
        return (struct splice){at, 0, arena_printf(a, "\n%s\n", line)};
    while (one->next.raw && start) {
        size_t above = line_start(text, start - 1);

        if (text[above + strspn(text + above, " \t")] != '#')
            break;
        start = above;
    }
    const char *deeper = text[at] != '}' ? "" : *indent == ' ' ? indent : "\t";
    return (struct splice){start, 0, arena_printf(a, "%s%s%s\n", indent, deeper, line)};
}

static int by_place(const void *a, const void *b)
{
    const struct splice *one = a, *other = b;

    return one->at != other->at ? (one->at > other->at) - (one->at < other->at)
                                : (one->length > other->length) - (one->length < other->length);
}

const char *steps_edit_file(struct arena *a, const struct firewall *f, const struct rule_steps *steps,
                            const char *file, const char *text)
{
    struct {
        struct splice *items;
        size_t count;
    } splices = {0};
    struct buf edited = {a};
    size_t done = 0;

    EACH (one, steps)
        if (text_is(step_file(one), file))
            *PUSH(a, &splices) = one->adds ? insertion(a, text, one, f->driver->line(a, one->chain, &one->rule))
                                           : removal(text, &one->rule);
    SORT(&splices, by_place);
    EACH (splice, &splices) {
        buf_append(&edited, text + done, MAX(splice->at, done) - done);
        buf_add(&edited, splice->text);
        done = MAX(done, splice->at + splice->length);
    }
    buf_add(&edited, text + done);
    return buf_text(&edited);
}

void steps_save(const struct firewall *f, const struct rule_steps *steps, json_t *array)
{
    EACH (one, steps) {
        if (one->saved && f->driver->saving == SAVES_IN_FILE)
            continue;
        json_t *saved = push_object(array);

        put_bool(saved, "adds", one->adds);
        put_bool(saved, "saved", one->saved);
        put_text(saved, "chain", one->chain->name);
        put_int(saved, "families", one->chain->families);
        put_text(saved, "rule", one->rule.raw);
        put_int(saved, "index", (int64_t)one->index);
        put_text(saved, "previous", one->previous.key);
        put_text(saved, "next", one->next.key);
    }
}

/* The place of the rule with that key which is nearest to `index`, or SIZE_MAX. */
static size_t place_of(const struct filter_rules *rules, const char *key, size_t index)
{
    size_t best = SIZE_MAX;

    for (size_t i = 0; i < rules->count; i++)
        if (text_is(rules->items[i].key, key) && (best == SIZE_MAX || i <= index))
            best = i;
    return best;
}

const char *steps_invert(struct arena *a, const struct firewall *f, const json_t *array,
                         struct rule_steps *steps)
{
    for (size_t at = json_array_size(array); at--;) {
        const json_t *old = json_array_get(array, at);
        bool saved = get_bool(old, "saved"), was_added = get_bool(old, "adds");
        const struct chain *chain = ruleset_find(a, saved ? &f->saved : &f->live, get_text(old, "chain"),
                                                 (enum family)get_int(old, "families"));

        if (!chain && !was_added)
            return get_text(old, "chain");
        if (!chain)
            continue;
        struct draft d = draft_of(a, steps, chain, saved);
        struct filter_rule rule = f->driver->read(a, get_text(old, "rule"));
        size_t index = (size_t)get_int(old, "index"), own = place_of(&d.rules, rule.key, index),
               next = place_of(&d.rules, get_text(old, "next"), index),
               previous = place_of(&d.rules, get_text(old, "previous"), index);
        /* A rule that stood twice comes back twice. */
        bool is_back = own != SIZE_MAX &&
                       !ANY(one, steps, one->chain == chain && one->adds && text_is(one->rule.key, rule.key));

        if (was_added && own != SIZE_MAX)
            take_step(&d, own, NULL);
        else if (!was_added && !is_back)
            take_step(&d,
                      next != SIZE_MAX       ? next
                      : previous != SIZE_MAX ? previous + 1
                                             : MIN(index, d.rules.count),
                      &rule);
    }
    return NULL;
}
