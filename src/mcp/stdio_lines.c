#include "mcp/stdio_lines.h"

#include "base/clock.h"
#include "base/system/fs.h"
#include "base/system/process.h"
#include "mcp/server.h"
#include "transport/shell/host.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

/* Several times what may wait for one host, so that a few hung hosts leave threads for the rest. */
#define THREAD_LIMIT 1024
#define QUEUE_LIMIT 4096
#define IDLE_CONNECTION_MS 300000
/* A script may close its end right after its last request, and still wants the answers. */
#define LAST_ANSWERS_MS 10000

static pthread_mutex_t output_mutex = PTHREAD_MUTEX_INITIALIZER;

void stdio_send(const json_t *message)
{
    SCOPED(arena_done) struct arena scratch = {0};
    char *line = (char *)json_compact(&scratch, message);
    size_t length = strlen(line);

    line[length] = '\n';
    pthread_mutex_lock(&output_mutex);
    fs_write_fd(STDOUT_FILENO, (struct bytes){line, length + 1});
    pthread_mutex_unlock(&output_mutex);
}

struct reader {
    const struct line_handler *handler;
    struct workers *workers;
    struct arena arena; /* of the line so far */
    struct buf line;
    bool too_long;
};

static void end_line(struct reader *r)
{
    struct bytes line = buf_bytes(&r->line);

    if (r->too_long) {
        stdio_send(mcp_error(&r->arena, NULL, RPC_INVALID_REQUEST,
                             "The message is larger than 4 MiB. Nothing was run. Send less at a time."));
    } else if (strspn(line.data, " \t\r") < line.length) {
        r->handler->take(r->handler->context, line, r->workers);
    }
    arena_done(&r->arena);
    r->line = (struct buf){&r->arena};
    r->too_long = false;
}

/* False at the end of input. */
static bool read_some(struct reader *r)
{
    char chunk[16 * KIB];
    ssize_t got = read(STDIN_FILENO, chunk, sizeof chunk);

    for (const char *at = chunk, *end = chunk + MAX(got, 0); at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((newline ? newline : end) - at);

        r->too_long |= r->line.length + length > MCP_MESSAGE_LIMIT;
        if (!r->too_long)
            buf_append(&r->line, at, length);
        if (newline)
            end_line(r);
        at += length + (newline != NULL);
    }
    return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

void stdio_read_lines(const struct line_handler *handler)
{
    sigset_t endings = process_block_endings();
    SCOPED(fd_done) int signals = signalfd(-1, &endings, SFD_CLOEXEC);
    struct reader r = {handler, workers_new(THREAD_LIMIT, QUEUE_LIMIT), .line = {&r.arena}};
    struct pollfd ready[] = {{signals, POLLIN}, {STDIN_FILENO, POLLIN}};

    for (int64_t tidied_ms = clock_steady_ms(); !ready[0].revents;) {
        if (poll(ready, COUNT(ready), 60000) > 0 && ready[1].revents && !read_some(&r))
            break;
        if (clock_steady_ms() - tidied_ms >= 60000) {
            hosts_hang_up(IDLE_CONNECTION_MS);
            tidied_ms = clock_steady_ms();
        }
    }
    if (!ready[0].revents)
        end_line(&r);
    /* A client that has closed its reading end too waits for nothing. */
    ready[1] = (struct pollfd){STDOUT_FILENO, 0};
    for (int64_t end = clock_steady_ms() + LAST_ANSWERS_MS; workers_busy(r.workers) && clock_steady_ms() < end;)
        if (poll(ready, COUNT(ready), 5) > 0)
            break;
    handler->close(handler->context);
    workers_end(r.workers);
    arena_done(&r.arena);
}
