#include "store/audit/audit.h"
#include "gate/tool/call.h"
#include "gate/tool/caller.h"
#include "store/upkeep/sweep.h"
#include "toolsets/builtin/builtin.h"

struct search_args {
    const char *tool, *host, *principal, *outcome, *plan_id, *text, *since, *until;
    int64_t limit, before;
};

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
                                  .limit = a->limit + 1};

    if (!caller_confine_search(c->w, c->caller, &filter))
        return false;
    json_t *records = store_sweep(c->w, c->store) ? audit_find(c->w, c->store, &filter) : NULL;
    if (!records)
        return false;
    EACH_ITEM (record, records)
        json_object_del(record, "hash");
    result_page(c, "records", records, 0, a->limit);
    size_t shown = json_array_size(get(c->result, "records"));
    /* New records arrive at the top, so a page goes on by number and not by offset. */
    json_object_del(c->result, "total");
    if (json_object_del(c->result, "next_offset") == 0)
        put_int(c->result, "next_before", get_int(json_array_get(records, shown - 1), "seq"));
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
