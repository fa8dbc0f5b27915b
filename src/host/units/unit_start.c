#include "host/units/unit_start.h"

#include "base/formats/path.h"
#include "host/units/unit_risks.h"

/* Trimmed, without comments, and joined where one ends in a backslash. */
static struct words logical_lines(struct arena *a, const char *text)
{
    struct words raw = bytes_split(a, bytes_of(text), '\n'), lines = {0};
    struct buf line = {a};

    EACH (each, &raw) {
        const char *part = text_trim(a, text_after_bom(*each));
        bool goes_on = text_ends(part, "\\");

        if (*part == '#' || *part == ';')
            continue;
        buf_printf(&line, "%.*s ", (int)(strlen(part) - goes_on), part);
        if (goes_on && each != raw.items + raw.count - 1)
            continue;
        words_add(a, &lines, text_trim(a, buf_text(&line)));
        buf_truncate(&line, 0);
    }
    return lines;
}

static struct words split_quoted(struct arena *a, const char *at)
{
    struct words words = {0};

    while (*(at += strspn(at, " \t"))) {
        struct buf word = {a};

        for (char quote = 0; *at && (quote || !strchr(" \t", *at)); at++)
            if (*at == '\\' && at[1] && strchr("\\\"' ", at[1]))
                buf_char(&word, *++at);
            else if (*at == quote)
                quote = '\0';
            else if (!quote && strchr("\"'", *at))
                quote = *at;
            else
                buf_char(&word, *at);
        words_add(a, &words, buf_text(&word));
    }
    return words;
}

/* One that is not known stays as it is. */
static const char *fill_specifiers(struct arena *a, const char *id, const char *text)
{
    const char *type = strrchr(id, '.'), *stem = type ? arena_strndup(a, id, (size_t)(type - id)) : id;
    const char *instance = strchr(stem, '@') ? strchr(stem, '@') + 1 : "";
    const char *const values[][2] = {{"%%", "%"},
                                     {"%i", instance},
                                     {"%I", strchr(instance, '\\') ? "%I" : text_swap(a, instance, "-", '/')},
                                     {"%n", id},
                                     {"%N", stem},
                                     {"%p", arena_strndup(a, stem, strcspn(stem, "@"))},
                                     {"%E", "/etc"},
                                     {"%t", "/run"},
                                     {"%S", "/var/lib"},
                                     {"%L", "/var/log"}};
    struct buf filled = {a};

    while (*text) {
        size_t i = 0;

        while (i < COUNT(values) && !text_starts(text, values[i][0]))
            i++;
        buf_add(&filled, i < COUNT(values) ? values[i][1] : (char[]){*text, '\0'});
        text += i < COUNT(values) ? 2 : 1;
    }
    return buf_text(&filled);
}

static bool assign(struct arena *a, json_t *environment, const char *assignment)
{
    size_t length = text_name_length(assignment);

    if (!length || assignment[length] != '=' || isdigit((unsigned char)*assignment))
        return false;
    put_text(environment, arena_strndup(a, assignment, length), assignment + length + 1);
    return true;
}

static void add_command(struct arena *a, struct unit_start *start, const char *value)
{
    size_t prefix = strspn(value, "-+!:@");

    if (*value)
        *PUSH(a, &start->commands) = (struct start_command){value + prefix, strcspn(value, "+!") < prefix};
    else
        start->commands.count = 0;
}

/* HAProxy's unit binds /dev/log into its jail, which has no bearing on its config. */
static bool changes_view_of_files(const char *key, const struct words *values)
{
    EACH (value, values)
        if (text_matches_any(key, WORDS("RootDirectory", "RootImage", "Bind*Paths", "DynamicUser")) &&
            !text_matches_any(*value, WORDS("no", "false", "off", "0", "/dev/*", "-/dev/*")))
            return true;
    return false;
}

/* An empty value clears a list. */
static void take_setting(struct arena *a, struct unit_start *start, const char *key, const char *value)
{
    struct words words = split_quoted(a, value);

    if (text_is(key, "ExecStart")) {
        add_command(a, start, value);
    } else if (text_is(key, "Environment")) {
        if (!*value)
            json_object_clear(start->environment);
        EACH (word, &words)
            assign(a, start->environment, *word);
    } else if (text_is(key, "EnvironmentFile")) {
        if (*value)
            words_add(a, &start->environment_files, value + (*value == '-'));
        else
            start->environment_files.count = 0;
    } else if (text_is(key, "RuntimeDirectory")) {
        words_extend(a, &start->runtime_folders, &words);
    } else if (text_is(key, "User")) {
        start->user = value;
    } else if (text_is(key, "Group")) {
        start->group = value;
    } else if (text_is(key, "WorkingDirectory")) {
        start->folder = value + (*value == '-');
    } else if (text_matches_any(key, WORDS("SupplementaryGroups", "*Credential*", "AmbientCapabilities"))) {
        start->has_more_rights |= *value != '\0';
    } else if (changes_view_of_files(key, &words)) {
        start->special = key;
    }
}

static const char *as_unit_file(struct arena *a, const struct unit *unit)
{
    struct words commands = unit_commands(a, unit->properties, "ExecStart=");
    struct words lines = text_split(a, unit->properties, "\n");
    struct buf text = {a};

    buf_add(&text, "[Service]\n");
    EACH (command, &commands)
        buf_printf(&text, "ExecStart=%s\n", *command);
    EACH (line, &lines) {
        const char *file = text_after(*line, "EnvironmentFiles=");

        if (file)
            buf_printf(&text, "EnvironmentFile=%.*s\n", (int)strcspn(file, " "), file);
        else if (!text_starts(*line, "Exec"))
            buf_printf(&text, "%s\n", *line);
    }
    return buf_text(&text);
}

struct unit_start unit_start_parse(struct arena *a, const struct unit *unit, const char *files)
{
    struct words lines = logical_lines(a, files ? files : as_unit_file(a, unit));
    struct unit_start start = {.user = "", .group = "", .folder = "", .environment = new_object(a)};
    bool in_service = false;

    EACH (line, &lines) {
        const char *equals = strchr(*line, '=');

        if (**line == '[')
            in_service = text_is(*line, "[Service]");
        else if (in_service && equals)
            take_setting(a, &start, text_trim(a, arena_strndup(a, *line, (size_t)(equals - *line))),
                         fill_specifiers(a, unit->id, text_trim(a, equals + 1)));
    }
    return start;
}

void unit_start_add_environment(struct arena *a, struct unit_start *start, const char *text)
{
    struct words lines = logical_lines(a, text);

    EACH (line, &lines) {
        size_t length = text_name_length(*line);
        const char *value = text_after(*line + length + strspn(*line + length, " \t"), "=");

        if (!value)
            continue;
        value = text_trim(a, value);
        /* Quotes count only around a value. */
        struct words words =
            *value == '"' || *value == '\'' ? split_quoted(a, value) : words_of(a, WORDS(value));
        assign(a, start->environment,
               arena_printf(a, "%.*s=%s", (int)length, *line, words_join(a, &words, " ")));
    }
}

static const char *variable(const struct unit_start *start, const char *name)
{
    const char *value = get_text(start->environment, name);

    return value ? value : "";
}

/* `$NAME` as a word of its own gives any number of words, and `${NAME}` a part of one. */
static struct words expand(struct arena *a, const struct unit_start *start, const char *line)
{
    struct words raw = split_quoted(a, line), words = {0};

    EACH (each, &raw) {
        struct buf word = {a};

        if (**each == '$' && (*each)[1] && !(*each)[1 + text_name_length(*each + 1)]) {
            struct words parts = split_quoted(a, variable(start, *each + 1));

            words_extend(a, &words, &parts);
            continue;
        }
        for (const char *at = *each; *at; at++) {
            size_t length = text_starts(at, "${") ? text_name_length(at + 2) : 0;

            if (length && at[2 + length] == '}') {
                buf_add(&word, variable(start, arena_strndup(a, at + 2, length)));
                at += 2 + length;
            } else {
                at += text_starts(at, "$$");
                buf_char(&word, *at);
            }
        }
        words_add(a, &words, buf_text(&word));
    }
    return words;
}

struct words unit_start_words(struct arena *a, struct unit_start *start, const char *line)
{
    struct words words = expand(a, start, line);
    size_t first = 0;

    if (words.count > 2 && text_in(path_name(words.items[0]), WORDS("sh", "bash", "dash")) &&
        text_matches(words.items[1], "-*c")) {
        words = expand(a, start, words.items[2]);
        for (size_t i = 0; i < words.count; i++)
            if (text_is(words.items[i], "exec"))
                first = i + 1;
    }
    while (first < words.count &&
           (text_is(path_name(words.items[first]), "env") || assign(a, start->environment, words.items[first])))
        first++;
    return words_of(a, words_argv(a, &words) + first);
}
