#include "setup/merge.h"

#define OUR_TABLE "mcp_servers.opsgate"
/* Beside a command, a client would go on using the URL, or refuse the file. */
#define HAS_URL "its entry for opsgate has a URL, which must go first"

static const char *leave(struct work *w, const char *file, const char *why)
{
    work_fail(w, ERR_PRECONDITION_FAILED, NULL,
              "%s was left as it is: %s." NEXT "Run this without --write, and add the lines by hand.", file,
              why);
    return NULL;
}

/* Of the TOML string that starts here, with its quotes. 0 when it is not closed. */
static size_t string_length(const char *text)
{
    const char quote[] = {*text, '\0'};
    bool spans_lines = text[1] == *quote && text[2] == *quote;

    for (size_t at = spans_lines ? 3 : 1; text[at] && (spans_lines || text[at] != '\n'); at++) {
        size_t quotes = strspn(text + at, quote);

        if (quotes >= (spans_lines ? 3 : 1))
            return at + (spans_lines ? quotes : 1);
        at += *quote == '"' && text[at] == '\\' && text[at + 1];
    }
    return 0;
}

/* Of a line, with those that its strings and lists run over. 0 when one of them is not closed. */
static size_t statement_length(const char *text)
{
    size_t at = 0, step;
    int64_t depth = 0;

    for (; text[at] && (depth || text[at] != '\n'); at += step) {
        step = text[at] == '#'           ? strcspn(text + at, "\n")
               : strchr("\"'", text[at]) ? string_length(text + at)
                                         : 1;
        depth += (text[at] == '[' || text[at] == '{') - (text[at] == ']' || text[at] == '}');
        if (!step || depth < 0)
            return 0;
    }
    return depth ? 0 : at + (text[at] == '\n');
}

/* The key or the table that a whole statement names, without quotes and blanks. Only dots part its words. */
static const char *name_in(struct arena *a, const char *statement)
{
    struct buf name = {a};

    for (const char *at = statement; !strchr("=]#\n", *at); at++) {
        size_t quoted = strchr("\"'", *at) ? string_length(at) : 0;

        if (quoted) {
            buf_add(&name, text_swap(a, arena_strndup(a, at + 1, quoted - 2), ".", ' '));
            at += quoted - 1;
        } else if (!strchr(" \t\r[", *at)) {
            buf_char(&name, *at);
        }
    }
    return buf_text(&name);
}

/* A table that was set as a value, or by dotted keys, may not get a header too. */
static bool sets_ours_inline(const char *table, const char *key)
{
    if (!*table)
        return text_matches_any(key, WORDS("mcp_servers", OUR_TABLE, OUR_TABLE ".*"));
    return text_is(table, "mcp_servers") && text_matches_any(key, WORDS("opsgate", "opsgate.*"));
}

static const char *toml_keys(struct arena *a, const json_t *entry)
{
    struct buf keys = {a};

    EACH_MEMBER (key, value, entry)
        buf_printf(&keys, "%s = %s\n", key, json_compact(a, value));
    return buf_text(&keys);
}

/* Replaces `command` and `args` in our table, where `env_vars` stays the user's. JSON's strings and lists are
 * valid TOML. */
const char *merge_toml(struct work *w, const char *file, struct bytes old, const json_t *entry)
{
    struct arena *a = w->arena;
    const char *keys = toml_keys(a, entry);
    const char *table = "";
    struct buf merged = {a};
    bool placed = false;

    buf_add(&merged, text_starts(old.data, BOM) ? BOM : "");
    for (size_t at = merged.length, length; at < old.length; at += length) {
        if (!(length = statement_length(old.data + at)))
            return leave(w, file, "it is not valid TOML in UTF-8");
        const char *statement = arena_strndup(a, old.data + at, length), *name = name_in(a, statement);
        bool is_header = statement[strspn(statement, " \t")] == '[';

        if (!is_header && text_is(table, OUR_TABLE) && text_is(name, "env_vars") && get(entry, name)) {
            json_t *rest = keep(a, json_copy((json_t *)entry));

            json_object_del(rest, name);
            return merge_toml(w, file, old, rest);
        }
        if (is_header)
            table = name;
        else if (sets_ours_inline(table, name))
            return leave(w, file, "it sets its servers inline");
        else if (text_is(table, OUR_TABLE) && text_is(name, "url"))
            return leave(w, file, HAS_URL);
        else if (text_is(table, OUR_TABLE) && text_in(name, WORDS("command", "args")))
            continue;
        buf_printf(&merged, "%s%s", statement, text_ends(statement, "\n") ? "" : "\n");
        if (is_header && text_is(table, OUR_TABLE)) {
            buf_add(&merged, keys);
            placed = true;
        }
    }
    if (!placed)
        buf_printf(&merged, "%s[" OUR_TABLE "]\n%s", merged.length ? "\n" : "", keys);
    return merged.data;
}

/* 15 digits keep 0.1 as it was typed, and 17 keep any number's value. */
static const char *written_out(struct arena *a, const json_t *all)
{
    const char *text = json_pretty(a, all);

    if (!json_equal(all, json_revive(a, text))) {
        text = json_dumps(all, JSON_INDENT(2) | JSON_REAL_PRECISION(17));
        arena_defer(a, free, (void *)text);
    }
    return arena_printf(a, "%s\n", text);
}

const char *merge_json(struct work *w, const char *file, struct bytes old, const char *section,
                       const json_t *entry, const json_t *defaults)
{
    const char *why = NULL;
    bool is_blank = strspn(old.data, " \t\r\n") == old.length;
    json_t *all = is_blank ? new_object(w->arena) : json_parse(w->arena, old, &why);

    if (!json_is_object(all) || (get(all, section) && !json_is_object(get(all, section))))
        return leave(w, file, why ? why : "it has another shape than expected");
    json_t *ours = put_object(put_object(all, section), "opsgate");
    if (get(ours, "url") || get(ours, "httpUrl"))
        return leave(w, file, HAS_URL);
    json_object_update_recursive(ours, (json_t *)entry);
    json_object_update_missing(all, (json_t *)defaults);
    return written_out(w->arena, all);
}
