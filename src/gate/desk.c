#include "base/utf8.h"
#include "gate/desk_request.h"
#include "gate/syslog.h"
#include "redact/redact.h"
#include "store/audit.h"
#include "store/sweep.h"

#define TEXT_LIMIT 10000

static const struct operation {
    const char *name;
    desk_operation *serve; /* none for a call */
    const char *const *texts, *const *numbers, *const *others;
    const char *required;
    bool writes;
} operations[] = {
    {"call", NULL, WORDS("tool"), NULL, WORDS("arguments"), "tool"},
    {"explain", NULL, WORDS("tool"), NULL, WORDS("arguments"), "tool"},
    {"status", desk_status},
    {"tools", desk_tools},
    {"config", desk_config},
    {"plans", desk_plans, WORDS("state"), WORDS("limit", "offset"), WORDS("oldest_first")},
    {"plan", desk_plan, WORDS("plan_id"), .required = "plan_id"},
    {"review", desk_review, WORDS("plan_id"), NULL, WORDS("preview"), .required = "plan_id"},
    {"approve", desk_approve, WORDS("plan_id", "via", "confirm"), .required = "plan_id", .writes = true},
    {"deny", desk_deny, WORDS("plan_id", "via", "reason"), .required = "plan_id", .writes = true},
    {"pause", desk_pause, WORDS("reason"), .writes = true},
    {"resume", desk_resume, .writes = true},
    {"records", desk_records, WORDS("tool", "host", "principal", "outcome", "plan_id", "text"),
     WORDS("since_ms", "until_ms", "after", "before", "limit"), WORDS("oldest_first", "without_reads")},
    {"verify", desk_verify, WORDS("head")},
    {"jobs", desk_jobs},
    {"fleet", desk_fleet, NULL, WORDS("span_ms")},
};

static void describe_params(json_t *facts, const char *const names[], const char *type, const char *required)
{
    for (; names && *names; names++) {
        json_t *param = put_object(put_object(facts, "members"), *names);

        put_text(param, "type", type);
        if (text_is(*names, required))
            put_bool(param, "required", true);
    }
}

void desk_describe(json_t *all)
{
    for (const struct operation *one = operations; one < operations + COUNT(operations); one++) {
        json_t *facts = put_object(all, one->name);

        describe_params(facts, one->texts, "string", one->required);
        describe_params(facts, one->numbers, "integer", one->required);
        describe_params(facts, one->others, "any", one->required);
    }
}

static bool check_params(struct desk *d, const struct operation *operation)
{
    EACH_MEMBER (key, value, d->params) {
        bool fits = text_in(key, operation->texts)
                        ? json_is_string(value) && utf8_count(json_string_value(value)) <= TEXT_LIMIT
                    : text_in(key, operation->numbers)
                        ? json_is_integer(value) && json_integer_value(value) >= 0
                        : text_in(key, operation->others);

        if (!fits && !json_is_null(value))
            return fail(d->w, ERR_INVALID_ARGUMENT,
                        "%s cannot take this %.100s." NEXT
                        "Check its name and type. A text holds at most 10,000 characters.",
                        operation->name, key);
    }
    return !operation->required || get(d->params, operation->required) ||
           fail(d->w, ERR_INVALID_ARGUMENT, "%s needs %s." NEXT "Send it in a JSON object.", operation->name,
                operation->required);
}

bool desk_record_refusal(struct desk *d, const char *operation)
{
    json_t *detail = new_object(d->arena), *arguments = new_object(d->arena);

    put(arguments, "plan_id", get(d->params, "plan_id"));
    redact_json(arguments);
    put_text(detail, "code", error_name(d->w->failure.code));
    put_text(detail, "rule", d->w->failure.rule);
    put_text(detail, "message", d->w->failure.message);
    audit_add(&(struct work){d->arena}, d->store,
              &(struct record){d->caller->principal, d->caller->source, operation, NULL, "red", "refused",
                               arguments, .plan_id = get_text(arguments, "plan_id"), .detail = detail});
    return false;
}

json_t *desk_serve(struct arena *a, const struct gate *gate, const struct caller *caller, const char *name,
                   const json_t *params)
{
    struct work w = {a, caller->should_stop, caller->context};
    struct desk d = {&w, a, gate, gate->store, caller, params, new_object(a)};
    const struct operation *operation = operations;

    while (operation < operations + COUNT(operations) && !text_is(operation->name, name))
        operation++;
    if (operation == operations + COUNT(operations)) {
        work_fail(&w, ERR_NOT_FOUND, NULL,
                  "The gate has no operation %.100s." NEXT "Use the same version of opsgate on both sides.",
                  name);
        return envelope_of_failure(a, &w.failure);
    }
    if (!check_params(&d, operation))
        return envelope_of_failure(a, &w.failure);
    if (!operation->serve)
        return (text_is(name, "call") ? gate_call : gate_explain)(a, gate, caller, get_text(params, "tool"),
                                                                  get(params, "arguments"));
    put_bool(d.result, "success", true);
    bool served =
        (operation->serve == desk_tools || operation->serve == desk_config || store_sweep(&w, d.store)) &&
        operation->serve(&d);
    if (operation->writes)
        syslog_forward(&(struct work){a}, gate);
    if (served)
        return d.result;
    json_t *envelope = envelope_of_failure(a, &w.failure);
    redact_json(envelope);
    return envelope;
}
