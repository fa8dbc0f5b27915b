#include "base/system/fs.h"

#include "base/formats/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/stat.h>

int fs_read_fd(struct arena *a, int fd, size_t limit, struct bytes *ret)
{
    struct buf content = {a};
    ssize_t got;

    while ((got = buf_read(&content, fd)) > 0)
        if (content.length > limit)
            return -EFBIG;
    *ret = buf_bytes(&content);
    return got < 0 ? -errno : 0;
}

int fs_read(struct arena *a, const char *path, size_t limit, struct bytes *ret)
{
    SCOPED(fd_done) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    *ret = bytes_of("");
    return fd < 0 ? -errno : fs_read_fd(a, fd, limit, ret);
}

int fs_write_fd(int fd, struct bytes data)
{
    for (size_t done = 0; done < data.length;) {
        ssize_t wrote = write(fd, data.data + done, data.length - done);

        if (wrote < 0 && errno != EINTR)
            return -errno;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return 0;
}

int fs_replace(struct arena *a, const char *path, struct bytes data, mode_t mode)
{
    char *draft = arena_printf(a, "%s.XXXXXX", path);
    SCOPED(fd_done) int fd = mkostemp(draft, O_CLOEXEC);

    if (fd < 0)
        return -errno;
    int status = fs_write_fd(fd, data);
    if (status == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(draft, path) < 0))
        status = -errno;
    if (status < 0)
        unlink(draft);
    return status;
}

int fs_make_folders(struct arena *a, const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || !strchr(path + 1, '/'))
        return -errno;
    int status = fs_make_folders(a, path_parent(a, path), mode);
    return status < 0 ? status : mkdir(path, mode) == 0 || errno == EEXIST ? 0 : -errno;
}

static void listing_done(DIR **listing)
{
    if (*listing)
        closedir(*listing);
}

int fs_list(struct arena *a, const char *folder, struct words *ret)
{
    SCOPED(listing_done) DIR *listing = opendir(folder);

    *ret = (struct words){0};
    if (!listing)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!text_in(entry->d_name, WORDS(".", "..")))
            words_add(a, ret, arena_strdup(a, entry->d_name));
    words_sort(ret);
    return 0;
}

struct words fs_glob(struct arena *a, const char *folder, const char *pattern)
{
    struct words paths = {0};
    SCOPED(globfree) glob_t found = {0};

    glob(path_join(a, path_as_glob(a, folder), pattern), GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        words_add(a, &paths, arena_strdup(a, found.gl_pathv[i]));
    words_sort(&paths);
    return paths;
}

static int remove_entry(const char *path, const struct stat *seen, int kind, struct FTW *place)
{
    (void)seen, (void)kind, (void)place;
    remove(path);
    return 0;
}

void fs_remove_tree(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void close_kept(void *fd)
{
    fd_done(fd);
}

const char *fs_in_memory(struct arena *a, struct bytes content)
{
    int *fd = NEW(a, int);

    *fd = memfd_create("opsgate", MFD_CLOEXEC);
    arena_defer(a, close_kept, fd);
    if (*fd < 0 || fchmod(*fd, 0600) < 0 || fs_write_fd(*fd, content) < 0)
        return NULL;
    return arena_printf(a, "/proc/self/fd/%d", *fd);
}

static const struct passwd *own_account(struct arena *a)
{
    struct passwd *found = NULL;

    getpwuid_r(geteuid(), NEW(a, struct passwd), arena_alloc(a, 4 * KIB), 4 * KIB, &found);
    return found;
}

const char *fs_hostname(struct arena *a)
{
    char name[HOST_NAME_MAX + 1] = "";

    gethostname(name, sizeof name - 1);
    return arena_strdup(a, name);
}

const char *fs_user(struct arena *a)
{
    const struct passwd *account = own_account(a);

    return account ? account->pw_name : arena_printf(a, "uid%u", geteuid());
}

const char *fs_home(struct arena *a)
{
    if (env_value("HOME"))
        return env_value("HOME");
    const struct passwd *account = own_account(a);
    return account ? account->pw_dir : "/";
}

const char *fs_absolute(struct arena *a, const char *path, const char *base)
{
    char here[PATH_MAX];

    if (text_is(path, "~") || text_starts(path, "~/"))
        path = path_join(a, fs_home(a), path + 1);
    else if (*path != '/')
        path = path_join(a, base ? base : getcwd(here, sizeof here) ? here : "/", path);
    return path_clean(a, path);
}

const char *fs_real(struct arena *a, const char *path)
{
    char real[PATH_MAX];

    if (realpath(path, real))
        return arena_strdup(a, real);
    if (*path != '/' || !path[1])
        return path;
    return path_join(a, fs_real(a, path_parent(a, path)), path_name(path));
}

const char *fs_own_program(struct arena *a)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);

    if (length <= 0)
        return "opsgate";
    char *program = arena_strndup(a, path, (size_t)length);
    /* The kernel adds this once an upgrade has replaced the file. */
    if (text_ends(program, " (deleted)") && access(program, F_OK) < 0)
        *strrchr(program, ' ') = '\0';
    return program;
}

const char *fs_find_program(struct arena *a, const char *name)
{
    struct words folders = text_split(a, env_value("PATH") ? env_value("PATH") : "/usr/bin:/bin", ":");

    EACH (folder, &folders) {
        const char *candidate = path_join(a, *folder, name);

        if (**folder == '/' && access(candidate, X_OK) == 0)
            return candidate;
    }
    return NULL;
}

const char *env_value(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}
