#include "base/clock.h"
#include "base/utf8.h"
#include "cli/command.h"
#include "cli/render.h"
#include "store/audit.h"
#include "store/sweep.h"

#define PAGE 500

static void print_record(struct arena *a, const json_t *record)
{
    const char *outcome = render_cell(a, "", get(record, "outcome")), *message = get_text(record, "message");
    json_t *arguments = get(record, "arguments");

    json_object_del(arguments, "host");
    render_text(a, stdout, PAINT_DIM,
                arena_printf(a, "%.19s ", text_swap(a, get_text(record, "time"), "T", ' ')));
    render_text(a, stdout, paint_for(outcome), arena_printf(a, "%-7s ", outcome));
    printf("%s/%s  ", render_cell(a, "", get(record, "principal")), render_cell(a, "", get(record, "source")));
    render_text(a, stdout, PAINT_BOLD, render_cell(a, "", get(record, "tool")));
    if (get(record, "host"))
        printf(" on %s", render_cell(a, "", get(record, "host")));
    if (json_object_size(arguments))
        printf("  %s", render_cell(a, "", arguments));
    if (get(record, "plan_id") && !get(arguments, "plan_id"))
        printf("  plan=%s", render_cell(a, "", get(record, "plan_id")));
    if (get(record, "approved_by"))
        printf("  approved by %s (%s)", render_cell(a, "", get(record, "approved_by")),
               render_cell(a, "", get(record, "approved_via")));
    if (message && !text_in(outcome, WORDS("ok", "pending", "intent")))
        render_text(a, stdout, PAINT_DIM, arena_printf(a, "  %s", utf8_visible(a, message, "")));
    putchar('\n');
}

/* Prints the next page, and moves the filter past it. Returns how many records it had, or -1. */
static int print_page(struct cli *cli, struct audit_filter *filter)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct work w = {&scratch};
    json_t *records = store_sweep(&w, cli->gate->store) ? audit_find(&w, cli->gate->store, filter) : NULL;

    if (!records) {
        work_fail(cli->w, w.failure.code, NULL, "%s" NEXT "%s", w.failure.message, w.failure.hint);
        return -1;
    }
    EACH_ITEM (record, records) {
        filter->after_seq = get_int(record, "seq");
        (cli->json ? render_json : print_record)(&scratch, record);
    }
    return (int)json_array_size(records);
}

/* Moves the filter to just before its last `count` records. */
static bool skip_to_last(struct cli *cli, struct audit_filter *filter, int64_t count)
{
    struct audit_filter back = *filter;

    back.oldest_first = false;
    for (; count > 0; count -= PAGE) {
        SCOPED(arena_done) struct arena scratch = {0};

        back.limit = MIN(count, PAGE);
        json_t *records = audit_find(&(struct work){&scratch}, cli->gate->store, &back);
        if ((int64_t)json_array_size(records) < back.limit)
            return false;
        back.before_seq = get_int(json_array_get(records, (size_t)back.limit - 1), "seq");
    }
    filter->after_seq = back.before_seq - 1;
    return true;
}

static int verify(struct cli *cli, const char *head)
{
    struct chain chain;

    if (!audit_verify(cli->w, cli->gate->store, head, &chain))
        return cli_fail(cli);
    json_t *envelope = cli_success(
        cli,
        "The record is intact. Keep its head elsewhere: with --head, a later check finds a cut-off end too.");
    put_int(envelope, "records", chain.records);
    put_text(envelope, "head", chain.head);
    return cli_finish(cli, envelope);
}

static int show_log(struct cli *cli, const json_t *flags)
{
    struct audit_filter filter = {get_text(flags, "tool"),
                                  get_text(flags, "host"),
                                  get_text(flags, "principal"),
                                  get_text(flags, "outcome"),
                                  get_text(flags, "plan"),
                                  get_text(flags, "text"),
                                  moment_ms(get_text(flags, "since")),
                                  moment_ms(get_text(flags, "until")),
                                  .limit = PAGE,
                                  .oldest_first = true};
    int64_t limit = get(flags, "limit")                         ? text_int(get_text(flags, "limit"))
                    : isatty(STDOUT_FILENO) && !filter.since_ms ? 50
                                                                : 0;

    if (!cli_open_gate(cli) || !store_sweep(cli->w, cli->gate->store))
        return cli_fail(cli);
    if (get_bool(flags, "verify") || get(flags, "head"))
        return verify(cli, get_text(flags, "head"));
    if (limit && skip_to_last(cli, &filter, limit) && !get(flags, "limit"))
        fputs("The last 50 records; --limit 0 shows all.\n", stderr);
    for (int printed; (printed = print_page(cli, &filter)) >= 0;) {
        if (fflush(stdout) != 0 || (printed < PAGE && !get_bool(flags, "follow")))
            return ferror(stdout) && errno != EPIPE;
        if (printed < PAGE)
            clock_sleep_ms(250);
    }
    return cli_fail(cli);
}

static const char *syntax_count(const char *text)
{
    int64_t count;

    return text_to_int(text, &count) && count >= 0 ? NULL : "a whole number from 0 up";
}

static const char *syntax_head(const char *text)
{
    return strlen(text) == 64 && strspn(text, "0123456789abcdef") == 64
               ? NULL
               : "the 64 hex digits that --verify printed";
}

const struct subcommand command_log = {
    "log", "Show or verify the record of every call", NULL,
    FLAGS({"since", PARAM_TEXT, .syntax = syntax_moment, .help = "An ISO time, or an age such as 2h."},
          {"until", PARAM_TEXT, .syntax = syntax_moment, .help = "As --since."},
          {"tool", PARAM_TEXT, .help = "A name or a glob."},
          {"host", PARAM_TEXT, .help = "Only calls on this host."},
          {"principal", PARAM_TEXT, .help = "Only this caller."},
          {"outcome", PARAM_TEXT, .choices = WORDS("ok", "refused", "failed", "unknown", "pending", "intent"),
           .help = "Only these."},
          {"plan", PARAM_TEXT, .help = "The steps of one plan."},
          {"text", PARAM_TEXT, .help = "In arguments or messages."},
          {"limit", PARAM_INT, .syntax = syntax_count,
           .help = "Only the last so many; 0 is all. On a terminal, 50."},
          {"follow", PARAM_BOOL, .help = "Go on printing new records."},
          {"verify", PARAM_BOOL, .help = "Check the hash chain and print its head."},
          {"head", PARAM_TEXT, .syntax = syntax_head,
           .help = "Also check that this earlier head is in the chain."}),
    show_log};
