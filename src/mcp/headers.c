#include "mcp/headers.h"

#include "base/digest.h"
#include "mcp/request.h"

#define WRAP_START "=?base64?"
#define WRAP_END "?="

static const json_t *meta_of(const json_t *message)
{
    return get(get(message, "params"), "_meta");
}

static struct mcp_headers said_in(const json_t *message)
{
    const char *method = get_text(message, "method");
    const char *key = text_in(method, WORDS("tools/call", "prompts/get")) ? "name"
                      : text_is(method, "resources/read")                 ? "uri"
                                                                          : NULL;

    return (struct mcp_headers){get_text(meta_of(message), META "protocolVersion"), method,
                                key ? get_text(get(message, "params"), key) : NULL};
}

static const char *wrapped(struct arena *a, const char *text)
{
    return arena_printf(a, WRAP_START "%s" WRAP_END, base64_of(a, bytes_of(text)));
}

static const char *for_header(struct arena *a, const char *text)
{
    return !text || (*text && text_made_of(text, "._-/:")) ? text : wrapped(a, text);
}

struct mcp_headers mcp_headers_for(struct arena *a, const json_t *message)
{
    struct mcp_headers said = said_in(message);

    return (struct mcp_headers){for_header(a, said.version), for_header(a, said.method),
                                for_header(a, said.name)};
}

bool mcp_is_modern(const struct mcp_headers *given, const json_t *message)
{
    return mcp_revision_named(given->version) == REVISION_2026_07 ||
           get(meta_of(message), META "protocolVersion") ||
           text_is(get_text(message, "method"), "server/discover");
}

static const char *mismatch(struct arena *a, const struct mcp_headers *given, const struct mcp_headers *said)
{
    if (!given->version || (said->version && !text_is(given->version, said->version)))
        return "MCP-Protocol-Version";
    if (!text_is(given->method, said->method))
        return "Mcp-Method";
    if (!said->name)
        return NULL;
    return text_is(given->name, text_starts(given->name, WRAP_START) ? wrapped(a, said->name) : said->name)
               ? NULL
               : "Mcp-Name";
}

json_t *mcp_headers_check(struct arena *a, const struct mcp_headers *given, const json_t *message)
{
    struct mcp_headers said = said_in(message);
    const json_t *id = mcp_id_of(message);

    if (!mcp_is_modern(given, message))
        return given->version && !mcp_revision_named(given->version) && !text_is(said.method, "initialize")
                   ? mcp_unsupported_version(a, id, keep(a, json_text(given->version)))
                   : NULL;
    if (json_is_array(message))
        return mcp_error(a, NULL, RPC_INVALID_REQUEST,
                         "Only 2025-03-26 has batches. Send one message a request.");
    if (!id || !said.method)
        return NULL;
    const char *wrong = mismatch(a, given, &said);
    if (wrong)
        return mcp_error(a, id, RPC_HEADER_MISMATCH, "The header %s is missing, or is not what the body says.",
                         wrong);
    return mcp_check_meta(a, id, meta_of(message));
}
