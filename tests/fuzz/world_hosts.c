/* The world's shells and programs. Surveys and file scripts get the replies that a real shell would print. */
#include "world.h"

#include "base/formats/path.h"
#include "base/system/fs.h"
#include "transport/shell/session.h"
#include "transport/shell/stream.h"

#include <sys/mman.h>

#define SECTION_END "\nprintf '\\n"
#define MARKER_LENGTH 32

static struct output printed(const char *request, bool changes)
{
    const struct part *part = world_ask(PART_RUN, text_swap(world.arena, request, "\n", ' '));

    if (!part)
        return (struct output){changes ? 0 : 127, bytes_of(""), bytes_of(changes ? "" : "sh: it: not found\n")};
    return (struct output){part->status, part->content, part->status ? part->content : bytes_of("")};
}

static struct bytes files_printed(bool with_lines)
{
    struct buf out = {world.arena};
    json_t *seen = new_object(world.arena);

    for (size_t at = world.parts.count; at--;) {
        const struct part *part = &world.parts.items[at];

        if (part->kind != PART_FILE || part->changes > world.changes || get(seen, part->key))
            continue;
        put_bool(seen, part->key, true);
        struct words lines = with_lines ? bytes_split(world.arena, part->content, '\n') : (struct words){0};
        EACH (line, &lines)
            buf_printf(&out, "%s:%s\n", part->key, *line);
        if (!with_lines)
            buf_append(&out, arena_printf(world.arena, "r%s", part->key), strlen(part->key) + 2);
    }
    return buf_bytes(&out);
}

static struct output survey_printed(struct bytes script)
{
    struct arena *a = world.arena;
    struct buf out = {a}, err = {a};

    for (int section = 0; script.length; section++) {
        const char *request = fuzz_cut(a, &script, SECTION_END), *marker = fuzz_cut(a, &script, "\n");
        struct output said =
            section < 2 ? (struct output){0, files_printed(section), bytes_of("")} : printed(request, false);

        buf_append(&out, said.out.data, said.out.length);
        buf_printf(&out, "\n%.*s %d\n", MARKER_LENGTH, marker, said.status);
        buf_printf(&err, "%s\n%.*s 0\n", said.err.data, MARKER_LENGTH, marker);
    }
    return (struct output){0, buf_bytes(&out), buf_bytes(&err)};
}

static struct output inspection_printed(const char *path)
{
    const struct part *file = world_part(PART_FILE, path);
    struct buf out = {world.arena};
    bool is_folder = false;

    EACH (part, &world.parts)
        is_folder |= part->kind == PART_FILE && path_within(part->key, path);
    buf_add(&out, path);
    buf_append(&out, "\0", 2);
    if (file || is_folder || text_starts(path, "/dev/"))
        buf_printf(&out, "%s 0 0 %zu 1 1700000000 root/root %s\n",
                   is_folder && !file           ? "41ed"
                   : text_starts(path, "/dev/") ? "61b0"
                                                : "81a4",
                   file ? file->content.length : 0, path);
    buf_printf(&out, "41ed 0 0 0 2 1700000000 root/root %s\n", path_parent(world.arena, path));
    return (struct output){0, buf_bytes(&out), bytes_of("")};
}

/* False when it is none of the scripts of transport/ that the files can answer. */
static bool handle_file(const struct command *c, struct output *ret)
{
    struct arena *a = world.arena;
    struct buf out = {a};

    if (c->script == file_inspect_sh) {
        *ret = inspection_printed(c->argv[0]);
        return true;
    }
    if (c->script == file_same_sh || c->script == files_resolve_at_once_sh) {
        for (const char *const *other = c->argv + (c->script == file_same_sh ? 1 : 2); *other; other++)
            buf_append(&out, *other, strlen(*other) + 1);
    } else if (c->script == file_fetch_sh && world_part(PART_FILE, c->argv[0])) {
        struct bytes all = world_part(PART_FILE, c->argv[0])->content;
        size_t from = MIN((size_t)text_int(c->argv[2]) - 1, all.length);

        buf_append(&out, all.data + from, MIN(all.length - from, (size_t)text_int(c->argv[3])));
    } else if (c->script == file_mounts_sh) {
        buf_add(&out, "mnt_id:\t1\n1 0 8:1 / / rw - ext4 /dev/sda1 rw\n\n");
    } else if (c->script == file_rename_sh) {
        *PUSH(a, &world.parts) =
            (struct part){PART_FILE, .key = path_join(a, c->argv[0], c->argv[1]), .content = c->input};
    } else {
        return false;
    }
    *ret = (struct output){0, buf_bytes(&out), bytes_of("")};
    return true;
}

static const char *request_of(const char *const argv[], const char *script)
{
    struct words words = words_of(world.arena, argv);

    return arena_printf(world.arena, "%s %s", words_join(world.arena, &words, " "), script ? script : "");
}

WRAP(session_open);
bool __wrap_session_open(struct work *w, const struct host *host, struct session *ret)
{
    (void)w, (void)host;
    *ret = (struct session){{0, -1, -1, -1}};
    return true;
}

WRAP(session_run);
enum session_end __wrap_session_run(struct work *w, struct session *s, const struct command *c,
                                    struct output *ret)
{
    const char *request = request_of(c->argv, c->script);

    if (s->shell.output >= 0)
        return __real_session_run(w, s, c, ret);
    if (text_starts(c->script, "for f in") && strstr(c->script, SECTION_END))
        *ret = survey_printed(bytes_of(c->script));
    else if (!c->script || world_part(PART_RUN, c->script) || !handle_file(c, ret))
        *ret = printed(request, c->changes);
    world.changes += c->changes;
    ret->truncated = ret->out.length > c->limit;
    ret->out.length = MIN(ret->out.length, c->limit);
    ret->out.data = arena_strndup(w->arena, ret->out.data, ret->out.length);
    return SESSION_ANSWERED;
}

WRAP(stream_from_host);
bool __wrap_stream_from_host(struct work *w, const struct host *host, const struct command *c, const char *what,
                             int into_fd)
{
    struct output said;

    (void)what;
    return host_must(w, host, c, &said) && fs_write_fd(into_fd, said.out) == 0;
}

WRAP(process_run);
bool __wrap_process_run(struct work *w, const struct launch *launch, struct bytes input, int64_t timeout_ms,
                        struct finished *ret)
{
    struct output said = printed(request_of(launch->argv, NULL), text_is(launch->argv[0], "ssh"));

    (void)w, (void)input, (void)timeout_ms;
    *ret = (struct finished){said.status, false, said.out, said.err};
    return true;
}

int world_stream(struct bytes content)
{
    int fd = memfd_create("stream", MFD_CLOEXEC);

    MUST(fs_write_fd(fd, content) == 0 && lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

WRAP(process_end);
int __wrap_process_end(struct process *p, int64_t grace_ms)
{
    (void)grace_ms;
    fd_done(&p->input);
    fd_done(&p->output);
    fd_done(&p->errors);
    return p->pid;
}

/* Its `pid` holds its status: it has ended already. */
WRAP(process_start);
int __wrap_process_start(const struct launch *launch, struct process *ret)
{
    struct output said = printed(request_of(launch->argv, NULL), false);

    *ret = (struct process){said.status, world_stream(bytes_of("")), world_stream(said.out),
                            world_stream(said.err)};
    return said.status == 127 ? (__wrap_process_end(ret, 0), -ENOENT) : 0;
}

WRAP(process_exits_within);
bool __wrap_process_exits_within(pid_t pid, int64_t ms)
{
    (void)pid, (void)ms;
    return true;
}

WRAP(process_finish);
bool __wrap_process_finish(struct work *w, struct process *p, struct bytes input, int64_t timeout_ms,
                           struct finished *ret)
{
    (void)w, (void)input, (void)timeout_ms;
    *ret = (struct finished){__wrap_process_end(p, 0), false, bytes_of(""), bytes_of("")};
    return true;
}
