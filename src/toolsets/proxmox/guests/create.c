/* create_guest. */
#include "toolsets/proxmox/guests/new_guest.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct create_args {
    const char *cluster, *type, *node, *name, *image, *storage, *bridge, *ip, *ssh_keys;
    int64_t disk_gb, cores, memory_mb;
    struct pve *p;
    struct guest g;
    json_t *fields;
};

static bool resolve(struct call *c, void *args)
{
    struct create_args *a = args;
    struct pve_node node;

    return (a->p = pve_open(c, a->cluster)) && node_find(a->p, a->node, &node) &&
           nodes_are_identifiable(a->p) &&
           new_guest_resolve(a->p, text_in(a->type, WORDS("vm", "qemu")) ? "qemu" : "lxc", node.name, 0,
                             a->name, &a->g);
}

static void describe_vm(struct arena *arena, const struct create_args *a, json_t *fields)
{
    put_text(fields, "name", a->name);
    put_text(fields, "ostype", "l26");
    put_text(fields, "scsihw", "virtio-scsi-single");
    put_printf(fields, "scsi0", "%s:%" PRId64, a->storage, a->disk_gb);
    put_printf(fields, "ide2", "%s,media=cdrom", a->image);
    put_text(fields, "boot", "order=scsi0;ide2");
    put_printf(fields, "net0", "virtio,bridge=%s", a->bridge);
    put_text(fields, "agent", "1");
    if (a->ip || a->ssh_keys) {
        put_printf(fields, "ide0", "%s:cloudinit", a->storage);
        put_printf(fields, "ipconfig0", "ip=%s", a->ip ? a->ip : "dhcp");
        /* Proxmox wants this one encoded within the form's own encoding. */
        put_text(fields, "sshkeys", a->ssh_keys ? rest_encode(arena, a->ssh_keys) : NULL);
    }
}

static void describe_container(const struct create_args *a, json_t *fields)
{
    put_text(fields, "hostname", a->name);
    put_text(fields, "ostemplate", a->image);
    put_printf(fields, "rootfs", "%s:%" PRId64, a->storage, a->disk_gb);
    put_printf(fields, "net0", "name=eth0,bridge=%s,ip=%s", a->bridge, a->ip ? a->ip : "dhcp");
    put_bool(fields, "unprivileged", true);
    put_text(fields, "ssh-public-keys", a->ssh_keys);
}

static bool plan(struct call *c, void *args)
{
    struct create_args *a = args;
    bool is_vm = guest_is_vm(&a->g);

    if (!storage_check(a->p, a->g.node, a->storage, guest_disk_content(&a->g)) ||
        !volume_find(a->p, a->g.node, a->image, is_vm ? "iso" : "vztmpl"))
        return false;
    a->fields = new_object(c->arena);
    put_text(a->fields, "vmid", a->g.id);
    put_int(a->fields, "cores", a->cores);
    put_int(a->fields, "memory", a->memory_mb);
    if (is_vm)
        describe_vm(c->arena, a, a->fields);
    else
        describe_container(a, a->fields);
    plan_describe(c,
                  "Create %s on %s from %s, with %" PRId64 " core%s, %" PRId64 " MiB and %" PRId64
                  " GiB on %s, and leave it stopped.",
                  a->g.label, a->g.node, a->image, a->cores, plural((size_t)a->cores), a->memory_mb, a->disk_gb,
                  a->storage);
    if (is_vm && (a->ip || a->ssh_keys))
        plan_warn(c, "The address and keys go on a cloud-init drive, and work only if the installed system "
                     "runs cloud-init.");
    return new_guest_plan(a->p, &a->g);
}

static bool run(struct call *c, void *args)
{
    struct create_args *a = args;

    (void)c;
    return new_guest_send(a->p, &a->g, a->fields);
}

static bool verify(struct call *c, void *args)
{
    struct create_args *a = args;

    (void)c;
    return new_guest_verify(a->p, &a->g);
}

static const char *syntax_bridge(const char *text)
{
    return text_made_of(text, "._-") && strlen(text) <= 15 ? NULL : "a bridge's name, such as vmbr0";
}

const struct tool tool_create_guest = {
    .name = "create_guest",
    .summary = "Create a Proxmox VM from an ISO, or a container from a template.",
    .example = "{\"type\":\"lxc\",\"node\":\"pve1\",\"name\":\"dns\",\"image\":\"local:vztmpl/"
               "debian-12.tar.zst\",\"storage\":\"local-lvm\",\"disk_gb\":8}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(
        struct create_args,
        {FIELD(struct create_args, type), .required = true, .choices = WORDS("qemu", "lxc", "vm", "container"),
         .help = "Its kind."},
        {NODE_FIELD(struct create_args), .required = true, .help = "Where."},
        {FIELD(struct create_args, name), .required = true, .syntax = syntax_pve_name, .names = RESOURCE_GUEST,
         .help = "A DNS name."},
        {FIELD(struct create_args, image), .required = true, .syntax = syntax_pve_volume, .help = "A volid."},
        {FIELD(struct create_args, storage), .required = true, .syntax = syntax_pve_storage,
         .help = "For its disk."},
        {FIELD(struct create_args, disk_gb), .required = true, .min = 1, .max = 1048576, .help = "GiB."},
        {FIELD(struct create_args, cores), .preset = "1", .min = 1, .max = 8192, .help = "CPUs."},
        {FIELD(struct create_args, memory_mb), .preset = "2048", .min = 16, .max = 67108864, .help = "MiB."},
        {FIELD(struct create_args, bridge), .preset = "vmbr0", .syntax = syntax_bridge, .help = "Network."},
        {FIELD(struct create_args, ip), .syntax = syntax_pve_address, .help = "dhcp or CIDR,gw=IP."},
        {FIELD(struct create_args, ssh_keys), .free_text = true, .syntax = syntax_pve_keys,
         .help = "Public; one a line."},
        {CLUSTER_FIELD(struct create_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
