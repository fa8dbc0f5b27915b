#include "toolsets/cloud/host_keys.h"

#include "base/system/fs.h"
#include "base/system/process.h"

void host_key_take_over(struct arena *a, const struct server *server)
{
    const struct host *host = server->host;
    const char *theirs = fs_absolute(a, "~/.ssh/known_hosts", NULL);
    struct buf pins = {a};
    struct finished found;

    if (!host || access(host->known_hosts, F_OK) == 0 || access(theirs, R_OK) < 0)
        return;
    const char *name =
        host->port && host->port != 22 ? arena_printf(a, "[%s]:%d", server->ip, host->port) : server->ip;
    if (!process_run(&(struct work){a}, &(struct launch){WORDS("ssh-keygen", "-F", name, "-f", theirs)},
                     bytes_of(""), 10000, &found))
        return;
    struct words lines = text_split(a, found.output.data, "\r\n");
    EACH (line, &lines) {
        struct words parts = text_split(a, *line, " \t");

        if (parts.count >= 3 && !strchr("#@", *parts.items[0]))
            buf_printf(&pins, "%s %s %s\n", host->pinned_as, parts.items[1], parts.items[2]);
    }
    if (pins.length)
        fs_replace(a, host->known_hosts, buf_bytes(&pins), 0600);
}

void host_key_forget(const struct server *server)
{
    if (server->host)
        unlink(server->host->known_hosts);
}
