/* network_probe. What is down is a finding, and the call fails only when it could not look. */
#include "base/clock.h"
#include "base/formats/url.h"
#include "host/ports.h"
#include "host/probe/certificate.h"
#include "host/probe/verdict.h"
#include "toolsets/linux/linux.h"
#include "toolsets/linux/network/probe_http.h"
#include "transport/shell/identity.h"

#define CONNECT_MS 5000
#define REPLY_MS 10000
#define LOOKUP_MS 20000
#define ADDRESSES_TRIED 3

struct probe_args {
    const struct host *host;
    const char *target, *method;
    struct probe_request request;
    struct probe_judge judge;
    struct probe_verdict verdict;
    const char *address; /* the one that answered, or else the first */
    const char *seen, *problem;
};

static bool probe_resolve(struct call *c, void *args)
{
    struct probe_args *a = args;

    a->judge = (struct probe_judge){c, a->host};
    if (!probe_parse(c->w, a->target, 0, &a->request))
        return false;
    plan_describe(c, "Probe %s from %s.", probe_label(c->arena, &a->request), a->host->name);
    plan_no_undo(c, "A request cannot be taken back.");
    return probe_judge(&a->judge, &a->request, &a->verdict);
}

/* To run out of time is an answer here, with the status -1. */
static bool try_on_host(struct call *c, const struct probe_args *a, const struct command *command,
                        struct output *ret)
{
    *ret = (struct output){-1, bytes_of(""), bytes_of("")};
    if (host_run(c->w, a->host, command, ret))
        return ret->status != 127 || host_fail(c->w, a->host, command->name, ret);
    return c->w->failure.code == ERR_TIMEOUT && work_clear_error(c->w);
}

/* A configured host may go by a name that only the config or ssh knows. */
static bool name_to_look_up(struct call *c, const struct probe_args *a, const char **ret)
{
    struct endpoint ssh;

    *ret = a->request.name;
    if (!a->verdict.peer || a->verdict.addresses.count || a->request.kind == PROBE_DNS)
        return true;
    if (!endpoint_of(c->w, a->verdict.peer, &ssh))
        return false;
    *ret = probe_name(c->arena, ssh.names.items[0]);
    return true;
}

static bool look_up(struct call *c, struct probe_args *a, const char *name)
{
    bool reverse = url_host_is_address(name);
    struct words found = {0};
    struct output said;

    if (!try_on_host(c, a,
                     &(struct command){WORDS("getent", reverse ? "hosts" : "ahosts", name),
                                       .timeout_ms = LOOKUP_MS, .name = "getent"},
                     &said))
        return false;
    struct words lines = text_split(c->arena, said.out.data, "\n");
    EACH (line, &lines) {
        struct words f = text_split(c->arena, *line, " \t");

        if (f.count > reverse)
            words_add_once(c->arena, &found,
                           probe_name(c->arena, arena_strndup(c->arena, f.items[reverse],
                                                              strcspn(f.items[reverse], "%"))));
    }
    if (found.count)
        a->seen = arena_printf(c->arena, "resolves to %s", words_join(c->arena, &found, ", "));
    else
        a->problem = said.status < 0 ? "the resolvers do not answer" : "the name does not resolve";
    if (reverse)
        put_words(c->result, "names", &found);
    else
        a->verdict.addresses = found;
    return true;
}

static bool find_addresses(struct call *c, struct probe_args *a)
{
    bool only_dns = a->request.kind == PROBE_DNS;
    const char *name;

    if (!name_to_look_up(c, a, &name))
        return false;
    if (url_host_is_address(name))
        a->verdict.addresses = words_of(c->arena, WORDS(name));
    if ((only_dns || !a->verdict.addresses.count) && !look_up(c, a, name))
        return false;
    if (!only_dns && !probe_admit_addresses(c, name, &a->verdict.addresses))
        return false;
    if (!url_host_is_address(a->request.name) && (only_dns || !name_is_loopback(name)))
        put_words(c->result, "addresses", &a->verdict.addresses);
    if ((only_dns || a->problem) && !probe_look_around(&a->judge))
        return false;
    if (surroundings_addresses(c->arena, &a->judge.around, name).count)
        put_bool(c->result, "in_etc_hosts", true);
    if (only_dns || a->problem)
        put_words(c->result, "resolvers", &a->judge.around.resolvers);
    a->address = a->verdict.addresses.count ? a->verdict.addresses.items[0] : NULL;
    return true;
}

static bool find_route(struct call *c, struct probe_args *a)
{
    struct output said;

    if (!try_on_host(c, a, &(struct command){WORDS("ip", "route", "get", a->address), .name = "ip"}, &said))
        return false;
    const char *route = arena_strndup(c->arena, said.out.data, strcspn(said.out.data, "\n"));
    if (said.status == 0)
        put_text(c->result, "route", text_trim(c->arena, route));
    else
        a->problem = arena_printf(c->arena, "no route (%s)", text_last_line(c->arena, said.err.data));
    a->seen = "has a route";
    return true;
}

static bool ping(struct call *c, struct probe_args *a)
{
    struct output said;

    if (!try_on_host(
            c, a, &(struct command){WORDS(a->address), probe_ping_sh, .timeout_ms = REPLY_MS, .name = "ping"},
            &said))
        return false;
    const char *counts = strstr(said.out.data, "transmitted, "), *times = strstr(said.out.data, "min/avg/max"),
               *values = times ? strstr(times, "= ") : NULL, *average = values ? strchr(values, '/') : NULL;
    if (!counts && !strstr(said.err.data, "nreachable"))
        return host_fail(c->w, a->host, "ping", &said);
    int64_t received = counts ? text_int(counts + strlen("transmitted, ")) : 0;
    put_int(c->result, "replies", received);
    if (average)
        put_real(c->result, "round_trip_ms", strtod(average + 1, NULL));
    a->seen = arena_printf(c->arena, "answers %" PRId64 " of 2 pings", received);
    a->problem = received ? NULL : "no reply to 2 pings";
    return true;
}

/* Who listens on that port of the host itself tells a stopped server from a wrong address or a firewall. */
static void explain_closed_port(struct call *c, struct probe_args *a)
{
    struct survey *s = survey_new(c->w, a->host);
    struct words holders = {0};

    sockets_want(s);
    if (!survey_take(s, 0) || !survey_file(s, "/proc/net/tcp")) {
        work_clear_error(c->w);
        return;
    }
    struct sockets all = sockets_seen(c->arena, s);
    EACH (socket, &all)
        if (socket->port == a->request.port && text_is(socket->protocol, "tcp") &&
            text_is(socket->state, "listening"))
            words_addf(c->arena, &holders, "%s listens on %s", socket->process ? socket->process : "a process",
                       socket->address);
    a->problem =
        arena_printf(c->arena, "%s; %s", a->problem,
                     holders.count ? words_join(c->arena, &holders, ", ") : "nothing listens on that port");
}

static struct command exchange(struct call *c, const struct probe_args *a)
{
    return (struct command){.input = http_request_text(c->arena, &a->request, a->method ? a->method : "GET"),
                            .timeout_ms = REPLY_MS,
                            .limit = 256 * KIB};
}

/* Plain HTTP is sent on the same connection, and `ret` then holds the answer. */
static bool connect_to_port(struct call *c, struct probe_args *a, struct output *ret)
{
    bool talks = a->request.kind == PROBE_HTTP && !a->request.tls;
    struct command command = talks ? exchange(c, a) : (struct command){.timeout_ms = CONNECT_MS};
    const char *port = arena_printf(c->arena, "%d", a->request.port), *problem = NULL;

    command.script = probe_connect_sh;
    command.name = "bash or nc";
    for (size_t i = 0; i < MIN(a->verdict.addresses.count, ADDRESSES_TRIED); i++) {
        const char *const argv[] = {a->verdict.addresses.items[i], port, talks ? "talk" : "", NULL};
        struct command one = command;

        one.argv = argv;
        if (!try_on_host(c, a, &one, ret))
            return false;
        if (text_starts(ret->out.data, "open\n")) {
            ret->out = (struct bytes){ret->out.data + strlen("open\n"), ret->out.length - strlen("open\n")};
            a->address = argv[0];
            a->seen = "is open";
            put_bool(c->result, "port_open", true);
            return true;
        }
        const char *said = text_last_line(c->arena, ret->err.data), *cause = strrchr(said, ':');
        if (!problem)
            problem = ret->status < 0 ? "no answer to the connection, as when a firewall drops it"
                      : cause         ? text_lower(c->arena, text_trim(c->arena, cause + 1))
                                      : "the connection failed";
    }
    put_bool(c->result, "port_open", false);
    a->problem = problem;
    if (a->verdict.is_own)
        explain_closed_port(c, a);
    else if (!find_route(c, a))
        work_clear_error(c->w);
    return true;
}

static const char *address_and_port(struct call *c, const struct probe_args *a)
{
    return probe_label(c->arena, &(struct probe_request){PROBE_TCP, a->address, a->request.port});
}

static bool shake_hands(struct call *c, struct probe_args *a)
{
    struct arena *arena = c->arena;
    const char *name = a->request.name;
    struct output said;

    if (!try_on_host(
            c, a,
            &(struct command){WORDS(address_and_port(c, a),
                                    url_host_is_address(name) ? "-verify_ip" : "-verify_hostname", name),
                              probe_tls_sh, .timeout_ms = REPLY_MS, .name = "openssl"},
            &said))
        return false;
    const char *text = said.out.data, *verify = text_value(arena, text, "verify", '='),
               *error = text_value(arena, text, "error", '=');
    int64_t end = certificate_end(arena, text), days = certificate_days_left(end);
    if (!end) {
        a->problem = arena_printf(arena, "no TLS handshake (%s)", error ? error : "no answer");
        return true;
    }
    json_t *certificate = put_object(c->result, "certificate");
    put_bool(certificate, "trusted", text_is(verify, "0 (ok)"));
    for (const char *const *key = WORDS("subject", "issuer", "names"); *key; key++)
        if (text_value(arena, text, *key, '='))
            put_printf(certificate, *key, "%.300s", text_value(arena, text, *key, '='));
    put_text(certificate, "expires", clock_iso_seconds(arena, end));
    put_int(certificate, "days_left", days);
    a->seen = arena_printf(arena, "has a trusted certificate with %" PRId64 " days left", days);
    if (days < 0)
        a->problem = "its certificate has expired";
    else if (!get_bool(certificate, "trusted"))
        a->problem = arena_printf(arena, "the host does not trust its certificate%s",
                                  verify ? verify + strspn(verify, DIGITS) : "");
    return true;
}

static bool ask_over_tls(struct call *c, struct probe_args *a, struct output *ret)
{
    struct command command = exchange(c, a);
    struct words argv =
        words_of(c->arena, WORDS("openssl", "s_client", "-quiet", "-connect", address_and_port(c, a)));
    bool by_address = url_host_is_address(a->request.name);

    if (!by_address)
        words_add_all(c->arena, &argv, WORDS("-servername", a->request.name));
    if (!a->problem)
        words_add_all(
            c->arena, &argv,
            WORDS("-verify_return_error", by_address ? "-verify_ip" : "-verify_hostname", a->request.name));
    command.argv = words_argv(c->arena, &argv);
    command.name = "openssl";
    return try_on_host(c, a, &command, ret);
}

static void take_answer(struct call *c, struct probe_args *a, const struct output *said)
{
    const char *problem = NULL;

    if (http_answer_put(c->arena, c->result, said->out, said->status >= 0 && !said->truncated)) {
        a->seen = arena_printf(c->arena, "answers HTTP %" PRId64, get_int(c->result, "status"));
        problem = get_int(c->result, "status") >= 400 ? arena_printf(c->arena, "it %s", a->seen) : NULL;
    } else {
        problem = said->out.length   ? "its answer is not HTTP"
                  : said->status < 0 ? "it takes the connection, but gives no answer in 10 s"
                                     : "it closed the connection without an answer";
    }
    if (problem)
        a->problem = a->problem ? arena_printf(c->arena, "%s, and %s", a->problem, problem) : problem;
}

static bool probe_port(struct call *c, struct probe_args *a)
{
    const struct probe_request *r = &a->request;
    struct output said = {0};

    if (!connect_to_port(c, a, &said))
        return false;
    if (a->problem)
        return true;
    if (r->tls && !shake_hands(c, a))
        return false;
    if (r->kind != PROBE_HTTP || (r->tls && !get(c->result, "certificate")))
        return true;
    if (a->problem && (r->login || strchr(r->path, '?'))) {
        note(c, "The request was not sent, since its query or login may be a secret.");
        return true;
    }
    if (r->tls && !ask_over_tls(c, a, &said))
        return false;
    take_answer(c, a, &said);
    return true;
}

static bool probe_address(struct call *c, struct probe_args *a)
{
    enum probe_kind kind = a->request.kind;

    if (a->request.port)
        return probe_port(c, a);
    if (kind == PROBE_ROUTE)
        return find_route(c, a);
    if (kind == PROBE_REACH && !find_route(c, a))
        note(c, "The route is not known. %s", work_clear_error(c->w));
    return kind == PROBE_DNS || a->problem || ping(c, a);
}

static bool probe_run(struct call *c, void *args)
{
    struct probe_args *a = args;
    const char *label = probe_label(c->arena, &a->request);

    if (!find_addresses(c, a) || (!a->problem && !probe_address(c, a)))
        return false;
    put_bool(c->result, "ok", !a->problem);
    put_text(c->result, "problem", a->problem);
    if (a->problem)
        say(c, "%s from %s: %s.", label, a->host->name, a->problem);
    else
        say(c, "From %s, %s %s.", a->host->name, label, a->seen);
    return true;
}

const struct tool tool_network_probe = {
    .name = "network_probe",
    .summary = "Try HTTP, a port, TLS, DNS, ping or the route from a host. Unknown places and paths ask.",
    .example = "{\"host\":\"local\",\"target\":\"http://localhost:8080/health\"}",
    .tier = TIER_GREEN,
    PARAMS(struct probe_args, {HOST_FIELD(struct probe_args)},
           {FIELD(struct probe_args, target), .aliases = WORDS("url"), .required = true, .max_bytes = 2000,
            .help = "URL, NAME:PORT, or tls:, dns:, ping:, route: and NAME."},
           {FIELD(struct probe_args, method), .choices = WORDS("GET", "HEAD"), .help = "Default: GET."}),
    .resolve = probe_resolve,
    .run = probe_run,
    .fields = WORDS("ok", "problem", "status", "body", "headers", "certificate", "addresses", "names",
                    "port_open", "replies", "route"),
};
