#include "base/formats/utf8.h"
#include "gate/tool/inventory.h"
#include "mcp/request.h"

#define EACH_PROMPT(prompt, gate) \
    for (const struct toolset *const *toolset = (gate)->toolsets; *toolset; toolset++) \
        for (const struct prompt *prompt = (*toolset)->prompts; prompt && prompt->name; prompt++)

json_t *mcp_list_prompts(struct mcp_request *r)
{
    json_t *result = new_object(&r->arena), *prompts = put_array(result, "prompts");

    EACH_PROMPT (prompt, r->link.gate) {
        json_t *listed = push_object(prompts);

        put_text(listed, "name", prompt->name);
        put_text(listed, "description", prompt->summary);
        for (const struct param *param = prompt->params; param && param->name; param++) {
            json_t *argument = push_object(put_array(listed, "arguments"));

            put_text(argument, "name", param->name);
            put_text(argument, "description", param->help);
            put_bool(argument, "required", param->required);
        }
    }
    return result;
}

static json_t *fill_in(struct mcp_request *r, const struct prompt *prompt)
{
    struct arena *a = &r->arena;
    json_t *values = new_object(a), *result = new_object(a);
    struct buf text = {a};

    for (const struct param *param = prompt->params; param && param->name; param++) {
        const char *value = get_text(get(r->params, "arguments"), param->name);

        value = value && *value ? value : param->preset;
        if (!value || strlen(value) > 500 || utf8_has_hidden(value))
            return mcp_error(a, r->id, RPC_INVALID_PARAMS,
                             "The prompt %s needs %s: one line of at most 500 bytes.", prompt->name,
                             param->name);
        put_text(values, param->name, value);
    }
    for (const char *at = prompt->text; *at; at++)
        if (*at == '{') {
            buf_add(&text, get_text(values, arena_strndup(a, at + 1, strcspn(at + 1, "}"))));
            at += strcspn(at, "}");
        } else {
            buf_char(&text, *at);
        }
    json_t *message = push_object(put_array(result, "messages"));
    put_text(result, "description", prompt->summary);
    put_text(message, "role", "user");
    put_text(put_object(message, "content"), "type", "text");
    put_text(get(message, "content"), "text", buf_text(&text));
    return result;
}

json_t *mcp_get_prompt(struct mcp_request *r)
{
    EACH_PROMPT (prompt, r->link.gate)
        if (text_is(prompt->name, get_text(r->params, "name")))
            return fill_in(r, prompt);
    return mcp_error(&r->arena, r->id, RPC_INVALID_PARAMS, "There is no such prompt. prompts/list shows them.");
}

static bool has_argument(const struct gate *gate, const char *prompt_name, const char *name)
{
    EACH_PROMPT (prompt, gate)
        for (const struct param *param = prompt->params; param && param->name; param++)
            if (text_is(prompt->name, prompt_name) && text_is(param->name, name))
                return true;
    return false;
}

json_t *mcp_complete(struct mcp_request *r)
{
    const json_t *argument = get(r->params, "argument");
    const char *typed = get_text(argument, "value");
    json_t *result = new_object(&r->arena), *completion = put_object(result, "completion"),
           *values = put_array(completion, "values");

    if (!typed)
        return mcp_error(&r->arena, r->id, RPC_INVALID_PARAMS,
                         "completion/complete needs params.argument with a name and a value.");
    /* The protocol suggests an error for an unknown prompt, and its conformance suite wants a result. */
    if (!has_argument(r->link.gate, get_text(get(r->params, "ref"), "name"), get_text(argument, "name")))
        return result;
    struct inventory all = inventory_list(&(struct work){&r->arena}, r->link.gate, INVENTORY_KNOWN);
    EACH (host, &all.hosts) {
        if (!caller_reaches(r->link.caller, host) || !text_is(get_text(argument, "name"), "host") ||
            !text_starts(host->name, typed))
            continue;
        if (json_array_size(values) < 100)
            push_text(values, host->name);
        else
            put_bool(completion, "hasMore", true);
    }
    return result;
}
