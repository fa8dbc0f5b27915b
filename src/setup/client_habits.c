#include "setup/client_habits.h"

#include "base/formats/path.h"
#include "base/formats/url.h"
#include "base/system/environment.h"
#include "base/system/fs.h"
#include "mcp/compact.h"

static bool is(const struct client_setup *setup, const char *client)
{
    return text_is(setup->client, client);
}

const char *client_file(struct arena *a, const struct client_setup *setup, const char *usual)
{
    static const struct {
        const char *client, *variable, *below;
    } homes[] = {{"claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"},
                 {"codex", "CODEX_HOME", "config.toml"},
                 {"gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"}};

    if (is(setup, "claude-desktop") && text_is(setup->os, "macos"))
        return "~/Library/Application Support/Claude/claude_desktop_config.json";
    if (is(setup, "claude-desktop") && text_is(setup->os, "windows"))
        return "%APPDATA%\\Claude\\claude_desktop_config.json";
    if (text_is(setup->os, "windows"))
        return text_swap(a, *usual == '~' ? arena_printf(a, "%%USERPROFILE%%%s", usual + 1) : usual, "/", '\\');
    for (size_t i = 0; i < COUNT(homes) && !setup->is_elsewhere; i++)
        if (is(setup, homes[i].client) && env_value(homes[i].variable))
            return path_join(a, fs_absolute(a, env_value(homes[i].variable), NULL), homes[i].below);
    return usual;
}

/* mcphost reads only the first that it finds, and ours comes before all of these. */
bool client_file_hides_none(struct work *w, const struct client_setup *setup, const char *file)
{
    if (!is(setup, "mcphost") || access(file, F_OK) == 0)
        return true;
    for (const char *const *name = WORDS("~/.mcphost.yml", "~/.mcphost.yaml", "~/.mcphost.toml", "~/.mcp.json",
                                         "~/.mcp.yml", "~/.mcp.yaml");
         *name; name++)
        if (access(fs_absolute(w->arena, *name, NULL), F_OK) == 0)
            return fail(w, ERR_PRECONDITION_FAILED,
                        "mcphost reads %s, and a new %s would hide it, so nothing was written." NEXT
                        "Run this without --write, and add the lines to that file by hand.",
                        *name, file);
    return true;
}

/* The ssh of Windows ends without a word when it lacks PROGRAMDATA, which most clients drop. */
void client_pass_environment(const struct client_setup *setup, json_t *entry)
{
    bool on_windows = text_is(setup->os, "windows");

    if (!setup->is_elsewhere && !env_value("SSH_AUTH_SOCK"))
        return;
    if (is(setup, "codex"))
        push_text(put_array(entry, "env_vars"), on_windows ? "PROGRAMDATA" : "SSH_AUTH_SOCK");
    else if (on_windows)
        put_text(put_object(entry, is(setup, "mcphost") ? "environment" : "env"), "PROGRAMDATA",
                 "C:\\ProgramData");
    else if (is(setup, "gemini"))
        put_text(put_object(entry, "env"), "SSH_AUTH_SOCK", "${SSH_AUTH_SOCK}");
}

const char *client_environment_note(const struct client_setup *setup)
{
    return !setup->is_elsewhere && (is(setup, "codex") || is(setup, "gemini"))
               ? "This client hides the tokens in your shell's variables from opsgate. Name them in the config "
                 "with token_file."
               : NULL;
}

json_t *client_url_entry(struct work *w, const struct client_setup *setup, const char *gate_url)
{
    struct arena *a = w->arena;
    const char *problem = url_problem(a, gate_url);
    json_t *entry = new_object(a);
    struct url parts;

    if (problem || !url_parse(a, gate_url, &parts)) {
        work_fail(w, ERR_INVALID_ARGUMENT, NULL, "--url %s." NEXT "Give the address of the shared gate.",
                  problem ? problem : "is no URL");
        return NULL;
    }
    if (is(setup, "claude-desktop")) {
        work_fail(w, ERR_UNSUPPORTED, NULL,
                  "The settings of Claude Desktop take no URL." NEXT "Use --ssh for it.");
        return NULL;
    }
    const char *url = text_ends(gate_url, "/mcp")
                          ? gate_url
                          : arena_printf(a, "%s%smcp", gate_url, text_ends(gate_url, "/") ? "" : "/");
    put_text(entry, "type",
             is(setup, "mcphost")                              ? "remote"
             : is(setup, "claude-code") || is(setup, "vscode") ? "http"
                                                               : NULL);
    put_text(entry, is(setup, "gemini") ? "httpUrl" : "url", url);
    if (is(setup, "codex"))
        put_text(entry, "bearer_token_env_var", "OPSGATE_TOKEN");
    else if (is(setup, "mcphost"))
        push_text(put_array(entry, "headers"), "Authorization: Bearer ${env://OPSGATE_TOKEN}");
    else
        put_printf(put_object(entry, "headers"), "Authorization", "Bearer ${%sOPSGATE_TOKEN}",
                   is(setup, "cursor") || is(setup, "vscode") ? "env:" : "");
    return entry;
}

void client_ask_for_compact(const struct client_setup *setup, json_t *entry)
{
    if (is(setup, "mcphost"))
        push_text(put_array(entry, "headers"), COMPACT_HEADER ": compact");
    else if (is(setup, "codex"))
        put_text(entry, "http_headers." COMPACT_HEADER, "compact");
    else
        put_text(put_object(entry, "headers"), COMPACT_HEADER, "compact");
}
