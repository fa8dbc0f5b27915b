#include "toolsets/roles/check.h"

#include "base/digest.h"
#include "base/formats/path.h"
#include "gate/tool/paths.h"
#include "gate/tool/protection.h"
#include "redact/known_secrets.h"
#include "toolsets/roles/outcome.h"
#include "toolsets/roles/risks.h"

#define DIFFS_LIMIT 200
#define NAMES_LIMIT 20

struct reader {
    struct call *c;
    const struct request *request;
    const char *unreadable_source;
    bool reads_files; /* into variables, from where their content can get into any diff */
    json_t *verdicts; /* by path: why its content is not shown, or "" */
};

static const char *judge_path(struct reader *k, const char *path)
{
    struct call *c = k->c;
    const char *why = path_refusal(c->arena, c->config, path_clean(c->arena, path));
    struct file_info file;

    if (!why && json_object_size(k->verdicts) >= DIFFS_LIMIT)
        why = "only 200 files are shown";
    if (!why && path_admit(c, k->request->host, path, &file))
        return name_is_hidden(c, RESOURCE_PATH, path) || name_is_hidden(c, RESOURCE_PATH, file.path)
                   ? "it is protected"
                   : "";
    target_add(c, RESOURCE_PATH, k->request->host, path)->affected_only = true;
    return why ? why : work_clear_error(c->w);
}

/* The one path policy holds here too. Modes and owners are visible anywhere. */
static const char *why_hidden(struct reader *k, const json_t *result, const json_t *edit)
{
    const char *path = get_text(edit, "path"), *before = get_text(edit, "before");

    if (path && !get(k->verdicts, path))
        put_text(k->verdicts, path, judge_path(k, path));
    const char *why = path ? get_text(k->verdicts, path) : "the task does not say which file it is";
    if (!before || get_bool(edit, "attributes"))
        return get_text(edit, "unshown");
    if (k->unreadable_source && (k->reads_files || !get_bool(result, "own_text")))
        return arena_printf(k->c->arena, "%s names a file whose content may not be shown",
                            k->unreadable_source);
    /* A new file's text comes from the role and its variables, and shows nothing of the host. */
    bool is_outside =
        path && path_refusal(k->c->arena, k->c->config, path_clean(k->c->arena, path)) == PATH_OUTSIDE;
    return !*why || (!*before && is_outside) ? NULL : why;
}

static void add_findings(struct reader *k, const json_t *result, struct check *check)
{
    struct arena *a = k->c->arena;
    const struct words *secrets = &k->request->secrets;
    const char *task = outcome_text(k->c, k->request, get_text(result, "task"));

    if (!json_array_size(get(result, "edits")))
        *PUSH(a, &check->findings) = (struct finding){task};
    EACH_ITEM (edit, get(result, "edits")) {
        struct finding finding = {task, .no_diff = known_secrets_mask(a, why_hidden(k, result, edit), secrets)};

        if (get_text(edit, "path"))
            finding.path = known_secrets_mask(a, get_text(edit, "path"), secrets);
        if (!finding.no_diff && get_text(edit, "before") && get_text(edit, "after")) {
            finding.before = known_secrets_mask(a, get_text(edit, "before"), secrets);
            finding.after = known_secrets_mask(a, get_text(edit, "after"), secrets);
        }
        *PUSH(a, &check->findings) = finding;
    }
}

/* The tasks with this flag, as a list in a sentence. NULL when there are none. */
static const char *tasks_with(struct reader *k, const struct ansible_report *report, const char *flag)
{
    struct arena *a = k->c->arena;
    struct words names = {0};
    size_t more = 0;

    EACH_ITEM (result, report->results)
        if (get_bool(result, flag) && names.count < NAMES_LIMIT)
            words_add_once(a, &names, outcome_text(k->c, k->request, get_text(result, "task")));
        else
            more += get_bool(result, flag);
    return names.count ? arena_printf(a, "`%s`%s", words_join(a, &names, "`, `"),
                                      more ? arena_printf(a, " and %zu more", more) : "")
                       : NULL;
}

static void add_caveats(struct reader *k, const struct ansible_report *report, struct check *check)
{
    struct arena *a = k->c->arena;
    const json_t *failure = report->status ? outcome_last(report, "failed") : NULL;
    const char *unchecked = tasks_with(k, report, "unchecked"), *ran = tasks_with(k, report, "really_ran");
    bool idle = !failure && !unchecked && !report->ok && !report->changed;

    if (failure)
        words_addf(a, &check->caveats,
                   "Check mode stopped at the task `%s` and saw nothing after it. A real run may "
                   "get further. It said: %s",
                   outcome_text(k->c, k->request, get_text(failure, "task")),
                   outcome_text(k->c, k->request, get_text(failure, "message")));
    if (unchecked)
        words_addf(a, &check->caveats,
                   "Check mode could not tell what these tasks, and any that depend on them, would do: %s.",
                   unchecked);
    /* Failures that were ignored or rescued. */
    if (report->ignored || (!report->status && (report->failed || outcome_last(report, "unreachable"))))
        words_add(a, &check->caveats, "In check mode some tasks failed, and the role went on without them.");
    if (idle)
        words_add(a, &check->caveats, "In check mode the role skipped all its tasks.");
    if (report->results_cut)
        words_add(a, &check->caveats, "The diffs are larger than 32 MiB, so some are missing.");
    check->conclusive = !check->caveats.count;
    const char *reads = tasks_with(k, report, "skipped_read");
    if (reads)
        words_addf(a, &check->caveats, "Check mode skipped these tasks, which never report a change: %s.",
                   reads);
    if (ran)
        words_addf(a, &check->caveats, "These tasks ignore check mode, and really ran: %s.", ran);
}

/* Not of the new texts, which may hold the time of day. */
static const char *state_of(struct arena *a, const struct ansible_report *report)
{
    const char *state = "";

    EACH_ITEM (result, report->results) {
        if (!text_is(get_text(result, "status"), "changed"))
            continue;
        state = DIGEST_OF(a, state, get_text(result, "task"));
        EACH_ITEM (edit, get(result, "edits"))
            if (!get_bool(edit, "attributes"))
                state = DIGEST_OF(a, state, get_text(edit, "before"));
    }
    return state;
}

static bool run_check_mode(struct call *c, const struct request *r, int64_t within_ms,
                           struct ansible_report *ret)
{
    struct ansible_play play = request_play(c, r);

    play.check = true;
    play.timeout_ms = MIN(play.timeout_ms, within_ms);
    return request_run(c, r, &play, NULL, NULL, ret) && outcome_is_whole(c, r, &play, ret);
}

bool check_state(struct call *c, const struct request *r, const char **ret)
{
    struct ansible_report report;

    if (!run_check_mode(c, r, INT64_MAX, &report))
        return false;
    *ret = state_of(c->arena, &report);
    return true;
}

static bool reads_files(struct arena *a, const char *code)
{
    const json_t *words = identifiers_in(a, code);

    for (const char *const *word = WORDS("slurp", "cat", "with_file", "with_lines", "with_ini", "with_csvfile");
         *word; word++)
        if (get(words, *word))
            return true;
    /* Only these lookups are known to give no content. */
    for (const char *const *call = WORDS("lookup(", "query(", " q("); *call; call++)
        for (const char *at = code; (at = strstr(at, *call)); at++) {
            const char *name = at + strlen(*call) + strspn(at + strlen(*call), " \"'\\");

            name = text_starts(name, "ansible.builtin.") ? text_after(name, "ansible.builtin.") : name;
            if (!text_in(arena_strndup(a, name, text_name_length(name)),
                         WORDS("first_found", "vars", "varnames", "env", "fileglob", "dict", "subelements")))
                return true;
        }
    return false;
}

bool check_run(struct call *c, const struct request *r, int64_t within_ms, struct check *ret)
{
    struct reader k = {c, r, risks_unreadable_source(c, r), reads_files(c->arena, r->source.code),
                       new_object(c->arena)};
    struct ansible_report report;

    if (!run_check_mode(c, r, within_ms, &report))
        return false;
    *ret = (struct check){.state = state_of(c->arena, &report)};
    EACH_ITEM (result, report.results)
        if (text_is(get_text(result, "status"), "changed"))
            add_findings(&k, result, ret);
    add_caveats(&k, &report, ret);
    return true;
}

void check_show(struct call *c, const struct finding *finding, json_t *into)
{
    put_text(into, "task", finding->task);
    put_text(into, "no_diff", finding->no_diff);
    if (finding->before)
        plan_diff(c, into,
                  &(struct edit){finding->path ? finding->path : "state", bytes_of(finding->before),
                                 bytes_of(finding->after)});
}
