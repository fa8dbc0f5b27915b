#include "store/audit/audit.h"
#include "base/lookup.h"
#include "gate/tool/call.h"
#include "gate/tool/caller.h"
#include "store/upkeep/sweep.h"
#include "toolsets/builtin/builtin.h"

#define ROWS_A_CHANGE 5

struct search_args {
    const char *tool, *host, *principal, *outcome, *plan_id, *text, *since, *until;
    int64_t limit, before;
};

/* The outcome of a change says who asked for it and who approved, so the rows that led to it add little. */
static json_t *without_preludes(struct arena *a, const json_t *records, int64_t most, size_t *ret_left_out)
{
    json_t *kept = new_array(a);
    struct word_set ended = {0};

    *ret_left_out = 0;
    EACH_ITEM (record, records) {
        const char *plan = get_text(record, "plan_id"), *outcome = get_text(record, "outcome");
        bool is_prelude = text_in(outcome, WORDS("pending", "intent")) ||
                          (text_is(outcome, "ok") &&
                           text_in(get_text(record, "tool"), WORDS("approve", "plan_apply", "plan_undo")));

        if ((int64_t)json_array_size(kept) > most)
            break;
        if (plan && is_prelude && set_has(&ended, plan)) {
            ++*ret_left_out;
            continue;
        }
        if (plan && !is_prelude && get(record, "approved_by"))
            set_add(a, &ended, plan);
        json_array_append(kept, record);
    }
    return kept;
}

static bool search_run(struct call *c, void *args)
{
    const struct search_args *a = args;
    struct audit_filter filter = {.tool = a->tool,
                                  .host = a->host,
                                  .principal = a->principal,
                                  .outcome = a->outcome,
                                  .plan_id = a->plan_id,
                                  .text = a->text,
                                  .since_ms = moment_ms(a->since),
                                  .until_ms = moment_ms(a->until),
                                  .before_seq = a->before,
                                  .limit = a->limit * (a->plan_id ? 1 : ROWS_A_CHANGE) + 1};
    size_t left_out = 0;

    if (!caller_confine_search(c->w, c->caller, &filter))
        return false;
    json_t *records = store_sweep(c->w, c->store) ? audit_find(c->w, c->store, &filter) : NULL;
    if (!records)
        return false;
    EACH_ITEM (record, records)
        json_object_del(record, "hash");
    bool is_cut = (int64_t)json_array_size(records) == filter.limit;
    if (!a->plan_id)
        records = without_preludes(c->arena, records, a->limit, &left_out);
    result_page(c, "records", records, 0, a->limit);
    size_t shown = json_array_size(get(c->result, "records"));
    /* New records arrive at the top, so a page goes on by number and not by offset. */
    json_object_del(c->result, "total");
    if (json_object_del(c->result, "next_offset") == 0 || is_cut) {
        put_bool(c->result, "truncated", true);
        put_int(c->result, "next_before", get_int(json_array_get(records, shown - 1), "seq"));
    }
    if (left_out)
        note(c, "An approved change is shown by its outcome. With plan_id, its request, approval and diff are "
                "shown too.");
    say(c, "%zu record%s, the newest first.", shown, plural(shown));
    return true;
}

const struct tool tool_audit_search = {
    .name = "audit_search",
    .summary = "Search the record of calls, approvals and outcomes.",
    .example = "{\"tool\":\"file_write\",\"since\":\"24h\"}",
    .tier = TIER_GREEN,
    PARAMS(struct search_args, {FIELD(struct search_args, tool), .help = "Name or glob."},
           {HOST_FIELD(struct search_args), .help = "Default: all hosts."},
           {FIELD(struct search_args, principal), .help = "Who called."},
           {FIELD(struct search_args, outcome),
            .choices = WORDS("ok", "refused", "failed", "unknown", "pending", "intent"), .help = "Only these."},
           {FIELD(struct search_args, plan_id), .help = "One plan's steps."},
           {FIELD(struct search_args, text), .help = "In arguments or messages."},
           {FIELD(struct search_args, since), .syntax = syntax_moment, .help = "ISO time, or an age: 2h."},
           {FIELD(struct search_args, until), .syntax = syntax_moment, .help = "As since."},
           {FIELD(struct search_args, limit), .min = 1, .max = 1000, .preset = "30", .help = "At most 1000."},
           {FIELD(struct search_args, before), .help = "A next_before, to go on."}),
    .run = search_run,
};
