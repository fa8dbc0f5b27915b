#include "host/units/units.h"

#include "base/lookup.h"
#include "gate/tool/protection.h"

static const char properties[] =
    "--property=Id,Names,Description,LoadState,LoadError,ActiveState,SubState,"
    "Result,UnitFileState,FragmentPath,DropInPaths,Type,"
    "Restart,Where,What,RemainAfterExit,MainPID,ExecMainStatus,ExecMainCode,NRestarts,InvocationID,"
    "StateChangeTimestamp,MemoryCurrent,"
    "NeedDaemonReload,CanReload,RefuseManualStart,RefuseManualStop,"
    "ConditionResult,ConditionTimestamp,SuccessAction,FailureAction,StartLimitAction,"
    "ExecStartPre,ExecStart,ExecStartPost,ExecReload,ExecStop,ExecStopPost,"
    "User,Group,WorkingDirectory,RuntimeDirectory,Environment,"
    "EnvironmentFiles,Requires,Wants,BindsTo,RequiredBy,"
    "RequisiteOf,BoundBy,ConsistsOf,PropagatesStopTo,PropagatesReloadTo,Conflicts,"
    "ConflictedBy,Triggers,TriggeredBy,OnSuccess,"
    "LimitNOFILESoft,LimitAS,LimitFSIZE,TasksMax,MemoryMax,CPUQuotaPerSecUSec,TimeoutStartUSec,"
    "DynamicUser,SupplementaryGroups,RootDirectory,RootImage,ProtectSystem";

const char *syntax_unit(const char *text)
{
    return *text != '-' && *text != '.' && text_made_of(text, ":_.@-\\") && strlen(text) < 256
               ? NULL
               : "the name of one systemd unit, without wildcards";
}

const char *unit_full_name(struct arena *a, const char *name)
{
    static const char *const types[] = {".service",   ".socket", ".timer",  ".path",  ".target", ".mount",
                                        ".automount", ".swap",   ".device", ".slice", ".scope",  NULL};

    return text_in(strrchr(name, '.'), types) ? name : arena_printf(a, "%s.service", name);
}

bool systemctl_fail(struct call *c, const struct host *host, const struct output *said)
{
    if (said->status == 127 || strstr(said->err.data, "not been booted with systemd") ||
        strstr(said->err.data, "Running in chroot"))
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s does not run systemd." NEXT "process_list shows what runs there.", host->name);
    return host_fail(c->w, host, "systemctl", said);
}

void units_want_list(struct survey *s)
{
    survey_want(s, "systemctl",
                &(struct command){WORDS("systemctl", "list-units", "--all", "--plain", "--full", "--no-legend",
                                        "--type=service,socket,timer,path,mount,automount,swap,target,scope")});
}

static const char *cut_word(struct arena *a, const char **at)
{
    const char *word = *at + strspn(*at, " *");

    *at = word + strcspn(word, " ");
    return arena_strndup(a, word, (size_t)(*at - word));
}

bool units_listed(struct call *c, const struct host *host, const struct survey *s, struct unit_rows *ret)
{
    const struct output *said = survey_output(s, "systemctl");

    *ret = (struct unit_rows){0};
    if (!said)
        return survey_text(s, "systemctl") != NULL;
    if (said->status != 0)
        return systemctl_fail(c, host, said);
    struct words lines = text_split(c->arena, said->out.data, "\n");
    bool any = false;
    EACH (line, &lines) {
        const char *at = *line;
        struct unit_row row;

        row.name = cut_word(c->arena, &at);
        row.load = cut_word(c->arena, &at);
        row.active = cut_word(c->arena, &at);
        row.sub = cut_word(c->arena, &at);
        row.description = text_trim(c->arena, at);
        if (!strchr(row.name, '.') || !*row.sub)
            continue;
        any = true;
        if (!name_is_hidden(c, RESOURCE_SERVICE, row.name))
            *PUSH(c->arena, ret) = row;
    }
    return any || systemctl_fail(c, host, said);
}

struct units units_parse(struct arena *a, const char *printed)
{
    struct units units = {0};

    for (const char *block = printed; *block;) {
        const char *gap = strstr(block, "\n\n"),
                   *text = gap ? arena_strndup(a, block, (size_t)(gap - block)) : block;
        const char *id = text_value(a, text, "Id", '=');

        if (id)
            *PUSH(a, &units) = (struct unit){id, text};
        block = gap ? gap + 2 : "";
    }
    return units;
}

static struct command show_command(struct arena *a, const struct words *names)
{
    struct words argv = words_of(a, WORDS("systemctl", "show", properties, "--"));

    words_extend(a, &argv, names);
    return (struct command){words_argv(a, &argv)};
}

static bool take_shown(struct call *c, const struct host *host, const struct output *said, size_t count,
                       struct units *ret)
{
    *ret = units_parse(c->arena, said->status == 0 ? said->out.data : "");
    return ret->count == count || systemctl_fail(c, host, said);
}

bool units_show(struct call *c, const struct host *host, const struct words *names, struct units *ret)
{
    struct command command = show_command(c->arena, names);
    struct output said;

    *ret = (struct units){0};
    return !names->count ||
           (host_run(c->w, host, &command, &said) && take_shown(c, host, &said, names->count, ret));
}

void units_want_shown(struct arena *a, struct survey *s, const struct words *names)
{
    struct command command = show_command(a, names);

    survey_want(s, "systemctl show", &command);
}

bool units_shown(struct call *c, const struct host *host, const struct survey *s, size_t count,
                 struct units *ret)
{
    const struct output *said = survey_output(s, "systemctl show");

    *ret = (struct units){0};
    return said ? take_shown(c, host, said, count, ret) : survey_text(s, "systemctl show") != NULL;
}

bool units_among(struct call *c, const struct host *host, const struct words *words, struct units *ret)
{
    struct word_set names = {0};

    /* One name that systemctl cannot show, such as a template's, would end its whole answer. */
    EACH (word, words)
        if (!syntax_unit(*word) && !text_matches_any(*word, WORDS("", "@*", "*@", "*@.*")))
            set_add(c->arena, &names, unit_full_name(c->arena, *word));
    return units_show(c, host, &names.words, ret) ||
           (c->w->failure.code == ERR_UNSUPPORTED && work_clear_error(c->w));
}

static bool fail_no_unit(struct call *c, const struct host *host, const char *name)
{
    struct survey *s = survey_new(c->w, host);
    struct unit_rows rows = {0};
    struct words known = {0};

    units_want_list(s);
    if (survey_take(s, 0))
        units_listed(c, host, s, &rows);
    EACH (row, &rows)
        if (text_is(row->load, "loaded") && text_ends(row->name, ".service"))
            words_add(c->arena, &known,
                      arena_strndup(c->arena, row->name, strlen(row->name) - strlen(".service")));
    const char *nearest =
        text_nearest(arena_strndup(c->arena, name, (size_t)(strrchr(name, '.') - name)), &known);
    return fail(c->w, ERR_NOT_FOUND, "There is no unit %s on %s." NEXT "%s", name, host->name,
                nearest ? arena_printf(c->arena, "Did you mean %s?", nearest)
                        : "service_list shows the services.");
}

bool unit_find(struct call *c, const struct host *host, const char *name, struct unit *ret)
{
    struct words names = words_of(c->arena, WORDS(unit_full_name(c->arena, name)));
    struct units units;

    if (!units_show(c, host, &names, &units) || !units.items)
        return false;
    *ret = units.items[0];
    /* One whose file is gone may still be running, or have failed. */
    return !text_is(unit_property(c->arena, ret, "LoadState"), "not-found") ||
           !text_is(unit_property(c->arena, ret, "ActiveState"), "inactive") ||
           fail_no_unit(c, host, names.items[0]);
}

const char *unit_property(struct arena *a, const struct unit *unit, const char *name)
{
    const char *value = text_value(a, unit->properties, name, '=');

    return value ? value : "";
}

struct words unit_relatives(struct arena *a, const struct unit *unit, const char *const names[])
{
    struct word_set all = {0};

    for (; *names; names++) {
        struct words listed = text_split(a, unit_property(a, unit, *names), " \"");

        EACH (one, &listed) {
            struct buf name = {a};

            /* A name with a backslash is printed in quotes, with the backslash doubled. */
            for (const char *at = *one; *at; at += at[0] == '\\' && at[1] == '\\' ? 2 : 1)
                buf_char(&name, *at);
            set_add(a, &all, buf_text(&name));
        }
    }
    return all.words;
}

bool unit_is_up(struct arena *a, const struct unit *unit)
{
    return !text_in(unit_property(a, unit, "ActiveState"), WORDS("inactive", "failed"));
}

struct target *unit_target(struct call *c, const struct host *host, const struct unit *unit)
{
    struct target *target = target_add(c, RESOURCE_SERVICE, host, unit->id);

    target->aliases = unit_relatives(c->arena, unit, WORDS("Names", "Triggers"));
    return target;
}
