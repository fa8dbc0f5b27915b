#include "base/clock.h"
#include "base/formats/utf8.h"
#include "gate/tool/paths.h"
#include "redact/redact.h"
#include "toolsets/linux/linux.h"

#define READ_LIMIT (64 * MIB)

struct read_args {
    const struct host *host;
    const char *path;
    int64_t offset;
    struct file_info file;
};

static bool read_resolve(struct call *c, void *args)
{
    struct read_args *a = args;

    return path_admit_for(c, a->host, a->path, PATH_READ, &a->file);
}

/*
 * Always from the file's start, and in whole lines: an offset counts in the masked text, so no choice of it can
 * part a secret from the name that gives it away.
 */
static bool fetch_masked(struct call *c, const struct read_args *a, size_t wanted, struct bytes *ret,
                         bool *ret_whole)
{
    for (size_t limit = MIN(wanted + 64 * KIB, READ_LIMIT);; limit = MIN(limit * 4, READ_LIMIT)) {
        struct bytes raw;

        if (!file_fetch(c->w, a->host, &a->file, (struct file_range){0, limit}, &raw))
            return false;
        if (!text_starts(a->file.path, "/proc/") && memchr(raw.data, '\0', MIN(raw.length, 8 * KIB)))
            return fail(c->w, ERR_UNSUPPORTED,
                        "%s is not text (%s)." NEXT "file_read shows text only. log_read opens a .gz log.",
                        a->file.path, text_size(c->arena, a->file.size));
        const char *last_newline = memrchr(raw.data, '\n', raw.length);
        if (!(*ret_whole = raw.length < limit))
            raw.length = last_newline ? (size_t)(last_newline + 1 - raw.data) : 0;
        /* The kernel parts a command's words with NULs. */
        for (char *nul; text_starts(a->file.path, "/proc/") && (nul = memchr(raw.data, '\0', raw.length));)
            *nul = ' ';
        *ret = utf8_repair(c->arena, redact(c->arena, raw));
        if (*ret_whole || ret->length >= wanted)
            return true;
        if (limit == READ_LIMIT)
            return ret->length > (size_t)a->offset ||
                   fail(c->w, ERR_UNSUPPORTED,
                        "file_read reaches only the whole lines in the first 64 MiB of %s." NEXT
                        "log_read reads from its end.",
                        a->file.path);
    }
}

static bool read_run(struct call *c, void *args)
{
    const struct read_args *a = args;
    size_t offset = (size_t)a->offset;
    struct bytes text;
    bool whole;

    if (!path_require_file(c, a->host, &a->file) ||
        !fetch_masked(c, a, offset + c->config->result_bytes, &text, &whole))
        return false;
    if (offset > text.length)
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "The offset is beyond the end of %s, which is at %zu." NEXT "Use a next_offset, or none.",
                    a->file.path, text.length);
    put_text(c->result, "path", a->file.path);
    put_int(c->result, "size_bytes", a->file.size);
    put_text(c->result, "mode", file_mode_text(c->arena, a->file.mode));
    put_printf(c->result, "owner", "%s:%s", a->file.owner, a->file.group);
    put_text(c->result, "modified", clock_iso_seconds(c->arena, a->file.modified));
    struct bytes page = {text.data + offset, text.length - offset};
    page.length = json_lines_fit(page, MAX(result_room(c), 8));
    bool more = offset + page.length < text.length || !whole;
    say(c, "%s%s", more || offset ? "A part of the file." : "The whole file.",
        memmem(page.data, page.length, REDACTED, strlen(REDACTED))
            ? " Secrets are masked, so edit it with old and new."
            : "");
    put_bytes(c->result, "content", page);
    if (more) {
        put_bool(c->result, "truncated", true);
        put_int(c->result, "next_offset", (int64_t)(offset + page.length));
    }
    return true;
}

const struct tool tool_file_read = {
    .name = "file_read",
    .summary = "Read a text file. Secrets are refused or masked.",
    .example = "{\"host\":\"local\",\"path\":\"/etc/os-release\"}",
    .tier = TIER_GREEN,
    PARAMS(struct read_args, {HOST_FIELD(struct read_args)}, {PATH_FIELD(struct read_args)},
           {OFFSET_FIELD(struct read_args), .max = READ_LIMIT}),
    .resolve = read_resolve,
    .run = read_run,
};
