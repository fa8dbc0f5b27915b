/*
 * Changing and removing one file. The new content is first written whole, as a draft in a private folder, where
 * nobody can swap it for a link. It then takes the file's name, or, where the inode has to stay, is copied over
 * the old content while a copy of that lies beside it.
 */
#include "base/digest.h"
#include "base/formats/path.h"
#include "transport/files/file_sharing.h"

#define TORN_STATUS 76

/*
 * $1 is the folder, $2 the name and $3 the expected sum. $4 starts the names of this file's draft folders, so
 * that one which a killed write left is cleared now. Work goes on from inside the folder that was checked.
 */
#define ENTER_FOLDER \
    "set -e; cd -P -- \"$1\"; [ \"$PWD\" = \"$1\" ] || exit 75; folder=${1%/}\n" \
    "sum() { set -- $(sha256sum <\"$1\"); echo \"$1\"; }\n" \
    "unmoved() {\n" \
    "  [ ! -h \"$1\" ] && if [ -n \"$2\" ]; then [ \"$(sum \"$1\")\" = \"$2\" ]; else [ ! -e \"$1\" ]; fi\n" \
    "}\n" \
    "enter() { cd -P \"$1\" && [ \"$PWD\" = \"$1\" ] && [ -O . ]; }\n" \
    "clear_away() (enter \"$1\" && rm -f new old && rmdir \"$1\")\n" \
    "command -v sha256sum >/dev/null || sha256sum\n" \
    "for stale in \"$folder/$4\".* /tmp/\"$4\".*; do [ ! -d \"$stale\" ] || clear_away \"$stale\" || :; " \
    "done\n"

#define ENTER_DRAFTS \
    "trap 'clear_away \"$drafts\" || :' EXIT; trap 'exit 1' TERM HUP INT PIPE; enter \"$drafts\" || exit 75\n"

/* $5 is the sum of the new content, $6 the mode and $7 the owner. */
#define TAKE_DRAFT \
    "cat >new; [ \"$(sum new)\" = \"$5\" ] || { echo 'the content did not arrive whole' >&2; exit 1; }\n"

static const char rename_script[] = ENTER_FOLDER
    "drafts=$(mktemp -d \"$folder/$4.XXXXXX\")\n" ENTER_DRAFTS
    "if [ -n \"$3\" ]; then cp -a \"../$2\" new; [ -f new ] && [ ! -h new ] || exit 75; chmod u+w new; "
    "fi\n" TAKE_DRAFT "[ -z \"$7\" ] || [ \"$(stat -c %u:%g new)\" = \"$7\" ] || chown \"$7\" new\n"
    "chmod \"$6\" new; sync new 2>/dev/null || :\n"
    "unmoved \"../$2\" \"$3\" || exit 75\n"
    "mv -f new \"../$2\"; sync .. 2>/dev/null || :\n";

/*
 * A mount point may lie in a folder that takes no draft. The file is never emptied, so its blocks stay its own
 * on a full disk, and while it is written only those whom both modes allow can read it.
 */
static const char overwrite_script[] = ENTER_FOLDER
    "exec 5<\"./$2\"; file=/proc/self/fd/5; [ \"$(readlink $file)\" = \"$folder/$2\" ] || exit 75\n"
    "drafts=$(mktemp -d \"$folder/$4.XXXXXX\" 2>/dev/null || mktemp -d \"/tmp/$4.XXXXXX\")\n" ENTER_DRAFTS
        TAKE_DRAFT "cat $file >old; sync old . 2>/dev/null || :; [ \"$(sum old)\" = \"$3\" ] || exit 75\n"
    "mode() { echo $((0$(stat -L -c %a $file))); }\n"
    "set_mode() { [ $(mode) = $(($1)) ] || chmod $(printf %o $(($1))) $file; }\n"
    "put() {\n"
    "  size=$(wc -c <$1)\n"
    "  [ $size -ge $(wc -c <$file) ] || dd if=/dev/null of=$file bs=1 seek=$size 2>/dev/null || :\n"
    "  cat $1 1<>$file && { sync $file 2>/dev/null; [ \"$(sum $file)\" = $2 ]; }\n"
    "}\n"
    "was=$(mode); meanwhile=$((was & $6)); [ -w $file ] || [ ! -O $file ] || meanwhile=$((meanwhile | 0200))\n"
    "[ \"$(sum $file)\" = \"$3\" ] || exit 75\n"
    "trap '' TERM HUP INT PIPE\n"
    "set_mode $meanwhile && put new $5 && set_mode $6 && exit 0\n"
    "{ [ \"$(sum $file)\" = \"$3\" ] || put old $3; } && set_mode $was && exit 1\n"
    "trap - EXIT; rm -f new; printf %s \"$drafts/old\"; exit 76\n";

static const char remove_script[] = ENTER_FOLDER "unmoved \"./$2\" \"$3\" || exit 75\nrm -f \"./$2\"\n";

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
                                        sharing.in_place ? overwrite_script : rename_script, content});
}

bool file_remove(struct work *w, const struct host *host, const struct file_info *file, const char *expected)
{
    return change_file(w, host, file, expected, (struct command){.script = remove_script});
}
