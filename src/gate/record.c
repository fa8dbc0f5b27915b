/* What the record says of a call. */
#include "base/clock.h"
#include "base/utf8.h"
#include "gate/pipeline.h"
#include "redact/known_secrets.h"
#include "redact/redact.h"

#define PART_LIMIT (16 * KIB)

static void mask_own_secrets(struct passage *p, json_t *shown)
{
    if (p->tool && p->tool->secrets) {
        struct words secrets =
            p->tool->secrets(p->work.arena, p->call.config, p->arguments ? p->arguments : p->given);

        known_secrets_mask_json(shown, &secrets);
    }
}

json_t *record_arguments(struct passage *p)
{
    struct arena *a = p->work.arena;
    const json_t *exact = p->arguments ? p->arguments : p->given;
    json_t *shown = json_is_object(exact) ? keep(a, json_deep_copy(exact)) : new_object(a);

    for (const struct param *param = p->tool ? p->tool->params : NULL; param && param->name; param++)
        if (param->in_diff && get(shown, param->name))
            put_printf(shown, param->name, "(%zu bytes)", json_string_length(get(shown, param->name)));
    mask_own_secrets(p, shown);
    redact_json_strictly(shown);
    result_shrink(a, shown, PART_LIMIT);
    return shown;
}

const char *record_outcome(const struct passage *p)
{
    switch (p->work.failure.code) {
    case ERR_NONE:
        return "ok";
    case ERR_APPROVAL_REQUIRED:
        return "pending";
    case ERR_OUTCOME_UNKNOWN:
        return "unknown";
    case ERR_PERMISSION_DENIED:
    case ERR_INVALID_ARGUMENT:
        return "refused";
    case ERR_NOT_FOUND:
    case ERR_PRECONDITION_FAILED:
    case ERR_CONFLICT:
    case ERR_UNSUPPORTED:
        return p->began ? "failed" : "refused";
    case ERR_UNAVAILABLE:
    case ERR_TIMEOUT:
    case ERR_FAILED:
    case ERR_INTERNAL:
        break;
    }
    return "failed";
}

/* A tool that may change things has a tier for that. A call of it that only reads is green, unless raised. */
static enum tier recorded_tier(const struct passage *p)
{
    bool raised = p->verdict.tier > p->action.tier || p->verdict.tier == TIER_BLACK;

    return (p->only_reads || p->recorded_as_read) && !raised ? TIER_GREEN : p->verdict.tier;
}

struct record record_of(struct passage *p, const char *outcome)
{
    struct arena *a = p->work.arena;
    const struct failure *failure = &p->work.failure;
    const struct caller *caller = p->call.caller;
    json_t *detail = keep(a, json_deep_copy(p->detail));
    const char *name =
        p->tool ? p->tool->name : arena_strndup(a, p->asked_name, utf8_fit(bytes_of(p->asked_name), 100));

    put_text(detail, "code", failure->code ? error_name(failure->code) : NULL);
    put_text(detail, "rule", failure->rule);
    put_text(detail, "message",
             failure->code  ? failure->message
             : p->stored.id ? get_text(p->call.result, "message")
                            : NULL);
    mask_own_secrets(p, get(detail, "hook"));
    redact_json(detail);
    result_shrink(a, detail, PART_LIMIT);
    struct record record = {caller->principal,
                            caller->source,
                            name,
                            p->host ? p->host->name : NULL,
                            tier_name(recorded_tier(p)),
                            outcome,
                            record_arguments(p),
                            clock_steady_ms() - p->began_ms,
                            p->stored.id,
                            detail};
    return record;
}

bool record_call(struct passage *p, struct work *w, const char *outcome)
{
    struct record record = record_of(p, outcome);

    return audit_add(w, p->call.store, &record);
}
