#include "base/clock.h"
#include "gate/describe.h"
#include "mcp/compact.h"
#include "mcp/request.h"

static void put_annotations(json_t *listed, const struct tool *tool)
{
    json_t *annotations = put_object(listed, "annotations");
    enum tier tier = tool_tier(tool);

    if (tool->hints) {
        put_bool(annotations, "readOnlyHint", tool->hints->read_only);
        put_bool(annotations, "destructiveHint", tool->hints->destructive);
        put_bool(annotations, "idempotentHint", tool->hints->idempotent);
        put_bool(annotations, "openWorldHint", true);
        return;
    }
    put_bool(annotations, "readOnlyHint", tier == TIER_GREEN);
    if (tier != TIER_GREEN)
        put_bool(annotations, "destructiveHint",
                 tier >= TIER_RED || (tool->traits & (TOOL_FORWARDS | TOOL_MAY_READ)));
}

/* Then `host` has one value, which is its default. */
static bool knows_only_this_machine(const struct gate *gate)
{
    for (const struct toolset *const *toolset = gate->toolsets; *toolset; toolset++)
        if ((*toolset)->find_host)
            return false;
    return !gate->config.file;
}

static void list_tool(struct mcp_request *r, json_t *listed, const struct tool *tool, struct lookup *made)
{
    put_text(listed, "name", tool->name);
    put_text(listed, "description", tool->summary);
    put(listed, "inputSchema", tool_schema(&r->arena, tool, &r->link.gate->config, made));
    if (knows_only_this_machine(r->link.gate))
        json_object_del(get(get(listed, "inputSchema"), "properties"), "host");
    if (r->revision >= REVISION_2025_03)
        put_annotations(listed, tool);
}

json_t *mcp_list_tools(struct mcp_request *r)
{
    const struct gate *gate = r->link.gate;
    enum role role = r->link.caller->role;
    json_t *result = new_object(&r->arena), *tools = put_array(result, "tools");
    struct words everyday = r->link.compact ? compact_everyday(&r->arena, gate, role) : (struct words){0};
    struct lookup made = {0};

    EACH (entry, &gate->tools)
        if (r->link.compact ? words_have(&everyday, entry->tool->name) : gate_offers(gate, entry, role))
            list_tool(r, push_object(tools), entry->tool, &made);
    if (r->link.compact) {
        list_tool(r, push_object(tools), &compact_search, &made);
        list_tool(r, push_object(tools), &compact_call, &made);
    }
    return result;
}

static const json_t *progress_token(const struct mcp_request *r)
{
    const json_t *token = get(get(r->params, "_meta"), "progressToken");

    return json_is_string(token) || json_is_integer(token) ? token : NULL;
}

/* The protocol wants a number that always rises. A percentage does not, so it goes in the message. */
static void send_progress(void *request, int percent, const char *message)
{
    SCOPED(arena_done) struct arena scratch = {0};
    struct mcp_request *r = request;

    if ((r->progress_count && clock_steady_ms() - r->progress_sent_ms < 500) || mcp_should_stop(r))
        return;
    json_t *notification = mcp_message(&scratch, "notifications/progress"),
           *params = put_object(notification, "params");
    r->progress_sent_ms = clock_steady_ms();
    put(params, "progressToken", progress_token(r));
    put_int(params, "progress", ++r->progress_count);
    if (r->revision >= REVISION_2025_03)
        put_text(params, "message",
                 percent < 0 ? message : arena_printf(&scratch, "%s (%d%%)", message, percent));
    r->link.send(r->link.context, notification);
}

static json_t *envelope_for(struct mcp_request *r, const struct caller *caller, struct named_call call)
{
    struct work w = {&r->arena};

    if (r->link.compact && !compact_unwrap(&w, &call))
        return envelope_of_failure(&r->arena, &w.failure);
    if (r->link.compact && text_is(call.tool, compact_search.name))
        return compact_find(&r->arena, r->link.gate, caller->role, call.arguments);
    return gate_call(&r->arena, r->link.gate, caller, call.tool, call.arguments);
}

json_t *mcp_call_tool(struct mcp_request *r)
{
    struct caller caller = *r->link.caller;
    const char *name = get_text(r->params, "name");

    if (!name)
        return mcp_error(&r->arena, r->id, RPC_INVALID_PARAMS, "tools/call needs params.name.");
    caller.context = r;
    caller.should_stop = mcp_should_stop;
    caller.progress = progress_token(r) ? send_progress : NULL;
    caller.ask = r->session->may_elicit && r->client_elicits ? mcp_ask : NULL;
    json_t *envelope = envelope_for(r, &caller, (struct named_call){name, get(r->params, "arguments")});
    bool is_wrapped = r->link.compact && text_is(name, compact_call.name);
    if (!is_wrapped && text_is(get_text(envelope, "rule"), "unknown_tool")) {
        json_t *response = mcp_error(&r->arena, r->id, RPC_INVALID_PARAMS, "%s %s", get_text(envelope, "error"),
                                     get_text(envelope, "hint"));

        put(get(response, "error"), "data", envelope);
        return response;
    }
    if (r->input_required && envelope_error(envelope) == ERR_APPROVAL_REQUIRED)
        return r->input_required;
    json_t *result = new_object(&r->arena), *block = push_object(put_array(result, "content"));
    put_text(block, "type", "text");
    put_text(block, "text", json_compact(&r->arena, envelope));
    if (r->revision >= REVISION_2025_06)
        put(result, "structuredContent", envelope);
    if (envelope_error(envelope))
        put_bool(result, "isError", true);
    return result;
}
