#include "gate/tool/call.h"
#include "host/kernel.h"
#include "toolsets/linux/linux.h"
#include "transport/shell/survey.h"

struct sockets_args {
    const struct host *host;
    const char *state, *protocol;
    int64_t port, offset;
    json_t *owners, *rows;
    bool big_endian, some_unowned;
};

/* The id of the process that holds each socket inode. */
static json_t *parse_owners(struct arena *a, const char *printed)
{
    struct words lines = text_split(a, printed, "\n");
    json_t *owners = new_object(a);
    int64_t pid = 0;

    EACH (line, &lines) {
        const char *socket = strstr(*line, "-> socket:[");

        if (text_starts(*line, "/proc/"))
            pid = text_int(*line + strlen("/proc/"));
        const char *inode = socket ? arena_printf(a, "%" PRId64, text_int(strchr(socket, '[') + 1)) : NULL;
        /* systemd holds a copy of each socket that it passes on; the service says more. */
        if (inode && get_int(owners, inode) <= 1)
            put_int(owners, inode, pid);
    }
    return owners;
}

static const char *state_name(const char *protocol, const char *hex)
{
    static const char *const names[] = {"unknown",    "established", "syn-sent",  "syn-recv",
                                        "fin-wait-1", "fin-wait-2",  "time-wait", "close",
                                        "close-wait", "last-ack",    "listening", "closing"};
    unsigned long state = strtoul(hex, NULL, 16);

    /* A UDP socket without a peer waits for anyone. */
    return *protocol == 'u' && state == 7 ? "listening" : names[state < COUNT(names) ? state : 0];
}

static int64_t port_of(const char *field)
{
    return strchr(field, ':') ? strtol(strchr(field, ':') + 1, NULL, 16) : -1;
}

static void take_socket(struct call *c, struct sockets_args *a, const struct survey *s, const char *protocol,
                        const char *line)
{
    struct words f = text_split(c->arena, line, " ");

    if (f.count < 10 || port_of(f.items[1]) < 0)
        return;
    const char *state = state_name(protocol, f.items[3]);
    if ((!text_is(a->state, "all") && !text_is(a->state, state)) ||
        (a->port && a->port != port_of(f.items[1]) && a->port != port_of(f.items[2])))
        return;
    json_t *row = push_object(a->rows);
    int64_t pid = get_int(a->owners, f.items[9]);
    put_text(row, "protocol", protocol);
    put_text(row, "state", state);
    put_text(row, "address", parse_proc_address(c->arena, f.items[1], strcspn(f.items[1], ":"), a->big_endian));
    put_int(row, "port", port_of(f.items[1]));
    if (port_of(f.items[2]) > 0) {
        put_text(row, "peer_address",
                 parse_proc_address(c->arena, f.items[2], strcspn(f.items[2], ":"), a->big_endian));
        put_int(row, "peer_port", port_of(f.items[2]));
    }
    if (pid) {
        put_int(row, "pid", pid);
        put_text(row, "process", survey_file(s, "/proc/%" PRId64 "/comm", pid));
    }
    a->some_unowned |= !pid && !text_is(f.items[9], "0");
}

static bool sockets_run(struct call *c, void *args)
{
    struct sockets_args *a = args;
    struct survey *s = survey_new(c->w, a->host);

    survey_want_files(s, WORDS("/proc/net/tcp", "/proc/net/tcp6", "/proc/net/udp", "/proc/net/udp6",
                               "/proc/[0-9]*/comm", "/sys/kernel/cpu_byteorder"));
    survey_want(s, "owners", &(struct command){.script = sockets_owners_sh});
    if (!survey_take(s, 0))
        return false;
    if (!survey_file(s, "/proc/net/tcp"))
        return fail(c->w, ERR_UNSUPPORTED, "/proc/net/tcp cannot be read on %s." NEXT "Mount /proc there.",
                    a->host->name);
    a->owners =
        parse_owners(c->arena, survey_output(s, "owners") ? survey_output(s, "owners")->out.data : NULL);
    a->rows = new_array(c->arena);
    a->big_endian = text_is(survey_file(s, "/sys/kernel/cpu_byteorder"), "big");
    for (const char *const *table = WORDS("tcp", "tcp6", "udp", "udp6"); *table; table++) {
        const char *protocol = **table == 't' ? "tcp" : "udp";
        struct words lines = text_split(
            c->arena,
            !a->protocol || text_is(a->protocol, protocol) ? survey_file(s, "/proc/net/%s", *table) : NULL,
            "\n");

        EACH (line, &lines)
            take_socket(c, a, s, protocol, *line);
    }
    if (a->some_unowned)
        note(c, "A socket without a pid belongs to the kernel, or to a process that this account cannot see.");
    say(c, "%zu socket%s (%s) on %s.", json_array_size(a->rows), plural(json_array_size(a->rows)), a->state,
        a->host->name);
    result_page(c, "sockets", a->rows, a->offset, 200);
    return true;
}

const struct tool tool_network_sockets = {
    .name = "network_sockets",
    .summary = "List TCP and UDP sockets with the processes that hold them.",
    .example = "{\"host\":\"local\",\"port\":22}",
    .tier = TIER_GREEN,
    PARAMS(struct sockets_args, {HOST_FIELD(struct sockets_args)},
           {FIELD(struct sockets_args, state), .choices = WORDS("listening", "established", "all"),
            .preset = "listening", .help = "Which ones."},
           {FIELD(struct sockets_args, protocol), .choices = WORDS("tcp", "udp"), .help = "Default: both."},
           {FIELD(struct sockets_args, port), .min = 1, .max = 65535, .help = "At either end."},
           {OFFSET_FIELD(struct sockets_args)}),
    .run = sockets_run,
};
