/* wake_node. The MAC and the addresses come from the admin's config or the cluster, never from the caller. */
#include "toolsets/proxmox/nodes/wake.h"

#include "base/digest.h"
#include "store/audit/intent.h"
#include "toolsets/proxmox/nodes/nodes.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#define MAC_BYTES 6
#define REPEATS 16
#define PLACEHOLDER "{node}"

struct wake_args {
    const char *cluster, *node;
    struct pve *p;
    struct pve_node found;
    const json_t *wake;
    const char *mac, *relay;
};

/* Empty when the text is no MAC address. */
static struct bytes mac_bytes(struct arena *a, const char *text)
{
    struct words pairs = text_split(a, text, ":-");
    const char *hex = text_lower(a, words_join(a, &pairs, ""));
    size_t length = strlen(hex);

    return length / 2 == MAC_BYTES && length % 2 == 0 && strspn(hex, "0123456789abcdef") == length
               ? hex_decode(a, hex)
               : bytes_of("");
}

const char *wake_check_mac(struct arena *a, const json_t *value)
{
    return mac_bytes(a, json_string_value(value)).length ? NULL
                                                         : "must be a MAC address, such as bc:24:11:00:00:01";
}

const char *wake_check_address(struct arena *a, const json_t *value)
{
    struct in_addr address;

    (void)a;
    return inet_pton(AF_INET, json_string_value(value), &address) == 1 ? NULL : "must be an IPv4 address";
}

const char *wake_check_relay(struct arena *a, const json_t *value)
{
    return text_matches(json_string_value(value), "*://*/*" PLACEHOLDER "*")
               ? rest_check_url(a, value)
               : "must be a URL with {node} in its path";
}

static bool resolve(struct call *c, void *args)
{
    struct wake_args *a = args;

    if (!(a->p = pve_open(c, a->cluster)))
        return false;
    const json_t *own = node_settings(a->p->settings, a->node);
    a->wake = get(a->p->settings, "wake");
    a->mac = get_text(own, "mac");
    a->relay = get_text(a->wake, "relay");
    if (!node_find(a->p, a->node, &a->found)) {
        /* The sleeping node may be the only one. */
        if (c->w->failure.code == ERR_NOT_FOUND || !own || (!a->mac && !a->relay))
            return false;
        pve_note(a->p, "Whether %s is up already is not known. %s", a->node, work_clear_error(c->w));
        a->found.name = a->node;
    } else if (!nodes_are_identifiable(a->p)) {
        return false;
    }
    node_target(a->p, a->found.name)->affected_only = false;
    return true;
}

static bool plan(struct call *c, void *args)
{
    const struct wake_args *a = args;

    plan_describe(c, "Wake the node %s with a magic packet from %s.", a->found.name,
                  a->mac     ? "this machine"
                  : a->relay ? "the relay"
                             : "another node");
    put_text(plan_change(c, "modify", "host", a->found.name), "after", "powered on");
    plan_no_undo(c, "opsgate does not power nodes off.");
    if (a->found.online)
        plan_nothing_to_do(c, "%s is online already.", a->found.name);
    return true;
}

static bool send_packet(struct call *c, const struct wake_args *a)
{
    const char *address = get(a->wake, "address") ? get_text(a->wake, "address") : "255.255.255.255";
    struct sockaddr_in to = {AF_INET, htons(get(a->wake, "port") ? (uint16_t)get_int(a->wake, "port") : 9)};
    SCOPED(fd_done) int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct bytes mac = mac_bytes(c->arena, a->mac);
    struct buf packet = {c->arena};

    buf_add(&packet, "\xff\xff\xff\xff\xff\xff");
    for (int i = 0; i < REPEATS; i++)
        buf_append(&packet, mac.data, mac.length);
    if (!permit_use(c->w, "The packet"))
        return false;
    if (fd < 0 || inet_pton(AF_INET, address, &to.sin_addr) != 1 ||
        setsockopt(fd, SOL_SOCKET, SO_BROADCAST, &(int){1}, sizeof(int)) < 0 ||
        sendto(fd, packet.data, packet.length, 0, (struct sockaddr *)&to, sizeof to) < 0)
        return fail(c->w, ERR_FAILED,
                    "The packet could not be sent to %s: %s." NEXT
                    "The admin sets wake.address to the broadcast address of the node's network.",
                    address, strerror(errno));
    return true;
}

static bool call_relay(struct call *c, const struct wake_args *a)
{
    const char *path = strchr(strstr(a->relay, "://") + strlen("://"), '/'),
               *mark = path ? strstr(path, PLACEHOLDER) : NULL;
    struct rest_reply reply;

    if (!mark)
        return fail(c->w, ERR_INTERNAL, "The relay's URL has no {node}." NEXT "The admin corrects wake.relay.");
    struct rest_server server = {arena_strndup(c->arena, a->relay, (size_t)(path - a->relay)),
                                 get_text(a->wake, "ca_file"), get_words(c->arena, a->wake, "fingerprint")};
    path = arena_printf(c->arena, "%.*s%s%s", (int)(mark - path), path, rest_encode(c->arena, a->found.name),
                        mark + strlen(PLACEHOLDER));
    if (!rest_send(c->w, rest_open(c->arena, &server),
                   &(struct rest_request){"GET", path, .timeout_ms = 10000, .changes = true}, &reply))
        return false;
    put_int(c->result, "httpStatus", reply.status);
    put_printf(c->result, "response", "%.500s", pve_clean(c->arena, reply.body.data));
    return reply.status / 100 == 2 ||
           fail(c->w, ERR_FAILED, "The relay answered %d %s." NEXT "`response` has its text.", reply.status,
                reply.reason);
}

static bool run(struct call *c, void *args)
{
    const struct wake_args *a = args;

    put_text(c->result, "node", a->found.name);
    put_text(c->result, "action", "wake");
    put_text(c->result, "via", a->mac ? "packet" : a->relay ? "relay" : "api");
    if (a->mac     ? !send_packet(c, a)
        : a->relay ? !call_relay(c, a)
                   : !pve_send(a->p, "POST", arena_printf(c->arena, "%s/wakeonlan", a->found.path), NULL))
        return false;
    put_text(c->result, "status", "sent");
    say(c, "The wake signal for %s was sent. It gets no reply, so whether the node starts is not known yet.",
        a->found.name);
    suggest(c, "Shows it online once it has booted.", "get_cluster_status", WORDS("cluster", a->p->name));
    return true;
}

const struct tool tool_wake_node = {
    .name = "wake_node",
    .summary = "Send Wake-on-LAN to a Proxmox node.",
    .example = "{\"node\":\"pve3\"}",
    .tier = TIER_YELLOW,
    .traits = TOOL_NO_READBACK,
    PARAMS(struct wake_args, {NODE_FIELD(struct wake_args), .required = true, .help = "Its name."},
           {CLUSTER_FIELD(struct wake_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
};
