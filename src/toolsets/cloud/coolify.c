#include "toolsets/cloud/coolify.h"

#include "base/clock.h"
#include "toolsets/cloud/cloud.h"
#include "transport/detached.h"
#include "transport/rest.h"

#define UPGRADE_RAN "The upgrade has ended."
#define INSTALLER_WORK "coolify-update"

static int64_t setting_ms(const struct config *config, const char *key, int64_t preset)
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
        return (struct coolify_health){.why = work_forgive(w)};
    if (says_ok(a, reply.status, reply.body.data))
        return (struct coolify_health){true, true, true};
    return (struct coolify_health){
        .reached = true, .why = arena_printf(a, "%s/api/health answered %d, without OK.", url, reply.status)};
}

static struct coolify_health health_on_host(struct work *w, const struct host *host)
{
    static const char script[] =
        "port=$(sed -n 's/^APP_PORT=[^0-9]*\\([0-9]*\\).*/\\1/p' " COOLIFY_SOURCE
        "/.env 2>/dev/null | tail -n 1)\n"
        "curl -sS --noproxy '*' -m 10 -w '\\n%{http_code}' \"http://127.0.0.1:${port:-$1}/api/health\"\n";
    struct arena *a = w->arena;
    struct output said;

    if (!host_run(w, host, &(struct command){WORDS(arena_printf(a, "%d", COOLIFY_PORT)), script, .limit = MIB},
                  &said))
        return (struct coolify_health){.why = work_forgive(w)};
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
    struct work aside = {w->arena, w->should_stop, w->stop_context};
    struct coolify_health outside = address ? health_from_here(&aside, address) : (struct coolify_health){0};

    if (outside.running || !host)
        return outside;
    struct coolify_health inside = health_on_host(&aside, host);
    return inside.reached || !outside.reached ? inside : outside;
}

bool coolify_await_health(struct call *c, const struct host *host)
{
    int64_t patience_ms = setting_ms(c->config, "health_timeout", 300000),
            end_ms = clock_steady_ms() + patience_ms;
    struct coolify_health health;

    progress(c, -1, "Waiting for Coolify on %s", host->name);
    while (!(health = coolify_health(c->w, host, NULL)).running && clock_steady_ms() < end_ms)
        if (!work_sleep(c->w, 1000))
            return false;
    return health.running ||
           fail(c->w, ERR_FAILED,
                "Coolify was not healthy within %" PRId64 " s. %s" NEXT "server_logs shows what it says.",
                patience_ms / 1000, health.why);
}

static const char *tag_of(const char *image)
{
    const char *colon = strrchr(image, ':');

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
            *ret = (struct coolify_install){tag_of(field.items[2]), field.items[3], field.items[4],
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

const char *coolify_installer_log(struct arena *a)
{
    return detached_log(a, INSTALLER_WORK);
}

/*
 * The installer exits 0 without root, and may return while the upgrade that it started goes on. That upgrade's
 * status file reads `step|message|time`, and counts only when this run wrote it.
 */
static const char installer_script[] =
    "[ \"$(id -u)\" = 0 ] || { echo 'The installer needs root.'; exit 1; }\n"
    "folder=$(mktemp -d) || exit; trap 'rm -rf \"$folder\"' EXIT\n"
    "if command -v cloud-init >/dev/null && [ -e /run/cloud-init/status.json ] && [ ! -e "
    "/run/cloud-init/result.json ]; then\n"
    "  echo 'Waiting for cloud-init'; timeout 600 cloud-init status --wait >/dev/null\n"
    "fi\n"
    "for lock in /var/lib/dpkg/lock-frontend /var/lib/dpkg/lock; do\n"
    "  inode=$(stat -c %i \"$lock\" 2>/dev/null) || continue; tries=0\n"
    "  device=$(stat -c %d \"$lock\"); device=$(printf %02x:%02x $((device >> 8 & 4095)) $((device & 255 | "
    "device >> 12 & 1048320)))\n"
    "  while grep -q \" $device:$inode \" /proc/locks; do\n"
    "    [ $((tries += 1)) -gt 1 ] || echo 'Waiting for the package manager'\n"
    "    [ $tries -le 600 ] || { echo \"Another program still holds $lock.\"; exit 1; }\n"
    "    sleep 1\n"
    "  done\n"
    "done\n"
    "echo 'Downloading the installer'\n"
    "curl -fsSL --proto-redir =https --retry 2 -m 120 -o \"$folder/install.sh\" --url \"$1\" || exit\n"
    "[ \"$(head -c 2 \"$folder/install.sh\")\" = '#!' ] && bash -n \"$folder/install.sh\" ||\n"
    "  { echo 'What was downloaded is no whole script, so it was not run.'; exit 1; }\n"
    "bash \"$folder/install.sh\" || exit\n"
    "status=" COOLIFY_SOURCE "/.upgrade-status tries=0\n"
    "while [ \"$status\" -nt \"$folder/install.sh\" ] && state=$(cat \"$status\"); do\n"
    "  case $state in 6\\|*) break;; error\\|*) echo \"The upgrade failed: ${state#*|}\"; exit 1;; esac\n"
    "  [ $((tries += 1)) -le 1200 ] || { echo \"The upgrade is stuck at: $state\"; exit 1; }\n"
    "  sleep 1\n"
    "done\n"
    "for log in " COOLIFY_SOURCE "/upgrade-*.log; do\n"
    "  [ ! \"$log\" -nt \"$folder/install.sh\" ] || { printf '\\n%s\\n' '" UPGRADE_RAN "'; break; }\n"
    "done\n";

static void show_line(void *context, const char *line)
{
    progress(context, -1, "%.200s", line);
}

bool coolify_run_installer(struct call *c, const struct host *host, bool *ret_upgrade_ran)
{
    struct output said;

    if (!detached_run(c->w, host,
                      &(struct detached){INSTALLER_WORK, WORDS(cloud_installer_url(c->config)),
                                         installer_script, setting_ms(c->config, "update_timeout", 2700000),
                                         show_line, c},
                      &said))
        return false;
    *ret_upgrade_ran = text_is(text_last_line(c->arena, said.out.data), UPGRADE_RAN);
    return said.status == 0 || fail(c->w, ERR_FAILED,
                                    "Coolify's installer failed on %s with status %d: %.500s" NEXT
                                    "Its whole output is in %s there.",
                                    host->name, said.status, text_last_line(c->arena, said.out.data),
                                    coolify_installer_log(c->arena));
}
