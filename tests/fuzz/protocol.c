/* What a client sends: MCP messages, HTTP requests, JWTs, command lines, and the arguments of every tool. */
#include "world.h"

#include "base/clock.h"
#include "base/formats/utf8.h"
#include "base/system/library.h"
#include "cli/command.h"
#include "gate/steps.h"
#include "http/exchange.h"
#include "http/oauth.h"
#include "mcp/headers.h"
#include "mcp/server.h"
#include "store/tokens.h"

#include <cjose/cjose.h>

static const struct caller model = {"fuzz", ROLE_ADMIN, "llm", "stdio"};

static void check_message(void *context, const json_t *message)
{
    must_be_json(context, message);
    EACH_ITEM (one, message)
        check_message(context, one);
    MUST(json_is_array(message) || text_is(get_text(message, "jsonrpc"), "2.0"));
    MUST(!(get(message, "result") && get(message, "error")));
}

static void check_headers(struct arena *a, const json_t *message)
{
    struct mcp_headers made = mcp_headers_for(a, message);

    MUST(!strpbrk(arena_printf(a, "%s%s%s", made.version ? made.version : "", made.method ? made.method : "",
                               made.name ? made.name : ""),
                  "\r\n"));
    mcp_headers_check(a, &made, message);
}

static void take_messages(struct work *w, struct bytes input)
{
    struct mcp_link link = {check_message, w->arena, NULL, world_gate(), &model};
    struct mcp_session session;

    world_begin(w->arena, bytes_of(""));
    world_borrow_state(w);
    mcp_session_init(&session);
    while (input.length) {
        struct mcp_request *request = mcp_accept(&session, bytes_of(fuzz_cut(w->arena, &input, "\n")), link);
        const json_t *message = mcp_request_message(request), *response = mcp_serve(request);

        check_headers(w->arena, message);
        if (response)
            check_message(w->arena, response);
        if (get(response, "result"))
            MUST(json_equal(get(response, "id"), get(message, "id")));
        world_trace("response", json_compact(w->arena, response ? response : json_null()));
        mcp_release(request);
    }
}

/* Normalised arguments are stored with a plan and read again, so they must read as themselves. */
static void check_arguments(struct arena *a, const char *tool, const json_t *arguments)
{
    struct call_state *p = call_new(a, world_gate(), &model, tool, arguments);

    if (!pipeline_admit(p)) {
        must_explain(&p->work);
        must_be_json(a, record_arguments(p));
        return;
    }
    json_t *stored = keep(a, json_copy(p->arguments));
    put_text(stored, "reason", p->options.reason);
    struct call_state *again = call_new(a, world_gate(), &model, tool, stored);
    MUST(pipeline_admit(again) && json_equal(p->arguments, again->arguments));
    if (!pipeline_resolve(p) || !pipeline_plan(p))
        must_explain(&p->work);
}

/* "N M JSON": the example of the Nth tool, with this value for its Mth parameter. Without a number, each one.
 */
static void take_arguments(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    const struct gate *gate = world_gate();
    const char *which = fuzz_cut(a, &input, " ");
    size_t place = (size_t)text_int(fuzz_cut(a, &input, " "));
    const json_t *value = json_parse(a, input, NULL);

    world_begin(a, bytes_of(""));
    world_borrow_state(w);
    for (size_t i = 0; i < gate->tools.count; i++) {
        const struct tool *tool = gate->tools.items[i].tool;
        size_t count = 0;

        if (*which && i != (size_t)text_int(which) % gate->tools.count)
            continue;
        json_t *arguments = json_revive(a, tool->example ? tool->example : "{}");
        while (tool->params && tool->params[count].name)
            count++;
        if (get(arguments, "host"))
            put_text(arguments, "host", "box");
        if (count)
            put(arguments, tool->params[place % count].name, value ? value : keep(a, json_text(input.data)));
        check_arguments(a, tool->name, arguments);
    }
}

/* libmicrohttpd has parted the request into these by the time that we see it. */
static struct {
    struct arena *arena;
    json_t *headers;
    union MHD_ConnectionInfo connection;
    unsigned status;
} wire;

static const char *lookup(struct MHD_Connection *link, enum MHD_ValueKind kind, const char *name)
{
    (void)link, (void)kind;
    return get_text(wire.headers, name);
}

static const union MHD_ConnectionInfo *inform(struct MHD_Connection *link, enum MHD_ConnectionInfoType type,
                                              ...)
{
    (void)link, (void)type;
    return &wire.connection;
}

static struct MHD_Response *response_of(size_t length, void *data, enum MHD_ResponseMemoryMode mode)
{
    (void)mode;
    world_trace("body", arena_strndup(wire.arena, data, length));
    return (struct MHD_Response *)&wire;
}

static enum MHD_Result check_header(struct MHD_Response *response, const char *name, const char *value)
{
    (void)response;
    MUST(!strpbrk(name, "\r\n") && !strpbrk(value, "\r\n"));
    return MHD_YES;
}

static enum MHD_Result note_status(struct MHD_Connection *link, unsigned status, struct MHD_Response *response)
{
    (void)link, (void)response;
    wire.status = status;
    return MHD_YES;
}

static void forget_response(struct MHD_Response *response)
{
    (void)response;
}

/* On this thread, which holds the state. */
WRAP(respond_events);
void __wrap_respond_events(struct exchange *x, void (*produce)(void *context), void *context)
{
    produce(context);
    respond(x, 200, "text/event-stream", bytes_of(""));
}

WRAP(stream_send);
void __wrap_stream_send(struct exchange *x, const json_t *message)
{
    if (message)
        must_be_json(&x->arena, message);
}

/* The word MODEL or PERSON after "Bearer" stands for a valid token. True when it has one. */
static bool read_headers(struct work *w, struct bytes lines)
{
    wire.headers = new_object(w->arena);
    while (lines.length) {
        struct bytes line = bytes_of(fuzz_cut(w->arena, &lines, "\n"));
        const char *name = fuzz_cut(w->arena, &line, ":");

        put_text(wire.headers, name, line.data);
    }
    const char *holder = text_after(get_text(wire.headers, "Authorization"), " Bearer ");
    if (!text_in(holder, WORDS("MODEL", "PERSON")))
        return false;
    put_printf(wire.headers, "Authorization", "Bearer %s",
               tokens_add(w, world_gate()->store, &(struct token){"holder", "admin", *holder == 'P'}));
    return true;
}

static void take_request(struct work *w, struct bytes input)
{
    static struct arena lasting;
    static struct metrics *metrics;
    struct arena *a = wire.arena = w->arena;
    const char *method = fuzz_cut(a, &input, " "), *path = fuzz_cut(a, &input, "\n");
    struct url url = {false, "127.0.0.1", 8080, ""};
    struct generation generation = {{0},
                                    1,
                                    world_gate(),
                                    url,
                                    "http://127.0.0.1:8080",
                                    .body_bytes = 2000,
                                    .connections_per_principal = 9,
                                    .requests_per_minute = 9};
    struct server server = {&(struct http_options){0},         url,
                            .connections = connections_new(a), .rates = rates_new(a),
                            .sessions = sessions_new(a),       .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .generation = &generation};
    void *exchange = NULL;

    server.metrics = metrics = metrics ? metrics : metrics_new(&(struct work){&lasting}, world_gate());
    mhd = (struct libmicrohttpd){.lookup_connection_value = lookup,
                                 .get_connection_info = inform,
                                 .create_response_from_buffer = response_of,
                                 .add_response_header = check_header,
                                 .queue_response = note_status,
                                 .destroy_response = forget_response};
    world_begin(a, bytes_of(""));
    world_borrow_state(w);
    bool has_token = read_headers(w, bytes_of(fuzz_cut(a, &input, "\n\n")));
    wire.connection.socket_context = connection_add(server.connections, -1, 9, 1000);
    wire.status = 0;
    for (int turn = 0; turn < 3 && !wire.status; turn++)
        exchange_go_on(&server, NULL, path, method, "HTTP/1.1", input.data,
                       &(size_t){turn == 1 ? input.length : 0}, &exchange);
    MUST(wire.status >= 200 && wire.status < 500);
    MUST(has_token || wire.status >= 400 || !text_matches_any(path, WORDS("/mcp", "/api/*", "/metrics")));
    exchange_end(&server, NULL, &exchange, MHD_REQUEST_TERMINATED_COMPLETED_OK);
    connection_remove(server.connections, wire.connection.socket_context);
}

/* One word a line. A flag that names a file gets one of ours, and never standard input. */
static struct words words_typed(struct arena *a, struct bytes input)
{
    struct words words = bytes_split(a, bytes_of(input.data), '\n');

    EACH (word, &words) {
        const char *flag = arena_strndup(a, *word, strcspn(*word, "="));

        if (text_matches(flag, "--*file"))
            *word = arena_printf(a, "%s=%s", flag, fuzz_file(a, "value", bytes_of("from a file\n")));
    }
    return words;
}

/* Spelt out as --flag=value, what was understood reads the same again. */
static void check_flags(struct cli *cli, const struct grammar *grammar, const json_t *flags)
{
    struct arena *a = cli->arena;
    struct words spelt = {0};
    json_t *known = new_object(a);

    EACH (flag, &grammar->flags) {
        const json_t *value = get(flags, (*flag)->name);
        const char *text = json_is_boolean(value) ? json_compact(a, value) : json_string_value(value);

        MUST(grammar->open || value || !(*flag)->required);
        if (!text)
            continue;
        MUST(grammar->open || !(*flag)->choices || text_in(text, (*flag)->choices));
        put(known, (*flag)->name, value);
        words_add(a, &spelt, arena_printf(a, "%s=%s", flag_spelling(a, *flag), text));
    }
    MUST(json_equal(known, flags_parse(cli, grammar, words_argv(a, &spelt))));
}

static void take_command_line(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    struct cli cli = {w, a, fuzz_toolsets, gate_catalogue(a, fuzz_toolsets)};
    struct words typed = words_typed(a, input);
    const char *const *words = words_argv(a, &typed);
    size_t used = 1;
    const struct tool *tool = cli_find_tool(&cli, words, &used);
    const struct subcommand *subcommand = cli_find_subcommand(*words);

    if (!tool && !subcommand)
        return;
    struct grammar grammar = tool ? grammar_of_tool(a, tool) : grammar_of_subcommand(&cli, subcommand);
    const json_t *flags = flags_parse(&cli, &grammar, words + used);
    MUST(!cli.yes || text_in("--yes", words) || text_in("-y", words));
    if (!flags) {
        must_explain(w);
        return;
    }
    world_trace(grammar.name, json_compact(a, flags));
    must_be_json(a, flags);
    check_flags(&cli, &grammar, flags);
}

#define SIGNER_FUNCTIONS(X) X(jwk_create_EC_random) X(jwk_to_json) X(jws_sign) X(jws_export) X(jws_release)
#define POINTER(name) __typeof__(cjose_##name) *name;
#define SYMBOL(name) {"cjose_" #name, &issuer.name},

static struct {
    SIGNER_FUNCTIONS(POINTER)
    cjose_jwk_t *key;
    char *public_key;
} issuer;

static struct library signer = {"libcjose.so.0", "libcjose0",
                                (const struct symbol[]){SIGNER_FUNCTIONS(SYMBOL){0}}};

/* NULL unless the header asks for the one kind of signature that the issuer's key makes. */
static const char *signed_jwt(struct arena *a, const char *head, const char *claims)
{
    json_t *fields = json_parse(a, bytes_of(head), NULL);
    const char *jwt = NULL;

    if (!text_is(get_text(fields, "alg"), "ES256") || !*claims)
        return NULL;
    cjose_jws_t *jws = issuer.jws_sign(issuer.key, fields, (const uint8_t *)claims, strlen(claims), NULL);
    MUST(jws && issuer.jws_export(jws, &jwt, NULL));
    jwt = arena_strdup(a, jwt);
    issuer.jws_release(jws);
    return jwt;
}

static void check_admitted(struct arena *a, const struct token *token, const json_t *claims)
{
    MUST(text_is(get_text(claims, "iss"), "http://127.0.0.1/realm"));
    MUST(strstr(json_compact(a, get(claims, "aud")), "\"https://gate/mcp\""));
    MUST(json_number_value(get(claims, "exp")) * 1000 > (double)clock_now_ms() - 60000);
    MUST(json_number_value(get(claims, "nbf")) * 1000 < (double)clock_now_ms() + 60000);
    MUST(strstr(json_compact(a, get(claims, "scope")), arena_printf(a, "opsgate:%s", token->role)));
    MUST(text_is(text_after(token->name, "oauth:"), get_text(claims, "sub")) && !utf8_has_hidden(token->name));
    MUST(!token->approver);
}

/*
 * A line with a JWT's header, which is signed here, or else with the token as it is; a line of claims; and the
 * issuer's replies as a world. In those, KEY stands for the members of its public key.
 */
static void take_jwt(struct work *w, struct bytes input)
{
    struct arena *a = w->arena;
    const char *head = fuzz_cut(a, &input, "\n"), *claims = fuzz_cut(a, &input, "\n");
    const char *before_key = fuzz_cut(a, &input, "KEY");
    struct oauth *oauth =
        oauth_new(w, json_revive(a, "{\"issuer\":\"http://127.0.0.1/realm\"}"), "https://gate");
    struct token token;

    MUST(oauth && library_load(w, &signer));
    if (!issuer.key) {
        issuer.key = issuer.jwk_create_EC_random(CJOSE_JWK_EC_P_256, NULL);
        issuer.public_key = issuer.jwk_to_json(issuer.key, false, NULL);
    }
    world_begin(a, bytes_of(arena_printf(a, "%s%.*s%s", before_key, (int)strlen(issuer.public_key) - 2,
                                         issuer.public_key + 1, input.data)));
    const char *jwt = signed_jwt(a, head, claims);
    if (!oauth_verify(w, oauth, jwt ? jwt : head, &token)) {
        must_explain(w);
        world_trace("refused", w->failure.message);
        return;
    }
    world_trace("admitted", token.name);
    MUST(jwt);
    check_admitted(a, &token, json_parse(a, bytes_of(claims), NULL));
    /* The same claims with a blank after them, under the first signature. */
    const char *other = signed_jwt(a, head, arena_printf(a, "%s ", claims));
    const char *forged =
        arena_printf(a, "%.*s%s", (int)(strrchr(other, '.') - other), other, strrchr(jwt, '.'));
    MUST(!oauth_verify(w, oauth, forged, &token));
}

const struct parser protocol_parsers[] = {{'m', take_messages},     {'a', take_arguments}, {'h', take_request},
                                          {'c', take_command_line}, {'j', take_jwt},       {0}};
