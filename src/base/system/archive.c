#include "base/system/archive.h"

#include "base/formats/path.h"
#include "base/system/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#define CHUNK (128 * KIB)
#define TAIL (4 * KIB)

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
    X(archive_read_new) X(archive_read_support_filter_gzip) X(archive_read_support_format_tar) \
    X(archive_read_open_filename) X(archive_read_next_header) X(archive_read_free) X(archive_error_string) \
    X(archive_entry_pathname) X(archive_entry_hardlink) X(archive_entry_mode) X(archive_entry_size)
#define POINTER(name) __typeof__(name) *(name);
#define SYMBOL(name) {#name, &lib.name},

static struct {
    LIBARCHIVE_FUNCTIONS(POINTER)
} lib;

static struct library libarchive =
    {"libarchive.so.13", "libarchive13", (const struct symbol[]){LIBARCHIVE_FUNCTIONS(SYMBOL) {0}}};
/* clang-format on */

static bool fail_damaged(struct work *w, const char *path, const char *why)
{
    return fail(w, ERR_PRECONDITION_FAILED, "%s is damaged: %s." NEXT "Use a sound copy of it.",
                path_name(path), why ? why : "it cannot be read");
}

static void gzip_done(gzFile *file)
{
    if (*file)
        gzclose(*file);
}

bool gzip_check(struct work *w, const char *path, struct bytes *ret_tail)
{
    SCOPED(gzip_done) gzFile file = gzopen(path, "rbe");
    char *window = arena_alloc(w->arena, TAIL + CHUNK);
    size_t kept = 0;
    int error = Z_OK;

    if (!file)
        return fail_damaged(w, path, strerror(errno));
    if (gzdirect(file))
        return fail_damaged(w, path, "it is not a gzip file");
    for (int got; (got = gzread(file, window + kept, CHUNK)) > 0;) {
        size_t filled = kept + (size_t)got;

        if (work_stopped(w))
            return work_fail_stopped(w);
        kept = MIN(filled, TAIL);
        memmove(window, window + filled - kept, kept);
    }
    gzerror(file, &error);
    if (error != Z_OK)
        return fail_damaged(w, path, error == Z_BUF_ERROR ? "it is cut short" : "its gzip stream is corrupt");
    window[kept] = '\0';
    *ret_tail = (struct bytes){window, kept};
    return true;
}

static void reader_done(struct archive **reader)
{
    lib.archive_read_free(*reader);
}

static const char *plain_name(struct arena *a, const char *name)
{
    if (!name)
        return NULL;
    name += text_starts(name, "./") ? 2 : 0;
    return arena_strndup(a, name, strlen(name) - text_ends(name, "/"));
}

bool archive_members(struct work *w, const char *path, struct members *ret)
{
    struct archive_entry *entry;
    struct bytes tail;

    *ret = (struct members){0};
    /* libarchive does not look at gzip's checksum. */
    if (!gzip_check(w, path, &tail) || !library_load(w, &libarchive))
        return false;
    SCOPED(reader_done) struct archive *reader = lib.archive_read_new();
    lib.archive_read_support_filter_gzip(reader);
    lib.archive_read_support_format_tar(reader);
    int status = lib.archive_read_open_filename(reader, path, CHUNK);

    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        if ((status = lib.archive_read_next_header(reader, &entry)) != ARCHIVE_OK && status != ARCHIVE_WARN)
            break;
        if (!lib.archive_entry_pathname(entry))
            return fail_damaged(w, path, "a member has no name");
        if (ret->count == ARCHIVE_MEMBER_LIMIT)
            return fail(w, ERR_PRECONDITION_FAILED,
                        "%s holds more than %d files." NEXT "Unpack it with tar instead.", path_name(path),
                        ARCHIVE_MEMBER_LIMIT);
        *PUSH(w->arena, ret) = (struct member){plain_name(w->arena, lib.archive_entry_pathname(entry)),
                                               plain_name(w->arena, lib.archive_entry_hardlink(entry)),
                                               lib.archive_entry_mode(entry), lib.archive_entry_size(entry)};
    }
    return status == ARCHIVE_EOF || fail_damaged(w, path, lib.archive_error_string(reader));
}
