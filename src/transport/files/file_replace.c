/*
 * Changing and removing one file. The new content is first written whole, as a draft in a private folder, where
 * nobody can swap it for a link. It then takes the file's name, or, where the inode has to stay, is copied over
 * the old content while a copy of that lies beside it.
 */
#include "base/digest.h"
#include "base/formats/path.h"
#include "transport/files/file_sharing.h"

#define TORN_STATUS 76

static bool change_file(struct work *w, const struct host *host, const struct file_info *file,
                        const char *expected, struct command command)
{
    struct arena *a = w->arena;
    const char *drafts = arena_printf(a, ".opsgate.%.8s", digest_sha256(a, bytes_of(file->path)));
    struct words argv =
        words_of(a, WORDS(path_parent(a, file->path), path_name(file->path), expected ? expected : "", drafts));
    struct output said;

    words_add_all(a, &argv, command.argv);
    command.argv = words_argv(a, &argv);
    command.changes = true;
    command.timeout_ms = 120000;
    if (!host_run(w, host, &command, &said))
        return false;
    if (said.status == FILE_MOVED_STATUS)
        return file_fail_moved(w, host, file);
    if (said.status == TORN_STATUS)
        return fail(w, ERR_OUTCOME_UNKNOWN,
                    "%s on %s may be half written, and its old content could not be put back: %s" NEXT
                    "Remove that cause. A copy of the old content is in %s.",
                    file->path, host->name, text_last_line(a, said.err.data), said.out.data);
    /* The shell's status for a command that a signal ended. */
    if (said.status > 128)
        return fail(
            w, ERR_OUTCOME_UNKNOWN,
            "The command that changes %s on %s was killed, so the change may or may not have happened." NEXT
            "Read the file before trying again.",
            file->path, host->name);
    return said.status == 0 || host_fail(w, host, arena_printf(a, "Changing %s", file->path), &said);
}

bool file_replace(struct work *w, const struct host *host, const struct file_info *file, const char *expected,
                  struct bytes content)
{
    struct arena *a = w->arena;
    const char *owner = file->uid < 0 ? "" : arena_printf(a, "%" PRId64 ":%" PRId64, file->uid, file->gid);
    struct file_sharing sharing = {0};

    return (!expected || file_sharing_look(w, host, file, &sharing)) &&
           change_file(w, host, file, expected,
                       (struct command){WORDS(digest_sha256(a, content), file_mode_text(a, file->mode), owner),
                                        sharing.in_place ? file_overwrite_sh : file_rename_sh, content});
}

bool file_remove(struct work *w, const struct host *host, const struct file_info *file, const char *expected)
{
    return change_file(w, host, file, expected, (struct command){.script = file_remove_sh});
}
