#include "toolsets/cloud/backups/backups.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "base/lookup.h"
#include "base/system/archive.h"
#include "base/system/fs.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define MANIFEST "manifest.json"
#define DRAFT ".partial"
#define USE_ANOTHER NEXT "Use another backup; backup-list shows them."

const char *const backup_bare_paths[] = {"etc/nginx",
                                         "etc/ssh/sshd_config",
                                         "etc/ssh/sshd_config.d",
                                         "etc/ufw",
                                         "etc/fail2ban",
                                         "etc/crontab",
                                         "etc/apt/apt.conf.d/50unattended-upgrades",
                                         NULL};

const char *const backup_coolify_files[] = {".env",
                                            "docker-compose.yml",
                                            "docker-compose.prod.yml",
                                            "docker-compose.custom.yml",
                                            "docker-compose.postgres-upgrade.yml",
                                            NULL};

static const char *const *files_of(const struct backup *backup)
{
    static const char *const bare[] = {BACKUP_BARE_CONFIG, NULL};
    static const char *const coolify[] = {BACKUP_DUMP, BACKUP_COOLIFY_CONFIG, NULL};

    return backup->is_bare ? bare : coolify;
}

static bool fail_on_disk(struct work *w, const char *verb, const char *path, int error)
{
    return fail(w, ERR_FAILED,
                "Cannot %s %s: %s." NEXT "Check its permissions and the free space on this machine.", verb,
                path, strerror(error));
}

const char *syntax_backup_id(const char *text)
{
    return text_made_of(text, "_-") && strlen(text) <= 100 ? NULL : "an id as backup-list gives it";
}

const char *backups_folder(struct arena *a, const struct config *config, const char *server_name)
{
    return arena_printf(a, "%s/backups/%s", config->state_dir, text_swap(a, server_name, "/.", '_'));
}

/* What cannot be looked at is not absent. */
static bool is_absent(const char *path)
{
    return access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool backup_ids(struct work *w, const char *folder, struct words *ret)
{
    struct words names;
    int status = fs_list(w->arena, folder, &names);

    *ret = (struct words){0};
    for (size_t i = names.count; i-- > 0;)
        if (!syntax_backup_id(names.items[i]) &&
            !is_absent(arena_printf(w->arena, "%s/%s/" MANIFEST, folder, names.items[i])))
            words_add(w->arena, ret, names.items[i]);
    return status == 0 || status == -ENOENT || fail_on_disk(w, "list", folder, -status);
}

static bool fail_missing(struct work *w, const char *folder, const char *id)
{
    struct words ids;

    if (!backup_ids(w, folder, &ids))
        return false;
    ids.count = MIN(ids.count, 10);
    return fail(w, ERR_NOT_FOUND, "%s has no backup %s." NEXT "%s%s.", path_name(folder), id,
                ids.count ? "Its newest are " : "It has none; backup-create makes one",
                words_join(w->arena, &ids, ", "));
}

bool backup_read(struct work *w, const char *folder, const char *id, struct backup *ret)
{
    struct bytes text;

    *ret = (struct backup){id, path_join(w->arena, folder, id)};
    int status = fs_read(w->arena, path_join(w->arena, ret->folder, MANIFEST), MIB, &text);
    if (status == -ENOENT)
        return fail_missing(w, folder, id);
    const char *why = status < 0 ? strerror(-status) : NULL;
    if (status == 0)
        ret->manifest = json_parse(w->arena, text, &why);
    if (!json_array_size(get(ret->manifest, "files")))
        return fail(w, ERR_PRECONDITION_FAILED, "The manifest of backup %s cannot be used: %s." USE_ANOTHER, id,
                    why ? why : "it lists no files");
    const char *mode = get_text(ret->manifest, "mode");
    ret->is_bare = text_is(mode, "bare");
    return !mode || text_in(mode, WORDS("bare", "coolify")) ||
           fail(w, ERR_PRECONDITION_FAILED, "Backup %s is of the mode %.40s, not coolify or bare." USE_ANOTHER,
                id, mode);
}

int backup_open(struct work *w, const struct backup *backup, const char *name)
{
    int fd = open(path_join(w->arena, backup->folder, name), O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        work_fail(w, ERR_PRECONDITION_FAILED, NULL, "Cannot open %s of backup %s: %s." USE_ANOTHER, name,
                  backup->id, strerror(errno));
    return fd;
}

/* Fills `sums` with `size` and `sha256`. */
static bool measure(struct work *w, const struct backup *backup, const char *name, json_t *sums)
{
    SCOPED(fd_done) int fd = backup_open(w, backup, name);

    if (fd < 0)
        return false;
    const char *sum = digest_sha256_fd(w->arena, fd);
    if (!sum)
        return fail_on_disk(w, "read", path_join(w->arena, backup->folder, name), errno);
    put_int(sums, "size", lseek(fd, 0, SEEK_CUR));
    put_text(sums, "sha256", sum);
    return true;
}

static bool check_sum(struct work *w, const struct backup *backup, const char *name)
{
    const json_t *recorded = get(get(backup->manifest, "checksums"), name);
    json_t *found = new_object(w->arena);

    if (!measure(w, backup, name, found))
        return false;
    if (!get(backup->manifest, "checksums") || text_is(get_text(recorded, "sha256"), get_text(found, "sha256")))
        return true;
    return fail(w, ERR_PRECONDITION_FAILED,
                "%s of backup %s does not match its checksum: it has %" PRId64
                " bytes, and was made with %" PRId64 "." USE_ANOTHER,
                name, backup->id, get_int(found, "size"), get_int(recorded, "size"));
}

/* psql takes a dump that stops between two statements for a whole one. */
static bool check_dump(struct work *w, const struct backup *backup)
{
    static const char last_words[] = "\n-- PostgreSQL database dump complete";
    struct bytes tail;

    return gzip_check(w, path_join(w->arena, backup->folder, BACKUP_DUMP), &tail) &&
           (memmem(tail.data, tail.length, last_words, strlen(last_words)) ||
            fail(w, ERR_PRECONDITION_FAILED,
                 "The dump of backup %s is %s: it lacks the line with which pg_dump ends." USE_ANOTHER,
                 backup->id, tail.length ? "cut short" : "empty"));
}

static bool belongs(struct arena *a, const struct backup *backup, const char *name)
{
    const char *path = arena_printf(a, "/%s", name);

    if (!backup->is_bare)
        return text_in(name, backup_coolify_files);
    for (const char *const *root = backup_bare_paths; *root; root++)
        if (path_within(name, *root))
            return text_is(path, path_clean(a, path));
    return false;
}

/* `links` holds the names of the archive's symbolic links. */
static const char *objection(struct arena *a, const struct backup *backup, const struct member *member,
                             const struct lookup *links)
{
    if (!belongs(a, backup, member->name) || (member->hard_link && !belongs(a, backup, member->hard_link)))
        return "is no part of such a backup";
    if (!member->hard_link && !S_ISREG(member->mode) &&
        !(backup->is_bare && (S_ISDIR(member->mode) || S_ISLNK(member->mode))))
        return "is not a plain file";
    if (!S_ISDIR(member->mode) && member->mode & (S_ISUID | S_ISGID))
        return "is set-uid or set-gid";
    if (member->hard_link && lookup_find(links, member->hard_link))
        return "is a second name for a link";
    const char *const *names = WORDS(member->name, member->hard_link);
    for (; *names; names++)
        for (const char *slash = strchr(*names, '/'); slash; slash = strchr(slash + 1, '/'))
            if (lookup_find(links, arena_strndup(a, *names, (size_t)(slash - *names))))
                return "lies behind a link";
    return NULL;
}

static bool check_archive(struct work *w, struct backup *backup)
{
    const char *name = backup->is_bare ? BACKUP_BARE_CONFIG : BACKUP_COOLIFY_CONFIG;
    struct lookup links = {0};
    struct members members;

    backup->members = (struct words){0};
    if (!archive_members(w, path_join(w->arena, backup->folder, name), &members))
        return false;
    EACH (member, &members)
        if (S_ISLNK(member->mode))
            lookup_add(w->arena, &links, member->name, member);
    EACH (member, &members) {
        const char *why = objection(w->arena, backup, member, &links);

        if (why)
            return fail(w, ERR_PRECONDITION_FAILED, "%s of backup %s holds %.200s, which %s." USE_ANOTHER, name,
                        backup->id, member->name, why);
        if (member->size || !text_is(member->name, ".env"))
            words_add(w->arena, &backup->members, member->name);
    }
    if (backup->is_bare ? backup->members.count > 0 : words_have(&backup->members, ".env"))
        return true;
    return fail(w, ERR_PRECONDITION_FAILED, "%s of backup %s holds no %s." USE_ANOTHER, name, backup->id,
                backup->is_bare ? "files" : ".env, without whose key the dump is of no use");
}

bool backup_check(struct work *w, struct backup *backup)
{
    for (const char *const *name = files_of(backup); *name; name++)
        if (!check_sum(w, backup, *name))
            return false;
    return check_archive(w, backup) && (backup->is_bare || check_dump(w, backup));
}

bool backup_begin(struct work *w, const char *folder, const char *id, bool is_bare, struct backup *ret)
{
    const char *draft = arena_printf(w->arena, "%s/%s" DRAFT, folder, id);
    int status = fs_make_folders(w->arena, folder, 0700);

    if (access(path_join(w->arena, folder, id), F_OK) == 0)
        return fail(w, ERR_CONFLICT, "%s has a backup %s already." NEXT "That one was kept.", path_name(folder),
                    id);
    if (status < 0 || mkdir(draft, 0700) < 0)
        return fail_on_disk(w, "make", draft, status < 0 ? -status : errno);
    *ret = (struct backup){id, draft, new_object(w->arena), is_bare};
    return true;
}

int backup_add_file(struct work *w, const struct backup *draft, const char *name)
{
    const char *path = path_join(w->arena, draft->folder, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        fail_on_disk(w, "make", path, errno);
    return fd;
}

static bool sync_path(struct work *w, const char *path)
{
    SCOPED(fd_done) int fd = open(path, O_RDONLY | O_CLOEXEC);

    return (fd >= 0 && fsync(fd) == 0) || fail_on_disk(w, "sync", path, errno);
}

bool backup_finish(struct work *w, struct backup *draft)
{
    struct arena *a = w->arena;
    const char *parent = path_parent(a, draft->folder), *folder = path_join(a, parent, draft->id);
    struct words files = words_of(a, files_of(draft));
    json_t *sums = new_object(a);

    if (!check_archive(w, draft) || (!draft->is_bare && !check_dump(w, draft)))
        return false;
    EACH (name, &files)
        if (!measure(w, draft, *name, put_object(sums, *name)) ||
            !sync_path(w, path_join(a, draft->folder, *name)))
            return false;
    put_words(draft->manifest, "files", &files);
    put_text(draft->manifest, "mode", draft->is_bare ? "bare" : "coolify");
    put(draft->manifest, "checksums", sums);
    int status =
        fs_replace(a, path_join(a, draft->folder, MANIFEST), bytes_of(json_pretty(a, draft->manifest)), 0600);
    if (status < 0 || rename(draft->folder, folder) < 0)
        return fail_on_disk(w, "write", folder, status < 0 ? -status : errno);
    draft->folder = folder;
    return sync_path(w, folder) && sync_path(w, parent);
}

void backup_draft_done(struct backup *draft)
{
    if (draft->folder && text_ends(draft->folder, DRAFT))
        fs_remove_tree(draft->folder);
}

void backups_drop_drafts(struct arena *a, const char *folder)
{
    struct words names;

    fs_list(a, folder, &names);
    EACH (name, &names)
        backup_draft_done(&(struct backup){.folder = path_join(a, folder, *name)});
}

static bool copy_file(struct work *w, const struct backup *from, const struct backup *draft, const char *name)
{
    SCOPED(fd_done) int source = backup_open(w, from, name);
    SCOPED(fd_done) int copy = source < 0 ? -1 : backup_add_file(w, draft, name);
    ssize_t moved;

    if (copy < 0)
        return false;
    while ((moved = sendfile(copy, source, NULL, 64 * MIB)) > 0)
        continue;
    return moved == 0 || fail_on_disk(w, "copy", path_join(w->arena, from->folder, name), errno);
}

bool backup_copy(struct work *w, struct backup *from, const char *folder)
{
    SCOPED(backup_draft_done) struct backup draft = {0};

    backup_draft_done(&(struct backup){.folder = arena_printf(w->arena, "%s/%s" DRAFT, folder, from->id)});
    if (!backup_check(w, from) || !backup_begin(w, folder, from->id, from->is_bare, &draft))
        return false;
    for (const char *const *name = files_of(from); *name; name++)
        if (!copy_file(w, from, &draft, *name))
            return false;
    json_object_update(draft.manifest, from->manifest);
    return backup_finish(w, &draft);
}
