#include "host/shell/probes.h"

#define PROBES_LIMIT 50

struct taker {
    struct arena *arena;
    struct sent_probes *all;
    struct sent_probe model;
    const char *fault;
};

static bool is_option(const struct value *value, const char *const names[])
{
    const struct option *option =
        (const struct option *)(const void *)((const char *)value->slot - offsetof(struct option, value));

    return !value->is_operand && text_in(option->name, names);
}

/* A text that the program might read otherwise than we do is no target. */
static void add(struct taker *t, const char *text, enum probe_kind kind, const char *port)
{
    struct work w = {t->arena};
    struct sent_probe one = t->model;
    const char *place =
        !port ? text : arena_printf(t->arena, strchr(text, ':') ? "[%s]:%s" : "%s:%s", text, port);
    bool is_plain = kind == PROBE_HTTP ? !strchr(text, '\\') : text_made_of(text, "._-:[]%");

    if (!is_plain || !probe_parse(&w, place, kind, &one.request) || one.request.kind != kind ||
        (kind != PROBE_HTTP &&
         text_matches_any(text_lower(t->arena, text), WORDS("dns:*", "ping:*", "icmp:*", "tcp:*", "tls:*"))))
        t->fault = arena_printf(t->arena, "`%.100s` is no target that a probe can have", text);
    else if (t->all->count == PROBES_LIMIT)
        t->fault = "it has more than 50 probes";
    one.request.risk = t->model.request.risk;
    if (!t->fault)
        *PUSH(t->arena, t->all) = one;
}

static void take_header(struct taker *t, const char *header)
{
    const char *line = text_lower(t->arena, header), *site = text_after(line, "host:");

    if (strpbrk(line, "\r\n")) {
        t->fault = "a header with a line break could be a second request";
    } else if (site) {
        t->model.names_a_site = true;
        /* A proxy on the host might go there. */
        if (probe_forbidden(
                probe_name(t->arena, text_trim(t->arena, arena_strndup(t->arena, site, strcspn(site, ":"))))))
            add(t, text_trim(t->arena, site), PROBE_HTTP, NULL);
    } else if (!text_matches_any(line,
                                 WORDS("accept:*", "accept-encoding:*", "accept-language:*", "user-agent:*",
                                       "content-type:*", "cache-control:*", "x-forwarded-proto:*"))) {
        t->model.request.risk = "The request has a header that may carry credentials or make the server act.";
    }
}

static void take_web(struct taker *t, const struct invocation *invocation)
{
    EACH (value, &invocation->values) {
        struct words parts = text_split(t->arena, value->text, ":");

        if (is_option(value, WORDS("-H", "--header")))
            take_header(t, value->text);
        else if (is_option(value, WORDS("-A", "--user-agent")))
            take_header(t, arena_printf(t->arena, "User-Agent: %s", value->text));
        else if (is_option(value, WORDS("--resolve")) && parts.count == 3)
            add(t, parts.items[2], PROBE_TCP, parts.items[1]);
        else if (is_option(value, WORDS("--resolve")))
            t->fault = "`--resolve` is listed only as NAME:PORT:ADDRESS, with one IPv4 address";
    }
    EACH (value, &invocation->values)
        if (value->is_operand)
            add(t, value->text, PROBE_HTTP, NULL);
}

/* Any other word is a name to look up. */
static void take_dig(struct taker *t, const struct invocation *invocation)
{
    const struct value *port = NULL;

    EACH (value, &invocation->values)
        port = is_option(value, WORDS("-p")) ? value : port;
    if (port && !text_is(port->text, "53"))
        t->model.request.risk = "The lookup goes to another port than 53.";
    EACH (value, &invocation->values) {
        const char *word = text_lower(t->arena, value->text);

        if (!value->is_operand && !is_option(value, WORDS("-x")))
            continue;
        if (*word == '@')
            add(t, word + 1, PROBE_TCP, "53");
        else if (*word != '+' && !text_in(word, WORDS("a", "aaaa", "cname", "mx", "ns", "ptr", "soa", "srv",
                                                      "txt", "caa", "in", ".")))
            add(t, word, PROBE_DNS, NULL);
        else if (*word == '+' &&
                 !text_matches_any(word, WORDS("+short", "+no*", "+answer", "+authority", "+additional",
                                               "+stats", "+comments", "+tcp", "+search", "+dnssec", "+multi*",
                                               "+time=*", "+timeout=*", "+tries=*", "+retry=*")))
            t->fault = arena_printf(t->arena, "`%.100s` is not among the listed options of dig", value->text);
    }
}

/* A single label gets no further than the host's own search domains. */
static void take_getent(struct taker *t, const struct invocation *invocation)
{
    EACH (value, &invocation->values)
        if (value->is_operand && !text_made_of(value->text, "_-"))
            add(t, value->text, PROBE_DNS, NULL);
}

const char *probes_take(struct arena *a, const struct invocation *invocation, struct sent_probes *all)
{
    struct taker t = {a, all};
    const char *name = invocation->name;
    struct words operands = {0};

    if (invocation->effects & EFFECT_ASKS)
        t.model.request.risk =
            "The probe carries credentials or data, or follows redirects to places that cannot be judged.";
    EACH (value, &invocation->values) {
        if (value->is_operand)
            words_add(a, &operands, value->text);
        /* A file of that name would take the place of the word that was judged. */
        if (value->word)
            value->word->glob = NULL;
        t.model.names_a_site |= is_option(value, WORDS("-servername"));
    }
    if (text_in(name, WORDS("curl", "wget"))) {
        take_web(&t, invocation);
    } else if (text_is(name, "dig")) {
        take_dig(&t, invocation);
    } else if (text_starts(name, "getent")) {
        take_getent(&t, invocation);
    } else if (text_starts(name, "openssl")) {
        EACH (value, &invocation->values)
            if (is_option(value, WORDS("-connect")))
                add(&t, value->text, PROBE_TCP, NULL);
    } else {
        bool looks_up = text_in(name, WORDS("host", "nslookup")), connects = *name == 'n' && !looks_up;

        if (!connects && operands.count)
            add(&t, operands.items[0], looks_up ? PROBE_DNS : PROBE_PING, NULL);
        for (size_t i = 1; i < operands.count; i++)
            add(&t, operands.items[looks_up ? i : 0], PROBE_TCP, looks_up ? "53" : operands.items[i]);
    }
    return t.fault;
}

bool probes_admit(struct call *c, const struct host *host, const struct sent_probes *all)
{
    struct probe_judge judge = {c, host};
    struct probe_verdict verdict;

    EACH (one, all) {
        if (!probe_judge(&judge, &one->request, &verdict))
            return false;
        if (one->names_a_site && !verdict.is_own)
            plan_raise(c, TIER_RED, "The probe names another site to %s, which may pass it on.",
                       one->request.name);
    }
    return true;
}
