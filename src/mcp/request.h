/* One request, as the files of the MCP front share it. */
#pragma once

#include "mcp/server.h"

#define META "io.modelcontextprotocol/"

struct mcp_request {
    struct arena arena;
    struct mcp_session *session;
    struct mcp_link link;
    const json_t *message, *params;
    const char *not_json;
    enum revision revision;
    bool client_elicits;

    int64_t progress_count, progress_sent_ms;
    json_t *input_required; /* a question for a client of the stateless revision */

    /* Shared, under the session's mutex. */
    struct mcp_request *next;
    const json_t *id;
    bool cancelled;
    int64_t question_id;
    json_t *answer;
};

/* A method gives its result, or a whole error response from mcp_error(). */
typedef json_t *mcp_method(struct mcp_request *r);

mcp_method mcp_list_tools, mcp_call_tool, mcp_list_prompts, mcp_get_prompt, mcp_complete;

json_t *mcp_message(struct arena *a, const char *method);
json_t *mcp_unsupported_version(struct arena *a, const json_t *id, const json_t *requested);
/* An error response unless `meta` is fit for the stateless revision. */
json_t *mcp_check_meta(struct arena *a, const json_t *id, const json_t *meta);
bool mcp_should_stop(void *request);
struct answer mcp_ask(void *request, struct arena *a, const struct question *question);
