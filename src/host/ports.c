#include "host/ports.h"

#include "base/lookup.h"
#include "host/kernel.h"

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

void sockets_want(struct survey *s)
{
    survey_want_files(s, WORDS("/proc/net/tcp", "/proc/net/tcp6", "/proc/net/udp", "/proc/net/udp6",
                               "/proc/[0-9]*/comm", "/proc/[0-9]*/cgroup", "/sys/kernel/cpu_byteorder"));
    survey_want(s, "owners", &(struct command){.script = sockets_owners_sh});
}

static const char *address_of(struct arena *a, const struct survey *s, const char *field)
{
    return parse_proc_address(a, field, strcspn(field, ":"),
                              text_is(survey_file(s, "/sys/kernel/cpu_byteorder"), "big"));
}

struct sockets sockets_seen(struct arena *a, const struct survey *s)
{
    const json_t *owners =
        parse_owners(a, survey_output(s, "owners") ? survey_output(s, "owners")->out.data : NULL);
    struct sockets all = {0};

    for (const char *const *table = WORDS("tcp", "tcp6", "udp", "udp6"); *table; table++) {
        struct words lines = text_split(a, survey_file(s, "/proc/net/%s", *table), "\n");

        EACH (line, &lines) {
            struct words f = text_split(a, *line, " ");

            if (f.count < 10 || port_of(f.items[1]) < 0)
                continue;
            int64_t pid = get_int(owners, f.items[9]), peer_port = port_of(f.items[2]);
            struct words units = parse_cgroup_services(a, survey_file(s, "/proc/%" PRId64 "/cgroup", pid));
            *PUSH(a, &all) = (struct socket){
                .protocol = **table == 't' ? "tcp" : "udp",
                .state = state_name(*table, f.items[3]),
                .address = address_of(a, s, f.items[1]),
                .port = port_of(f.items[1]),
                .peer_address = peer_port > 0 ? address_of(a, s, f.items[2]) : NULL,
                .peer_port = peer_port,
                .pid = pid || text_is(f.items[9], "0") ? pid : -1,
                .process = pid ? survey_file(s, "/proc/%" PRId64 "/comm", pid) : NULL,
                .unit = units.count ? units.items[0] : NULL,
            };
        }
    }
    return all;
}

bool listener_parse(struct arena *a, const char *text, struct listener *ret)
{
    const char *colon = strrchr(text, ':');

    if (!colon || !isdigit((unsigned char)colon[1]))
        return false;
    text += *text == '[';
    size_t length = MIN(strcspn(text, "]%"), (size_t)(colon - text));
    *ret = (struct listener){arena_strndup(a, text, length), colon + 1, "tcp", ""};
    return true;
}

bool listener_is_local(const struct listener *listener)
{
    return text_matches_any(listener->address, WORDS("127.*", "::1", "::ffff:127.*"));
}

bool listener_is_everywhere(const struct listener *listener)
{
    return text_in(listener->address, WORDS("0.0.0.0", "::", "*"));
}

struct listeners listeners_of_ss(struct arena *a, const char *text)
{
    struct words lines = text_split(a, text, "\n");
    struct listeners all = {0};

    EACH (line, &lines) {
        struct words fields = text_split(a, *line, " \t"), quoted = text_split(a, *line, "\"");
        struct listener one;

        if (fields.count < 5 || !listener_parse(a, fields.items[4], &one))
            continue;
        one.protocol = fields.items[0];
        one.owner = quoted.count > 1 ? quoted.items[1] : "";
        *PUSH(a, &all) = one;
    }
    return all;
}

struct listeners listeners_of_docker(struct arena *a, const char *text)
{
    struct words lines = text_split(a, text, "\n");
    struct listeners all = {0};

    EACH (line, &lines) {
        struct words fields = text_split(a, *line, " ,");
        struct word_set seen = {0};

        EACH (field, &fields) {
            const char *arrow = strstr(*field, "->"), *slash = strrchr(*field, '/');
            struct listener one;

            if (!arrow || !slash ||
                !listener_parse(a, arena_strndup(a, *field, (size_t)(arrow - *field)), &one) ||
                listener_is_local(&one))
                continue;
            if (set_add(a, &seen, arena_printf(a, "%s%s", one.port, slash)))
                *PUSH(a, &all) = (struct listener){one.address, one.port, slash + 1, fields.items[0]};
        }
    }
    return all;
}

const struct listener *listener_on(const struct listeners *all, const char *port, const char *protocol)
{
    return FIND(one, all, text_is(one->protocol, protocol) && ports_hold(one->port, port));
}

bool ports_hold(const char *list, const char *port)
{
    int64_t wanted = text_int(port);

    for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
        int64_t low = strtol(list, &end, 10),
                high = *end == ':' || *end == '-' ? strtol(end + 1, &end, 10) : low;

        if (low <= wanted && wanted <= high)
            return true;
    }
    return false;
}

void ports_put(json_t *object, const char *list)
{
    int64_t number;

    if (text_to_int(list, &number))
        put_int(object, "port", number);
    else
        put_text(object, "port", list);
}
