/* Where a person decides. */
#include "base/clock.h"
#include "cli/command.h"
#include "cli/render.h"
#include "gate/admin/grants.h"

#include <termios.h>

static json_t *about_plan(struct cli *cli, const char *id)
{
    json_t *params = new_object(cli->arena);

    put_text(params, "plan_id", id);
    return params;
}

static json_t *fetch_question(struct cli *cli, const char *id, bool preview, struct question *ret)
{
    json_t *params = about_plan(cli, id);

    put_bool(params, "preview", preview);
    json_t *envelope = cli_admin(cli, "review", params);
    if (cli->grant_span && get(envelope, "no_grant")) {
        work_fail(cli->w, ERR_PRECONDITION_FAILED, NULL, "%s" NEXT "Approve it without --for.",
                  get_text(envelope, "no_grant"));
        envelope = cli_failure(cli);
    } else if (cli->grant_span && !envelope_error(envelope)) {
        json_t *terms = put_array(get(envelope, "plan"), "grant");

        push_text(terms,
                  arena_printf(cli->arena, "Your approval also holds for the next %s.", cli->grant_span));
        json_array_extend(terms, get(envelope, "grant_terms"));
    }
    *ret = (struct question){id, get(envelope, "plan"), get_text(envelope, "name_to_type")};
    return envelope;
}

static struct answer ask_with_preview(struct cli *cli, struct arena *a, struct question question)
{
    const json_t *envelope = fetch_question(cli, question.plan_id, true, &question);

    if (!envelope_error(envelope))
        return cli_ask(cli, a, &question);
    render_text(a, stderr, PAINT_RED, arena_printf(a, "%s\n", get_text(envelope, "error")));
    return (struct answer){0};
}

struct answer cli_ask(void *context, struct arena *a, const struct question *question)
{
    struct cli *cli = context;
    bool can_preview = get_bool(question->plan, "preview_on_request");
    char line[4200];

    if (cli->yes)
        return (struct answer){ANSWER_YES, VIA_YES_FLAG};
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
        return (struct answer){ANSWER_YES, VIA_TERMINAL};
    if (can_preview && text_is(word, "preview"))
        return ask_with_preview(cli, a, *question);
    return (struct answer){text_in(word, WORDS("n", "no")) ? ANSWER_NO : ANSWER_NONE, VIA_TERMINAL};
}

static int plans(struct cli *cli, const json_t *flags)
{
    json_t *params = new_object(cli->arena);

    put_text(params, "state", get_bool(flags, "all") ? NULL : "pending");
    put_int(params, "offset", text_int(get_text(flags, "offset")));
    put_int(params, "limit", text_int(get_text(flags, "limit")));
    json_t *envelope = cli_admin(cli, "plans", params);

    EACH_ITEM (row, get(envelope, "plans"))
        for (const char *const *key = WORDS("tool", "host", "tier", "source", "expires_at", "job_id", "via");
             !cli->json && *key; key++)
            json_object_del(row, *key);
    if (get(envelope, "next_offset"))
        push_text(put_array(envelope, "notes"),
                  arena_printf(cli->arena, "There are more. To go on, add --offset %" PRId64 ".",
                               get_int(envelope, "next_offset")));
    return cli_finish(cli, envelope);
}

const struct subcommand command_plans = {
    "plans", "List the plans that wait for approval", NULL,
    FLAGS(
        {"all", PARAM_BOOL, .help = "The plans in any state."},
        {"limit", PARAM_INT, .syntax = syntax_count, .help = "How many to show; 1,000 at most and by default."},
        {"offset", PARAM_INT, .syntax = syntax_count, .help = "Skip this many of the newest."}),
    plans};

static json_t *decide(struct cli *cli, const char *id, bool approved, enum via via, const char *reason)
{
    json_t *params = about_plan(cli, id);

    put_text(params, "via", via_name(via));
    put_text(params, "reason", reason);
    put_text(params, "for", approved ? cli->grant_span : NULL);
    return cli_admin(cli, approved ? "approve" : "deny", params);
}

json_t *cli_review(struct cli *cli, const char *id, bool preview, FILE *shown_unasked)
{
    struct question question;
    json_t *envelope = fetch_question(cli, id, preview, &question);

    if (envelope_error(envelope))
        return envelope;
    bool can_ask = cli->yes || isatty(STDIN_FILENO);
    if (shown_unasked && (cli->yes || !can_ask))
        render_plan(cli->arena, shown_unasked, question.plan);
    struct answer answer = can_ask ? cli_ask(cli, cli->arena, &question) : (struct answer){0};
    if (answer.kind != ANSWER_NONE)
        return decide(cli, id, answer.kind == ANSWER_YES, answer.via, NULL);
    work_fail(cli->w, ERR_APPROVAL_REQUIRED, NULL, "Plan %s was not approved, and still waits." NEXT "%s", id,
              can_ask ? "Run this again to approve it, or `opsgate deny` to refuse it."
                      : "There is no terminal to ask on. A person can add --yes.");
    return cli_failure(cli);
}

static int review(struct cli *cli, const char *id, const json_t *flags)
{
    return cli_finish(cli, cli_review(cli, id, get_bool(flags, "preview"), cli->json ? stderr : stdout));
}

/* All are listed before the first is shown, since each decision would shift the pages. */
static int review_each(struct cli *cli, const json_t *flags)
{
    json_t *params = new_object(cli->arena), *page;
    struct words ids = {0};
    int status = 0;

    put_text(params, "state", "pending");
    put_bool(params, "oldest_first", true);
    do {
        page = cli_admin(cli, "plans", params);
        EACH_ITEM (plan, get(page, "plans"))
            words_add(cli->arena, &ids, get_text(plan, "plan_id"));
        put(params, "offset", get(page, "next_offset"));
    } while (get(page, "next_offset"));
    if (envelope_error(page) || !ids.count)
        return cli_finish(cli, page);
    EACH (id, &ids) {
        int own = review(cli, *id, flags);

        status = status ? status : own;
    }
    return status;
}

static int approve(struct cli *cli, const json_t *flags)
{
    cli->grant_span = get_text(flags, "for");
    if (get(flags, "id"))
        return review(cli, get_text(flags, "id"), flags);
    if (cli->yes || cli->grant_span || !isatty(STDIN_FILENO)) {
        work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL,
                  "%s, approve needs a plan's id." NEXT "`opsgate plans` shows them.",
                  cli->grant_span ? "With --for" : "Without a person at a terminal");
        return cli_fail(cli);
    }
    return review_each(cli, flags);
}

static const char *syntax_span(const char *text)
{
    int64_t ms;

    return clock_parse_duration(text, &ms) && ms >= 1000 && ms <= GRANT_LIMIT_MS
               ? NULL
               : "a time such as 30m, of at most 8h";
}

const struct subcommand command_approve = {
    "approve", "Review a plan and approve it", WORDS("id"),
    FLAGS({"id", PARAM_TEXT, .help = "Without one, each waiting plan is shown in turn."},
          {"for", PARAM_TEXT, .syntax = syntax_span,
           .help = "Also let the asker repeat it for this long; at most 8h."},
          {"preview", PARAM_BOOL,
           .help = "First rehearse the role or the command, and show what it would change."}),
    approve};

static int refuse(struct cli *cli, const json_t *flags)
{
    return cli_finish(cli, decide(cli, get_text(flags, "id"), false, VIA_TERMINAL, get_text(flags, "reason")));
}

const struct subcommand command_deny = {"deny", "Refuse a plan", WORDS("id"),
                                        FLAGS({"id", PARAM_TEXT, .required = true, .help = "The plan."},
                                              {"reason", PARAM_TEXT, .help = "Whoever asked is told this."}),
                                        refuse};

static int grants(struct cli *cli, const json_t *flags)
{
    json_t *params = new_object(cli->arena);

    put(params, "grant_id", get(flags, "id"));
    if (text_is(get_text(flags, "action"), "revoke") == (get(flags, "id") != NULL))
        return cli_finish(cli, cli_admin(cli, get(flags, "id") ? "revoke_grant" : "grants", params));
    work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL,
              "That is not how opsgate grants is used." NEXT
              "Write `opsgate grants`, or `opsgate grants revoke ID`.");
    return cli_fail(cli);
}

const struct subcommand command_grants = {
    "grants", "List what may be repeated without asking, or revoke a grant", WORDS("action", "id"),
    FLAGS({"action", PARAM_TEXT, .choices = WORDS("list", "revoke"), .help = "The default is list."},
          {"id", PARAM_TEXT, .help = "The grant to revoke."}),
    grants};
