/* Finding the config file, reading files that opsgate must trust, and noticing that they have changed since. */
#include "config/config_file.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "config/table.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define FILE_LIMIT (16 * MIB)
#define ACCOUNT_BYTES (64 * KIB)

/* Red Hat's sync, halt and operator are in root's group, and cannot log in. */
static bool others_log_in_with(struct arena *a, uid_t owner, gid_t group)
{
    struct bytes text;

    fs_read(a, "/etc/passwd", FILE_LIMIT, &text);
    struct words lines = bytes_split(a, text, '\n');
    EACH (line, &lines) {
        struct words fields = bytes_split(a, bytes_of(*line), ':');

        if (fields.count >= 6 && text_int(fields.items[3]) == group && text_int(fields.items[2]) != owner &&
            (fields.count == 6 || text_ends(fields.items[6], "sh")))
            return true;
    }
    return false;
}

/* Most systems give each user a group of the same name, with nobody else in it. */
static bool is_owners_own_group(struct arena *a, const struct stat *seen)
{
    struct passwd *owner = NULL;
    struct group *group = NULL;

    getpwuid_r(seen->st_uid, NEW(a, struct passwd), arena_alloc(a, ACCOUNT_BYTES), ACCOUNT_BYTES, &owner);
    if (getgrgid_r(seen->st_gid, NEW(a, struct group), arena_alloc(a, ACCOUNT_BYTES), ACCOUNT_BYTES, &group) ==
        ERANGE)
        return false;
    /* As in a container that was given only numbers. */
    if (!owner || !group)
        return !group && seen->st_gid == seen->st_uid;
    for (char **member = group->gr_mem; *member; member++)
        if (!text_is(*member, owner->pw_name))
            return false;
    return text_is(group->gr_name, owner->pw_name) && !others_log_in_with(a, seen->st_uid, seen->st_gid);
}

/* With an ACL, the group's bits are the most that anyone on that list may do. */
static bool others_may_write(struct arena *a, int fd, const struct stat *seen)
{
    return (seen->st_mode & S_IWOTH) ||
           ((seen->st_mode & S_IWGRP) &&
            (fgetxattr(fd, "system.posix_acl_access", NULL, 0) > 0 || !is_owners_own_group(a, seen)));
}

static const char *digest_with(struct arena *a, const char *so_far, struct bytes text)
{
    return DIGEST_OF(a, so_far, digest_sha256(a, text));
}

bool config_read_trusted(struct work *w, struct config *config, const char *what, const char *file,
                         struct bytes *ret)
{
    SCOPED(fd_done) int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat seen;

    if (fd < 0 || fstat(fd, &seen) < 0)
        return fail(w, ERR_INVALID_ARGUMENT, "Cannot read the %s %s: %s." NEXT "Check its path and owner.",
                    what, file, strerror(errno));
    if (S_ISREG(seen.st_mode) && others_may_write(w->arena, fd, &seen))
        return fail(w, ERR_INVALID_ARGUMENT, "Others may write the %s %s." NEXT "Run: chmod go-w %s", what,
                    file, shell_word(w->arena, file));
    if (seen.st_uid != 0 && seen.st_uid != geteuid())
        return fail(w, ERR_INVALID_ARGUMENT,
                    "The %s %s belongs to another user, who may write it." NEXT "Run: chown %s %s", what, file,
                    fs_user(w->arena), shell_word(w->arena, file));
    int status = fs_read_fd(w->arena, fd, FILE_LIMIT, ret);
    if (status < 0)
        return fail(w, ERR_INVALID_ARGUMENT,
                    "Cannot read the %s %s: %s." NEXT "It must be a file of at most 16 MiB.", what, file,
                    strerror(-status));
    /* A pipe cannot be read again. */
    if (S_ISREG(seen.st_mode)) {
        words_add(w->arena, &config->source.files, file);
        config->source.digest = digest_with(w->arena, config->source.digest, *ret);
    }
    return true;
}

/* A file that is there and cannot be read still counts: skipping it would drop its policy. */
static bool is_present(const char *file)
{
    struct stat seen;

    return lstat(file, &seen) == 0 || (errno != ENOENT && errno != ENOTDIR && errno != EACCES);
}

static struct words usual_folders(struct arena *a)
{
    const char *base = env_value("XDG_CONFIG_HOME");
    struct words folders = {0};

    if (base && *base == '/')
        words_add(a, &folders, path_join(a, path_clean(a, base), "opsgate"));
    words_add_once(a, &folders, fs_absolute(a, "~/.config/opsgate", NULL));
    words_add_once(a, &folders, path_parent(a, CONFIG_SYSTEM_FILE));
    return folders;
}

/* A file in or beside the folder that is surely meant as the config, and is not read under that name. */
static const char *misnamed_file(struct arena *a, const char *folder)
{
    struct words names, beside = {0};

    fs_list(a, folder, &names);
    EACH (name, &names)
        if (text_matches_any(text_lower(a, *name),
                             WORDS("config", "config.yaml", "config.yml", "config.y*ml.txt", "config.txt",
                                   "config.json", "config.toml", "config.ini", "config.conf", "opsgate.yaml",
                                   "opsgate.yml", "opsgate.conf", "conf.yaml", "conf.yml", "settings.yaml",
                                   "settings.yml")))
            return path_join(a, folder, *name);
    for (const char *const *stem = WORDS(folder, text_is(folder, fs_absolute(a, "~/.config/opsgate", NULL))
                                                     ? fs_absolute(a, "~/.opsgate", NULL)
                                                     : NULL);
         *stem; stem++)
        for (const char *const *end = WORDS(".yaml", ".yml", "/config.yaml", "/config.yml"); *end; end++)
            words_addf(a, &beside, "%s%s", *stem, *end);
    EACH (file, &beside)
        if (is_present(*file))
            return *file;
    return NULL;
}

static bool check_twin(struct work *w, const char *folder)
{
    const char *yaml = path_join(w->arena, folder, "config.yaml"),
               *yml = path_join(w->arena, folder, "config.yml");

    return !is_present(yml) || !is_present(yaml) || text_is(fs_real(w->arena, yaml), fs_real(w->arena, yml)) ||
           fail(w, ERR_INVALID_ARGUMENT,
                "There are both %s and %s, and one of them would be ignored." NEXT
                "Merge them into config.yaml.",
                yaml, yml);
}

static bool find_file(struct work *w, const char *given, const char **ret)
{
    struct arena *a = w->arena;
    struct words folders = usual_folders(a);

    *ret = given;
    if (given)
        return !text_ends(given, "/config.yaml") || !words_have(&folders, path_parent(a, given)) ||
               check_twin(w, path_parent(a, given));
    EACH (folder, &folders) {
        for (const char *const *name = WORDS("config.yaml", "config.yml"); *name; name++)
            if (is_present(path_join(a, *folder, *name))) {
                *ret = path_join(a, *folder, *name);
                return check_twin(w, *folder);
            }
        const char *misnamed = misnamed_file(a, *folder);
        if (misnamed)
            return fail(w, ERR_INVALID_ARGUMENT,
                        "%s looks like a config, and opsgate does not read it under that name." NEXT
                        "Rename it to %s/config.yaml, give it with --config, or remove it.",
                        misnamed, *folder);
    }
    return true;
}

bool config_locate(struct work *w, const char *given, struct config *config)
{
    struct arena *a = w->arena;
    struct words folders = usual_folders(a);

    given = given ? given : env_value("OPSGATE_CONFIG");
    config->source.searched = given ? NULL : fs_home(a);
    if (!find_file(w, given ? fs_absolute(a, given, NULL) : NULL, &config->file))
        return false;
    words_extend(a, &config->trusted, &folders);
    words_add_all(a, &config->trusted, WORDS(config->file));
    return true;
}

bool config_has_changed(const struct config *config)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *digest = NULL, *file;
    struct bytes text;

    if (config->source.searched &&
        (!find_file(&(struct work){&scratch}, NULL, &file) || !text_is(file, config->file)))
        return true;
    EACH (source, &config->source.files) {
        if (fs_read(&scratch, *source, FILE_LIMIT, &text) < 0)
            return true;
        digest = digest_with(&scratch, digest, text);
    }
    return !text_is(digest, config->source.digest);
}
