/* A plan as plain text, for a terminal and for a client's dialog. */
#include "base/formats/utf8.h"
#include "gate/admin/review.h"

static void add_line(struct buf *out, const char *label, const char *text)
{
    if (text)
        buf_printf(out, "%-9s %s\n", label, utf8_visible(out->arena, text, ""));
}

/* A long list or object gets a line for each of its parts. */
static void add_member(struct buf *out, const char *key, const json_t *value)
{
    bool is_long = (json_is_array(value) || json_is_object(value)) && json_length(value) > 80;

    add_line(out, "", arena_printf(out->arena, "%s: %s", key, is_long ? "" : json_as_text(out->arena, value)));
    EACH_ITEM (item, is_long ? value : NULL)
        add_line(out, "", arena_printf(out->arena, "  %s", json_as_text(out->arena, item)));
    EACH_MEMBER (name, member, is_long ? value : NULL)
        add_line(out, "", arena_printf(out->arena, "  %s: %s", name, json_as_text(out->arena, member)));
}

static void add_change(struct buf *out, const json_t *change)
{
    struct arena *a = out->arena;
    struct words diff = bytes_split(a, bytes_of(get(change, "diff") ? get_text(change, "diff") : ""), '\n');

    add_line(out, "Change:",
             arena_printf(a, "%s %s %s", get_text(change, "action"), get_text(change, "resource_type"),
                          get_text(change, "resource_id")));
    EACH_MEMBER (key, value, change)
        if (!text_in(key, WORDS("step", "action", "resource_type", "resource_id", "diff")))
            add_member(out, key, value);
    EACH (line, &diff)
        buf_printf(out, "  | %s\n", utf8_visible(a, *line, "\t"));
}

static void add_hosts(struct buf *out, const json_t *view)
{
    struct words hosts = get_words(out->arena, view, "hosts");

    add_line(out, "Hosts:", hosts.count ? words_join(out->arena, &hosts, ", ") : NULL);
    add_line(out, "Order:", get_text(view, "rollout"));
    add_line(out, "As is:", get_text(view, "nothing_to_do_on"));
    EACH_MEMBER (name, other, get(view, "same_machine"))
        add_line(out, "Once:",
                 arena_printf(out->arena, "%s is the same machine as %s", name, json_string_value(other)));
}

static void add_arguments(struct buf *out, const json_t *arguments)
{
    EACH_MEMBER (key, value, arguments)
        add_line(out, "", arena_printf(out->arena, "%s: %s", key, json_as_text(out->arena, value)));
}

static void add_step(struct buf *out, const json_t *view, const json_t *one)
{
    buf_char(out, '\n');
    add_line(out, arena_printf(out->arena, "Step %" PRId64 ":", get_int(one, "step")),
             get_text(one, "description"));
    add_line(out, "Tool:", get_text(one, "tool"));
    add_arguments(out, get(one, "arguments"));
    add_line(out, "Not sure:", get_text(one, "provisional"));
    EACH_ITEM (change, get(view, "changes"))
        if (get_int(change, "step") == get_int(one, "step"))
            add_change(out, change);
    add_line(out, "Check:", get_text(one, "check"));
    add_line(out, get_bool(one, "undoable") ? "Undo:" : "No undo:", get_text(one, "undo"));
}

static void add_steps(struct buf *out, const json_t *view)
{
    EACH_ITEM (one, get(view, "steps"))
        add_step(out, view, one);
    buf_char(out, '\n');
    add_line(out, "Failure:",
             text_is(get_text(view, "on_failure"), "stop")
                 ? "If a step fails, the plan stops, and what was done stays."
                 : "If a step fails, those before it are rolled back.");
}

static void add_approvers(struct buf *out, const json_t *view)
{
    const char *first = get_text(view, "first_approver");

    if (get(view, "approvers"))
        add_line(out, "Needs:",
                 first ? arena_printf(out->arena, "A second approver. %s has approved.", first)
                       : "Two approvers, neither of them the asker.");
    EACH_ITEM (line, get(view, "grant"))
        add_line(out, line_at ? "" : "Grant:", json_string_value(line));
}

const char *review_text(struct arena *a, const json_t *view)
{
    struct buf out = {a};

    add_line(&out, "Plan:", get_text(view, "description"));
    if (get(view, "principal"))
        add_line(&out, "Asked by:",
                 arena_printf(a, "%s (%s)", get_text(view, "principal"), get_text(view, "source")));
    if (get(view, "reason"))
        add_line(&out, "Claims:",
                 arena_printf(a, "\"%s\" (the asker's words; not checked)", get_text(view, "reason")));
    add_line(&out, "Tool:", arena_printf(a, "%s (%s)", get_text(view, "tool"), get_text(view, "tier")));
    add_arguments(&out, get(view, "arguments"));
    add_hosts(&out, view);
    EACH_ITEM (target, get(view, "targets"))
        add_line(&out, get_bool(target, "affected_only") ? "Affects:" : "Target:",
                 arena_printf(a, "%s %s%s%s", get_text(target, "kind"), get_text(target, "name"),
                              get(target, "host") ? " on " : "",
                              get(target, "host") ? get_text(target, "host") : ""));
    if (get(view, "steps"))
        add_steps(&out, view);
    EACH_ITEM (change, get(view, "steps") ? NULL : get(view, "changes"))
        add_change(&out, change);
    EACH_ITEM (warning, get(view, "warnings"))
        add_line(&out, "Warning:", json_string_value(warning));
    EACH_ITEM (blocker, get(view, "blocking_resources"))
        add_line(&out, "Blocked:", json_string_value(blocker));
    add_line(&out, get_bool(view, "undoable") || get_bool(view, "only_reads") ? "Undo:" : "No undo:",
             get_text(view, "undo"));
    if (get(view, "preview_on_request") && get(view, "id"))
        add_line(&out, "Preview:", arena_printf(a, "opsgate approve %s --preview", get_text(view, "id")));
    add_approvers(&out, view);
    add_line(&out, "Expires:", get_text(view, "expires_at"));
    return buf_text(&out);
}
