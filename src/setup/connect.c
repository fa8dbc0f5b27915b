/* The set-up that each MCP client needs, printed or merged into its file. */
#include "base/clock.h"
#include "base/formats/path.h"
#include "base/formats/url.h"
#include "base/system/fs.h"
#include "cli/command.h"
#include "config/secret.h"
#include "config/table.h"
#include "http/remote.h"
#include "setup/client_habits.h"
#include "setup/merge.h"

#include <sys/stat.h>

enum shape { SHAPE_PLAIN, SHAPE_TYPED, SHAPE_MCPHOST, SHAPE_TOML };

static const struct client {
    const char *name, *file, *section;
    enum shape shape;
    bool compact; /* it has room for few tools, which its other servers share */
} clients[] = {
    {"claude-code", "~/.claude.json", "mcpServers", SHAPE_TYPED},
    {"claude-desktop", "~/.config/Claude/claude_desktop_config.json", "mcpServers", SHAPE_PLAIN},
    {"cursor", "~/.cursor/mcp.json", "mcpServers", SHAPE_PLAIN, .compact = true},
    {"vscode", ".vscode/mcp.json", "servers", SHAPE_TYPED, .compact = true},
    {"codex", "~/.codex/config.toml", NULL, SHAPE_TOML},
    {"gemini", "~/.gemini/settings.json", "mcpServers", SHAPE_PLAIN},
    {"mcphost", "~/.mcphost.json", "mcpServers", SHAPE_MCPHOST},
};

struct words connect_clients(struct arena *a)
{
    struct words names = {0};

    for (size_t i = 0; i < COUNT(clients); i++)
        words_add(a, &names, clients[i].name);
    return names;
}

/* Clients pass on few variables, so what the shell's would say is spelt out. */
static struct words local_settings(struct arena *a, const struct config *config)
{
    struct words settings = {0};

    if (env_value("OPSGATE_STATE_DIR"))
        words_addf(a, &settings, "OPSGATE_STATE_DIR=%s", config->state_dir);
    if (config->safe_mode && !get_bool(config->settings, "safe_mode"))
        words_add(a, &settings, "OPSGATE_SAFE_MODE=true");
    return settings;
}

/* The token is named by its file, so that it is in no argument list and no client's settings. */
static bool relay_settings(struct work *w, const char *token_file, struct words *ret)
{
    struct arena *a = w->arena;
    const char *url = text_trim(a, env_value("OPSGATE_URL")), *problem = url_problem(a, url), *token;

    if (problem)
        return fail(w, ERR_INVALID_ARGUMENT,
                    "OPSGATE_URL %s." NEXT "Correct it, or unset it for a local set-up.", problem);
    if (!token_file)
        return fail(w, ERR_INVALID_ARGUMENT,
                    "OPSGATE_URL is set, so the client needs a token of its own for that gate." NEXT
                    "Save one without --approver in a private file, and name it with --token-file.");
    words_addf(a, ret, "OPSGATE_URL=%s", url);
    words_addf(a, ret, "OPSGATE_TOKEN_FILE=%s", fs_absolute(a, token_file, NULL));
    if (env_value("OPSGATE_CA_FILE"))
        words_addf(a, ret, "OPSGATE_CA_FILE=%s", fs_absolute(a, env_value("OPSGATE_CA_FILE"), NULL));
    return secret_read_file(w, fs_absolute(a, token_file, NULL), &token);
}

static struct words server_line(struct cli *cli, const struct words *settings, const char *ssh_host,
                                bool compact)
{
    struct arena *a = cli->arena;
    struct words line = {0};

    if (settings->count)
        words_add(a, &line, "/usr/bin/env");
    words_extend(a, &line, settings);
    words_add_all(a, &line, WORDS(fs_own_program(a), "serve"));
    /* The package brings the system's file. Naming it unasked would hide one that the user writes later. */
    bool by_default = !cli->config_file && !env_value("OPSGATE_CONFIG") &&
                      text_is(cli->gate->config.file, CONFIG_SYSTEM_FILE);
    if (cli->gate->config.file && !by_default && !remote_is_set())
        words_add_all(a, &line, WORDS("--config", cli->gate->config.file));
    if (compact)
        words_add(a, &line, "--compact");
    return ssh_host ? words_of(a, WORDS("ssh", "-T", "-o", "BatchMode=yes", ssh_host,
                                        shell_line(a, words_argv(a, &line))))
                    : line;
}

static json_t *entry_for(struct arena *a, const struct client *client, const struct words *line)
{
    json_t *entry = new_object(a);

    put_text(entry, "type",
             client->shape == SHAPE_TYPED     ? "stdio"
             : client->shape == SHAPE_MCPHOST ? "local"
                                              : NULL);
    if (client->shape == SHAPE_MCPHOST) {
        put_words(entry, "command", line);
    } else {
        put_text(entry, "command", line->items[0]);
        put_words(entry, "args", &(struct words){line->items + 1, line->count - 1});
    }
    return entry;
}

/* mcphost is also told which model to talk to, and how. A file in use keeps its model. */
static json_t *local_model(const struct cli *cli, bool is_new)
{
    json_t *usual = new_object(cli->arena);

    if (is_new) {
        put_text(usual, "model", "ollama/gpt-oss:20b");
        put_real(usual, "temperature", 0.2);
    }
    for (const struct toolset *const *toolset = cli->gate->toolsets; *toolset; toolset++)
        for (const struct prompt *prompt = (*toolset)->prompts; prompt && prompt->name; prompt++)
            if (prompt->standing)
                put_text(usual, "system-prompt", prompt->text);
    return usual;
}

static const char *merge(struct cli *cli, const struct client *client, const char *file, struct bytes old,
                         const json_t *entry)
{
    if (client->shape == SHAPE_TOML)
        return merge_toml(cli->w, file, old, entry);
    return merge_json(cli->w, file, old, client->section, entry,
                      client->shape == SHAPE_MCPHOST ? local_model(cli, !old.length) : NULL);
}

static int write_setup(struct cli *cli, const struct client *client, const struct client_setup *setup,
                       const json_t *entry)
{
    struct arena *a = cli->arena;
    const char *file = fs_real(a, fs_absolute(a, client_file(a, setup, client->file), NULL)), *backup = NULL;
    struct stat seen = {.st_mode = 0600};
    struct bytes old;
    int status = fs_read(a, file, 256 * MIB, &old);
    const char *merged = status == 0 || status == -ENOENT ? merge(cli, client, file, old, entry) : "";

    if (!merged || !client_file_hides_none(cli->w, setup, file))
        return cli_fail(cli);
    if (status == 0 && bytes_equal(old, bytes_of(merged)))
        return cli_finish(cli, cli_success(cli, "%s has this set-up already.", file));
    if (status == 0 && stat(file, &seen) == 0)
        status = fs_replace(a, backup = arena_printf(a, "%s.%" PRId64 ".bak", file, clock_now_ms()), old,
                            seen.st_mode & 0777);
    else if (status == -ENOENT)
        status = fs_make_folders(a, path_parent(a, file), 0700);
    if (status < 0 || (status = fs_replace(a, file, bytes_of(merged), seen.st_mode & 0777)) < 0) {
        work_fail(cli->w, ERR_FAILED, NULL,
                  "Cannot update %s: %s." NEXT "Run this without --write, and add the lines by hand.", file,
                  strerror(-status));
        return cli_fail(cli);
    }
    const char *also = client_environment_note(setup);
    json_t *envelope = cli_success(cli, "Added opsgate. Restart the client to load it.%s%s", also ? " " : "",
                                   also ? also : "");
    put_text(envelope, "file", file);
    put_text(envelope, "backup", backup);
    return cli_finish(cli, envelope);
}

/* `line` is NULL for an entry with a URL. */
static int print_setup(struct cli *cli, const struct client *client, const struct client_setup *setup,
                       const json_t *entry, const struct words *line)
{
    struct arena *a = cli->arena;
    const char *file = client_file(a, setup, client->file),
               *text = merge(cli, client, file, bytes_of(""), entry);
    const char *next =
        !line ? "Set OPSGATE_TOKEN there to a token from `opsgate token add`, one that is no approver."
        : setup->is_elsewhere ? "ssh must log in from there without a question, so log in once by hand first."
                              : client_environment_note(setup);
    json_t *envelope =
        cli_success(cli, "Add this to %s%s.%s%s", file,
                    setup->is_elsewhere ? " on the client's machine" : ", or run this again with --write",
                    next ? " " : "", next ? next : "");

    put_text(envelope, "file", file);
    put(envelope, "server", entry);
    put_text(envelope, "config", text);
    if (cli->json)
        return cli_finish(cli, envelope);
    /* Only the set-up goes to standard output, so that it can be piped. */
    fprintf(stderr, "%s\n", get_text(envelope, "message"));
    if (!setup->os && (setup->is_elsewhere || text_is(client->name, "claude-desktop")))
        fputs("For a client on macOS or Windows, add --os macos or --os windows.\n", stderr);
    if (client == clients && line && !text_is(setup->os, "windows"))
        fprintf(stderr, "Or run: claude mcp add --scope user opsgate -- %s\n",
                shell_line(a, words_argv(a, line)));
    return fputs(text, stdout) < 0;
}

static bool flags_agree(struct work *w, const json_t *flags)
{
    bool is_foreign = get(flags, "os") && !text_is(get_text(flags, "os"), "linux");

    if (get(flags, "url") && (get(flags, "ssh") || get(flags, "token_file") || get_bool(flags, "write")))
        return fail(w, ERR_INVALID_ARGUMENT,
                    "--url only prints a set-up, and goes with none of --ssh, --token-file and --write." NEXT
                    "Leave those out.");
    if (is_foreign && (get_bool(flags, "write") || (!get(flags, "ssh") && !get(flags, "url"))))
        return fail(w, ERR_INVALID_ARGUMENT,
                    "opsgate does not run on %s, so a client there needs a way to this machine." NEXT
                    "Give --ssh [user@]host or --url, without --write.",
                    get_text(flags, "os"));
    return true;
}

static int connect_client(struct cli *cli, const json_t *flags)
{
    const char *name = text_swap(
        cli->arena, text_lower(cli->arena, get(flags, "client") ? get_text(flags, "client") : ""), " _", '-');
    const struct client *client = NULL;
    struct words known = connect_clients(cli->arena);

    name = text_is(name, "gemini-cli") ? "gemini" : text_is(name, "vs-code") ? "vscode" : name;
    for (size_t i = 0; i < COUNT(clients); i++)
        client = text_is(clients[i].name, name) ? &clients[i] : client;
    if (!client)
        work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL,
                  "connect needs the name of a client that it knows." NEXT "One of %s.",
                  words_join(cli->arena, &known, ", "));
    else if (get(flags, "token_file") && !remote_is_set())
        work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL,
                  "--token-file is for a shared gate." NEXT "Set OPSGATE_URL to its address.");
    if (!client || cli->w->failure.code || !flags_agree(cli->w, flags) || !cli_open_gate(cli))
        return cli_fail(cli);
    struct client_setup setup = {client->name, get_text(flags, "os"),
                                 get(flags, "url") || (get(flags, "ssh") && !get_bool(flags, "write"))};
    bool compact = get(flags, "compact") ? get_bool(flags, "compact") : client->compact;
    if (get(flags, "url")) {
        json_t *by_url = client_url_entry(cli->w, &setup, get_text(flags, "url"));

        if (by_url && compact)
            client_ask_for_compact(&setup, by_url);
        return by_url ? print_setup(cli, client, &setup, by_url, NULL) : cli_fail(cli);
    }
    struct words settings =
        remote_is_set() ? (struct words){0} : local_settings(cli->arena, &cli->gate->config);
    if (remote_is_set() && !relay_settings(cli->w, get_text(flags, "token_file"), &settings))
        return cli_fail(cli);
    struct words line = server_line(cli, &settings, get_text(flags, "ssh"), compact);
    json_t *entry = entry_for(cli->arena, client, &line);
    client_pass_environment(&setup, entry);
    return get_bool(flags, "write") ? write_setup(cli, client, &setup, entry)
                                    : print_setup(cli, client, &setup, entry, &line);
}

static const char *syntax_destination(const char *text)
{
    return *text && *text != '-' && text_made_of(text, "._-@:") ? NULL : "[user@]host";
}

const struct subcommand command_connect = {
    "connect", "Print or write the set-up for an MCP client", WORDS("client"),
    FLAGS(
        {"client", PARAM_TEXT,
         .help = "claude-code, claude-desktop, cursor, vscode, codex, gemini or mcphost."},
        {"write", PARAM_BOOL, .help = "Merge it into the client's file, and keep a backup."},
        {"compact", PARAM_BOOL, .help = "List at most 30 tools. The default for cursor and vscode."},
        {"token_file", PARAM_TEXT, .help = "With OPSGATE_URL: the file that holds the client's token."},
        {"ssh", PARAM_TEXT, .syntax = syntax_destination,
         .help = "For a client elsewhere, which reaches this machine as [user@]host."},
        {"url", PARAM_TEXT, .help = "For a client elsewhere, which reaches the shared gate at this address."},
        {"os", PARAM_TEXT, .choices = WORDS("linux", "macos", "windows"), .help = "Of that client's machine."}),
    connect_client};
