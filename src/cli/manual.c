/* The manual pages, from the same structs as --help. Installing runs this, so they describe that very build. */
#include "base/formats/path.h"
#include "base/system/fs.h"
#include "cli/command.h"
#include "config/table.h"
#include "gate/gate.h"

/* `quoted` words become bold, and nothing in the text can be a request. */
static void add_text(struct buf *page, const char *text)
{
    static const char specials[] = "\\-'\"~^,\n";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(dq", "\\(ti", "\\(ha", ",\\:", " "};
    bool bold = false;

    buf_add(page, "\\&");
    for (; *text; text++) {
        const char *special = strchr(specials, *text);

        if (*text == '`')
            buf_add(page, (bold = !bold) ? "\\fB" : "\\fR");
        else if (special)
            buf_add(page, escapes[special - specials]);
        else
            buf_char(page, *text);
    }
    buf_add(page, bold ? "\\fR\n" : "\n");
}

static void add(struct buf *page, const char *request, const char *text)
{
    buf_printf(page, ".%s\n", request);
    add_text(page, text);
}

static void add_entry(struct buf *page, const char *name, const char *text)
{
    add(page, "TP", arena_printf(page->arena, "`%s`", name));
    add_text(page, text);
}

static struct buf begin(struct arena *a, const char *name, int section, const char *summary)
{
    struct buf page = {a};

    buf_printf(&page, ".TH %s %d \"\" \"opsgate " OPSGATE_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", name,
               section, name, summary);
    return page;
}

static void add_grammar(struct buf *page, struct grammar grammar, const char *summary)
{
    add(page, "SS", help_usage(page->arena, &grammar));
    add_text(page, summary);
    EACH (flag, &grammar.flags)
        add_entry(page, help_flag(page->arena, &grammar, *flag), help_details(page->arena, *flag));
}

static void add_exit_statuses(struct buf *page)
{
    buf_add(page, ".SH EXIT STATUS\n");
    for (int status = 0; status <= error_exit_status(ERR_OUTCOME_UNKNOWN); status++) {
        struct words codes = {0};

        for (enum error code = ERR_NONE; code <= ERR_OUTCOME_UNKNOWN; code++)
            if (error_exit_status(code) == status)
                words_add(page->arena, &codes, error_name(code));
        add_entry(page, arena_printf(page->arena, "%d", status), words_join(page->arena, &codes, ", "));
    }
}

static void add_surroundings(struct buf *page)
{
    buf_add(page, ".SH ENVIRONMENT\n");
    add_entry(page, "OPSGATE_CONFIG", "The config file.");
    add_entry(page, "OPSGATE_STATE_DIR", "The folder of plans, jobs, tokens and the record.");
    add_entry(page, "OPSGATE_SAFE_MODE", "Refuse what destroys data or costs money.");
    add_entry(page, "OPSGATE_URL", "Work against the shared gate at this address.");
    add_entry(page, "OPSGATE_TOKEN, OPSGATE_TOKEN_FILE, OPSGATE_CA_FILE",
              "The token for that gate, or a file that holds it; and its private CA.");
    add_entry(page, "NO_COLOR", "Print no colours.");
    buf_add(page, ".SH FILES\n");
    add_entry(page, "~/.config/opsgate/config.yaml, /etc/opsgate/config.yaml",
              "The first that exists is read.");
    add_entry(page, "~/.local/state/opsgate", "The state. The service's home is /var/lib/opsgate.");
}

static struct buf main_page(struct cli *cli)
{
    struct arena *a = cli->arena;
    struct buf page = begin(a, "opsgate", 1, "let an AI model run infrastructure behind a safety gate");

    add(&page, "SH SYNOPSIS", "`opsgate` [`--config` FILE] [`--json`] [`--yes`] COMMAND or TOOL [FLAGS]");
    add(&page, "SH DESCRIPTION",
        "opsgate is an MCP server, a command line and a web console over one gate. Reads run at once, a change "
        "that matters waits until a person approves its plan, and every call that is answered is recorded. "
        "Each tool is also a "
        "command; the pages under SEE ALSO list them.");
    buf_add(&page, ".SH OPTIONS\n");
    add_entry(&page, "--config FILE", "Read this config file.");
    add_entry(&page, "--json", "Print the result as JSON.");
    add_entry(&page, "-y, --yes", "Approve a change in your name.");
    add_entry(&page, "-h, --help", "Describe a command or a tool.");
    add_entry(&page, "-V, --version", "Print the version.");
    buf_add(&page, ".SH COMMANDS\n");
    for (const struct subcommand *const *one = subcommands; *one; one++)
        if ((*one)->summary)
            add_grammar(&page, grammar_of_subcommand(cli, *one), arena_printf(a, "%s.", (*one)->summary));
    add_exit_statuses(&page);
    add_surroundings(&page);
    buf_add(&page, ".SH SEE ALSO\n");
    for (const struct toolset *const *toolset = cli->catalogue->toolsets; *toolset; toolset++)
        buf_printf(&page, ".BR opsgate\\-%s (7),\n", (*toolset)->name);
    buf_add(&page, ".BR opsgate\\-config (5)\n");
    return page;
}

static struct buf toolset_page(struct cli *cli, const struct toolset *toolset)
{
    struct arena *a = cli->arena;
    struct buf page = begin(a, arena_printf(a, "opsgate-%s", toolset->name), 7,
                            arena_printf(a, "opsgate's %s tools", toolset->name));

    add(&page, "SH DESCRIPTION",
        "Green tools read, yellow ones change at once, red ones need an approved plan, and black ones never "
        "run. Over MCP, underscores join the words of a name.");
    buf_add(&page, ".SH TOOLS\n");
    for (const struct tool *const *tool = toolset->tools; *tool; tool++) {
        add_grammar(&page, grammar_of_tool(a, *tool),
                    arena_printf(a, "%s %s", (*tool)->summary, help_weight(a, *tool)));
        add(&page, "PP",
            arena_printf(a, "Example: opsgate call %s %s", (*tool)->name, shell_word(a, (*tool)->example)));
    }
    buf_add(&page, ".SH SEE ALSO\n.BR opsgate (1)\n");
    return page;
}

static void add_settings(struct buf *page, const char *prefix, const struct setting *table)
{
    struct arena *a = page->arena;

    for (const struct setting *setting = table; setting->key; setting++) {
        struct words choices = words_of(a, setting->choices);
        const char *name = arena_printf(a, "%s%s%s", prefix, setting->key,
                                        setting->type == SET_NAMED          ? ".NAME"
                                        : setting->members && setting->list ? "[]"
                                                                            : "");

        if (setting->members)
            add_settings(page, arena_printf(a, "%s.", name), setting->members);
        else
            add_entry(page, name,
                      arena_printf(a, "%s%s%s",
                                   choices.count ? words_join(a, &choices, " | ") : setting_type_name(setting),
                                   setting->list ? ", or a list of those" : "",
                                   setting->required ? "; required" : ""));
    }
}

static struct buf config_page(struct cli *cli)
{
    struct buf page = begin(cli->arena, "opsgate-config", 5, "the keys of opsgate's config.yaml");

    add(&page, "SH DESCRIPTION",
        "The file is YAML, and none is needed. An unknown key or a bad value stops the start, and so does a "
        "file that others may write. `opsgate doctor` checks it. A duration is written like 45s, 5m, 1h or 7d. "
        "What each key means is in configuration.md, in opsgate's folder under share/doc.");
    buf_add(&page, ".SH KEYS\n");
    add_settings(&page, "", config_table(cli->arena, gate_settings(cli->arena, cli->toolsets)));
    buf_add(&page, ".SH SEE ALSO\n.BR opsgate (1)\n");
    return page;
}

static bool save(struct cli *cli, const char *folder, const char *name, struct buf page)
{
    const char *file = path_join(cli->arena, folder, name);
    int status = fs_make_folders(cli->arena, path_parent(cli->arena, file), 0755);

    if (status == 0)
        status = fs_replace(cli->arena, file, buf_bytes(&page), 0644);
    return status == 0 || fail(cli->w, ERR_FAILED, "Cannot write %s: %s." NEXT "Name another folder.", file,
                               strerror(-status));
}

static int manual(struct cli *cli, const json_t *flags)
{
    const char *folder = fs_absolute(cli->arena, get_text(flags, "folder"), NULL);
    bool saved = save(cli, folder, "man1/opsgate.1", main_page(cli)) &&
                 save(cli, folder, "man5/opsgate-config.5", config_page(cli));

    for (const struct toolset *const *toolset = cli->catalogue->toolsets; saved && *toolset; toolset++)
        saved = save(cli, folder, arena_printf(cli->arena, "man7/opsgate-%s.7", (*toolset)->name),
                     toolset_page(cli, *toolset));
    return saved ? 0 : cli_fail(cli);
}

const struct subcommand command_manual = {
    "manual", NULL, WORDS("folder"),
    FLAGS({"folder", PARAM_TEXT, .required = true, .help = "It gets man1, man5 and man7."}), manual};
