#include "base/clock.h"
#include "base/formats/utf8.h"
#include "cli/command.h"
#include "cli/render.h"

#define PAGE 500

static void print_record(struct arena *a, const json_t *record)
{
    const char *outcome = render_cell(a, "", get(record, "outcome")), *message = get_text(record, "message");
    json_t *arguments = get(record, "arguments");

    json_object_del(arguments, "host");
    render_text(a, stdout, PAINT_DIM,
                arena_printf(a, "%.19s ", text_swap(a, render_cell(a, "", get(record, "time")), "T", ' ')));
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

/* Prints the next page, and moves the filter past it. Returns how many records it had, or minus the exit
 * status. */
static int print_page(struct cli *cli, json_t *filter)
{
    SCOPED(arena_done) struct arena scratch = {0};
    const json_t *envelope = cli_admin_in(&scratch, cli, "records", filter);

    if (envelope_error(envelope))
        return -cli_finish(cli, envelope);
    EACH_ITEM (record, get(envelope, "records")) {
        put_int(filter, "after", get_int(record, "seq"));
        (cli->json ? render_json : print_record)(&scratch, record);
    }
    return (int)json_array_size(get(envelope, "records"));
}

/* Moves the filter to just before its last `count` records. */
static bool skip_to_last(struct cli *cli, json_t *filter, int64_t count)
{
    json_t *back = keep(cli->arena, json_deep_copy(filter));

    put_bool(back, "oldest_first", false);
    for (; count > 0; count -= PAGE) {
        SCOPED(arena_done) struct arena scratch = {0};
        size_t wanted = (size_t)MIN(count, PAGE);

        put_int(back, "limit", (int64_t)wanted);
        const json_t *records = get(cli_admin_in(&scratch, cli, "records", back), "records");
        if (json_array_size(records) < wanted)
            return false;
        put_int(back, "before", get_int(json_array_get(records, wanted - 1), "seq"));
    }
    put_int(filter, "after", get_int(back, "before") - 1);
    return true;
}

static json_t *filter_of(struct arena *a, const json_t *flags)
{
    json_t *filter = new_object(a);

    put_members(filter, flags, WORDS("tool", "host", "principal", "outcome", "text"));
    put(filter, "plan_id", get(flags, "plan"));
    put_int(filter, "since_ms", moment_ms(get_text(flags, "since")));
    put_int(filter, "until_ms", moment_ms(get_text(flags, "until")));
    put_int(filter, "limit", PAGE);
    put_bool(filter, "oldest_first", true);
    return filter;
}

static int verify(struct cli *cli, const json_t *flags)
{
    json_t *params = new_object(cli->arena);

    if (get(flags, "archive"))
        return cli_verify_archive(cli, get_text(flags, "archive"), get_text(flags, "head"));
    put(params, "head", get(flags, "head"));
    return cli_finish(cli, cli_admin(cli, "verify", params));
}

/* A filter beside it would read as if only those records went. */
static int prune(struct cli *cli, const json_t *flags)
{
    if (json_object_size(flags) == (get(flags, "archive") ? 2 : 1))
        return cli_prune(cli, get_text(flags, "prune"), get_text(flags, "archive"));
    work_fail(cli->w, ERR_INVALID_ARGUMENT, NULL,
              "--prune takes all records before its time, and no flag but --archive." NEXT
              "Write: opsgate log --prune 90d [--archive FOLDER]");
    return cli_fail(cli);
}

static int show_log(struct cli *cli, const json_t *flags)
{
    json_t *filter = filter_of(cli->arena, flags);
    int64_t limit = get(flags, "limit")                             ? text_int(get_text(flags, "limit"))
                    : isatty(STDOUT_FILENO) && !get(flags, "since") ? 50
                                                                    : 0;
    int printed;

    if (get(flags, "prune"))
        return prune(cli, flags);
    if (get_bool(flags, "verify") || get(flags, "head") || get(flags, "archive"))
        return verify(cli, flags);
    if (limit && skip_to_last(cli, filter, limit) && !get(flags, "limit"))
        fputs("The last 50 records; --limit 0 shows all.\n", stderr);
    while ((printed = print_page(cli, filter)) >= 0) {
        if (fflush(stdout) != 0 || (printed < PAGE && !get_bool(flags, "follow")))
            return 0;
        if (printed < PAGE)
            clock_sleep_ms(250);
    }
    return -printed;
}

static const char *syntax_head(const char *text)
{
    return strlen(text) == 64 && strspn(text, "0123456789abcdef") == 64
               ? NULL
               : "the 64 hex digits that --verify printed";
}

const struct subcommand command_log = {
    "log", "Show, verify or prune the record of calls", NULL,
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
           .help = "Also check that this earlier head is in the chain."},
          {"prune", PARAM_TEXT, .syntax = syntax_moment,
           .help = "Move the records before this time or age, such as 90d, to an archive."},
          {"archive", PARAM_TEXT,
           .help = "With --prune, the folder to write to. With --verify, an archive or their folder."}),
    show_log};
