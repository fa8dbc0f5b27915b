/* Server-sent events: a thread writes them into a pipe, and the connection's thread passes them on. */
#include "base/system/fs.h"
#include "base/workers.h"
#include "http/exchange.h"

#include <fcntl.h>
#include <poll.h>

#define HEARTBEAT_MS 10000

struct stream {
    int pipe[2];
    struct workers *thread;
    void (*produce)(void *context);
    void *context;
};

static void run(void *argument)
{
    struct stream *stream = argument;

    stream->produce(stream->context);
    fd_done(&stream->pipe[1]);
}

/* A client that has left does not end the work: the producer's writes only fail from here on. */
static void finish(void *argument)
{
    struct stream *stream = argument;

    fd_done(&stream->pipe[0]);
    workers_end(stream->thread);
    fd_done(&stream->pipe[1]);
}

void respond_events(struct exchange *x, void (*produce)(void *context), void *context)
{
    struct stream *stream = x->stream = NEW(&x->arena, struct stream);

    *stream = (struct stream){{-1, -1}, workers_new(1, 1), produce, context};
    arena_defer(&x->arena, finish, stream);
    if (pipe2(stream->pipe, O_CLOEXEC) < 0 || !workers_submit(stream->thread, run, stream)) {
        x->stream = NULL;
        refuse(x, 503, ERR_UNAVAILABLE,
               "The gate has no room for this request. Nothing was run." NEXT "Try again.");
        return;
    }
    add_header(x, "X-Accel-Buffering", "no");
    respond(x, 200, "text/event-stream", (struct bytes){0});
}

void stream_send(struct exchange *x, const json_t *message)
{
    SCOPED(arena_done) struct arena scratch = {0};

    if (message)
        fs_write_fd(x->stream->pipe[1],
                    bytes_of(arena_printf(&scratch, "data: %s\n\n", json_compact(&scratch, message))));
}

ssize_t stream_read(void *argument, uint64_t position, char *into, size_t room)
{
    const struct stream *stream = argument;

    (void)position;
    if (poll(&(struct pollfd){stream->pipe[0], POLLIN}, 1, HEARTBEAT_MS) <= 0)
        return snprintf(into, room, ":\n\n");
    ssize_t got = read(stream->pipe[0], into, room);
    return got > 0 ? got : MHD_CONTENT_READER_END_OF_STREAM;
}
