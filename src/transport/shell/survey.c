#include "transport/shell/survey.h"

#include "base/digest.h"
#include "base/lookup.h"
#include "transport/files/folder.h"
#include "transport/shell/session.h"

#include <fnmatch.h>

#define FILE_LIMIT (16 * MIB)
#define GREP "grep -a -s -H '' /dev/null"

struct probe {
    const char *script;
    bool last, ended;
    struct output output;
};

struct entry {
    const char *path;
    bool readable;
    struct buf content;
};

struct survey {
    struct work *w;
    struct arena *arena;
    const struct host *host;
    struct word_set files, names;
    struct {
        struct probe **items;
        size_t count;
    } probes;
    struct lookup by_key;
    struct {
        struct entry *items; /* sorted by path once all are known */
        size_t count;
    } entries;
};

struct survey *survey_new(struct work *w, const struct host *host)
{
    struct survey *s = NEW(w->arena, struct survey);

    *s = (struct survey){w, w->arena, host};
    return s;
}

void survey_want_files(struct survey *s, const char *const globs[])
{
    for (; *globs; globs++)
        set_add(s->arena, &s->files, *globs);
}

void survey_want_names(struct survey *s, const char *const globs[])
{
    for (; *globs; globs++)
        set_add(s->arena, &s->names, *globs);
}

static void want(struct survey *s, const char *key, const struct command *command, bool last)
{
    struct probe *probe = NEW(s->arena, struct probe);

    *probe = (struct probe){session_subshell(s->arena, command), last};
    if (lookup_add(s->arena, &s->by_key, key, probe))
        *PUSH(s->arena, &s->probes) = probe;
}

void survey_want(struct survey *s, const char *key, const struct command *command)
{
    want(s, key, command, false);
}

void survey_want_last(struct survey *s, const char *key, const struct command *command)
{
    want(s, key, command, true);
}

static int by_path(const void *a, const void *b)
{
    const struct entry *one = a, *other = b;
    int order = strcmp(one->path, other->path);

    return order ? order : other->readable - one->readable;
}

static void sort_entries(struct survey *s)
{
    size_t kept = 0;

    SORT(&s->entries, by_path);
    EACH (entry, &s->entries)
        if (!kept || !text_is(entry->path, s->entries.items[kept - 1].path))
            s->entries.items[kept++] = *entry;
    s->entries.count = kept;
}

/* The first entry whose path is not before the first `length` bytes of `path`. */
static size_t lower_bound(const struct survey *s, const char *path, size_t length)
{
    size_t low = 0, high = s->entries.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (strncmp(s->entries.items[middle].path, path, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct entry *entry_at(const struct survey *s, const char *path, size_t length)
{
    size_t at = lower_bound(s, path, length);

    if (at == s->entries.count || strncmp(s->entries.items[at].path, path, length) != 0)
        return NULL;
    return s->entries.items[at].path[length] ? NULL : &s->entries.items[at];
}

static void add_content(struct entry *entry, struct bytes text)
{
    size_t from = entry->content.length;

    buf_append(&entry->content, text.data, text.length);
    for (char *nul = entry->content.data + from;
         (nul += strlen(nul)) < entry->content.data + entry->content.length;)
        *nul = ' ';
}

static void take_from_folder(struct survey *s, const struct words *globs, bool with_content)
{
    EACH (glob, globs) {
        struct words paths = folder_glob(s->arena, s->host->root, *glob);

        EACH (path, &paths) {
            struct entry *entry = PUSH(s->arena, &s->entries);
            struct bytes text;

            *entry = (struct entry){*path, false, {s->arena}};
            if (with_content &&
                (entry->readable = folder_read(s->arena, s->host->root, *path, 0, FILE_LIMIT, &text) == 0))
                add_content(entry,
                            (struct bytes){text.data,
                                           text.length - (text.length && text.data[text.length - 1] == '\n')});
        }
    }
}

/* Wildcards stay live; every other character is quoted. */
static void add_globs(struct buf *script, const struct words *globs)
{
    EACH (glob, globs) {
        buf_char(script, ' ');
        for (const char *at = *glob; *at; at++) {
            bool escaped = *at == '\\' && at[1];

            at += escaped;
            if (!escaped && (isalnum((unsigned char)*at) || strchr("*?[]!/._-", *at)))
                buf_char(script, *at);
            else
                buf_add(script, *at == '\'' ? "\\'" : (char[]){'\'', *at, '\'', '\0'});
        }
    }
}

static void add_section_end(struct buf *script, const char *marker)
{
    buf_printf(script, "\nprintf '\\n%s %%s\\n' $?; printf '\\n%s 0\\n' >&2\n", marker, marker);
}

/* First the paths, then grep's "path:line" for their content, which no content can forge. */
static void add_files(struct buf *script, const struct survey *s, const char *marker)
{
    buf_add(script, "for f in");
    add_globs(script, &s->names.words);
    buf_add(script, "; do if [ -e \"$f\" ] || [ -h \"$f\" ]; then printf 'n%s\\0' \"$f\"; fi; done; set --");
    add_globs(script, &s->files.words);
    buf_add(script, "; for f; do if [ -f \"$f\" ] && [ -r \"$f\" ]; then printf 'r%s\\0' \"$f\";"
                    " elif [ -e \"$f\" ]; then printf 'n%s\\0' \"$f\"; fi; done");
    add_section_end(script, marker);
    /* A few files go straight to grep, which spares the host three processes. */
    buf_add(script,
            !s->files.words.count
                ? ":"
                : "if [ $# -le 32 ]; then for f; do shift; [ -f \"$f\" ] && set -- \"$@\" \"$f\"; done; " GREP
                  " \"$@\"\n"
                  "else for f; do [ -f \"$f\" ] && printf '%s\\0' \"$f\"; done | xargs -0 " GREP "; fi");
    add_section_end(script, marker);
}

/* Cuts the next section off `*rest`. False when it never ended. */
static bool cut_section(struct arena *a, struct bytes *rest, const char *marker, struct bytes *ret,
                        int *ret_status)
{
    const char *found = memmem(rest->data, rest->length, marker, strlen(marker));
    const char *end = found && found > rest->data ? strchr(found, '\n') : NULL;

    *ret = bytes_of("");
    if (!end)
        return false;
    ret->length = (size_t)(found - 1 - rest->data);
    ret->data = arena_strndup(a, rest->data, ret->length);
    *ret_status = (int)text_int(found + strlen(marker));
    *rest = (struct bytes){end + 1, rest->length - (size_t)(end + 1 - rest->data)};
    return true;
}

static bool cut_output(struct arena *a, struct output *all, const char *marker, struct output *ret)
{
    cut_section(a, &all->err, marker, &ret->err, &ret->status);
    return cut_section(a, &all->out, marker, &ret->out, &ret->status);
}

static void take_line(struct survey *s, const char *line, const char *end, struct entry **current)
{
    struct entry *entry = NULL;

    /* A path may hold colons itself, so each one is tried. */
    for (const char *colon = line; !entry && (colon = memchr(colon, ':', (size_t)(end - colon))); colon++)
        if ((entry = entry_at(s, line, (size_t)(colon - line))) && !entry->readable)
            entry = NULL;
    /* Two globs may name one file; its second copy is dropped. */
    if (!entry || (entry != *current && entry->content.data))
        return;
    if (entry == *current)
        buf_char(&entry->content, '\n');
    line += strlen(entry->path) + 1;
    add_content(entry, (struct bytes){line, (size_t)(end - line)});
    *current = entry;
}

static void take_files(struct survey *s, struct bytes listing, struct bytes lines)
{
    struct words paths = bytes_split(s->arena, listing, '\0');
    struct entry *current = NULL;

    EACH (path, &paths)
        if (**path)
            *PUSH(s->arena, &s->entries) = (struct entry){*path + 1, **path == 'r', {s->arena}};
    sort_entries(s);
    for (const char *line = lines.data, *end;
         (end = memchr(line, '\n', lines.length - (size_t)(line - lines.data))); line = end + 1)
        take_line(s, line, end, &current);
}

static bool take_from_shell(struct survey *s, int64_t timeout_ms)
{
    const char *marker = random_hex(s->arena, 16);
    struct buf script = {s->arena};
    struct output all, listing, lines;

    add_files(&script, s, marker);
    for (int last = 0; last < 2; last++)
        EACH (probe, &s->probes)
            if ((*probe)->last == last) {
                buf_add(&script, (*probe)->script);
                add_section_end(&script, marker);
            }
    bool ran =
        host_run(s->w, s->host,
                 &(struct command){.script = script.data, .timeout_ms = timeout_ms, .limit = 64 * MIB}, &all);
    if (!ran && s->w->failure.code != ERR_TIMEOUT)
        return false;
    struct output whole = all;
    if (!cut_output(s->arena, &all, marker, &listing) || !cut_output(s->arena, &all, marker, &lines))
        return ran && host_fail(s->w, s->host, "Reading files", &whole);
    if (lines.status == 127)
        return host_fail(s->w, s->host, "Reading files", &lines);
    work_clear_error(s->w);
    take_files(s, listing.out, lines.out);
    for (int last = 0; last < 2; last++)
        EACH (probe, &s->probes)
            if ((*probe)->last == last)
                (*probe)->ended = cut_output(s->arena, &all, marker, &(*probe)->output);
    return true;
}

bool survey_take(struct survey *s, int64_t timeout_ms)
{
    struct words top;

    if (!s->host->root)
        return take_from_shell(s, timeout_ms);
    int status = folder_names(s->arena, s->host->root, "/", &top);
    if (status < 0)
        return fail(s->w, ERR_UNAVAILABLE,
                    "Cannot read %s, the folder of %s: %s." NEXT "Check root in this host's settings.",
                    s->host->root, s->host->name, strerror(-status));
    take_from_folder(s, &s->files.words, true);
    take_from_folder(s, &s->names.words, false);
    sort_entries(s);
    return true;
}

const char *survey_file(const struct survey *s, const char *format, ...)
{
    const char *path = FORMATTED(s->arena, format);
    const struct entry *entry = entry_at(s, path, strlen(path));

    return entry && entry->readable ? buf_text(&entry->content) : NULL;
}

bool survey_has(const struct survey *s, const char *format, ...)
{
    const char *path = FORMATTED(s->arena, format);

    return entry_at(s, path, strlen(path)) != NULL;
}

struct words survey_paths(const struct survey *s, const char *format, ...)
{
    const char *glob = FORMATTED(s->arena, format);
    size_t fixed = strcspn(glob, "*?[\\");
    struct words paths = {0};

    for (size_t at = lower_bound(s, glob, fixed);
         at < s->entries.count && !strncmp(s->entries.items[at].path, glob, fixed); at++)
        if (fnmatch(glob, s->entries.items[at].path, FNM_PATHNAME) == 0)
            words_add(s->arena, &paths, s->entries.items[at].path);
    return paths;
}

const struct output *survey_output(const struct survey *s, const char *key)
{
    const struct probe *probe = lookup_find(&s->by_key, key);

    return probe && probe->ended ? &probe->output : NULL;
}

const char *survey_text(const struct survey *s, const char *key)
{
    const struct output *output = survey_output(s, key);

    if (output && output->status == 0)
        return output->out.data;
    if (output)
        host_fail(s->w, s->host, key, output);
    else if (s->host->root)
        work_fail(s->w, ERR_UNSUPPORTED, NULL,
                  "%s is a folder of files, so %s cannot run there." NEXT "Reach the host with ssh.",
                  s->host->name, key);
    else
        work_fail(s->w, ERR_TIMEOUT, NULL,
                  "%s on %s did not end in time." NEXT "The host may be overloaded or a filesystem may hang.",
                  key, s->host->name);
    return NULL;
}
