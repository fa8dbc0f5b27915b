/* execute_ssh: from a command's text to one of three verdicts, and on to its result. */
#include "base/path.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/shell/blocklist.h"
#include "toolsets/linux/shell/judge.h"
#include "toolsets/linux/shell/named.h"
#include "toolsets/linux/shell/rules.h"
#include "toolsets/linux/shell/running.h"
#include "toolsets/linux/shell/secrets.h"

struct execute_args {
    const struct host *host;
    const char *command;
    int64_t timeout;
    struct run run;
    bool unlisted;
};

/* Invocations, as commands.deny would spell them, and the tool that does their job with a plan and an undo. */
static const char *const typed_tools[][2] = {
    {"systemctl restart", "restart_service restarts a unit"},
    {"service * restart", "restart_service restarts a unit"},
    {"systemctl", "service_control starts, stops, reloads, enables and disables a unit"},
    {"service", "service_control starts, stops, reloads, enables and disables a unit"},
    {"sed -i", "file_write edits a file"},
    {"tee", "file_write writes a file"},
    {"apt* update", "package_updates lists what can be upgraded"},
    {"top", "process_list shows the busiest processes"},
    {"htop", "process_list shows the busiest processes"},
    {"less", "file_read shows a file"},
    {"more", "file_read shows a file"},
    {"vim", "file_write edits a file"},
    {"nano", "file_write edits a file"},
    {"mdadm", "The raid tools of the storage toolset change arrays"},
    {"exportfs", "The share tools of the storage toolset change exports"},
    {"qm", "The proxmox toolset starts, stops and changes guests"},
    {"pct", "The proxmox toolset starts, stops and changes guests"},
};

static struct words setting_words(struct call *c, const char *key)
{
    return get_words(c->arena, get(c->config->settings, "commands"), key);
}

static const char *typed_tool_for(const struct sketch *sketch)
{
    EACH (target, &sketch->written)
        if (**target == '/' && !path_within(*target, "/dev"))
            return "file_write writes a file";
    for (size_t i = 0; i < COUNT(typed_tools); i++)
        EACH (one, sketch) {
            SCOPED(arena_done) struct arena scratch = {0};
            struct words rule = words_of(&scratch, WORDS(typed_tools[i][0]));

            if (rules_deny(&scratch, &rule, &one->words) && !invocation_only_reads(&scratch, &one->words))
                return typed_tools[i][1];
        }
    return NULL;
}

/* What a sketch has not reached, no rule and no protection has seen. */
static bool check_sketched_whole(struct call *c, const struct sketch *sketch)
{
    return !sketch->too_tangled ||
           deny(c->w, "commands.unlisted",
                "The command nests shells and wrappers too deeply to be judged." NEXT "Write it more plainly.");
}

static bool check_denied(struct call *c, const struct sketch *sketch)
{
    struct words rules = setting_words(c, "deny");

    EACH (one, sketch) {
        SCOPED(arena_done) struct arena scratch = {0};
        const char *rule = rules_deny(&scratch, &rules, &one->words);

        if (rule)
            return deny(c->w, "commands.deny",
                        "The admin has forbidden `%s`." NEXT
                        "No approval changes that. Tell the user; the rule is under commands.deny.",
                        rule);
    }
    return true;
}

/* A glob may have become a name that a rule forbids. */
static bool check_denied_as_expanded(struct call *c, const struct line *line)
{
    if (!setting_words(c, "deny").count)
        return true;
    EACH (stage, line) {
        struct words words = phrase_texts(c->arena, stage->words.items, stage->words.count);
        struct sketch sketch = sketch_of(c->arena, shell_line(c->arena, words_argv(c->arena, &words)));

        if (!check_denied(c, &sketch) || !check_sketched_whole(c, &sketch))
            return false;
    }
    return true;
}

static bool is_expanded(const struct line *line, const struct word *word)
{
    return word->glob && (word->expands || (line->folder && *word->text != '-'));
}

/* The host expands globs beforehand, so that the names which are judged are the names which the program gets.
 */
static bool expand_globs(const struct looker *looker, struct line *line, bool *ret_changed)
{
    struct arena *a = looker->w->arena;
    struct words globs = {0};

    EACH (stage, line)
        EACH (word, &stage->words)
            if (is_expanded(line, word))
                words_add(a, &globs, word->glob);
    struct words *matches = arena_alloc(a, (globs.count + 1) * sizeof *matches);
    *ret_changed = globs.count;
    if (globs.count && !files_expand(looker, &globs, matches))
        return false;
    EACH (stage, line) {
        struct phrase words = {0};

        EACH (word, &stage->words) {
            struct words names = is_expanded(line, word) ? *matches++ : (struct words){0};

            if (!names.count)
                words_add(a, &names, word->text);
            EACH (name, &names)
                *PUSH(a, &words) = (struct word){*name};
        }
        stage->words = words;
    }
    return true;
}

static bool judge(struct call *c, const struct execute_args *a, struct line *line, struct findings *ret)
{
    struct words allowed = setting_words(c, "allow");
    bool changed;

    *ret = (struct findings){.fault = line_parse(c->arena, a->command, line)};
    if (ret->fault || !line_judge(c->arena, line, &allowed, ret))
        return true;
    if (!expand_globs(&(struct looker){c->w, a->host, line->folder}, line, &changed))
        return false;
    if (changed)
        line_judge(c->arena, line, &allowed, ret);
    return true;
}

static bool admit_reads(struct call *c, struct execute_args *a, struct findings *findings)
{
    struct looker looker = {c->w, a->host, findings->folder, findings->elevated};

    return paths_admit(c, &looker, &findings->reads) &&
           secrets_find(c, &looker, &findings->reads, &a->run.secrets);
}

static bool refuse_unlisted(struct call *c, const struct sketch *sketch, const char *fault)
{
    const char *tool = typed_tool_for(sketch);

    return deny(
        c->w, "commands.unlisted",
        "The command is not a listed read: %s." NEXT
        "%s%sThe admin can add it to commands.allow, or set commands.unlisted: ask to approve such commands "
        "one by one.",
        fault, tool ? tool : "", tool ? ". " : "");
}

static bool resolve_change(struct call *c, struct execute_args *a, const struct sketch *sketch,
                           struct findings *findings)
{
    const char *blocked = blocklist_reason(c->arena, a->command, sketch);

    if (blocked) {
        plan_raise(c, TIER_BLACK, "%s", blocked);
        return true;
    }
    if (findings->fault && !text_is(get_text(get(c->config->settings, "commands"), "unlisted"), "ask"))
        return refuse_unlisted(c, sketch, findings->fault);
    if (!check_sketched_whole(c, sketch))
        return false;
    if (findings->fault)
        plan_raise(c, TIER_RED, "The command is not a listed read: %s.", findings->fault);
    a->unlisted = findings->fault;
    a->run.changes = a->run.may_stray = true;
    target_add(c, RESOURCE_HOST, a->host, a->host->name);
    return named_add_targets(c, a->host, sketch, true) && admit_reads(c, a, findings);
}

static bool command_resolve(struct call *c, void *args)
{
    struct execute_args *a = args;
    struct sketch sketch = sketch_of(c->arena, a->command);
    struct findings findings;
    struct line line;

    if (!a->command[strspn(a->command, " \t\r\n")])
        return fail(c->w, ERR_INVALID_ARGUMENT, "The command is empty." NEXT "Give one, such as df -h.");
    if (!judge(c, a, &line, &findings))
        return false;
    a->run = (struct run){a->host, findings.fault ? a->command : line_rebuild(c->arena, &line), a->timeout,
                          .may_stray = findings.wrapped};
    plan_describe(c, "Run on %s: %s", a->host->name, a->command);
    if (!check_denied(c, &sketch) || (!findings.fault && !check_denied_as_expanded(c, &line)))
        return false;
    if (findings.fault || findings.by_admin)
        return resolve_change(c, a, &sketch, &findings);
    call_only_reads(c);
    return check_sketched_whole(c, &sketch) &&
           (!c->config->protected_reads_denied || named_add_targets(c, a->host, &sketch, false)) &&
           admit_reads(c, a, &findings);
}

static bool command_plan(struct call *c, void *args)
{
    const struct execute_args *a = args;

    put_text(plan_change(c, "modify", "host", a->host->name), "command", a->command);
    plan_rests_on(c, "script", a->run.script);
    plan_reaches_anything(c);
    /* Safe mode is a promise, and nobody can vouch for what the admin has not listed. */
    if (a->unlisted)
        plan_destroys(c);
    plan_no_undo(c, "opsgate cannot know what a free-form command changes, so it cannot undo it.");
    return true;
}

static bool command_run(struct call *c, void *args)
{
    const struct execute_args *a = args;

    put_text(c->result, "node", a->host->name);
    put_printf(c->result, "command", "%.500s", a->command);
    return run_script(c, &a->run);
}

const struct tool tool_execute_ssh = {
    .name = "execute_ssh",
    .summary =
        "Run a shell command. Read-only programs run at once, with pipes, globs, && and ;. Anything else "
        "is refused or needs approval.",
    .example = "{\"host\":\"local\",\"command\":\"df -h | sort -k5 -rn | head\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_MAY_READ | TOOL_FREE_FORM,
    PARAMS(struct execute_args, {HOST_FIELD(struct execute_args)},
           {FIELD(struct execute_args, command), .aliases = WORDS("cmd"), .required = true, .free_text = true,
            .help = "No $variables or $(...)."},
           {FIELD(struct execute_args, timeout), .preset = "30000", .min = 100, .max = 600000,
            .help = "In ms, 100 to 600000."}),
    .resolve = command_resolve,
    .plan = command_plan,
    .run = command_run,
};
