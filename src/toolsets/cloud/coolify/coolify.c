#include "toolsets/cloud/coolify/coolify.h"

#include "host/wait.h"
#include "toolsets/cloud/cloud.h"
#include "transport/http/rest.h"

int64_t coolify_setting_ms(const struct config *config, const char *key, int64_t preset)
{
    int64_t set = get_int(cloud_setting(config, "coolify"), key);

    return set ? set : preset;
}

static bool says_ok(struct arena *a, int64_t status, const char *body)
{
    return status == 200 && text_is(text_trim(a, body), "OK");
}

static struct coolify_health health_from_here(struct work *w, const char *address)
{
    struct arena *a = w->arena;
    const char *url =
        arena_printf(a, strchr(address, ':') ? "http://[%s]:%d" : "http://%s:%d", address, COOLIFY_PORT);
    struct rest_reply reply;

    if (!rest_send(w, rest_open(a, &(struct rest_server){url}),
                   &(struct rest_request){"GET", "/api/health", .timeout_ms = 5000}, &reply))
        return (struct coolify_health){.why = work_clear_error(w)};
    if (says_ok(a, reply.status, reply.body.data))
        return (struct coolify_health){true, true, true};
    return (struct coolify_health){
        .reached = true, .why = arena_printf(a, "%s/api/health answered %d, without OK.", url, reply.status)};
}

static struct coolify_health health_on_host(struct work *w, const struct host *host)
{
    struct arena *a = w->arena;
    struct output said;

    if (!host_run(
            w, host,
            &(struct command){WORDS(arena_printf(a, "%d", COOLIFY_PORT)), coolify_health_sh, .limit = MIB},
            &said))
        return (struct coolify_health){.why = work_clear_error(w)};
    const char *last = strrchr(said.out.data, '\n');
    if (said.status != 0 || !last)
        return (struct coolify_health){.reached = true,
                                       .why = arena_printf(a, "Coolify does not answer on %s: %.200s.",
                                                           host->name, text_last_line(a, said.err.data))};
    if (says_ok(a, text_int(last + 1), arena_strndup(a, said.out.data, (size_t)(last - said.out.data))))
        return (struct coolify_health){.running = true, .reached = true};
    return (struct coolify_health){.reached = true,
                                   .why = arena_printf(a, "/api/health on %s answered %" PRId64 ", without OK.",
                                                       host->name, text_int(last + 1))};
}

struct coolify_health coolify_health(struct work *w, const struct host *host, const char *address)
{
    struct work aside = work_beside(w, w->arena);
    struct coolify_health outside = address ? health_from_here(&aside, address) : (struct coolify_health){0};

    if (outside.running || !host)
        return outside;
    struct coolify_health inside = health_on_host(&aside, host);
    return inside.reached || !outside.reached ? inside : outside;
}

#define STATUS_STARTING 75

/* Laravel puts the cause of a failure first, and a stack trace after it. */
static const char *complaint_in(struct arena *a, const char *output)
{
    const char *start = strstr(output, "SQLSTATE");

    start = start ? start : output + strspn(output, " \r\n");
    return arena_strndup(a, start, MIN(strcspn(start, "\r\n"), 200));
}

static const char *first_pending(struct arena *a, const char *table)
{
    struct words lines = text_split(a, table, "\r\n");

    EACH (line, &lines) {
        struct words field = text_split(a, *line, " .");

        if (field.count > 1 && text_is(field.items[field.count - 1], "Pending"))
            return field.items[0];
    }
    return NULL;
}

struct coolify_start coolify_started(struct work *w, const struct host *host)
{
    struct arena *a = w->arena;
    struct work aside = work_beside(w, a);
    struct coolify_health health = health_on_host(&aside, host);
    struct output said;

    if (!health.running)
        return (struct coolify_start){.why = health.why};
    if (!host_run(&aside, host,
                  &(struct command){.script = coolify_start_sh, .timeout_ms = 60000, .limit = MIB}, &said))
        return (struct coolify_start){.why = work_clear_error(&aside)};
    if (said.status == STATUS_STARTING)
        return (struct coolify_start){.why = "It answers, but is still starting."};
    const char *pending = first_pending(a, said.out.data), *complaint = complaint_in(a, said.out.data);
    if (pending)
        return (struct coolify_start){
            .why = arena_printf(a, "It answers, but its migration %.200s has not run.", pending)};
    if (said.status == 0)
        return (struct coolify_start){true};
    /* Without docker or php, or the right to use them, waiting would not help. */
    if (said.status == 126 || said.status == 127 ||
        (strcasestr(complaint, "permission denied") && strstr(complaint, "docker")))
        return (struct coolify_start){
            true, arena_printf(a, "Coolify answers, but its migrations could not be checked: %s", complaint)};
    return (struct coolify_start){
        .why = arena_printf(a, "It answers, but cannot list its migrations: %s", complaint)};
}

bool coolify_await_health(struct call *c, const struct host *host)
{
    int64_t patience_ms = coolify_setting_ms(c->config, "health_timeout", 300000);
    struct coolify_start start = {0};

    progress(c, -1, "Waiting for Coolify on %s", host->name);
    for (struct wait wait = wait_for(patience_ms, 1000, 1000); !start.done && wait_next(c->w, &wait);)
        start = coolify_started(c->w, host);
    if (!start.done && work_stopped(c->w))
        return work_fail_stopped(c->w);
    if (start.done && start.why)
        note(c, "%s", start.why);
    return start.done ||
           fail(c->w, ERR_FAILED,
                "Coolify was not healthy within %" PRId64 " s. %s" NEXT "server_logs shows what it says.",
                patience_ms / 1000, start.why);
}

static const char *tag_of(struct arena *a, const char *image)
{
    const char *colon = strrchr(arena_strndup(a, image, strcspn(image, "@")), ':');

    return colon && !strchr(colon, '/') ? colon + 1 : "latest";
}

bool coolify_inspect(struct work *w, const struct host *host, struct coolify_install *ret)
{
    static const char format[] =
        "{{.Name}} {{.State.Running}} {{.Config.Image}} {{.Image}} {{.State.StartedAt}}";
    struct output said;

    *ret = (struct coolify_install){0};
    if (!host_run(w, host,
                  &(struct command){
                      WORDS("docker", "container", "inspect", "--format", format, "coolify", "coolify-db")},
                  &said))
        return false;
    if (said.status != 0 && said.status != 127 && !strcasestr(said.err.data, "no such container"))
        return host_fail(w, host, "docker", &said);
    struct words lines = text_split(w->arena, said.out.data, "\n");
    EACH (line, &lines) {
        struct words field = text_split(w->arena, *line, " ");

        if (field.count == 5 && text_is(field.items[0], "/coolify"))
            *ret = (struct coolify_install){tag_of(w->arena, field.items[2]), field.items[3], field.items[4],
                                            text_is(field.items[1], "true")};
        if (field.count == 5 && text_is(field.items[0], "/coolify-db"))
            ret->database_running = text_is(field.items[1], "true");
    }
    return true;
}

bool coolify_restart(struct work *w, const struct host *host)
{
    return host_must(
        w, host,
        &(struct command){WORDS("docker", "restart", "coolify"), .timeout_ms = 300000, .changes = true}, NULL);
}

bool coolify_sql(struct work *w, const struct host *host, const struct coolify_query *query, const char **ret)
{
    struct arena *a = w->arena;
    struct words argv =
        words_of(a, WORDS("docker", "exec", "-i", "coolify-db", "psql", "-U", "coolify", "-d", "coolify",
                          "-XqAt", "-v", "ON_ERROR_STOP=1", "--single-transaction", "-f", "-"));
    struct output said;

    for (const char *const *pair = query->values; pair && *pair; pair += 2)
        words_add_all(a, &argv, WORDS("-v", arena_printf(a, "%s=%s", pair[0], pair[1])));
    if (!host_must(w, host,
                   &(struct command){words_argv(a, &argv), .input = bytes_of(query->sql), .timeout_ms = 120000,
                                     .changes = query->changes},
                   &said))
        return false;
    if (ret)
        *ret = text_trim(a, said.out.data);
    return true;
}
