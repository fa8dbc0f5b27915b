#include "gate/describe.h"

#include "gate/steps.h"

static const struct param dry_run = {FIELD(struct call_options, dry_run), .help = "Only plan it."};
static const struct param confirmed = {FIELD(struct call_options, confirmed),
                                       .help = "The user agreed to the plan in this chat."};
static const struct param idempotency_key = {FIELD(struct call_options, idempotency_key), .max_bytes = 200,
                                             .help = "Makes a retry safe."};
static const struct param reason = {FIELD(struct call_options, reason), .free_text = true, .max_bytes = 2000,
                                    .help = "Why."};
static const struct param wait_seconds = {FIELD(struct call_options, wait_seconds), .preset = "45", .max = 3600,
                                          .help = "Then a job_id."};

struct params tool_params(struct arena *a, const struct tool *tool)
{
    struct params all = {0};

    for (const struct param *own = tool->params; own && own->name; own++) {
        if (tool->actions && text_is(own->name, "action")) {
            struct param *action = NEW(a, struct param);
            struct words names = {0};

            for (const struct action *one = tool->actions; one->name; one++)
                words_add(a, &names, one->name);
            *action = *own;
            action->choices = words_argv(a, &names);
            *PUSH(a, &all) = action;
        } else {
            *PUSH(a, &all) = own;
        }
    }
    if (tool_tier(tool) == TIER_GREEN)
        return all;
    if (tool->mode_param) {
        static const char *const modes[] = {"plan", "apply", NULL};
        struct param *mode = NEW(a, struct param);

        *mode = (struct param){tool->mode_param, PARAM_TEXT, .choices = modes, .preset = "plan",
                               .help = "plan changes nothing."};
        *PUSH(a, &all) = mode;
    }
    *PUSH(a, &all) = &reason;
    *PUSH(a, &all) = &dry_run;
    *PUSH(a, &all) = &confirmed;
    *PUSH(a, &all) = &idempotency_key;
    *PUSH(a, &all) = &wait_seconds;
    return all;
}

static bool is_common(const struct param *param)
{
    return param == &reason || param == &dry_run || param == &confirmed || param == &idempotency_key ||
           param == &wait_seconds;
}

bool param_is_option(const struct tool *tool, const struct param *param)
{
    return is_common(param) || text_is(param->name, tool->mode_param);
}

struct action tool_action(const struct tool *tool, const char *name)
{
    struct action action = {NULL, tool->actions ? 0 : tool->tier, tool->role, tool->traits};

    for (const struct action *one = tool->actions; one && one->name; one++)
        if (text_is(one->name, name))
            action = (struct action){one->name, one->tier, one->role ? one->role : tool->role,
                                     one->traits | tool->traits};
    if (!action.role)
        action.role = action.tier == TIER_GREEN ? ROLE_VIEWER : ROLE_OPERATOR;
    return action;
}

static struct action over_all_actions(const struct tool *tool)
{
    struct action all = tool_action(tool, tool->actions ? tool->actions->name : NULL);

    for (const struct action *one = tool->actions; one && one->name; one++) {
        struct action action = tool_action(tool, one->name);

        all = (struct action){NULL, MAX(all.tier, action.tier), MIN(all.role, action.role),
                              all.traits | action.traits};
    }
    return all;
}

enum tier tool_tier(const struct tool *tool)
{
    return over_all_actions(tool).tier;
}

enum role tool_role(const struct tool *tool)
{
    return over_all_actions(tool).role;
}

unsigned tool_traits(const struct tool *tool)
{
    return over_all_actions(tool).traits;
}

const char *param_type_name(const struct param *param)
{
    static const char *const names[] = {
        [PARAM_TEXT] = "string", [PARAM_INT] = "integer", [PARAM_REAL] = "number", [PARAM_BOOL] = "boolean",
        [PARAM_HOST] = "string", [PARAM_WORDS] = "array", [PARAM_JSON] = "object",
    };

    return param->list ? "array" : names[param->type];
}

const char *param_help(const struct param *param)
{
    return param->help || param->type != PARAM_HOST ? param->help : "Or a group.";
}

/* Half of all properties are the same few, such as `host` and `dry_run`. */
struct made_property {
    const struct param *param;
    const json_t *json;
};

static void add_property(struct arena *a, json_t *schema, const struct param *param, struct lookup *made);

static json_t *property_of(struct arena *a, const struct param *param, struct lookup *made)
{
    json_t *property = new_object(a), *value = property;
    struct words choices = words_of(a, param->choices);

    put_text(property, "type", param_type_name(param));
    put_text(property, "description", param_help(param));
    if (param->type == PARAM_WORDS || param->list) {
        value = put_object(property, "items");
        put_text(value, "type", param->list ? "object" : "string");
    }
    if (choices.count)
        put_words(value, "enum", &choices);
    if (param->preset && param->type == PARAM_TEXT)
        put_text(property, "default", param->preset);
    else if (param->preset)
        put(property, "default", json_revive(a, param->preset));
    for (const struct param *member = param->members; member && member->name; member++)
        add_property(a, value, member, made);
    return property;
}

static bool look_alike(const struct param *one, const struct param *other)
{
    return one->type == other->type && one->list == other->list && one->choices == other->choices &&
           one->members == other->members && text_is(one->preset, other->preset);
}

static void add_property(struct arena *a, json_t *schema, const struct param *param, struct lookup *made)
{
    struct made_property *property = lookup_find(made, param_help(param));

    if (!property || !look_alike(property->param, param)) {
        property = NEW(a, struct made_property);
        *property = (struct made_property){param, property_of(a, param, made)};
        lookup_add(a, made, param_help(param), property);
    }
    put(put_object(schema, "properties"), param->name, property->json);
    if (param->required)
        push_text(put_array(schema, "required"), param->name);
}

static bool chat_may_approve(const struct config *config)
{
    EACH (rule, &config->policy)
        if (rule->approval == APPROVAL_CHAT)
            return true;
    return config->approval.by == APPROVAL_CHAT;
}

/* Else the first call only asks, and plan_apply is what waits and what may be repeated. */
static bool may_run_at_once(const struct tool *tool, const struct config *config)
{
    for (const struct action *one = tool->actions; one && one->name; one++)
        if (one->tier == TIER_YELLOW)
            return true;
    return tool->tier == TIER_YELLOW || tool->mode_param || config->policy.count ||
           config->approval.by != APPROVAL_HUMAN;
}

/* The arguments of every change are always accepted, and are listed only where they do something. */
static bool is_listed(const struct param *param, const struct tool *tool, const struct config *config)
{
    if (!is_common(param) || param == &dry_run)
        return true;
    if (param == &confirmed)
        return chat_may_approve(config);
    unsigned traits = tool_traits(tool);
    if (param == &reason)
        return !(traits & (TOOL_FORWARDS | TOOL_OWN_STATE));
    return may_run_at_once(tool, config) && (param != &wait_seconds || (traits & (TOOL_JOB | TOOL_FORWARDS)));
}

json_t *tool_schema(struct arena *a, const struct tool *tool, const struct config *config, struct lookup *made)
{
    json_t *schema = new_object(a);
    struct params params = tool_params(a, tool);

    put_text(schema, "type", "object");
    put_object(schema, "properties");
    EACH (param, &params)
        if (is_listed(*param, tool, config))
            add_property(a, schema, *param, made);
    if (tool->traits & TOOL_NEEDS_REASON)
        push_text(put_array(schema, "required"), reason.name);
    return schema;
}
