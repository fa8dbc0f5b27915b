#include "toolsets/roles/history.h"

#include "base/clock.h"
#include "gate/tool/caller.h"
#include "gate/tool/preview.h"
#include "store/role_runs.h"

/* With its address, since what was approved for one machine must not be tried on the next of that name. */
static const char *host_key(struct arena *a, const struct host *host)
{
    return arena_printf(a, "%s %s %d", host->name, host->ssh ? host->ssh : "-", host->port);
}

bool history_keep(struct call *c, struct work *w, const struct request *r, const char *outcome)
{
    json_t *run = new_object(c->arena);
    bool applied = text_is(outcome, "applied");

    put_text(run, "outcome", outcome);
    put_text(run, "time", clock_iso(c->arena, clock_now_ms()));
    put_text(run, "principal", c->caller->principal);
    put_text(run, "plan_id", call_plan_id(c));
    put(run, "tasks", get(c->result, "tasks"));
    put_text(run, "error", c->w->failure.code ? c->w->failure.message : NULL);
    put_text(run, "role_digest", r->source.digest);
    put_text(run, "entry_point", r->entry_point);
    if (applied) {
        put(run, "role_vars", r->variables);
        put_words(run, "secrets", &r->secrets);
    }
    return role_runs_keep(w, c->store, host_key(c->arena, r->host), r->role->name, applied, run);
}

bool history_last(struct call *c, const struct request *r, bool applied, json_t **ret)
{
    return role_runs_last(c->w, c->store, host_key(c->arena, r->host), r->role->name, applied, ret);
}
