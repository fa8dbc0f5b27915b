/* server_info: list, status, health and sizes. */
#include "base/workers.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/cloud/coolify/coolify.h"
#include "toolsets/cloud/providers/provider.h"
#include "toolsets/cloud/provision/first_boot.h"
#include "toolsets/cloud/provision/sizes.h"
#include "toolsets/cloud/reconcile.h"
#include "toolsets/cloud/targets.h"

#define PROBES_AT_ONCE 16

struct info_args {
    const char *action, *server, *provider, *region, *mode;
    int64_t offset;

    struct server *only;
};

/* Each runs on a thread of its own, so it has its own memory. */
struct probe {
    struct arena arena;
    struct work work;
    const struct server *server;
    enum { PROBE_NOTHING, PROBE_ANSWER, PROBE_READINESS } kind;
    bool answers, is_public; /* Coolify, or on a bare server SSH */
    const char *why;
};

static void probe_run(void *argument)
{
    struct probe *p = argument;
    const struct server *server = p->server;

    if (!server->host) {
        p->why = "It has no address yet.";
    } else if (p->kind == PROBE_READINESS) {
        struct readiness seen = first_boot_look(&p->work, server);

        p->answers = seen.verdict == READY_YES;
        p->why = seen.why;
    } else if (server_is_bare(server)) {
        p->answers = host_must(&p->work, server->host, &(struct command){WORDS("true")}, NULL);
        p->why = p->work.failure.message;
    } else {
        struct coolify_health health = coolify_health(&p->work, server->host, server->ip);

        p->answers = health.running;
        p->is_public = health.is_public;
        p->why = health.why;
    }
}

static void release_arena(void *arena)
{
    arena_done(arena);
}

static void probe_all(struct call *c, struct probe *probes, size_t count)
{
    struct workers *pool = workers_new(PROBES_AT_ONCE, count);

    for (struct probe *p = probes; p < probes + count; p++) {
        p->work = work_beside(c->w, &p->arena);
        arena_defer(c->arena, release_arena, &p->arena);
        if (p->kind != PROBE_NOTHING && !workers_submit(pool, probe_run, p))
            probe_run(p);
    }
    workers_end(pool);
}

static const char *coolify_status(const struct probe *p)
{
    return p->answers ? "running" : "not reachable";
}

static bool list(struct call *c, const struct info_args *a)
{
    json_t *rows = new_array(c->arena);
    struct servers all;

    if (!servers_load(c->w, c->config, c->store, &all))
        return false;
    all = servers_in_sight(c, &all);
    EACH (server, &all) {
        if (server_is_listed(server))
            server_describe(c->arena, server, push_object(rows));
        else if (server->state == SERVER_UNSEEN && server->id)
            server_describe(c->arena, server, push_object(put_array(c->result, "unseen")));
    }
    say(c, "%zu server%s registered.", json_array_size(rows), plural(json_array_size(rows)));
    result_page(c, "servers", rows, a->offset, 0);
    return true;
}

static void put_standing(struct call *c, json_t *row, const struct standing *standing, const struct probe *p)
{
    server_describe(c->arena, standing->server, row);
    put_text(row, "serverStatus", standing->status);
    put_text(row, "coolifyStatus",
             server_is_bare(standing->server) ? "n/a"
             : standing->error                ? "unknown"
                                              : coolify_status(p));
    put_text(row, "error", standing->error);
    put_text(row, "detail", p->why);
}

static int64_t count_rows(const json_t *rows, const char *key, const char *value)
{
    int64_t count = 0;

    EACH_ITEM (row, rows)
        count += text_is(get_text(row, key), value);
    return count;
}

static json_t *put_summary(struct call *c, const json_t *rows)
{
    json_t *summary = put_object(c->result, "summary");

    put_int(summary, "total", (int64_t)json_array_size(rows));
    put_int(summary, "running", count_rows(rows, "coolifyStatus", "running"));
    put_int(summary, "notReachable", count_rows(rows, "coolifyStatus", "not reachable"));
    return summary;
}

static bool status(struct call *c, const struct info_args *a)
{
    json_t *rows = new_array(c->arena);
    struct standings standings;

    if (!reconcile(c, a->only, &standings))
        return false;
    struct probe *probes = arena_alloc(c->arena, (standings.count + 1) * sizeof *probes);
    for (size_t i = 0; i < standings.count; i++) {
        const struct server *server = probes[i].server = standings.items[i].server;

        if (standings.items[i].is_up)
            probes[i].kind = server->state == SERVER_PENDING ? PROBE_READINESS
                             : server_is_bare(server)        ? PROBE_NOTHING
                                                             : PROBE_ANSWER;
    }
    probe_all(c, probes, standings.count);
    for (size_t i = 0; i < standings.count; i++) {
        struct server *server = standings.items[i].server;

        if (probes[i].kind == PROBE_READINESS && probes[i].answers && !server->attended &&
            !servers_mark_ready(c->w, c->store, server))
            return false;
        put_standing(c, push_object(rows), &standings.items[i], &probes[i]);
    }
    int64_t errors = count_rows(rows, "serverStatus", "error"), pending = count_rows(rows, "state", "pending");
    size_t strays = json_array_size(get(c->result, "strays"));
    put_int(put_summary(c, rows), "errors", errors);
    say(c, "%zu server%s: %" PRId64 " powered on, %" PRId64 " pending, %" PRId64 " not seen.%s",
        standings.count, plural(standings.count), count_rows(rows, "serverStatus", "running"), pending, errors,
        strays ? arena_printf(c->arena, " Billed and not listed: %zu, see strays.", strays) : "");
    result_page(c, "results", rows, a->offset, 0);
    return true;
}

static void put_health(json_t *row, const struct probe *p)
{
    put_text(row, "ip", p->server->ip ? p->server->ip : "pending");
    put_text(row, "mode", p->server->mode);
    put_text(row, "detail", p->why);
    if (server_is_bare(p->server)) {
        put_bool(row, "sshReachable", p->answers);
        return;
    }
    put_text(row, "coolifyStatus", coolify_status(p));
    if (p->answers)
        put_printf(row, "coolifyUrl", "http://%s:%d", p->server->ip, COOLIFY_PORT);
    else
        put_null(row, "coolifyUrl");
    if (p->answers && !p->is_public)
        put_text(row, "detail", "Seen over SSH: its port does not answer from here.");
}

static bool health(struct call *c, const struct info_args *a)
{
    json_t *rows = new_array(c->arena);
    struct servers servers = {a->only, 1};
    size_t answering = 0;

    if (!a->only && !servers_visible(c, &servers))
        return false;
    struct probe *probes = arena_alloc(c->arena, (servers.count + 1) * sizeof *probes);
    for (size_t i = 0; i < servers.count; i++)
        probes[i] = (struct probe){.server = &servers.items[i], .kind = PROBE_ANSWER};
    probe_all(c, probes, servers.count);
    if (a->only) {
        say(c, "%s %s %s.", server_is_bare(a->only) ? "SSH on" : "Coolify on", a->only->name,
            probes->answers ? "answers" : "does not answer");
        put_health(c->result, probes);
        return true;
    }
    for (size_t i = 0; i < servers.count; i++) {
        json_t *row = push_object(rows);

        put_text(row, "name", servers.items[i].name);
        put_health(row, &probes[i]);
        answering += probes[i].answers;
    }
    put_int(put_summary(c, rows), "bare", count_rows(rows, "mode", "bare"));
    say(c, "%zu of %zu server%s answered.", answering, servers.count, plural(servers.count));
    result_page(c, "results", rows, a->offset, 0);
    return true;
}

static bool resolve(struct call *c, void *args)
{
    struct info_args *a = args;

    return !a->server || !text_in(a->action, WORDS("status", "health")) ||
           (a->only = server_resolve(c, a->server, SERVER_BY_RECORD)) != NULL;
}

static bool run(struct call *c, void *args)
{
    const struct info_args *a = args;

    if (text_is(a->action, "sizes"))
        return sizes_run(c, a->provider, a->region, a->mode);
    return text_is(a->action, "list") ? list(c, a) : text_is(a->action, "status") ? status(c, a) : health(c, a);
}

#define ARG(name) FIELD(struct info_args, name)

const struct tool tool_server_info = {
    .name = "server_info",
    .summary = "Coolify and bare cloud servers: list, status at the provider (with strays), health, sizes with "
               "prices.",
    .example = "{\"action\":\"list\"}",
    .tier = TIER_GREEN,
    .hints = &hints_of_a_read,
    PARAMS(struct info_args,
           {ARG(action), .required = true, .choices = WORDS("list", "status", "health", "sizes"),
            .help = "What to show."},
           {ARG(server), .names = RESOURCE_SERVER, .help = "Name or IP; else all."},
           {ARG(provider), .choices = provider_names, .help = "For sizes."},
           {ARG(region), .max_bytes = 100, .help = "For sizes."},
           {ARG(mode), .choices = server_modes, .help = "For sizes."}, {OFFSET_FIELD(struct info_args)}),
    .resolve = resolve,
    .run = run,
};
