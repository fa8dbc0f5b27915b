#include "transport/ansible/workspace.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "transport/shell/ssh.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

/* Relative, since a socket's path has room for about 100 bytes. */
#define SSH_SOCKET "./ssh"
#define SYSTEM_PATH "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/sbin:/usr/local/bin:/run/current-system/sw/bin"
/* A role's relative paths start at the play, so that has a folder to itself. */
#define PLAY_FOLDER "play"
#define PLAY_FILE "play.json"
#define PLAY_PATH PLAY_FOLDER "/" PLAY_FILE
#define KEPT_LINK "kept"
#define ABANDONED_MS (2 * DAY_MS)

extern const char ansible_plugin[];

bool ansible_key_is_inert(const char *key)
{
    return !strpbrk(key, "{}") && !text_starts(key, "__ansible") && !text_starts(key, "#jinja2");
}

/* Every string is a template to Ansible unless it is wrapped like this. Only strings may be. */
static json_t *as_literal(const json_t *value)
{
    if (json_is_string(value))
        return json_pack("{sO}", "__ansible_unsafe", value);
    json_t *copy = json_copy((json_t *)value);
    EACH_ITEM (item, value)
        json_array_set_new(copy, item_at, as_literal(item));
    EACH_MEMBER (key, member, value)
        json_object_set_new(copy, key, as_literal(member));
    return copy;
}

static const char *playbook(struct arena *a, const struct ansible_play *play, const char *id)
{
    json_t *book = new_array(a), *one = push_object(book);
    json_t *task = push_object(put_array(one, "tasks")),
           *include = put_object(task, "ansible.builtin.include_role");

    put_text(task, "name", "Start the role");
    put_text(one, "hosts", "all");
    put_bool(one, "become", play->become);
    put_text(put_object(one, "environment"), "OPSGATE_RUN", id);
    /* As the play's variables, they leave the role's own vars and set_fact working. */
    json_object_set_new(one, "vars", as_literal(play->variables));
    put_text(include, "name", play->role);
    put_text(include, "tasks_from", play->entry_point);
    return json_compact(a, book);
}

static const char *inventory(struct arena *a, const struct ansible_play *play)
{
    json_t *all = new_object(a),
           *host = put_object(put_object(put_object(all, "all"), "hosts"), play->host->name);

    put_text(host, "ansible_connection", play->host->ssh ? "ssh" : "local");
    put_text(host, "ansible_host", play->host->ssh);
    put_text(host, "ansible_python_interpreter", play->python);
    return json_compact(a, all);
}

/* For each option ssh takes the first value, so the run shares one connection and is otherwise like any. */
static const char *const *ssh_arguments(struct arena *a, const struct host *host)
{
    static const char path[] = "ControlPath=" SSH_SOCKET;
    struct words all = words_of(a, WORDS("-o", "ControlMaster=auto", "-o", "ControlPersist=60", "-o", path));
    struct words usual = ssh_options(a, host);

    words_extend(a, &all, &usual);
    return words_argv(a, &all);
}

static void set(struct arena *a, struct words *environment, const char *name, const char *value)
{
    if (value)
        words_addf(a, environment, "%s=%s", name, value);
}

/* Built from nothing: an inherited ANSIBLE_* could load code or turn off the check of host keys. */
static const char *const *environment(const struct workspace *space, const struct ansible_play *play)
{
    struct arena *a = space->arena;
    struct words all =
        words_of(a, WORDS("LC_ALL=C.UTF-8", "ANSIBLE_CONFIG=./ansible.cfg", "ANSIBLE_HOME=./home",
                          "ANSIBLE_LOCAL_TEMP=./tmp", "ANSIBLE_CALLBACK_PLUGINS=./callbacks",
                          "ANSIBLE_STDOUT_CALLBACK=opsgate_events", "ANSIBLE_NOCOLOR=1",
                          "ANSIBLE_INVENTORY_UNPARSED_FAILED=1", "ANSIBLE_INVENTORY_ENABLED=yaml",
                          "ANSIBLE_VARS_ENABLED=", "ANSIBLE_NO_TARGET_SYSLOG=1", "ANSIBLE_PIPELINING=1",
                          "ANSIBLE_SSH_TRANSFER_METHOD=piped", "ANSIBLE_PYTHON_INTERPRETER=auto_silent",
                          "ANSIBLE_DEPRECATION_WARNINGS=0"));

    /* A ProxyCommand may need the user's PATH. On this machine it would lead Ansible to the user's Python. */
    set(a, &all, "PATH",
        play->host->ssh && env_value("PATH") ? arena_printf(a, SYSTEM_PATH ":%s", env_value("PATH"))
                                             : SYSTEM_PATH);
    set(a, &all, "HOME", fs_home(a));
    set(a, &all, "OPSGATE_EVENTS", space->id);
    set(a, &all, "ANSIBLE_ROLES_PATH", words_join(a, &play->role_folders, ":"));
    set(a, &all, "ANSIBLE_COLLECTIONS_PATH", words_join(a, &play->collection_folders, ":"));
    if (play->host->ssh) {
        set(a, &all, "SSH_AUTH_SOCK", env_value("SSH_AUTH_SOCK"));
        set(a, &all, "KRB5CCNAME", env_value("KRB5CCNAME"));
        set(a, &all, "ANSIBLE_SSH_EXECUTABLE", fs_find_program(a, "ssh"));
        set(a, &all, "ANSIBLE_SSH_ARGS", shell_line(a, ssh_arguments(a, play->host)));
    } else {
        set(a, &all, "ANSIBLE_REMOTE_TMP", path_join(a, space->folder, "modules"));
    }
    return words_argv(a, &all);
}

/* Ansible loads code and variables from these beside a play, so no file from a host may lie there. */
static bool is_read_by_ansible(const char *name)
{
    return text_matches_any(name, WORDS("*_plugins", "library", "module_utils", "roles", "collections",
                                        "*_vars", "vars", "tasks", "handlers", "templates", PLAY_FILE));
}

/* What earlier runs kept is linked in, so that a role finds it under the same relative path. */
static int link_kept_files(const struct workspace *space)
{
    struct arena *a = space->arena;
    struct words names = {0};

    if (symlink(space->kept, path_join(a, space->folder, KEPT_LINK)) < 0)
        return -errno;
    fs_list(a, space->kept, &names);
    EACH (name, &names)
        if (!is_read_by_ansible(*name) &&
            symlink(path_join(a, space->kept, *name), path_join(a, space->play_folder, *name)) < 0)
            return -errno;
    return 0;
}

/* It goes by the run's folder alone, so that it also serves a run whose process was killed. */
static int keep_files_of(struct arena *a, const char *run)
{
    const char *from = path_join(a, run, PLAY_FOLDER);
    char kept[PATH_MAX] = "";
    struct words names = {0};
    struct stat seen;
    int moved = 0;

    if (readlink(path_join(a, run, KEPT_LINK), kept, sizeof kept - 1) < 0)
        return 0;
    fs_list(a, from, &names);
    EACH (name, &names) {
        const char *path = path_join(a, from, *name), *to = path_join(a, kept, *name);

        if (text_is(*name, PLAY_FILE) || (lstat(path, &seen) == 0 && S_ISLNK(seen.st_mode)))
            continue;
        if (lstat(to, &seen) == 0 && (S_ISDIR(seen.st_mode) || is_read_by_ansible(*name)))
            to = arena_printf(a, "%s.%s", to, path_name(run));
        if (fs_make_folders(a, kept, 0700) < 0 || rename(path, to) < 0)
            return -1;
        moved++;
    }
    return moved;
}

int workspace_keep_files(const struct workspace *space)
{
    return keep_files_of(space->arena, space->folder);
}

const char *workspace_kept_path(const struct workspace *space, const char *path)
{
    const char *folder =
        path_within(path, space->play_folder) ? space->play_folder : fs_real(space->arena, space->play_folder);

    if (path_within(path, folder))
        return arena_printf(space->arena, "%s%s", space->kept, path + strlen(folder));
    return path_within(path, space->kept) ? arena_strdup(space->arena, path) : NULL;
}

/* Those of runs whose process was killed. */
static void remove_abandoned(struct arena *a, const char *scratch)
{
    struct words runs = fs_glob(a, scratch, "run-*");
    struct stat seen;

    EACH (run, &runs)
        if (lstat(*run, &seen) == 0 && clock_now_ms() - seen.st_mtime * 1000 > ABANDONED_MS &&
            keep_files_of(a, *run) >= 0)
            fs_remove_tree(*run);
}

static int write_file(const struct workspace *space, const char *name, const char *text)
{
    SCOPED(fd_done)
    int fd = open(path_join(space->arena, space->folder, name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd < 0 ? -errno : fs_write_fd(fd, bytes_of(text));
}

bool workspace_make(struct work *w, const struct ansible_play *play, struct workspace *ret)
{
    struct arena *a = w->arena;
    const char *id = arena_printf(a, "run-%s", random_hex(a, 12));
    const char *const files[][2] = {{"ansible.cfg", ""},
                                    {"callbacks/opsgate_events.py", ansible_plugin},
                                    {"inventory.json", inventory(a, play)},
                                    {PLAY_PATH, playbook(a, play, id)}};

    if (strpbrk(play->role, "{$"))
        return fail(w, ERR_UNSUPPORTED,
                    "Ansible would read a part of the path %s as a variable." NEXT "Rename that folder.",
                    play->role);
    remove_abandoned(a, play->scratch);
    *ret = (struct workspace){a, path_join(a, play->scratch, id), id};
    ret->play_folder = path_join(a, ret->folder, PLAY_FOLDER);
    ret->kept = play->kept;
    int status = fs_make_folders(a, path_join(a, ret->folder, "callbacks"), 0700);
    if (status == 0 && (status = fs_make_folders(a, ret->play_folder, 0700)) == 0)
        status = link_kept_files(ret);
    /* Left to a task under sudo, it would belong to root, and the next task could not write there. */
    if (status == 0)
        status = fs_make_folders(a, path_join(a, ret->folder, "modules"), 0700);
    for (size_t i = 0; i < COUNT(files) && status == 0; i++)
        status = write_file(ret, files[i][0], files[i][1]);
    if (status < 0)
        return fail(w, ERR_FAILED,
                    "Nothing was run: Ansible's files cannot be written in %s: %s." NEXT
                    "Check that folder's disk and permissions.",
                    play->scratch, strerror(-status));
    struct words argv = words_of(a, WORDS(play->program, "-i", "inventory.json", PLAY_PATH));
    if (play->check)
        words_add_all(a, &argv, WORDS("--check", "--diff"));
    ret->argv = words_argv(a, &argv);
    ret->environment = environment(ret, play);
    return true;
}

void workspace_log_in(struct workspace *space, const struct host *host)
{
    struct words argv = words_of(space->arena, WORDS("ssh"));

    words_add_all(space->arena, &argv, ssh_arguments(space->arena, host));
    words_add_all(space->arena, &argv, WORDS("--", host->ssh, "true"));
    process_start(&(struct launch){words_argv(space->arena, &argv), ssh_environment(space->arena, host),
                                   .folder = space->folder},
                  &space->login);
}

void workspace_forget_variables(const struct workspace *space)
{
    unlink(path_join(space->arena, space->folder, PLAY_PATH));
}

void workspace_done(struct workspace *space)
{
    struct finished done;

    if (!space->folder)
        return;
    if (space->login.pid)
        process_end(&space->login, 0);
    if (access(path_join(space->arena, space->folder, SSH_SOCKET), F_OK) == 0)
        process_run(&(struct work){space->arena},
                    &(struct launch){WORDS("ssh", "-F", "/dev/null", "-S", SSH_SOCKET, "-O", "exit", "host"),
                                     .folder = space->folder},
                    bytes_of(""), 5000, &done);
    workspace_forget_variables(space);
    if (workspace_keep_files(space) >= 0)
        fs_remove_tree(space->folder);
}
