#include "gate/admin/review.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "redact/redact.h"
#include "store/audit/audit.h"

static const char *first_target(const json_t *view)
{
    EACH_ITEM (target, get(view, "targets"))
        if (!get_bool(target, "affected_only"))
            return get_text(target, "name");
    return get_text(view, "tool");
}

bool review_question(struct work *w, const struct gate *gate, const char *plan_id, struct question *ret)
{
    struct stored_plan plan;
    json_t *view;

    if (!plans_get(w, gate->store, plan_id, &plan) || !plans_secret(w, gate->store, plan_id, "view", &view))
        return false;
    if (!view || !plan_is_open(&plan))
        return fail(w, ERR_CONFLICT,
                    "Plan %s is %s, so there is nothing to decide." NEXT
                    "`opsgate plans` shows those that wait.",
                    plan_id, plan_state_name(plan.state));
    put_text(view, "id", plan.id);
    put_text(view, "principal", plan.principal);
    put_text(view, "source", plan.source);
    put_text(view, "expires_at", clock_iso_seconds(w->arena, plan.expires_ms / 1000));
    *ret = (struct question){plan.id, view, plan.undoable ? NULL : first_target(view)};
    return true;
}

bool review_decide(struct work *w, const struct gate *gate, const char *plan_id, const struct decision *d,
                   struct stored_plan *ret)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *arguments = new_object(w->arena), *detail = new_object(w->arena);
    const char *reason = d->reason ? redact(w->arena, bytes_of(d->reason)).data : NULL;

    if (!transaction_begin(&t, w, gate->store, SYNCED) || !plans_get(w, gate->store, plan_id, ret) ||
        !plans_decide(w, gate->store, ret, d->approved, d->by, d->via, d->reason) ||
        !plans_note_approver(w, gate->store, plan_id, d->token))
        return false;
    put_text(arguments, "plan_id", ret->id);
    put_text(arguments, "reason", reason);
    put_text(detail, "via", via_name(d->via));
    put_text(detail, "message", get_text(ret->view, "description"));
    struct record record = {.principal = d->by,
                            .source = d->source,
                            .tool = d->approved ? "approve" : "deny",
                            .host = ret->host,
                            .tier = ret->tier,
                            .outcome = "ok",
                            .arguments = arguments,
                            .plan_id = ret->id,
                            .detail = detail};
    if (!audit_add(w, gate->store, &record) || !transaction_commit(&t))
        return false;
    if (!d->approved)
        store_scrub(gate->store);
    return true;
}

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
        if (!text_in(key, WORDS("action", "resource_type", "resource_id", "diff")))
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

const char *review_text(struct arena *a, const json_t *view)
{
    struct buf out = {a};

    add_line(&out, "Plan:", get_text(view, "description"));
    if (get(view, "principal"))
        add_line(&out, "Asked by:",
                 arena_printf(a, "%s (%s)", get_text(view, "principal"), get_text(view, "source")));
    add_line(&out, "Tool:", arena_printf(a, "%s (%s)", get_text(view, "tool"), get_text(view, "tier")));
    EACH_MEMBER (key, value, get(view, "arguments"))
        add_line(&out, "", arena_printf(a, "%s: %s", key, json_as_text(a, value)));
    add_hosts(&out, view);
    EACH_ITEM (target, get(view, "targets"))
        add_line(&out, get_bool(target, "affected_only") ? "Affects:" : "Target:",
                 arena_printf(a, "%s %s%s%s", get_text(target, "kind"), get_text(target, "name"),
                              get(target, "host") ? " on " : "",
                              get(target, "host") ? get_text(target, "host") : ""));
    EACH_ITEM (change, get(view, "changes"))
        add_change(&out, change);
    EACH_ITEM (warning, get(view, "warnings"))
        add_line(&out, "Warning:", json_string_value(warning));
    EACH_ITEM (blocker, get(view, "blocking_resources"))
        add_line(&out, "Blocked:", json_string_value(blocker));
    add_line(&out, get_bool(view, "undoable") ? "Undo:" : "No undo:", get_text(view, "undo"));
    if (get(view, "preview_on_request") && get(view, "id"))
        add_line(&out, "Preview:", arena_printf(a, "opsgate approve %s --preview", get_text(view, "id")));
    add_line(&out, "Expires:", get_text(view, "expires_at"));
    return buf_text(&out);
}
