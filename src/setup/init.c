/* `opsgate init`: asks, and then writes a first config, all of it or nothing. */
#include "setup/init.h"

#include "base/clock.h"
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "cli/command.h"
#include "config/table.h"
#include "http/remote.h"

#include <sys/stat.h>

struct place {
    const char *file; /* with links resolved */
    bool taken, hides_system_file;
    mode_t mode;
    struct bytes old;
    const char *backup;
};

static bool is_writable(struct arena *a, const char *folder)
{
    return access(folder, W_OK | X_OK) == 0 || (errno == ENOENT && is_writable(a, path_parent(a, folder)));
}

static bool look_at(struct work *w, struct place *place)
{
    struct stat seen = {.st_mode = 0600};

    place->taken = stat(place->file, &seen) == 0;
    /* A shared gate's account may read it by its group; nobody else may write it. */
    place->mode = 0600 | (seen.st_mode & 0044);
    place->old = bytes_of("");
    if (place->taken && !S_ISREG(seen.st_mode))
        return fail(w, ERR_INVALID_ARGUMENT, "%s is not a plain file." NEXT "Name one with --config.",
                    place->file);
    int status = place->taken ? fs_read(w->arena, place->file, 16 * MIB, &place->old) : 0;
    if (status == 0 && !is_writable(w->arena, path_parent(w->arena, place->file)))
        status = -errno;
    return status == 0 || fail(w, ERR_PRECONDITION_FAILED,
                               "Cannot put a config at %s: %s." NEXT "Name another place with --config.",
                               place->file, strerror(-status));
}

/* The file in use, even if it does not load; but the system's, which a package brings, only when named. */
static bool find_place(struct cli *cli, struct place *ret)
{
    struct arena *a = cli->arena;
    struct config found;

    config_load(&(struct work){a}, cli->config_file, NULL, &found);
    ret->hides_system_file =
        !cli->config_file && !env_value("OPSGATE_CONFIG") && text_is(found.file, CONFIG_SYSTEM_FILE);
    ret->file = fs_real(a, found.file && !ret->hides_system_file
                               ? found.file
                               : fs_absolute(a, "~/.config/opsgate/config.yaml", NULL));
    return look_at(cli->w, ret);
}

static bool may_replace(struct interview *i, const struct place *place)
{
    bool replaces = json_is_true(interview_flag(i, "replace"));

    if (!place->taken || replaces)
        return true;
    interview_tell(i, "%s exists. A new one starts from nothing: its hosts and rules are not carried over.",
                   place->file);
    return interview_yes(i, "Replace it, and keep a backup?", &replaces) &&
           (replaces ||
            fail(i->w, ERR_CONFLICT,
                 "There is a config already." NEXT "Edit it, or give --replace; a backup is kept."));
}

static const char *check_client(struct arena *a, const json_t *value)
{
    struct words known = connect_clients(a);

    return words_have(&known, json_string_value(value))
               ? NULL
               : arena_printf(a, "must be one of %s", words_join(a, &known, ", "));
}

static bool ask_all(struct cli *cli, struct interview *i, const char **ret_client)
{
    struct words clients = connect_clients(i->arena);

    put_text(interview_section(i, "approval", "A person says yes to each change that is not small."), "by",
             "human");
    if (!init_ask_hosts(i))
        return false;
    for (const struct toolset *const *toolset = cli->toolsets; *toolset; toolset++)
        if ((*toolset)->interviewer && !(*toolset)->interviewer->ask(i))
            return false;
    if (i->read)
        interview_tell(i, "\nWhat is protected is never changed, whoever approves. Part names with commas.");
    return interview_protect(i, "hosts", (struct query){.prompt = "Hosts to protect"}) &&
           interview_protect(i, "services", (struct query){.prompt = "Services to protect, such as docker"}) &&
           interview_protect(i, "paths",
                             (struct query){.prompt = "Paths to protect", .check = setting_absolute}) &&
           interview_text(i,
                          (struct query){"client",
                                         arena_printf(i->arena, "\nMCP client to add opsgate to (%s)",
                                                      words_join(i->arena, &clients, ", ")),
                                         .check = check_client},
                          ret_client);
}

static bool check_draft(struct cli *cli, struct interview *i, const char *text)
{
    const char *draft = fs_in_memory(i->arena, bytes_of(text));

    EACH_MEMBER (flag, value, i->read ? NULL : i->unused)
        return fail(i->w, ERR_INVALID_ARGUMENT,
                    "--%s has no effect with these flags." NEXT
                    "See `opsgate init --help` for what it goes with.",
                    text_swap(i->arena, flag, "_", '-'));
    if (!draft)
        return fail(i->w, ERR_FAILED, "The new config cannot be checked: %s." NEXT "Try again.",
                    strerror(errno));
    return gate_open(i->w, draft, cli->toolsets) != NULL;
}

/* The other files are new, so the config's own rename is the one step that counts. */
static bool write_all(struct interview *i, struct place *place, const char *text)
{
    struct place now = {place->file};
    size_t written = 0;

    if (work_stopped(i->w) || !look_at(i->w, &now))
        return false;
    if (now.taken != place->taken || !bytes_equal(now.old, place->old))
        return fail(i->w, ERR_CONFLICT, "%s has changed meanwhile." NEXT "Look at it, and run this again.",
                    place->file);
    if (place->taken) {
        place->backup = arena_printf(i->arena, "%s.%" PRId64 ".bak", place->file, clock_now_ms());
        *PUSH(i->arena, &i->files) = (struct private_file){place->backup, place->old};
    }
    int status = fs_make_folders(i->arena, i->folder, 0700);
    for (; status == 0 && written < i->files.count; written += status == 0)
        status = fs_replace(i->arena, i->files.items[written].path, i->files.items[written].content, 0600);
    if (status == 0 && (status = fs_replace(i->arena, place->file, bytes_of(text), place->mode)) == 0)
        return true;
    while (written)
        unlink(i->files.items[--written].path);
    return fail(i->w, ERR_FAILED, "Cannot write in %s: %s." NEXT "Check its owner and its free space.",
                i->folder, strerror(-status));
}

static bool converse(struct cli *cli, struct interview *i, struct place *place, const char **ret_client)
{
    if (i->read)
        interview_tell(i,
                       "This makes %s. Nothing is written before the last answer,\n"
                       "and Ctrl-C leaves everything as it is. Enter takes what is in [brackets].",
                       place->file);
    if (place->hides_system_file)
        interview_tell(i, "For this account it takes the place of " CONFIG_SYSTEM_FILE ", rules included.");
    if (!may_replace(i, place) || !ask_all(cli, i, ret_client))
        return false;
    const char *text = interview_yaml(i);
    return check_draft(cli, i, text) && write_all(i, place, text);
}

/* A person sees each step as it comes; --json gets them in the one envelope. */
static bool follow_with(struct cli *cli, const struct subcommand *command, const json_t *flags, json_t *steps)
{
    cli->gathered = cli->json ? put_object(steps, command->name) : NULL;
    int status = command->run(cli, flags);
    cli->gathered = NULL;
    work_clear_error(cli->w);
    return status == 0;
}

static int finish(struct cli *cli, const struct place *place, const char *client)
{
    json_t *steps = new_object(cli->arena), *flags = new_object(cli->arena), *envelope;
    bool is_well = follow_with(cli, &command_doctor, flags, steps);

    put_text(flags, "client", client);
    put_bool(flags, "write", true);
    if (client && !follow_with(cli, &command_connect, flags, steps))
        work_fail(cli->w, ERR_FAILED, NULL,
                  "The config is written, but opsgate was not added to %s." NEXT "Run `opsgate connect %s`.",
                  client, client);
    else if (!is_well)
        work_fail(cli->w, ERR_FAILED, NULL,
                  "The config is written, but not every check passed." NEXT
                  "Edit it, and run `opsgate doctor` again.");
    envelope = cli->w->failure.code
                   ? cli_failure(cli)
                   : cli_success(cli, "The config is written.%s",
                                 client ? "" : " `opsgate connect CLIENT` adds opsgate to an MCP client.");
    put_text(envelope, "file", place->file);
    put_text(envelope, "backup", place->backup);
    json_object_update(envelope, steps);
    return cli_finish(cli, envelope);
}

static bool can_begin(struct cli *cli)
{
    if (remote_is_set())
        return fail(cli->w, ERR_INVALID_ARGUMENT,
                    "OPSGATE_URL is set, and a shared gate has its own config." NEXT
                    "Use `opsgate connect`, or unset it for a set-up here.");
    return cli->yes || isatty(STDIN_FILENO) ||
           fail(cli->w, ERR_INVALID_ARGUMENT,
                "opsgate init asks questions, and there is no terminal." NEXT
                "Give --yes, and the answers as flags: see `opsgate init --help`.");
}

static int init(struct cli *cli, const json_t *flags)
{
    struct arena *a = cli->arena;
    struct place place = {0};
    const char *client = NULL;

    if (!can_begin(cli) || !find_place(cli, &place))
        return cli_fail(cli);
    struct interview i = {
        cli->w,       a, flags, keep(a, json_deep_copy(flags)), path_parent(a, place.file), new_object(a),
        new_object(a)};
    init_terminal_begin(&i, !cli->yes);
    bool written = converse(cli, &i, &place, &client);
    if (!written && work_stopped(cli->w))
        work_fail(cli->w, ERR_FAILED, NULL, "Stopped." NEXT "Run `opsgate init` to start again.");
    init_terminal_end(&i);
    if (written)
        return finish(cli, &place, client);
    cli->w->failure.message = arena_printf(a, "%s Nothing was written.", cli->w->failure.message);
    /* Unredacted, since no message here holds a secret and a fingerprint must be seen whole. */
    return cli_finish(cli, envelope_of_failure(a, &cli->w->failure));
}

const struct subcommand command_init = {
    "init", "Write a first config by asking; with --yes, from flags alone",
    FLAGS({"host", PARAM_WORDS, .help = "Aliases of the SSH config, all, or [name=][user@]host[:port]."},
          {"host_key", PARAM_WORDS, .help = "[name=]SHA256:... of each host that ssh does not know yet."},
          {"sudo", PARAM_WORDS, .help = "The hosts to work on through sudo, or all."},
          {"ssh_config", PARAM_TEXT, .help = "In place of ~/.ssh/config."},
          {"identity", PARAM_TEXT, .help = "The private key for these hosts."},
          {"known_hosts", PARAM_TEXT, .help = "In place of ~/.ssh/known_hosts; it is only read."},
          {"protect_hosts", PARAM_WORDS, .help = "Hosts that are never changed."},
          {"protect_services", PARAM_WORDS, .help = "Services that are never changed."},
          {"protect_paths", PARAM_WORDS, .help = "Paths that are never changed."},
          {"client", PARAM_TEXT, .help = "The MCP client to add opsgate to, as by connect --write."},
          {"replace", PARAM_BOOL, .help = "Replace a config that exists, and keep a backup."}),
    init, .interviews = true};
