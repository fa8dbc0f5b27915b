#include "host/shell/verdict.h"

#include "base/formats/path.h"
#include "gate/tool/protection.h"
#include "host/shell/blocklist.h"
#include "host/shell/named.h"
#include "host/shell/rules.h"

/* Invocations, as commands.deny would spell them, and the tool that does their job with a plan and an undo. */
static const char *const typed_tools[][2] = {
    {"systemctl restart", "restart_service restarts a unit"},
    {"service * restart", "restart_service restarts a unit"},
    {"systemctl show", "service_status shows a unit's settings"},
    {"systemctl", "service_control starts, stops, reloads, enables and disables a unit"},
    {"service", "service_control starts, stops, reloads, enables and disables a unit"},
    {"chmod", "file_manage changes a mode"},
    {"chown", "file_manage changes an owner"},
    {"ln -s", "file_manage makes a link"},
    {"user*", "user_manage adds, locks, changes and deletes an account"},
    {"kill", "process_signal sends a signal to one process"},
    {"pkill", "process_list finds a process, and process_signal sends it a signal"},
    {"killall", "process_list finds a process, and process_signal sends it a signal"},
    {"rm", "file_manage removes a file so that it can be undone, and file_delete deletes for good"},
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
        if (!text_matches_any(*target, WORDS("/dev/*", "[0-9]", "-")))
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

static bool check_rules(struct call *c, const struct words *rules, const struct words *words)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const char *rule = rules_deny(&scratch, rules, words);

    return !rule || deny(c->w, "commands.deny",
                         "The admin has forbidden `%s`." NEXT
                         "No approval changes that. Tell the user; the rule is under commands.deny.",
                         rule);
}

/* A rule that names a path also means the path as spelt from any folder that the command may be in. */
static bool check_denied(struct call *c, const struct sketch *sketch)
{
    struct words rules = setting_words(c, "deny"), folders = sketch_folders(c->arena, sketch);

    for (size_t i = 0; rules.count && i < sketch->count; i++) {
        SCOPED(arena_done) struct arena scratch = {0};
        const struct words *spelt = &sketch->items[i].words;
        struct words words = words_of(&scratch, words_argv(&scratch, spelt));

        for (size_t at = 1; at < spelt->count; at++)
            EACH (folder, &folders)
                if (!strchr("/-", *spelt->items[at]) &&
                    (folder != folders.items || strchr(spelt->items[at], '/')))
                    words_add(&scratch, &words, path_join(&scratch, *folder, spelt->items[at]));
        if (!check_rules(c, &rules, &words))
            return false;
    }
    return true;
}

/* A glob may have become a name that a rule forbids, and a link or a folder may lead to such a file. */
static bool check_denied_as_found(struct call *c, const struct line *line, const struct findings *findings)
{
    if (!setting_words(c, "deny").count || findings->fault)
        return true;
    for (size_t at = 0; at < line->count; at++) {
        const struct handling *h = &findings->stages[at];
        struct words words = phrase_texts(c->arena, line->items[at].words.items, line->items[at].words.count);
        struct words rules = setting_words(c, "deny"),
                     opened = words_of(c->arena, words_argv(c->arena, &words) + h->program);
        struct sketch sketch = sketch_of_line(c->arena, &(struct line){line->folder, &line->items[at], 1});

        for (size_t i = 0; i < h->read_count; i++)
            EACH (file, &h->reads[i].files)
                words_add(c->arena, &opened, file->real);
        if (!check_denied(c, &sketch) || !check_sketched_whole(c, &sketch) || !check_rules(c, &rules, &opened))
            return false;
    }
    return true;
}

static bool is_expanded(const struct line *line, const struct word *word)
{
    return word->glob && (word->expands || (line->folder && *word->text != '-'));
}

/* The host expands globs beforehand, so that the program gets the very names that were judged. */
static bool expand_globs(const struct file_view *file_view, struct line *line, bool *ret_changed)
{
    struct arena *a = file_view->w->arena;
    struct words globs = {0};

    EACH (stage, line)
        EACH (word, &stage->words)
            if (is_expanded(line, word))
                words_add(a, &globs, word->glob);
    struct words *matches = arena_alloc(a, (globs.count + 1) * sizeof *matches);
    *ret_changed = globs.count;
    if (globs.count && !files_expand(file_view, &globs, matches))
        return false;
    EACH (stage, line) {
        struct phrase words = {0};

        EACH (word, &stage->words) {
            struct words names = is_expanded(line, word) ? *matches++ : (struct words){0};

            stage->computed |= names.count > 0;
            word->glob = NULL;
            if (!names.count)
                *PUSH(a, &words) = *word;
            EACH (name, &names)
                *PUSH(a, &words) = (struct word){*name, .origin = word->origin};
        }
        stage->words = words;
    }
    return true;
}

/* Whoever approves a command for a guest could not tell which files these stand for. */
static const char *unseen_files(const struct line *line, const struct findings *findings)
{
    EACH (stage, line)
        EACH (word, &stage->words)
            if (is_expanded(line, word))
                return "a glob's files cannot be seen in a guest beforehand";
    EACH (read, &findings->reads)
        if (read->deep)
            return "a folder's files cannot be seen in a guest beforehand";
    return NULL;
}

struct reading {
    struct line line;
    struct findings findings;
    struct sketch sketch;
    bool is_open; /* a line of a script, with values that are yet to come */
};

static struct reading reading_of(struct arena *a, const char *text)
{
    struct reading r = {0};
    struct script script;

    r.findings.fault = script_parse(a, text, &script);
    if (!r.findings.fault &&
        (script_flatten(a, &script, &r.line) || ANY(stage, &r.line, is_builtin(stage->words.items->text))))
        r.findings.fault = "a script's values and branches cannot be seen in a guest beforehand";
    return r;
}

/* Without a `file_view`, by its words alone. */
static bool read_command(struct call *c, const struct file_view *file_view, struct judged_command *command,
                         struct reading *ret)
{
    struct words allowed = setting_words(c, "allow");
    struct findings *findings = &ret->findings;
    bool changed = false;

    if (!findings->fault)
        ret->sketch = sketch_of_line(c->arena, &ret->line);
    if (!findings->fault && line_judge(c->arena, &ret->line, &allowed, findings)) {
        struct file_view in_folder = file_view ? *file_view : (struct file_view){0};

        in_folder.folder = ret->line.folder;
        if (!file_view)
            findings->fault = unseen_files(&ret->line, findings);
        else if (!expand_globs(&in_folder, &ret->line, &changed))
            return false;
    }
    if (changed)
        line_judge(c->arena, &ret->line, &allowed, findings);
    if (findings->fault)
        ret->sketch = sketch_of(c->arena, command->text);
    command->takes_input = !findings->fault && findings->stages->takes_input;
    command->script = findings->fault ? command->text : line_rebuild(c->arena, &ret->line);
    command->unlisted = findings->fault;
    command->changes = findings->fault || findings->by_admin;
    command->may_stray = command->changes || findings->wrapped;
    if (!findings->fault && findings->intrusion)
        plan_raise(c, TIER_RED, "%s", findings->intrusion);
    return findings->fault || probes_admit(c, file_view ? file_view->host : NULL, &findings->probes);
}

static bool admit_files(struct call *c, struct file_view file_view, struct judged_command *command,
                        struct reading *r)
{
    file_view.folder = r->findings.folder;
    file_view.elevated = r->findings.elevated;
    return paths_admit(c, &file_view, &r->findings.reads) && check_denied_as_found(c, &r->line, &r->findings) &&
           (r->is_open ||
            wiring_make(c, &file_view, &r->line, &r->findings, command->script, &command->wiring));
}

static bool refuse_unlisted(struct call *c, const char *tool, const char *fault)
{
    return deny(
        c->w, "commands.unlisted",
        "The command is not a listed read: %s." NEXT
        "%s%sThe admin can add it to commands.allow, or set commands.unlisted: ask to approve such commands "
        "one by one.",
        fault, tool ? tool : "", tool ? ". " : "");
}

static bool admit_change(struct call *c, const struct host *host, const struct sketch *sketch,
                         const char *fault)
{
    if (fault && !text_is(get_text(get(c->config->settings, "commands"), "unlisted"), "ask"))
        return refuse_unlisted(c, host ? typed_tool_for(sketch) : NULL, fault);
    if (!check_sketched_whole(c, sketch))
        return false;
    if (fault)
        plan_raise(c, TIER_RED, "The command is not a listed read: %s.", fault);
    if (!host)
        return named_add_as_spelt(c, sketch);
    target_add(c, RESOURCE_HOST, host, host->name);
    return named_add_targets(c, host, sketch, true);
}

static bool admit_read(struct call *c, const struct host *host, const struct sketch *sketch)
{
    call_only_reads(c);
    return check_sketched_whole(c, sketch) &&
           (!protection_hides_reads(c) ||
            (host ? named_add_targets(c, host, sketch, false) : named_add_as_spelt(c, sketch)));
}

/*
 * Such a file is judged once it has its name. Until then, what is a secret under any name is refused. A person
 * can only be asked beforehand, so a folder outside files.readable that was typed out is judged now.
 */
static bool set_aside_open_reads(struct call *c, struct path_reads *reads)
{
    EACH (read, reads) {
        const char *path = path_clean(c->arena, read->path), *open = strchr(path, '$');

        if (!strchr(read->path, '$'))
            continue;
        bool lies_outside = open && !read->unseen && path_refusal(c->arena, c->config, path) == PATH_OUTSIDE &&
                            strchr(path + 1, '/') && strchr(path + 1, '/') < open;
        read->unseen = true;
        if (!paths_admit_as_spelt(c, &(struct path_reads){read, 1}))
            return false;
        *read = (struct path_read){
            lies_outside ? arena_strndup(c->arena, path, (size_t)(open - path) + strcspn(open, "/"))
                         : "/dev/null"};
    }
    return true;
}

/* A line of a script takes the same way as a command by itself, but must be a read. */
static bool admit_line(struct call *c, const struct host *host, struct reading *r, struct judged_command *ret)
{
    struct file_view file_view = {c->w, host};

    *ret = (struct judged_command){""};
    if (!read_command(c, &file_view, ret, r))
        return false;
    if (ret->changes)
        return deny(c->w, "commands.unlisted",
                    "With the values that it got, a command of the script is not a listed read: %s." NEXT
                    "Print the value, and send that command by itself.",
                    r->findings.fault ? r->findings.fault : "only commands.allow admits it");
    return check_denied(c, &r->sketch) && admit_read(c, host, &r->sketch) &&
           (!r->is_open || set_aside_open_reads(c, &r->findings.reads)) && admit_files(c, file_view, ret, r);
}

bool command_admit_line(struct call *c, const struct host *host, const struct judged_command *command,
                        struct line line, struct judged_command *ret)
{
    struct reading r = {line};

    if (!admit_line(c, host, &r, ret) || !protection_admits_late_targets(c))
        return false;
    /* Whether a probe needs an approval was settled before the script began. */
    struct words fixed = line_fixed_parts(c->arena, &r.line, &r.findings);
    const char *const *unforeseen = FIND(part, &fixed, !set_has(&command->fixed, *part));
    return !unforeseen || deny(c->w, "commands.unlisted",
                               "The script came to `%s`, whose words must be known beforehand." NEXT
                               "Send that command by itself.",
                               *unforeseen);
}

bool command_match(struct call *c, const struct host *host, const char *folder, const char *glob,
                   struct words *ret)
{
    struct arena *a = c->arena;
    struct words globs = words_of(a, WORDS(glob)), names = {0};
    struct sketch sketch = {.words =
                                words_of(a, WORDS(folder && *glob != '/' ? path_join(a, folder, glob) : glob))};

    if (!admit_read(c, host, &sketch) || !protection_admits_late_targets(c) ||
        !files_expand(&(struct file_view){c->w, host, folder}, &globs, &names))
        return false;
    EACH (name, &names)
        words_add(a, ret, masking_apply(a, &(struct masking){0}, bytes_of(*name)).data);
    return true;
}

bool command_look_up(struct call *c, const struct host *host, const char *name, const char **ret)
{
    struct output said;

    if (!host_must(c->w, host, &(struct command){WORDS(name), session_value_sh, .name = "The shell"}, &said))
        return false;
    *ret = said.out.length ? masking_apply(c->arena, &(struct masking){0}, bytes_of(said.out.data + 1)).data
                           : NULL;
    return true;
}

struct asker {
    struct call *call;
    const struct host *host;
};

static bool look_up(void *context, const char *name, const char **ret)
{
    const struct asker *asker = context;

    return command_look_up(asker->call, asker->host, name, ret);
}

/* Sets `interpreted` and admits all that can be judged already, or else sets `*ret_fault`. */
static bool judge_script(struct call *c, const struct host *host, struct judged_command *command,
                         const char **ret_fault)
{
    struct script *script = NEW(c->arena, struct script);
    struct words allowed = setting_words(c, "allow");
    struct script_host asked = {&(struct asker){c, host}, .look_up = look_up};
    struct judged_command one;
    struct foresight seen;

    if ((*ret_fault = script_parse(c->arena, command->text, script)))
        return true;
    if (!script_foresee(c->arena, script, &allowed, &asked, &seen))
        return false;
    if ((*ret_fault = seen.fault))
        return true;
    *command =
        (struct judged_command){command->text, command->text, .interpreted = script, .fixed = seen.fixed};
    call_only_reads(c);
    return ALL(line, &seen.lines,
               admit_line(c, host, &(struct reading){*line, .is_open = line_is_open(line)}, &one));
}

bool command_judge(struct call *c, const struct host *host, const char *text, struct judged_command *ret)
{
    struct file_view file_view = {c->w, host};
    struct reading r = reading_of(c->arena, text);

    *ret = (struct judged_command){text};
    if (!text[strspn(text, " \t\r\n")])
        return fail(c->w, ERR_INVALID_ARGUMENT, "The command is empty." NEXT "Give one, such as df -h.");
    if (host && r.findings.fault && !judge_script(c, host, ret, &r.findings.fault))
        return false;
    if (ret->interpreted)
        return true;
    if (!read_command(c, host ? &file_view : NULL, ret, &r) || !check_denied(c, &r.sketch))
        return false;
    const char *blocked = ret->changes ? blocklist_reason(c->arena, text, &r.sketch) : NULL;
    if (blocked) {
        ret->blocklisted = true;
        plan_raise(c, TIER_BLACK, "%s", blocked);
        return true;
    }
    return (ret->changes ? admit_change(c, host, &r.sketch, r.findings.fault)
                         : admit_read(c, host, &r.sketch)) &&
           (host ? admit_files(c, file_view, ret, &r) : paths_admit_as_spelt(c, &r.findings.reads));
}

bool command_inspect(struct call *c, struct file_view file_view, struct judged_command *command)
{
    struct reading r = reading_of(c->arena, command->text);

    return read_command(c, &file_view, command, &r) && admit_files(c, file_view, command, &r);
}

void command_plan(struct call *c, const struct judged_command *command)
{
    plan_rests_on(c, "script", command->script);
    if (command->changes)
        plan_reaches_anything(c);
    /* Safe mode is a promise, and nobody can vouch for what the admin has not listed. */
    if (command->unlisted)
        plan_destroys(c);
    plan_no_undo(c, "opsgate cannot know what a free-form command changes, so it cannot undo it.");
}
