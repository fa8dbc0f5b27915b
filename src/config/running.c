/*
 * A gate binds an abstract socket, on which it never listens, and says all in its name:
 * opsgate/PID/KIND/FILE/HOME/CONTENT, the last three as short digests. /proc/net/unix lists those. So a start
 * writes nothing, and a crash leaves nothing behind.
 */
#include "config/running.h"

#include "base/digest.h"
#include "base/system/fs.h"
#include "config/config_file.h"

#include <sys/socket.h>
#include <sys/un.h>

#define PREFIX "opsgate/"
#define NONE "-"

enum { PART_PID, PART_KIND, PART_FILE, PART_HOME, PART_CONTENT, PARTS };

static const struct {
    const char *name, *title, *fix;
} kinds[] = {
    [RUNNING_STDIO] = {"stdio", "An MCP client's opsgate", "Restart that client, or reconnect it to opsgate."},
    [RUNNING_HTTP] = {"http", "The shared gate",
                      "Reload it with `systemctl reload opsgate` or SIGHUP. Its log says why if that fails."},
    [RUNNING_CONSOLE] = {"console", "The console", "End `opsgate console`, and start it again."},
};

/* Anyone can read the name, so it is too short to confirm a guess at the content. */
static const char *short_digest(struct arena *a, const char *text)
{
    return text ? arena_strndup(a, DIGEST_OF(a, text), 8) : NONE;
}

static const char *file_digest(struct arena *a, const struct config *config)
{
    return short_digest(a, config->file && config->source.digest ? config->file : NULL);
}

static void close_socket(void *fd)
{
    fd_done(fd);
}

void running_announce(struct arena *a, const struct config *config, enum running_kind kind)
{
    static atomic_uint announcements;
    struct sockaddr_un address = {AF_UNIX};
    int *fd = NEW(a, int);
    /* The last number keeps the names apart while a reload holds two configs. */
    int length =
        snprintf(address.sun_path + 1, sizeof address.sun_path - 1, PREFIX "%d/%s/%s/%s/%s/%u", getpid(),
                 kinds[kind].name, file_digest(a, config), short_digest(a, config->source.searched),
                 short_digest(a, config->source.digest), announcements++);

    *fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    arena_defer(a, close_socket, fd);
    if (*fd >= 0 &&
        bind(*fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length) < 0)
        fd_done(fd);
}

static bool shares_source(struct arena *a, const struct config *config, const struct words *parts)
{
    return (!text_is(parts->items[PART_FILE], NONE) &&
            text_is(parts->items[PART_FILE], file_digest(a, config))) ||
           (config->source.searched &&
            text_is(parts->items[PART_HOME], short_digest(a, config->source.searched)));
}

struct outdated_gates running_outdated(struct arena *a, const struct config *config)
{
    bool own_is_old = config_has_changed(config);
    struct outdated_gates found = {0};
    struct bytes sockets;

    fs_read(a, "/proc/net/unix", 64 * MIB, &sockets);
    for (const char *at = sockets.data; (at = strstr(at, " @" PREFIX));) {
        at += strlen(" @" PREFIX);
        struct words parts = text_split(a, arena_strndup(a, at, strcspn(at, "\n")), "/");
        if (parts.count < PARTS || !text_is_digits(parts.items[PART_PID]) || !shares_source(a, config, &parts))
            continue;
        /* When this process has an old config itself, only those with the same one are known to be old. */
        if (text_is(parts.items[PART_CONTENT], short_digest(a, config->source.digest)) != own_is_old)
            continue;
        for (size_t i = 0; i < COUNT(kinds); i++)
            if (text_is(parts.items[PART_KIND], kinds[i].name))
                *PUSH(a, &found) = (struct outdated_gate){
                    arena_printf(a,
                                 "%s (process %s) is running with an older config, and still decides by that.",
                                 kinds[i].title, parts.items[PART_PID]),
                    kinds[i].fix};
    }
    return found;
}
