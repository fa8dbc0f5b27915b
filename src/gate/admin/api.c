#include "base/formats/utf8.h"
#include "gate/admin/request.h"
#include "gate/syslog.h"
#include "redact/redact.h"
#include "store/audit/audit.h"
#include "store/upkeep/sweep.h"

#define TEXT_LIMIT 10000

static const struct operation {
    const char *name;
    admin_operation *serve; /* none for a call */
    const char *const *texts, *const *numbers, *const *others;
    const char *required;
    bool writes;
} operations[] = {
    {"call", NULL, WORDS("tool"), NULL, WORDS("arguments"), "tool"},
    {"explain", NULL, WORDS("tool"), NULL, WORDS("arguments"), "tool"},
    {"status", admin_status},
    {"tools", admin_tools},
    {"config", admin_config},
    {"plans", admin_plans, WORDS("state"), WORDS("limit", "offset"), WORDS("oldest_first")},
    {"plan", admin_plan, WORDS("plan_id"), .required = "plan_id"},
    {"review", admin_review, WORDS("plan_id"), NULL, WORDS("preview"), .required = "plan_id"},
    {"approve", admin_approve, WORDS("plan_id", "via", "confirm", "for"), .required = "plan_id",
     .writes = true},
    {"deny", admin_deny, WORDS("plan_id", "via", "reason"), .required = "plan_id", .writes = true},
    {"withdraw", admin_withdraw, WORDS("plan_id"), .required = "plan_id", .writes = true},
    {"start", admin_start, WORDS("plan_id"), .required = "plan_id", .writes = true},
    {"changes", admin_changes, WORDS("text", "host", "before"), WORDS("limit")},
    {"grants", admin_grants},
    {"revoke_grant", admin_revoke_grant, WORDS("grant_id"), .required = "grant_id", .writes = true},
    {"pause", admin_pause, WORDS("reason"), .writes = true},
    {"resume", admin_resume, .writes = true},
    {"records", admin_records, WORDS("tool", "host", "principal", "outcome", "plan_id", "text"),
     WORDS("since_ms", "until_ms", "after", "before", "limit"), WORDS("oldest_first", "without_reads")},
    {"verify", admin_verify, WORDS("head")},
    {"jobs", admin_jobs},
    {"fleet", admin_fleet, NULL, WORDS("span_ms")},
    {"hosts", admin_hosts, WORDS("text", "group"), WORDS("offset")},
    {"host", admin_host, WORDS("host"), WORDS("span_ms"), .required = "host"},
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

void admin_describe(json_t *all)
{
    for (const struct operation *one = operations; one < operations + COUNT(operations); one++) {
        json_t *facts = put_object(all, one->name);

        describe_params(facts, one->texts, "string", one->required);
        describe_params(facts, one->numbers, "integer", one->required);
        describe_params(facts, one->others, "any", one->required);
    }
}

static bool check_params(struct admin_request *r, const struct operation *operation)
{
    EACH_MEMBER (key, value, r->params) {
        bool fits = text_in(key, operation->texts)
                        ? json_is_string(value) && utf8_count(json_string_value(value)) <= TEXT_LIMIT
                    : text_in(key, operation->numbers)
                        ? json_is_integer(value) && json_integer_value(value) >= 0
                        : text_in(key, operation->others);

        if (!fits && !json_is_null(value))
            return fail(r->w, ERR_INVALID_ARGUMENT,
                        "%s cannot take this %.100s." NEXT
                        "Check its name and type. A text holds at most 10,000 characters.",
                        operation->name, key);
    }
    return !operation->required || get(r->params, operation->required) ||
           fail(r->w, ERR_INVALID_ARGUMENT, "%s needs %s." NEXT "Send it in a JSON object.", operation->name,
                operation->required);
}

bool admin_record_refusal(struct admin_request *r, const char *operation)
{
    json_t *detail = new_object(r->arena), *arguments = new_object(r->arena);

    put(arguments, "plan_id", get(r->params, "plan_id"));
    redact_json(arguments);
    put_text(detail, "code", error_name(r->w->failure.code));
    put_text(detail, "rule", r->w->failure.rule);
    put_text(detail, "message", r->w->failure.message);
    audit_add(&(struct work){r->arena}, r->store,
              &(struct record){.principal = r->caller->principal,
                               .source = r->caller->source,
                               .tool = operation,
                               .tier = "red",
                               .outcome = "refused",
                               .arguments = arguments,
                               .plan_id = get_text(arguments, "plan_id"),
                               .detail = detail});
    return false;
}

bool admin_record_act(struct admin_request *r, const char *operation, const struct stored_plan *plan)
{
    json_t *detail = new_object(r->arena);

    put_text(detail, "message", get_text(plan->view, "description"));
    return audit_add(r->w, r->store,
                     &(struct record){.principal = r->caller->principal,
                                      .source = r->caller->source,
                                      .tool = operation,
                                      .host = plan->host,
                                      .tier = plan->tier,
                                      .outcome = "ok",
                                      .arguments = r->params,
                                      .plan_id = plan->id,
                                      .detail = detail});
}

json_t *admin_serve(struct arena *a, const struct gate *gate, const struct caller *caller, const char *name,
                    const json_t *params)
{
    struct work w = {a, caller->should_stop, caller->context};
    struct admin_request r = {&w, a, gate, gate->store, caller, params, new_object(a)};
    const struct operation *operation = operations;

    while (operation < operations + COUNT(operations) && !text_is(operation->name, name))
        operation++;
    if (operation == operations + COUNT(operations)) {
        work_fail(&w, ERR_NOT_FOUND, NULL,
                  "The gate has no operation %.100s." NEXT "Use the same version of opsgate on both sides.",
                  name);
        return envelope_of_failure(a, &w.failure);
    }
    if (!check_params(&r, operation))
        return envelope_of_failure(a, &w.failure);
    if (!operation->serve)
        return (text_is(name, "call") ? gate_call : gate_explain)(a, gate, caller, get_text(params, "tool"),
                                                                  get(params, "arguments"));
    put_bool(r.result, "success", true);
    bool served =
        (operation->serve == admin_tools || operation->serve == admin_config || store_sweep(&w, r.store)) &&
        operation->serve(&r);
    if (operation->writes)
        syslog_forward(&(struct work){a}, gate);
    if (served)
        return r.result;
    json_t *envelope = envelope_of_failure(a, &w.failure);
    redact_json(envelope);
    return envelope;
}
