#include "gate/admin/pause.h"

#include "base/clock.h"
#include "gate/steps.h"
#include "redact/redact.h"
#include "store/audit/audit.h"
#include "store/marks.h"

bool pause_state(struct work *w, struct store *store, json_t **ret)
{
    return marks_get(w, store, "pause", ret);
}

bool pause_may_hold(struct arena *a, struct store *store)
{
    json_t *state;

    return !pause_state(&(struct work){a}, store, &state) || state;
}

bool pause_set(struct work *w, const struct gate *gate, const struct caller *caller, bool paused,
               const char *reason, bool *ret_moved)
{
    SCOPED(transaction_done) struct transaction t = {0};
    json_t *state = new_object(w->arena), *arguments = new_object(w->arena), *before;

    if (!transaction_begin(&t, w, gate->store, SYNCED) || !pause_state(w, gate->store, &before))
        return false;
    *ret_moved = paused != (before != NULL);
    if (!*ret_moved)
        return true;
    put_text(arguments, "reason", reason ? redact(w->arena, bytes_of(reason)).data : NULL);
    put_text(state, "by", caller->principal);
    put_text(state, "since", clock_iso(w->arena, clock_now_ms()));
    put_text(state, "reason", reason);
    struct record record = {.principal = caller->principal,
                            .source = caller->source,
                            .tool = paused ? "pause" : "resume",
                            .tier = "yellow",
                            .outcome = "ok",
                            .arguments = arguments};
    return marks_set(w, gate->store, "pause", paused ? state : NULL) && audit_add(w, gate->store, &record) &&
           transaction_commit(&t);
}

bool pause_admits(struct call_state *cs)
{
    json_t *state;

    if (call_is_read(cs) || (cs->action.traits & TOOL_WHILE_PAUSED))
        return true;
    if (!pause_state(&cs->work, cs->call.store, &state))
        return false;
    return !state ||
           deny(&cs->work, "paused",
                "%s has paused all changes%s%s" NEXT
                "Nothing was changed. Reads and dry runs still work. Tell the user; a person ends the "
                "pause with `opsgate resume` or in the console.",
                get_text(state, "by"), get(state, "reason") ? ": " : ".",
                get(state, "reason") ? verbatim(&cs->call, get_text(state, "reason")) : "");
}
