/* Where a person decides. */
#include "base/fs.h"
#include "cli/command.h"
#include "cli/render.h"
#include "gate/preview.h"
#include "gate/review.h"
#include "store/sweep.h"

#include <termios.h>

static bool add_preview(struct cli *cli, struct question *question)
{
    struct caller caller = cli_caller(cli);

    return preview_question(cli->w, cli->gate, &caller, question);
}

static struct answer ask_with_preview(struct cli *cli, struct arena *a, struct question question)
{
    if (add_preview(cli, &question))
        return cli_ask(cli, a, &question);
    render_text(a, stderr, PAINT_RED, arena_printf(a, "%s\n", work_forgive(cli->w)));
    return (struct answer){0};
}

struct answer cli_ask(void *context, struct arena *a, const struct question *question)
{
    struct cli *cli = context;
    bool can_preview = get_bool(question->plan, "preview_on_request");
    char line[4200];

    if (cli->yes)
        return (struct answer){ANSWER_YES, "--yes"};
    render_plan(a, stderr, question->plan);
    if (can_preview)
        render_text(a, stderr, PAINT_BOLD, "\nTo see what it would change first, type preview.");
    /* What was typed before the plan was on the screen is no answer to it. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    render_text(a, stderr, PAINT_BOLD,
                question->name_to_type
                    ? arena_printf(a, "\nThis cannot be undone. To approve, type %s: ", question->name_to_type)
                    : "\nApprove? [y/N] ");
    if (!fgets(line, sizeof line, stdin)) {
        fputc('\n', stderr);
        return (struct answer){0};
    }
    const char *typed = text_trim(a, line), *word = text_lower(a, typed);
    if (question->name_to_type ? text_is(typed, question->name_to_type) : text_in(word, WORDS("y", "yes")))
        return (struct answer){ANSWER_YES, "terminal"};
    if (can_preview && text_is(word, "preview"))
        return ask_with_preview(cli, a, *question);
    return (struct answer){text_in(word, WORDS("n", "no")) ? ANSWER_NO : ANSWER_NONE, "terminal"};
}

static bool list_plans(struct cli *cli, const char *state, struct stored_plans *ret)
{
    return cli_open_gate(cli) && store_sweep(cli->w, cli->gate->store) &&
           plans_list(cli->w, cli->gate->store, state, NULL, 1000, ret);
}

static int plans(struct cli *cli, const json_t *flags)
{
    bool all = get_bool(flags, "all");
    struct stored_plans found;

    if (!list_plans(cli, all ? NULL : "pending", &found))
        return cli_fail(cli);
    json_t *envelope = all ? cli_success(cli, "%zu plan%s, the newest first.", found.count, plural(found.count))
                       : found.count
                           ? cli_success(cli, "%zu waiting. Review with: opsgate approve ID", found.count)
                           : cli_success(cli, "No plan waits for approval.");
    json_t *rows = put_array(envelope, "plans");
    EACH (plan, &found) {
        json_t *row = review_summary(cli->arena, plan);

        for (const char *const *key = WORDS("tool", "host", "tier", "expires_at", "job_id", "via");
             !cli->json && *key; key++)
            json_object_del(row, *key);
        json_array_append(rows, row);
    }
    return cli_finish(cli, envelope);
}

const struct subcommand command_plans = {
    "plans", "List the plans that wait for approval", NULL,
    FLAGS({"all", PARAM_BOOL, .help = "The latest 1,000 plans in any state."}), plans};

static int decide(struct cli *cli, const char *id, bool approved, const char *via, const char *reason)
{
    struct decision decision = {approved, fs_user(cli->arena), "user", via, reason};
    struct stored_plan plan;

    if (!review_decide(cli->w, cli->gate, id, &decision, &plan))
        return cli_fail(cli);
    json_t *envelope =
        cli_success(cli, approved ? "Approved. It has not run yet: whoever asked runs it with plan_apply."
                                  : "Denied. It will never run.");
    put_text(envelope, "plan_id", plan.id);
    put_text(envelope, "state", plan.state);
    put_text(envelope, "description", get_text(plan.view, "description"));
    return cli_finish(cli, envelope);
}

static int review(struct cli *cli, const char *id, bool preview)
{
    struct question question;

    if (!review_question(cli->w, cli->gate, id, &question) || (preview && !add_preview(cli, &question)))
        return cli_fail(cli);
    bool can_ask = cli->yes || isatty(STDIN_FILENO);
    if (cli->yes || !can_ask)
        render_plan(cli->arena, cli->json ? stderr : stdout, question.plan);
    struct answer answer = can_ask ? cli_ask(cli, cli->arena, &question) : (struct answer){0};
    if (answer.kind != ANSWER_NONE)
        return decide(cli, id, answer.kind == ANSWER_YES, answer.via, NULL);
    work_fail(cli->w, ERR_APPROVAL_REQUIRED, NULL, "Plan %s was not approved, and still waits." NEXT "%s", id,
              can_ask ? "Run this again to approve it, or `opsgate deny` to refuse it."
                      : "There is no terminal to ask on. A person can add --yes.");
    return cli_fail(cli);
}

static int approve(struct cli *cli, const json_t *flags)
{
    struct stored_plans waiting;
    int status = 0;

    if (get(flags, "id"))
        return cli_open_gate(cli) ? review(cli, get_text(flags, "id"), get_bool(flags, "preview"))
                                  : cli_fail(cli);
    if (cli->yes || !isatty(STDIN_FILENO)) {
        work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL,
                  "Without a person at a terminal, approve needs a plan's id." NEXT
                  "`opsgate plans` shows them.");
        return cli_fail(cli);
    }
    if (!list_plans(cli, "pending", &waiting))
        return cli_fail(cli);
    for (size_t at = waiting.count; at > 0; at--)
        status = review(cli, waiting.items[at - 1].id, get_bool(flags, "preview"));
    return waiting.count ? status : cli_finish(cli, cli_success(cli, "No plan waits for approval."));
}

const struct subcommand command_approve = {
    "approve", "Review a plan and approve it", WORDS("id"),
    FLAGS({"id", PARAM_TEXT, .help = "Without one, each waiting plan is shown in turn."},
          {"preview", PARAM_BOOL, .help = "First run a role in check mode, and show what it would change."}),
    approve};

static int refuse(struct cli *cli, const json_t *flags)
{
    return cli_open_gate(cli) ? decide(cli, get_text(flags, "id"), false, "terminal", get_text(flags, "reason"))
                              : cli_fail(cli);
}

const struct subcommand command_deny = {"deny", "Refuse a plan", WORDS("id"),
                                        FLAGS({"id", PARAM_TEXT, .required = true, .help = "The plan."},
                                              {"reason", PARAM_TEXT, .help = "Whoever asked is told this."}),
                                        refuse};
