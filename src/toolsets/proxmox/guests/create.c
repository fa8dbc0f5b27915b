/* create_guest. */
#include "toolsets/proxmox/guests/new_guest.h"
#include "toolsets/proxmox/guests/options.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct create_args {
    const char *cluster, *type, *node, *name, *image, *storage, *bridge, *ip, *ssh_keys;
    const char *pool, *search_domain, *ci_user, *cpu_type;
    struct words dns;
    int64_t disk_gb, cores, memory_mb, vlan;
    bool nesting, uefi, tpm;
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
                             a->name, a->pool, &a->g) &&
           options_fit_type(c, &a->g);
}

static bool uses_cloud_init(const struct create_args *a)
{
    return a->ip || a->ssh_keys || a->ci_user || a->dns.count || a->search_domain;
}

static const char *attachment(struct arena *arena, const struct create_args *a)
{
    return a->vlan ? arena_printf(arena, "bridge=%s,tag=%" PRId64, a->bridge, a->vlan)
                   : arena_printf(arena, "bridge=%s", a->bridge);
}

static void describe_vm(struct arena *arena, const struct create_args *a, json_t *fields)
{
    put_text(fields, "name", a->name);
    put_text(fields, "ostype", "l26");
    put_text(fields, "scsihw", "virtio-scsi-single");
    put_printf(fields, "scsi0", "%s:%" PRId64, a->storage, a->disk_gb);
    put_printf(fields, "ide2", "%s,media=cdrom", a->image);
    put_text(fields, "boot", "order=scsi0;ide2");
    put_printf(fields, "net0", "virtio,%s", attachment(arena, a));
    /* The API's own default is kvm64, on which RHEL 9 and its kin panic. */
    put_text(fields, "cpu", a->cpu_type ? a->cpu_type : "x86-64-v2-AES");
    put_text(fields, "agent", "1");
    if (a->uefi) {
        put_text(fields, "bios", "ovmf");
        put_printf(fields, "efidisk0", "%s:1,efitype=4m,pre-enrolled-keys=1", a->storage);
    }
    if (a->tpm)
        put_printf(fields, "tpmstate0", "%s:1,version=v2.0", a->storage);
    if (uses_cloud_init(a)) {
        put_text(fields, "ciuser", a->ci_user);
        put_printf(fields, "ide0", "%s:cloudinit", a->storage);
        put_printf(fields, "ipconfig0", "ip=%s", a->ip ? a->ip : "dhcp");
        /* Proxmox wants this one encoded within the form's own encoding. */
        put_text(fields, "sshkeys", a->ssh_keys ? rest_encode(arena, a->ssh_keys) : NULL);
    }
}

static void describe_container(struct call *c, const struct create_args *a, json_t *fields)
{
    put_text(fields, "hostname", a->name);
    put_text(fields, "ostemplate", a->image);
    put_printf(fields, "rootfs", "%s:%" PRId64, a->storage, a->disk_gb);
    put_printf(fields, "net0", "name=eth0,%s,ip=%s", attachment(c->arena, a), a->ip ? a->ip : "dhcp");
    put_bool(fields, "unprivileged", true);
    /* A current systemd needs it. */
    put_text(fields, "features", a->nesting || !call_has(c, "nesting") ? "nesting=1" : NULL);
    put_text(fields, "ssh-public-keys", a->ssh_keys);
}

static void warn_of_old_node(struct call *c, const struct create_args *a)
{
    const char *release =
        get_text(pve_get(a->p, "/nodes/%s/version", rest_encode(c->arena, a->g.node)), "release");

    work_clear_error(c->w);
    if (release && strverscmp(release, "8.4") < 0)
        plan_warn(c, "On Proxmox %s, stop_vm may fail until qemu-guest-agent is installed in the VM.", release);
}

static bool plan(struct call *c, void *args)
{
    struct create_args *a = args;
    bool is_vm = guest_is_vm(&a->g);

    if (!storage_check(a->p, a->g.node, a->storage, guest_disk_content(&a->g)) ||
        !volume_find(a->p, a->g.node, a->image, is_vm ? "iso" : "vztmpl") ||
        !options_check_bridge(a->p, a->g.node, a->bridge))
        return false;
    a->fields = new_object(c->arena);
    put_text(a->fields, "vmid", a->g.id);
    put_int(a->fields, "cores", a->cores);
    put_int(a->fields, "memory", a->memory_mb);
    put_text(a->fields, "nameserver", a->dns.count ? words_join(c->arena, &a->dns, " ") : NULL);
    put_text(a->fields, "searchdomain", a->search_domain);
    if (is_vm)
        describe_vm(c->arena, a, a->fields);
    else
        describe_container(c, a, a->fields);
    plan_describe(c,
                  "Create %s on %s from %s, with %" PRId64 " core%s, %" PRId64 " MiB and %" PRId64
                  " GiB on %s, and leave it stopped.",
                  a->g.label, a->g.node, a->image, a->cores, plural((size_t)a->cores), a->memory_mb, a->disk_gb,
                  a->storage);
    if (is_vm)
        warn_of_old_node(c, a);
    if (is_vm && uses_cloud_init(a))
        plan_warn(
            c,
            "The address, user, keys and DNS go on a cloud-init drive, and work only if the installed system "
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
        {FIELD(struct create_args, bridge), .preset = "vmbr0", .syntax = syntax_pve_bridge, .help = "Network."},
        {FIELD(struct create_args, ip), .syntax = syntax_pve_address, .help = "dhcp or CIDR,gw=IP."},
        {FIELD(struct create_args, ssh_keys), .free_text = true, .syntax = syntax_pve_keys,
         .help = "Public; one a line."},
        OPTION_PARAMS(struct create_args), {FIELD(struct create_args, uefi), .help = "With Secure Boot."},
        {FIELD(struct create_args, tpm), .help = "Version 2.0."}, {POOL_FIELD(struct create_args)},
        {CLUSTER_FIELD(struct create_args)}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
