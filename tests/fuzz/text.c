/* Redaction, diffs, and the small formats of base/. */
#include "fuzz.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/formats/diff.h"
#include "base/formats/path.h"
#include "base/formats/ranges.h"
#include "base/formats/url.h"
#include "base/formats/utf8.h"
#include "gate/parts/fold.h"
#include "gate/steps.h"
#include "redact/redact.h"

#define CANARY "Zq7canary0Xv"

static size_t count_lines(struct bytes text)
{
    size_t count = 0;

    for (size_t at = 0; at < text.length; at++)
        count += text.data[at] == '\n';
    return count;
}

static void take_redaction(struct work *w, struct bytes input)
{
    static const char *const secrets[] = {
        "password: " CANARY, "export API_TOKEN='" CANARY "'", "url = https://me:" CANARY "@db/",
        "{\"client_secret\": \"" CANARY "\"}", "Authorization: Bearer " CANARY};
    struct spans spans = redact_find(w->arena, input);
    struct buf planted = {w->arena};
    size_t done = 0;

    EACH (span, &spans) {
        MUST(span->at >= done && span->length && span->at + span->length <= input.length);
        done = span->at + span->length;
    }
    MUST(count_lines(redact(w->arena, input)) == count_lines(input));

    /* No text before a line can hide the secret on it. */
    buf_append(&planted, input.data, input.length);
    buf_printf(&planted, "\n%s\n", secrets[input.length % COUNT(secrets)]);
    struct bytes masked = redact(w->arena, buf_bytes(&planted));
    MUST(memmem(input.data, input.length, CANARY, strlen(CANARY)) ||
         !memmem(masked.data, masked.length, CANARY, strlen(CANARY)));
}

static void copy_line(struct buf *to, const char **from)
{
    size_t length = strcspn(*from, "\n");

    MUST(**from);
    length += (*from)[length] == '\n';
    buf_append(to, *from, length);
    *from += length;
}

static const char *patched(struct arena *a, const char *old, const char *diff)
{
    struct words lines = bytes_split(a, bytes_of(diff), '\n');
    struct buf out = {a};
    int64_t passed = 0;

    for (size_t i = 2; i < lines.count; i++) {
        const char *line = lines.items[i];
        bool unended = i + 1 < lines.count && *lines.items[i + 1] == '\\';

        if (*line == '@') {
            int64_t start = text_int(line + 4) - (text_int(strchr(line, ',') + 1) > 0);

            for (; passed < start; passed++)
                copy_line(&out, &old);
            continue;
        }
        const char *text = arena_printf(a, "%s%s", line + 1, unended ? "" : "\n");
        if (*line != '+') {
            MUST((old = text_after(old, text)));
            passed++;
        }
        if (*line != '-')
            buf_add(&out, text);
        i += unended;
    }
    buf_add(&out, old);
    return buf_text(&out);
}

static void take_diff(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct bytes before = bytes_of(fuzz_cut(a, &input, "====\n")), after = bytes_of(input.data);
    const char *diff = diff_unified(a, (struct diff_side){"a", before}, (struct diff_side){"b", after});

    MUST(text_is(patched(a, before.data, diff), after.data));
    diff_unified(a, (struct diff_side){"a", before, redact(a, before)},
                 (struct diff_side){"b", after, redact(a, after)});
}

static void take_json(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    const char *why = NULL;
    json_t *value = json_parse(a, input, &why);

    MUST(value || why);
    if (!value)
        return;
    must_be_json(a, value);
    must_be_json(a, json_unwrapped(a, value));
    const char *canonical = json_canonical(a, value);
    MUST(text_is(canonical, json_canonical(a, json_revive(a, canonical))));
    redact_json_strictly(value);
    result_shrink(a, value, 200);
    must_be_json(a, value);
}

static void take_unicode(struct work *w, struct bytes input)
{
    struct bytes repaired = utf8_repair(w->arena, input);
    size_t room = input.length / 2, fit = json_text_fit(repaired, room);

    MUST(utf8_valid(repaired) && strlen(repaired.data) == repaired.length);
    MUST(keep(w->arena, json_string(repaired.data)));
    MUST(!utf8_has_hidden(utf8_visible(w->arena, input.data, "")));
    MUST(utf8_valid((struct bytes){repaired.data, utf8_fit(repaired, room)}));
    MUST(fit <= room && json_length(keep(w->arena, json_stringn(repaired.data, fit))) <= room + 2);
    MUST(json_lines_fit(repaired, room) <= fit);
    MUST(bytes_equal(hex_decode(w->arena, hex_encode(w->arena, input)), input));
    hex_decode(w->arena, input.data);
}

static void take_url(struct work *w, struct bytes input)
{
    struct url url, again;

    url_problem(w->arena, input.data);
    url_parse_authority(w->arena, input.data, &url);
    if (!url_parse(w->arena, input.data, &url))
        return;
    MUST(url_parse(w->arena, url_origin(w->arena, &url), &again));
    MUST(text_is(url.host, again.host) && url.tls == again.tls && url.port == again.port);
}

static void take_time(struct work *w, struct bytes input)
{
    int64_t ms, again;

    MUST(!clock_parse_duration(input.data, &ms) || ms >= 0);
    if (clock_parse_moment(input.data, INT64_C(1800000000000), &ms) && ms >= 0 && ms < INT64_C(1) << 47)
        MUST(clock_parse_moment(clock_iso(w->arena, ms), 0, &again) && again / 1000 == ms / 1000);
    if (text_to_int(input.data, &ms))
        MUST(*clock_iso(w->arena, ms) && *clock_iso_seconds(w->arena, ms) && *text_size(w->arena, ms));
}

static void take_path(struct work *w, struct bytes input)
{
    const char *pattern = fuzz_cut(w->arena, &input, "\n"), *clean = path_clean(w->arena, input.data);

    MUST(*clean == '/' && !strstr(clean, "//") && !strstr(clean, "/../") && !text_ends(clean, "/.."));
    MUST(text_is(clean, path_clean(w->arena, clean)) && path_within(clean, path_parent(w->arena, clean)));
    MUST(text_matches(clean, path_as_glob(w->arena, clean)));
    path_covered(clean, pattern);
    text_nearest(pattern, &(struct words){&clean, 1});
}

/* A list of what hosts answered. Each host is counted once, however little room there is. */
static void take_answers(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct answers answers = {0};
    json_t *result = new_object(a), *said = json_parse(a, input, NULL);
    size_t room = 1500 + input.length % 2 * 30000;

    EACH_ITEM (envelope, said)
        for (int twin = 0; json_is_object(envelope) && twin <= get_int(envelope, "twins") % 30; twin++) {
            const char *host = arena_printf(a, "web%zu", answers.count + 1);

            *PUSH(a, &answers) = (struct host_answer){host, envelope};
        }
    fold_answers(a, &answers, room, result);
    must_be_json(a, result);
    int64_t counted = get_int(get(result, "not_shown"), "count");
    EACH_ITEM (group, get(result, "answers"))
        counted += get_int(group, "count");
    MUST(counted == (int64_t)answers.count && json_length(result) <= room + 200);
}

static void take_ranges(struct work *w, struct bytes input)
{
    struct words patterns = text_split(w->arena, input.data, " \n"), names = {0}, again = {0};

    EACH (pattern, &patterns)
        if (ranges_expand(w->arena, *pattern, 1000, &names))
            return;
    struct words ranges = ranges_of(w->arena, &names);
    EACH (range, &ranges)
        if (ranges_expand(w->arena, *range, 1000, &again)) {
            MUST(strlen(*range) > 300);
            return;
        }
    MUST(text_is(words_join(w->arena, &names, " "), words_join(w->arena, &again, " ")));
}

const struct parser text_parsers[] = {
    {'r', take_redaction}, {'d', take_diff}, {'j', take_json},    {'8', take_unicode}, {'u', take_url},
    {'t', take_time},      {'p', take_path}, {'f', take_answers}, {'n', take_ranges},  {0},
};
