/*
 * Hosts are grouped when their answers have one shape and agree in all but measurements: numbers, times, and
 * texts that differ on most hosts, such as a serial number. What a group shows as its answer holds for each of
 * its hosts. The rest is marked, and is listed or summarised under `varies`.
 */
#include "gate/parts/fold.h"

#include "base/digest.h"
#include "gate/parts/fold_values.h"
#include "gate/parts/rollout.h"

#define VARIES "{varies}"
/* Up to this many different texts are always told apart. */
#define FEW_KINDS 4
/* Up to this many hosts are shown with each of their numbers. */
#define FEW_HOSTS 20
#define LEAST_GROUP_BYTES 500

struct leaf {
    json_t *value;
    const json_t *exact; /* with the host's name in it */
    bool is_label;       /* no measurement, whatever its values */
};

struct entry {
    const char *host;
    const json_t *envelope;
    json_t *answer;
    struct {
        struct leaf *items;
        size_t count;
    } leaves;
    struct buf key;
};

struct party {
    struct entry **items;
    size_t count;
};

struct parties {
    struct party *items;
    size_t count;
};

static bool continues_name(char byte)
{
    return isalnum((unsigned char)byte) || byte == '-' || byte == '_';
}

const char *fold_without_name(struct arena *a, const char *text, const char *host)
{
    struct buf out = {a};
    const char *rest = text;
    size_t length = strlen(host);

    for (const char *at = text; (at = strstr(at, host)); at += length)
        if ((at == text || !continues_name(at[-1])) && !continues_name(at[length])) {
            buf_append(&out, rest, (size_t)(at - rest));
            buf_add(&out, FOLD_HOST);
            rest = at + length;
        }
    if (rest == text)
        return text;
    buf_add(&out, rest);
    return buf_text(&out);
}

static bool is_label(const char *key)
{
    return text_ends(key, "code") || text_ends(key, "Code") ||
           text_in(key, WORDS("status", "state", "rule", "port", "mode", "severity"));
}

/* Walks the answer beside the envelope that it is a copy of. The shape goes into the entry's key. */
static void take_apart(struct arena *a, struct entry *e, const char *key, json_t *value, const json_t *exact)
{
    const char *text = json_string_value(value);

    buf_char(&e->key, (char)('a' + (json_is_number(value) ? JSON_REAL : json_typeof(value))));
    EACH_MEMBER (name, member, value) {
        buf_printf(&e->key, "%zu:%s", strlen(name), name);
        take_apart(a, e, name, member, get(exact, name));
    }
    EACH_ITEM (item, value)
        take_apart(a, e, key, item, json_array_get(exact, item_at));
    /* A host that says the placeholder itself must not pass for one that said its name. */
    if (text && strstr(text, FOLD_HOST))
        buf_printf(&e->key, "!%s", e->host);
    else if (text && strstr(text, e->host))
        json_string_set(value, arena_strdup(a, fold_without_name(a, text, e->host)));
    if (text || json_is_number(value))
        *PUSH(a, &e->leaves) = (struct leaf){value, exact, is_label(key)};
    buf_char(&e->key, ';');
}

static struct entry *entry_of(struct arena *a, const struct host_answer *answer)
{
    struct entry *e = NEW(a, struct entry);

    *e = (struct entry){answer->host, answer->envelope, keep(a, json_deep_copy(answer->envelope)), .key = {a}};
    take_apart(a, e, "", e->answer, e->envelope);
    return e;
}

/* Adds a party for each key among the entries, and empties the keys. */
static void part_by_key(struct arena *a, const struct party *entries, struct parties *parties)
{
    json_t *positions = new_object(a);

    EACH (e, entries) {
        const char *key = digest_sha256(a, buf_bytes(&(*e)->key));
        size_t at = get(positions, key) ? (size_t)get_int(positions, key) : parties->count;
        struct party *party = parties->items && at < parties->count ? &parties->items[at] : PUSH(a, parties);

        put_int(positions, key, (int64_t)at);
        *PUSH(a, party) = *e;
        buf_truncate(&(*e)->key, 0);
    }
}

static const json_t *value_at(const struct entry *e, size_t leaf)
{
    return e->leaves.items[leaf].value;
}

static bool is_alike(const struct party *party, size_t leaf)
{
    return ALL(e, party, json_equal(value_at(*e, leaf), value_at(party->items[0], leaf)));
}

typedef const char *kind_of(struct arena *a, const json_t *value);

static const char *lenient_kind(struct arena *a, const json_t *value)
{
    return fold_skeleton(a, json_string_value(value));
}

/* Adds to each entry's key which kind its value is of, unless there are more than `most` kinds. */
static bool tell_apart(const struct party *party, size_t leaf, kind_of *kind, size_t most)
{
    SCOPED(arena_done) struct arena scratch = {0};
    json_t *kinds = new_object(&scratch);
    int64_t *numbers = arena_alloc(&scratch, party->count * sizeof *numbers);

    for (size_t i = 0; i < party->count; i++) {
        const char *its = kind(&scratch, value_at(party->items[i], leaf));

        if (!get(kinds, its))
            put_int(kinds, its, (int64_t)json_object_size(kinds));
        if (json_object_size(kinds) > most)
            return false;
        numbers[i] = get_int(kinds, its);
    }
    for (size_t i = 0; i < party->count; i++)
        buf_printf(&party->items[i]->key, "%" PRId64 ",", numbers[i]);
    return true;
}

static void key_by_labels(const struct party *party)
{
    const struct entry *first = party->items[0];
    size_t few = MAX(FEW_KINDS, party->count / 10);

    for (size_t leaf = 0; leaf < first->leaves.count; leaf++) {
        const char *text = json_string_value(value_at(first, leaf));

        if (is_alike(party, leaf))
            continue;
        if (first->leaves.items[leaf].is_label)
            tell_apart(party, leaf, json_as_text, SIZE_MAX);
        else if (text && (fold_is_time(text) || !tell_apart(party, leaf, json_as_text, few)))
            tell_apart(party, leaf, lenient_kind, few);
    }
}

static int by_oddness(const void *a, const void *b)
{
    const struct party *one = a, *other = b;
    int order = get_bool(one->items[0]->envelope, "success") - get_bool(other->items[0]->envelope, "success");

    order = order ? order : (one->count > other->count) - (one->count < other->count);
    return order ? order : strverscmp(one->items[0]->host, other->items[0]->host);
}

static struct parties parties_of(struct arena *a, const struct answers *answers)
{
    struct party all = {0};
    struct parties shapes = {0}, parties = {0};

    EACH (answer, answers)
        *PUSH(a, &all) = entry_of(a, answer);
    part_by_key(a, &all, &shapes);
    EACH (shape, &shapes) {
        key_by_labels(shape);
        part_by_key(a, shape, &parties);
    }
    SORT(&parties, by_oddness);
    return parties;
}

struct showing {
    struct arena *arena;
    const struct party *party;
    enum detail detail;
    size_t leaf;
    json_t *varies;
};

static json_t *show_leaf(struct showing *s, const char *path, size_t leaf)
{
    const struct leaf *first = &s->party->items[0]->leaves.items[leaf];
    struct readings readings = {0};

    if (is_alike(s->party, leaf))
        return s->party->count > 1 ? first->value : (json_t *)first->exact;
    EACH (e, s->party)
        *PUSH(s->arena, &readings) = (struct reading){(*e)->host, value_at(*e, leaf)};
    put(s->varies, path, fold_readings(s->arena, &readings, s->detail));
    return keep(s->arena, json_text(VARIES));
}

static json_t *show_value(struct showing *s, const char *path, json_t *value)
{
    struct arena *a = s->arena;

    if (json_is_string(value) || json_is_number(value))
        return show_leaf(s, path, s->leaf++);
    json_t *shown = json_is_object(value) ? new_object(a) : json_is_array(value) ? new_array(a) : value;
    EACH_MEMBER (name, member, value)
        put(shown, name, show_value(s, arena_printf(a, "%s%s%s", path, *path ? "." : "", name), member));
    EACH_ITEM (item, value)
        json_array_append(shown, show_value(s, arena_printf(a, "%s[%zu]", path, item_at), item));
    return shown;
}

static void add_names(struct arena *a, const struct party *party, struct words *names)
{
    EACH (e, party)
        words_add(a, names, (*e)->host);
}

static json_t *show_party(struct arena *a, const struct party *party, enum detail detail)
{
    struct showing s = {a, party, detail, .varies = new_object(a)};
    json_t *group = new_object(a), *answer = show_value(&s, "", party->items[0]->answer);
    struct words names = {0};

    add_names(a, party, &names);
    put_int(group, "count", (int64_t)party->count);
    put_text(group, "status", get_bool(answer, "success") ? "ok" : get_text(answer, "code"));
    rollout_put_names(a, group, "hosts", &names);
    json_object_del(answer, "success");
    if (!json_array_size(get(answer, "suggested_actions")))
        json_object_del(answer, "suggested_actions");
    put(group, "answer", answer);
    put(group, "varies", json_object_size(s.varies) ? s.varies : NULL);
    return group;
}

static json_t *show_parties(struct arena *a, const struct parties *parties, enum detail detail)
{
    json_t *groups = new_array(a);

    EACH (party, parties)
        json_array_append(groups, show_party(a, party, detail));
    return groups;
}

static size_t fair_share(struct arena *a, const json_t *groups, size_t room)
{
    size_t count = json_array_size(groups), *sizes = arena_alloc(a, count * sizeof *sizes);

    EACH_ITEM (group, groups)
        sizes[group_at] = json_length(group);
    /* Each has a comma too. */
    return result_share(sizes, count, room - MIN(count, room));
}

/* Keeps the oddest groups and the most usual one, and names the hosts of the others. Returns the room left. */
static size_t leave_out(struct arena *a, const struct parties *parties, json_t *groups, size_t room,
                        json_t *result)
{
    size_t kept = MAX(room * 3 / 4 / LEAST_GROUP_BYTES, 2);
    struct words names = {0};

    if (parties->count <= kept || fair_share(a, groups, room) >= LEAST_GROUP_BYTES)
        return room;
    for (size_t at = kept - 1; at < parties->count - 1; at++)
        add_names(a, &parties->items[at], &names);
    while (json_array_size(groups) > kept)
        json_array_remove(groups, json_array_size(groups) - 2);
    json_t *rest = put_object(result, "not_shown");
    put_int(rest, "count", (int64_t)names.count);
    rollout_put_names(a, rest, "hosts", &names);
    result_shrink(a, rest, room / 4);
    return room - json_length(rest);
}

static json_t *cut_to_fit(struct arena *a, const struct parties *parties, const json_t *whole, size_t room,
                          json_t *result)
{
    json_t *groups = keep(a, json_deep_copy(whole));
    size_t share = fair_share(a, groups, leave_out(a, parties, groups, room, result));

    EACH_ITEM (group, groups)
        if (json_length(group) > share &&
            result_shrink(a, group, MAX(share, 300) - strlen(",\"truncated\":true")))
            put_bool(group, "truncated", true);
    put_bool(result, "truncated", true);
    put_text(result, "truncated_hint", "The answers differ too much to fit. Ask fewer hosts, or ask for less.");
    return groups;
}

void fold_answers(struct arena *a, const struct answers *answers, size_t room, json_t *result)
{
    struct parties parties = parties_of(a, answers);
    enum detail detail = answers->count <= FEW_HOSTS ? DETAIL_ALL : DETAIL_TEXTS;
    json_t *groups = show_parties(a, &parties, detail);

    room = MAX(room, 1000) - 200;
    while (json_length(groups) > room && detail < DETAIL_SUMMARIES)
        groups = show_parties(a, &parties, ++detail);
    put(result, "answers", json_length(groups) > room ? cut_to_fit(a, &parties, groups, room, result) : groups);
}
