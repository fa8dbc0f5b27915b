/* What the record says of a call. */
#include "base/clock.h"
#include "base/formats/utf8.h"
#include "gate/steps.h"
#include "redact/known_secrets.h"
#include "redact/redact.h"

#define PART_LIMIT (16 * KIB)

static void mask_own_secrets(struct call_state *cs, json_t *shown)
{
    if (cs->tool && cs->tool->secrets) {
        struct words secrets =
            cs->tool->secrets(cs->work.arena, cs->call.config, cs->arguments ? cs->arguments : cs->given);

        known_secrets_mask_json(shown, &secrets);
    }
}

static void conceal(struct call_state *cs, const struct tool *tool, json_t *arguments)
{
    struct arena *a = cs->work.arena;
    struct words secrets = tool->secrets ? tool->secrets(a, cs->call.config, arguments) : (struct words){0};

    for (const struct param *param = tool->params; param && param->name; param++)
        if (param->in_diff && get(arguments, param->name))
            put_printf(arguments, param->name, "(%zu bytes)", json_string_length(get(arguments, param->name)));
    if (secrets.count)
        known_secrets_mask_json(arguments, &secrets);
}

static json_t *own_copy(struct arena *a, const json_t *value)
{
    return keep(a, json_deep_copy(json_unwrapped(a, value)));
}

/* Each step is shown as a call of its tool would be. They may not have been checked yet. */
static json_t *concealed_steps(struct call_state *cs, const json_t *given)
{
    struct arena *a = cs->work.arena;
    json_t *shown = new_array(a);

    EACH_ITEM (item, json_unwrapped(a, given)) {
        const json_t *given_step = json_unwrapped(a, item);
        const char *name = get_text(given_step, "tool");
        const struct registered_tool *entry = name ? gate_find(cs->call.gate, name) : NULL;
        json_t *one = push_object(shown), *arguments = own_copy(a, get(given_step, "arguments"));

        put_text(one, "tool", name);
        if (entry && !entry->tool->steps && json_is_object(arguments)) {
            conceal(cs, entry->tool, arguments);
            put(one, "arguments", arguments);
        }
        put(one, "expect", own_copy(a, get(given_step, "expect")));
        put(one, "within", own_copy(a, get(given_step, "within")));
    }
    return shown;
}

json_t *record_arguments(struct call_state *cs)
{
    struct arena *a = cs->work.arena;
    const json_t *exact = cs->arguments ? cs->arguments : cs->given;
    json_t *shown = json_is_object(exact) ? keep(a, json_deep_copy(exact)) : new_object(a);

    if (cs->tool)
        conceal(cs, cs->tool, shown);
    if (cs->tool && cs->tool->steps && get(shown, "steps"))
        put(shown, "steps", concealed_steps(cs, get(shown, "steps")));
    redact_json_strictly(shown);
    result_shrink(a, shown, PART_LIMIT);
    return shown;
}

const char *record_outcome(const struct call_state *cs)
{
    switch (cs->work.failure.code) {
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
        return call_has_begun(cs) ? "failed" : "refused";
    case ERR_UNAVAILABLE:
    case ERR_TIMEOUT:
    case ERR_FAILED:
    case ERR_INTERNAL:
        break;
    }
    return "failed";
}

/* A tool that may change things has a tier for that. A call of it that only reads is green, unless raised. */
static enum tier recorded_tier(const struct call_state *cs)
{
    bool raised = cs->verdict.tier > cs->action.tier || cs->verdict.tier == TIER_BLACK;

    return (cs->only_reads || cs->recorded_as_read) && !raised ? TIER_GREEN : cs->verdict.tier;
}

struct record record_of(struct call_state *cs, const char *outcome)
{
    struct arena *a = cs->work.arena;
    const struct failure *failure = &cs->work.failure;
    const struct caller *caller = cs->call.caller;
    json_t *detail = keep(a, json_deep_copy(cs->detail));
    const char *name =
        cs->tool ? cs->tool->name : arena_strndup(a, cs->asked_name, utf8_fit(bytes_of(cs->asked_name), 100));

    put_text(detail, "reason", cs->options.reason);
    put_text(detail, "code", failure->code ? error_name(failure->code) : NULL);
    put_text(detail, "rule", failure->rule);
    put_text(detail, "message",
             failure->code   ? failure->message
             : cs->stored.id ? get_text(cs->call.result, "message")
                             : NULL);
    mask_own_secrets(cs, get(detail, "hook"));
    redact_json(detail);
    result_shrink(a, detail, PART_LIMIT);
    return (struct record){
        .principal = caller->principal,
        .source = caller->source,
        .tool = name,
        .host = cs->host ? cs->host->name : NULL,
        .tier = tier_name(recorded_tier(cs)),
        .outcome = outcome,
        .arguments = record_arguments(cs),
        .duration_ms = clock_steady_ms() - cs->began_ms,
        .plan_id = cs->stored.id,
        .detail = detail,
    };
}

bool record_call(struct call_state *cs, struct work *w, const char *outcome)
{
    struct record record = record_of(cs, outcome);

    return audit_add(w, cs->call.store, &record);
}
