#include "toolsets/linux/shell/secrets.h"

#include "base/path.h"
#include "redact/known_secrets.h"
#include "redact/redact.h"

#define SEARCHED_BYTES MIB
#define BATCH ((size_t)15) /* files that surely fit in one reply */
#define SECRETS_LIMIT 5000
#define SHORTEST_SECRET 4 /* masking a shorter one everywhere would give it away */

static bool is_searched(const char *path)
{
    return !path_within(path, "/proc") && !path_within(path, "/sys") && !path_within(path, "/var/log") &&
           !text_matches_any(path,
                             WORDS("/etc/services", "*.log", "*.log.*", "*.gz", "*.xz", "*.bz2", "*.zst"));
}

/* The file whose heading, as `head -v` prints it, is the last before `at`. */
static const char *file_at(struct arena *a, struct bytes text, size_t at, const struct words *files)
{
    const char *found = files->items[0], *from = text.data;

    EACH (file, files) {
        const char *heading = arena_printf(a, "==> %s <==\n", *file);
        const char *next = memmem(from, (size_t)(text.data + at - from), heading, strlen(heading));

        found = next ? *file : found;
        from = next ? next : from;
    }
    return found;
}

static bool take_secrets(struct call *c, struct bytes text, const struct words *files, bool reshaped,
                         struct words *ret)
{
    struct spans spans = redact_find(c->arena, text);

    if (spans.count && (reshaped || ret->count + spans.count > SECRETS_LIMIT))
        return deny(
            c->w, "files.secret",
            "%s holds a password or a key, and this command could print it in a form that is not masked." NEXT
            "Read it with file_read, or with cat, grep, head or tail alone: they show it with the secret "
            "masked.",
            file_at(c->arena, text, spans.items[0].at, files));
    EACH (span, &spans) {
        const char *secret = arena_strndup(c->arena, text.data + span->at, span->length);

        if (strlen(secret) >= SHORTEST_SECRET)
            words_add(c->arena, ret, secret);
    }
    return true;
}

/* Most files are small, so all are asked for at once, and in batches only when that is too much. */
static bool search(struct call *c, const struct looker *looker, struct words files, bool reshaped,
                   struct words *ret)
{
    struct bytes text;

    if (!files.count)
        return true;
    if (files_heads(looker, &files, SEARCHED_BYTES, &text))
        return take_secrets(c, text, &files, reshaped, ret);
    if (files.count <= BATCH || files.count > 20 * BATCH || c->w->failure.code != ERR_FAILED)
        return false;
    work_forgive(c->w);
    for (size_t at = 0; at < files.count; at += BATCH)
        if (!search(c, looker, (struct words){files.items + at, MIN(BATCH, files.count - at)}, reshaped, ret))
            return false;
    return true;
}

bool secrets_find(struct call *c, const struct looker *looker, const struct path_reads *reads,
                  struct words *ret)
{
    struct words whole = {0}, reshaped = {0};

    EACH (read, reads)
        EACH (file, &read->files)
            if (!read->unseen && is_searched(*file))
                words_add(c->arena, read->reshaped ? &reshaped : &whole, *file);
    return search(c, looker, reshaped, true, ret) && search(c, looker, whole, false, ret);
}

static void mark_environments(struct bytes text, bool *hidden)
{
    static const char name[] = "Environment=";
    const char *end = text.data + text.length;

    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), name, strlen(name)));) {
        bool in_value = false, in_quotes = false;

        for (at += strlen(name); at < end && *at != '\n'; at++) {
            in_quotes ^= *at == '"' && at[-1] != '\\';
            in_value &= in_quotes || (*at != ' ' && *at != '"');
            hidden[at - text.data] = in_value;
            in_value |= *at == '=';
        }
    }
}

/* As a value is that stood on the line below its name. */
static bool is_whole_line(struct bytes text, const char *at, size_t length)
{
    const char *after = at + length;

    while (at > text.data && at[-1] == ' ')
        at--;
    return (at == text.data || at[-1] == '\n') && (!*after || *after == '\r' || *after == '\n');
}

struct bytes secrets_mask(struct arena *a, struct bytes text, const struct words *secrets)
{
    bool *hidden = arena_alloc(a, text.length + 1);
    const char *end = text.data + text.length;
    struct buf masked = {a};

    mark_environments(text, hidden);
    EACH (secret, secrets) {
        size_t length = strlen(*secret);
        bool is_ordinary = known_secret_is_ordinary(bytes_of(*secret));

        for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), *secret, length)); at += length)
            if (!is_ordinary || is_whole_line(text, at, length))
                memset(hidden + (at - text.data), true, length);
    }
    for (size_t i = 0; i < text.length; i++)
        if (!hidden[i])
            buf_char(&masked, text.data[i]);
        else if (!hidden[i + 1])
            buf_add(&masked, REDACTED);
    return buf_bytes(&masked);
}
