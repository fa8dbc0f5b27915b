/* A script's variables, its output and its bounds. */
#include "host/shell/judge.h"
#include "host/shell/script/shell.h"
#include "redact/redact.h"

#define SPENDING_LIMIT (16 * MIB)

/* Those of the session that hold no secret. */
static const char *const public_names[] = {
    "HOME", "USER",   "LOGNAME",    "HOSTNAME",        "UID", "EUID", "SHELL", "PATH", "LANG", "LC_ALL", "TERM",
    "TZ",   "TMPDIR", "LD_PRELOAD", "LD_LIBRARY_PATH", "~*",  NULL};
/* A shell would hand these to the programs, or act on them itself. */
static const char *const setting_names[] = {"PATH", "HOME", "PWD",  "CDPATH", "ENV",       "BASH_*", "LD_*",
                                            "LANG", "LC_*", "TERM", "PAGER",  "SYSTEMD_*", NULL};

bool shell_refuse(struct shell *sh, const char *format, ...)
{
    sh->fault = FORMATTED(sh->arena, format);
    sh->flow = FLOW_STOP;
    return false;
}

bool shell_error(struct shell *sh, const char *format, ...)
{
    if (sh->foresees)
        return true;
    const char *message = FORMATTED(sh->arena, format);
    if (shell_write(sh, sh->streams.err, bytes_of(arena_printf(sh->arena, "sh: %s\n", message))))
        sh->flow = FLOW_EXIT;
    sh->status = 1;
    return false;
}

bool shell_spend(struct shell *sh, size_t bytes)
{
    return (sh->spent += bytes) <= SPENDING_LIMIT ||
           shell_refuse(sh, "it handles more than 16 MiB of values (narrow them with grep or head)");
}

bool shell_write(struct shell *sh, struct sink *to, struct bytes text)
{
    if (!to || !text.length)
        return true;
    if (!to->is_captured) {
        sh->printed += text.length;
        text.length = MIN(text.length, sh->host->shown_bytes - to->text.length);
    }
    if (!shell_spend(sh, to->is_captured ? text.length : 0))
        return false;
    sh->saw_masks |= to->is_captured && memmem(text.data, text.length, REDACTED, strlen(REDACTED));
    buf_append(&to->text, text.data, text.length);
    return true;
}

enum origin shell_host_origin(const struct shell *sh)
{
    return sh->foresees ? ORIGIN_UNKNOWN : ORIGIN_HOST;
}

struct variable *variable_find(const struct variables *variables, const char *name)
{
    return FIND(variable, variables, text_is(variable->name, name));
}

static bool look_up(struct shell *sh, const char *name)
{
    const char *value = NULL;

    if (!sh->host->look_up(sh->host->context, name, &value)) {
        sh->flow = FLOW_STOP;
        return false;
    }
    *PUSH(sh->arena, &sh->environment) =
        (struct variable){name, words_of(sh->arena, WORDS(value)), ORIGIN_HOST};
    return true;
}

bool variable_get(struct shell *sh, const char *name, struct variable *ret)
{
    const struct variable *found = variable_find(&sh->scope->variables, name);

    if (!found && text_matches_any(name, public_names)) {
        if (!variable_find(&sh->environment, name) && !look_up(sh, name))
            return false;
        found = variable_find(&sh->environment, name);
    }
    *ret = found
               ? *found
               : (struct variable){set_has(&sh->script->names, name) ? name : NULL, .origin = ORIGIN_VARIABLE};
    return true;
}

void variable_put(struct shell *sh, const char *name, struct words values, enum origin origin)
{
    struct variable *variable = variable_find(&sh->scope->variables, name);

    if (!variable)
        variable = PUSH(sh->scope->arena, &sh->scope->variables);
    *variable = (struct variable){name, values, MAX(origin, ORIGIN_VARIABLE), ++sh->clock};
}

static const char *value_of(const struct shell *sh, const char *name)
{
    const struct variable *variable = variable_find(&sh->scope->variables, name);

    return variable && variable->values.count ? variable->values.items[0] : NULL;
}

static bool is_setting_of(const char *setting, const char *name)
{
    return text_starts(setting, name) && setting[strlen(name)] == '=';
}

bool variable_export(struct shell *sh, const char *name)
{
    const char *value = value_of(sh, name);
    const char *setting = arena_printf(sh->arena, "%s=%s", name, value ? value : "");
    const char *fault = setting_fault(sh->arena, setting);
    struct words settings = {0};

    if (fault)
        return shell_refuse(sh, "%s", fault);
    EACH (other, &sh->scope->settings)
        if (!is_setting_of(*other, name))
            words_add(sh->arena, &settings, *other);
    words_add(sh->arena, &settings, setting);
    sh->scope->settings = settings;
    return shell_spend(sh, settings.count * sizeof *settings.items);
}

bool variable_assign(struct shell *sh, const char *name, struct words values, enum origin origin)
{
    bool is_setting = text_matches_any(name, setting_names) ||
                      ANY(setting, &sh->scope->settings, is_setting_of(*setting, name));

    if (!*name || text_name_length(name) != strlen(name) || isdigit((unsigned char)*name))
        return shell_refuse(sh, "`%s` is no name for a variable", name);
    variable_put(sh, name, values, origin);
    return !is_setting || variable_export(sh, name);
}

void variables_forget(struct shell *sh, size_t since)
{
    EACH (variable, &sh->scope->variables)
        if (sh->foresees && variable->changed > since && variable->origin != ORIGIN_UNKNOWN) {
            variable->values = words_of(sh->arena, WORDS(arena_printf(sh->arena, "$%s", variable->name)));
            variable->origin = ORIGIN_UNKNOWN;
        }
}

const char *shell_folder(const struct shell *sh)
{
    const char *folder = value_of(sh, "PWD");

    return !folder || text_is(folder, "/") ? NULL : *folder == '/' ? folder : "/$PWD";
}

const char *shell_separators(const struct shell *sh)
{
    const struct variable *variable = variable_find(&sh->scope->variables, "IFS");

    return variable && variable->values.count && variable->origin != ORIGIN_UNKNOWN ? variable->values.items[0]
                                                                                    : " \t\n";
}
