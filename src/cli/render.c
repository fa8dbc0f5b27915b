#include "cli/render.h"

#include "base/formats/ranges.h"
#include "base/formats/utf8.h"
#include "base/system/fs.h"
#include "gate/admin/review.h"

void render_text(struct arena *a, FILE *out, enum paint paint, const char *text)
{
    text = utf8_visible(a, text, "\n\t");
    if (paint && isatty(fileno(out)) && !env_value("NO_COLOR") && !text_is(env_value("TERM"), "dumb"))
        fprintf(out, "\033[%dm%s\033[0m", paint, text);
    else
        fputs(text, out);
}

enum paint paint_for(const char *word)
{
    if (text_in(word, WORDS("OK", "ok", "active", "success", "applied", "approved", "green", "allow")))
        return PAINT_GREEN;
    if (text_in(word, WORDS("WARN", "warn", "warning", "UNKNOWN", "pending", "intent", "yellow", "ask")))
        return PAINT_YELLOW;
    return text_in(word, WORDS("CRIT", "crit", "FAIL", "err", "alert", "emerg", "failed", "refused", "unknown",
                               "denied", "red", "black", "deny"))
               ? PAINT_RED
               : PAINT_NONE;
}

void render_json(struct arena *a, const json_t *value)
{
    /* JSON leaves direction marks and the 8-bit controls as they are, and a terminal would obey them. */
    char *text = isatty(STDOUT_FILENO)
                     ? json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))
                     : NULL;

    puts(text ? text : json_compact(a, value));
    free(text);
}

void render_plan(struct arena *a, FILE *out, const json_t *view)
{
    struct words lines = bytes_split(a, bytes_of(review_text(a, view)), '\n');

    EACH (each, &lines) {
        const char *line = *each;

        render_text(a, out,
                    text_starts(line, "  | +")                                    ? PAINT_GREEN
                    : text_starts(line, "  | -") || text_starts(line, "Blocked:") ? PAINT_RED
                    : text_starts(line, "  | @")                                  ? PAINT_CYAN
                    : text_starts(line, "Warning:") || text_starts(line, "No undo:") ||
                            text_starts(line, "Not sure:") || text_starts(line, "Grant:")
                        ? PAINT_YELLOW
                    : text_starts(line, "Plan:") || text_starts(line, "Step ") ? PAINT_BOLD
                                                                               : PAINT_NONE,
                    line);
        fputc('\n', out);
    }
}

const char *render_cell(struct arena *a, const char *key, const json_t *value)
{
    struct words parts = {0};

    if (!value || json_is_null(value))
        return "-";
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    if (json_is_integer(value) &&
        (text_ends(key, "_bytes") ||
         (text_ends(key, "_kb") && llabs(json_integer_value(value)) < INT64_MAX / 1024)))
        return text_size(a, json_integer_value(value) * (text_ends(key, "_kb") ? 1024 : 1));
    if (!json_is_array(value) && !json_is_object(value))
        return utf8_visible(a, json_as_text(a, value), "");
    EACH_ITEM (item, value)
        words_add(a, &parts, render_cell(a, key, item));
    EACH_MEMBER (name, member, value)
        words_addf(a, &parts, "%s=%s", utf8_visible(a, name, ""), render_cell(a, name, member));
    return parts.count ? words_join(a, &parts, json_is_array(value) ? ", " : " ") : "-";
}

const char *render_label(struct arena *a, const char *key)
{
    size_t unit = text_ends(key, "_bytes") ? 6 : text_ends(key, "_kb") ? 3 : 0;

    return utf8_visible(a, text_swap(a, arena_strndup(a, key, strlen(key) - unit), "_", ' '), "");
}

static bool is_block(const char *key, const json_t *value)
{
    const char *text = json_string_value(value);

    return json_is_object(json_array_get(value, 0)) ||
           (json_is_object(value) && get(value, "preflight_passed")) || (text && strchr(text, '\n')) ||
           text_in(key, WORDS("content", "lines", "stdout", "stderr"));
}

static void render_block(struct arena *a, FILE *out, const char *key, const json_t *value, bool titled)
{
    const char *text = json_string_value(value);

    if (text ? !*text : json_is_array(value) && !json_array_size(value))
        return;
    fputc('\n', out);
    if (titled && !json_is_object(value))
        render_text(a, out, PAINT_BOLD, arena_printf(a, "%s:\n", render_label(a, key)));
    if (text)
        render_text(a, out, PAINT_NONE, arena_printf(a, "%s%s", text, text_ends(text, "\n") ? "" : "\n"));
    else if (json_is_object(value))
        render_plan(a, out, value);
    else if (json_is_object(json_array_get(value, 0)))
        render_table(a, out, value);
    else
        EACH_ITEM (line, value)
            fprintf(out, "%s\n", utf8_visible(a, json_as_text(a, line), "\t"));
}

static bool is_field(const json_t *envelope, const char *key, const json_t *value)
{
    return !json_is_null(value) && !(text_is(key, "answers") && get(envelope, "host_count")) &&
           !text_in(key, WORDS("success", "message", "notes", "suggested_actions", "total", "truncated")) &&
           (get_bool(envelope, "success") ||
            !text_in(key, WORDS("error", "code", "hint", "rule", "approve_command")));
}

static void render_fields(struct arena *a, FILE *out, const json_t *envelope)
{
    int width = 0, blocks = 0;

    EACH_MEMBER (key, value, envelope)
        if (is_field(envelope, key, value) && is_block(key, value))
            blocks++;
        else if (is_field(envelope, key, value))
            width = MAX(width, (int)strlen(render_label(a, key)));
    EACH_MEMBER (key, value, envelope) {
        if (!is_field(envelope, key, value) || is_block(key, value) ||
            (json_is_array(value) && !json_array_size(value)))
            continue;
        const char *cell = render_cell(a, key, value);
        render_text(a, out, PAINT_DIM, arena_printf(a, "  %-*s  ", width, render_label(a, key)));
        render_text(a, out, paint_for(cell), cell);
        fputc('\n', out);
    }
    EACH_MEMBER (key, value, envelope)
        if (is_field(envelope, key, value) && is_block(key, value))
            render_block(a, out, key, value, blocks > 1);
}

/* `log_read {"unit":"x"}` as someone would type it. */
static const char *as_command_line(struct arena *a, const char *call)
{
    const json_t *arguments = strchr(call, ' ') ? json_parse(a, bytes_of(strchr(call, ' ')), NULL) : NULL;
    struct buf line = {a};

    if (!json_is_object(arguments))
        return call;
    buf_printf(&line, "opsgate %s", text_swap(a, arena_strndup(a, call, strcspn(call, " ")), "_", ' '));
    EACH_MEMBER (key, value, arguments)
        buf_printf(&line, " --%s %s", text_swap(a, key, "_", '-'), shell_word(a, json_as_text(a, value)));
    return line.data;
}

static void render_line(struct arena *a, FILE *out, enum paint paint, const char *label, const char *text)
{
    if (!text)
        return;
    render_text(a, out, *label ? paint : PAINT_NONE, label);
    render_text(a, out, *label ? PAINT_NONE : paint, utf8_visible(a, text, ""));
    fputc('\n', out);
}

/* What differs within a group: a row for each host where all values are given, and one for each summary. */
static void render_varying(struct arena *a, const json_t *varies)
{
    json_t *by_host = new_object(a), *rows = new_array(a), *summaries = new_array(a);

    EACH_MEMBER (path, shown, varies) {
        EACH_MEMBER (host, value, get(shown, "by_host")) {
            put_text(put_object(by_host, host), "host", host);
            put(get(by_host, host), text_is(path, "host") ? "its host" : path, value);
        }
        if (get(shown, "by_host"))
            continue;
        json_t *summary = push_object(summaries);
        put_text(summary, "varies", path);
        json_object_update(summary, shown);
    }
    EACH_MEMBER (host, row, by_host)
        json_array_append(rows, row);
    render_block(a, stdout, "", rows, false);
    render_block(a, stdout, "", summaries, false);
}

static void render_answers(struct arena *a, const json_t *groups)
{
    json_t *rows = new_array(a);

    EACH_ITEM (group, groups) {
        struct words names = get_words(a, group, "hosts");
        json_t *row = push_object(rows);

        put(row, "status", get(group, "status"));
        put(row, "count", get(group, "count"));
        put_text(row, "hosts", ranges_text(a, &names));
    }
    render_block(a, stdout, "", rows, false);
    EACH_ITEM (group, groups) {
        json_t *answer = keep(a, json_copy(get(group, "answer")));

        fputc('\n', stdout);
        render_line(a, stdout, PAINT_CYAN, "",
                    arena_printf(a, "== %s", render_cell(a, "", get(json_array_get(rows, group_at), "hosts"))));
        render_line(a, stdout, PAINT_NONE, "", get_text(answer, "message"));
        render_line(a, stdout, PAINT_RED, "", get_text(answer, "error"));
        render_line(a, stdout, PAINT_NONE, "", get_text(answer, "hint"));
        render_fields(a, stdout, answer);
        EACH_ITEM (one, get(answer, "notes"))
            render_line(a, stdout, PAINT_YELLOW, "Note: ", json_string_value(one));
        render_varying(a, get(group, "varies"));
    }
}

void render_envelope(struct arena *a, const json_t *envelope)
{
    bool succeeded = get_bool(envelope, "success");
    FILE *out = succeeded ? stdout : stderr;

    if (succeeded)
        render_line(a, out, PAINT_BOLD, "", get_text(envelope, "message"));
    render_fields(a, stdout, envelope);
    if (get(envelope, "host_count"))
        render_answers(a, get(envelope, "answers"));
    fflush(stdout);
    EACH_ITEM (one, get(envelope, "notes"))
        render_line(a, out, PAINT_YELLOW, "Note: ", json_string_value(one));
    if (!succeeded) {
        struct words lines = text_split(a, get_text(envelope, "error"), "\n");

        EACH (line, &lines)
            render_line(a, out, PAINT_RED,
                        line == lines.items ? arena_printf(a, "%s: ", get_text(envelope, "code")) : "  ",
                        *line);
        render_line(a, out, PAINT_NONE, "",
                    get(envelope, "approve_command")
                        ? arena_printf(a, "Run it on a terminal or with --yes, or approve it with: %s",
                                       get_text(envelope, "approve_command"))
                        : get_text(envelope, "hint"));
    }
    EACH_ITEM (action, get(envelope, "suggested_actions"))
        if (get_text(action, "command"))
            render_line(a, out, PAINT_CYAN, "Next: ", as_command_line(a, get_text(action, "command")));
}
