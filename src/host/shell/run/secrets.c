#include "host/shell/run/secrets.h"

#include "base/formats/path.h"
#include "redact/known_secrets.h"

#define SEARCHED_BYTES MIB
#define LOG_END_BYTES (128 * KIB) /* of a larger log */
#define BATCH_BYTES (4 * MIB)
#define TOTAL_BYTES (256 * MIB)
#define SECRETS_LIMIT 5000

struct search {
    struct call *call;
    struct secrets *ret;
    size_t secret_count;
};

bool is_running_text(const struct read_file *file)
{
    return path_is_log(file->real) || path_is_log(file->path) || text_matches(file->real, "/proc*/cmdline");
}

enum content secrets_content(const struct secrets *secrets, const struct read_file *file)
{
    const enum content *known = lookup_find(&secrets->contents, file->real);

    if (text_matches_any(file->real, WORDS("*.gz", "*.tgz", "*.[zZ]", "*.xz", "*.bz2", "*.zst", "*.lz4")))
        return CONTENT_PACKED;
    if (path_covered_by(file->real, WORDS("/proc", "/sys", "/etc/services")) && !is_running_text(file))
        return CONTENT_CLEAN;
    return known ? *known : CONTENT_UNSEARCHED;
}

static struct bytes line_around(struct bytes text, size_t at)
{
    const char *before = memrchr(text.data, '\n', at), *start = before ? before + 1 : text.data;
    const char *end = memchr(text.data + at, '\n', text.length - at);

    end = end ? end : text.data + text.length;
    return (struct bytes){start, (size_t)(end - start) - (end > start && end[-1] == '\r')};
}

static struct bytes copy_of(struct arena *a, struct bytes text)
{
    struct buf copy = {a};

    buf_append(&copy, text.data, text.length);
    return buf_bytes(&copy);
}

/* A log may have a secret in each line. Those that need no other line to be found need not be remembered. */
static void remember(struct search *s, struct bytes text, const struct spans *spans, bool is_log)
{
    struct arena *a = s->call->arena;
    struct bytes line = {text.data, 0}, kept = {0};

    for (size_t i = 0; i < spans->count && s->secret_count <= SECRETS_LIMIT; i++) {
        SCOPED(arena_done) struct arena scratch = {0};
        struct span span = spans->items[i];

        if (text.data + span.at >= line.data + line.length) {
            line = line_around(text, span.at);
            kept = is_log && masking_find(&scratch, line).count ? (struct bytes){0} : copy_of(a, line);
        }
        if (!kept.data)
            continue;
        span.at -= (size_t)(line.data - text.data);
        span.length = MIN(span.length, kept.length - span.at);
        struct bytes value = {kept.data + span.at, span.length};
        s->secret_count++;
        *PUSH(a, &s->ret->excerpts) = (struct excerpt){kept, span, .is_line = true};
        if (value.length && !known_secret_is_ordinary(copy_of(&scratch, value)))
            *PUSH(a, &s->ret->excerpts) = (struct excerpt){value, {0, value.length}};
    }
}

static bool take_sample(struct search *s, const struct read_file *file, struct bytes sample)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct bytes text = copy_of(&scratch, sample);
    enum content *content = NEW(s->call->arena, enum content);
    bool is_whole = file->size < (int64_t)SEARCHED_BYTES && text.length < SEARCHED_BYTES;
    bool is_log = path_is_log(file->real) || path_is_log(file->path);

    lookup_add(s->call->arena, &s->ret->contents, file->real, content);
    if (text_starts(text.data, "\x1f\x8b") || (!is_whole && memchr(text.data, '\0', text.length))) {
        *content = text_starts(text.data, "\x1f\x8b") ? CONTENT_PACKED : CONTENT_BINARY;
        return true;
    }
    struct spans spans = masking_find(&scratch, text);
    if (spans.count && (is_whole || !is_log))
        *content = CONTENT_SECRET;
    else if (is_whole)
        *content = masking_apply(&scratch, &(struct masking){.has_fragments = is_log}, text).data == text.data
                       ? CONTENT_CLEAN
                       : CONTENT_MASKED;
    remember(s, text, &spans, is_log);
    return !spans.count || is_log || s->secret_count <= SECRETS_LIMIT ||
           deny(s->call->w, "files.secret",
                "With %s, the command reads more than 5,000 secrets." NEXT
                "Name fewer files, or read them with file_read.",
                file->path);
}

static bool search_batch(struct search *s, const struct file_view *file_view, const struct read_file **files,
                         size_t count, bool from_end)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = *file_view->w;
    struct file_view brief = *file_view;
    struct bytes *samples = arena_alloc(&scratch, count * sizeof *samples);
    struct words paths = {0};

    w.arena = &scratch;
    /* A guest is reached through the call's own work. */
    brief.w = file_view->run ? file_view->w : &w;
    for (size_t i = 0; i < count; i++)
        words_add(&scratch, &paths, files[i]->real);
    if (!files_sample(&brief, &paths, from_end ? LOG_END_BYTES : SEARCHED_BYTES, from_end, samples))
        return !file_view->run && work_adopt(file_view->w, &w.failure);
    for (size_t i = 0; i < count; i++)
        if (!take_sample(s, files[i], samples[i]))
            return false;
    return true;
}

static bool is_long_log(const struct read_file *file)
{
    return file->size >= (int64_t)SEARCHED_BYTES && is_running_text(file);
}

static size_t sample_bytes(const struct read_file *file)
{
    return is_long_log(file) ? LOG_END_BYTES : (size_t)MIN(MAX(file->size, 512), (int64_t)SEARCHED_BYTES);
}

static bool search_all(struct search *s, const struct file_view *file_view, const struct read_files *files,
                       bool from_end)
{
    for (size_t from = 0, until = 0; from < files->count; from = until) {
        for (size_t bytes = 0; until < files->count && bytes < BATCH_BYTES; until++)
            bytes += sample_bytes(files->items[until]);
        if (!search_batch(s, file_view, files->items + from, until - from, from_end))
            return false;
    }
    return true;
}

bool secrets_search(struct call *c, const struct file_view *file_view, const struct read_files *files,
                    struct secrets *ret)
{
    struct search s = {c, ret};
    struct read_files starts = {0}, ends = {0};
    struct word_set seen = {0};
    size_t total = 0;

    *ret = (struct secrets){0};
    EACH (file, files) {
        if (secrets_content(ret, *file) != CONTENT_UNSEARCHED || !set_add(c->arena, &seen, (*file)->real))
            continue;
        total += sample_bytes(*file);
        struct read_files *list = is_long_log(*file) ? &ends : &starts;
        *PUSH(c->arena, list) = *file;
    }
    if (total > TOTAL_BYTES)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "The command reads too much to search it for secrets: over 256 MiB." NEXT
                    "Name fewer files at a time.");
    return search_all(&s, file_view, &starts, false) && search_all(&s, file_view, &ends, true);
}
