/* update_guest: a fixed set of config keys. */
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/guests/reads.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct update_args {
    struct subject s;
    const char *name, *description, *iso, *ip, *ssh_keys;
    int64_t cores, memory_mb;
    bool onboot;
    struct words tags, boot_order;
    json_t *wanted; /* config keys and their texts; an empty one removes the key */
};

static const char *now(const struct update_args *a, const char *key)
{
    const char *text = get_text(a->s.g.config, key);

    text = text ? text : pve_text(a->s.p->arena, a->s.g.config, key);
    return text ? text : "";
}

static const char *drive_with(const struct update_args *a, bool cloud_init)
{
    EACH_MEMBER (key, value, a->s.g.config) {
        const char *drive = pve_is_disk_key(key) ? now(a, key) : "";

        if (strstr(drive, "media=cdrom") && (strstr(drive, "cloudinit") != NULL) == cloud_init)
            return key;
    }
    return NULL;
}

/* Only a CD drive or an empty place, since writing over a disk's key would detach that disk. */
static bool want_iso(struct call *c, struct update_args *a)
{
    const char *key = drive_with(a, false);
    bool ejects = text_is(a->iso, "none");

    for (const char *const *place = WORDS("ide2", "ide0", "ide1", "ide3"); *place && !key && !ejects; place++)
        key = *now(a, *place) ? NULL : *place;
    if (!ejects && !key)
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has no CD drive and no free IDE place." NEXT "A person must add a drive.",
                    a->s.g.label);
    if (key)
        put_printf(a->wanted, key, "%s,media=cdrom", a->iso);
    return ejects || volume_find(a->s.p, a->s.g.node, a->iso, "iso");
}

/* A property string is replaced whole, and a card that loses its MAC gets a new one. */
static void want_address(struct call *c, struct update_args *a, const char *key)
{
    struct words parts = text_split(c->arena, now(a, key), ","), kept = {0};

    EACH (part, &parts)
        if (!text_starts(*part, "ip=") && !text_starts(*part, "gw="))
            words_add(c->arena, &kept, *part);
    words_addf(c->arena, &kept, "ip=%s", a->ip);
    put_text(a->wanted, key, words_join(c->arena, &kept, ","));
}

static bool want_devices(struct call *c, struct update_args *a)
{
    const struct guest *g = &a->s.g;

    if (!guest_is_vm(g) && (a->iso || a->ssh_keys))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is a container, which takes no ISO, and keys only when it is made." NEXT
                    "Leave iso and ssh_keys out.",
                    g->label);
    if ((a->ip || a->ssh_keys) && (guest_is_vm(g) ? !drive_with(a, true) : !*now(a, "net0")))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has no %s, so that would have no effect." NEXT
                    "A person must add one, or set this inside the guest.",
                    g->label, guest_is_vm(g) ? "cloud-init drive" : "network card net0");
    if (a->ip)
        want_address(c, a, guest_is_vm(g) ? "ipconfig0" : "net0");
    put_text(a->wanted, "sshkeys", a->ssh_keys ? rest_encode(c->arena, a->ssh_keys) : NULL);
    return !a->iso || want_iso(c, a);
}

/* The CD drive that this same call adds counts too. */
static bool want_boot_order(struct call *c, struct update_args *a)
{
    struct words asked = text_split(c->arena, text_lower(c->arena, words_join(c->arena, &a->boot_order, ";")),
                                    ",; "),
                 devices = {0}, order = {0};
    json_t *config = keep(c->arena, json_copy(a->s.g.config));

    if (!guest_is_vm(&a->s.g))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is a container, which has no boot order." NEXT "Leave boot_order out.", a->s.g.label);
    json_object_update(config, a->wanted);
    EACH_MEMBER (key, value, config)
        if (text_matches_any(key, WORDS("ide[0-9]*", "sata[0-9]*", "scsi[0-9]*", "virtio[0-9]*", "net[0-9]*",
                                        "hostpci[0-9]*", "usb[0-9]*")))
            words_add(c->arena, &devices, key);
    EACH (device, &asked) {
        if (!words_have(&devices, *device))
            return fail(c->w, ERR_INVALID_ARGUMENT, "%s has no %s to boot from." NEXT "It has %s.",
                        a->s.g.label, *device, words_join(c->arena, &devices, ", "));
        words_add_once(c->arena, &order, *device);
    }
    put_printf(a->wanted, "boot", "order=%s", words_join(c->arena, &order, ";"));
    return order.count || fail(c->w, ERR_INVALID_ARGUMENT, "boot_order is empty." NEXT "Name any of %s.",
                               words_join(c->arena, &devices, ", "));
}

static bool gather(struct call *c, struct update_args *a)
{
    put_text(a->wanted, guest_name_key(&a->s.g), a->name);
    put_text(a->wanted, "description", a->description);
    if (a->cores)
        put_printf(a->wanted, "cores", "%" PRId64, a->cores);
    if (a->memory_mb)
        put_printf(a->wanted, "memory", "%" PRId64, a->memory_mb);
    if (call_has(c, "onboot"))
        put_text(a->wanted, "onboot", a->onboot ? "1" : "0");
    if (call_has(c, "tags")) {
        struct words tags = text_split(c->arena, words_join(c->arena, &a->tags, ";"), ",; ");

        put_text(a->wanted, "tags", words_join(c->arena, &tags, ";"));
    }
    return want_devices(c, a) && (!call_has(c, "boot_order") || want_boot_order(c, a)) &&
           (json_object_size(a->wanted) || a->iso ||
            fail(c->w, ERR_INVALID_ARGUMENT,
                 "Nothing to change is named." NEXT "Give any of name, cores, memory_mb, onboot, tags, "
                 "description, iso, boot_order, ip and ssh_keys."));
}

static bool resolve(struct call *c, void *args)
{
    struct update_args *a = args;

    if (!change_resolve(c, &a->s))
        return false;
    a->wanted = c->restore ? keep(c->arena, json_deep_copy(c->restore)) : new_object(c->arena);
    /* Without a config it is protected, and the gate refuses it next. */
    if (!a->s.g.config)
        return true;
    if (!c->restore && !gather(c, a))
        return false;
    /* What it would become is judged too: a protected name or tag is not the model's to give. */
    struct target *after = target_add(c, RESOURCE_GUEST, NULL, a->s.g.id);
    after->affected_only = true;
    after->tags = pve_list(c->arena, a->wanted, "tags");
    words_add_all(c->arena, &after->aliases, WORDS(get_text(a->wanted, guest_name_key(&a->s.g))));
    return true;
}

/* Proxmox reorders lists, adds a drive's size and ends a note with a newline. */
static const char *comparable(struct arena *a, const char *key, const char *value)
{
    struct words parts = text_split(a, text_is(key, "tags") ? text_lower(a, value) : value,
                                    text_is(key, "tags") ? ",; " : ","),
                 kept = {0};

    if (text_is(key, "description"))
        return text_trim(a, value);
    EACH (part, &parts)
        if (!text_starts(*part, "size="))
            words_add_once(a, &kept, *part);
    words_sort(&kept);
    return text_is(key, "onboot") && !kept.count ? "0" : words_join(a, &kept, ",");
}

static bool is_as_wanted(const struct update_args *a, const char *key)
{
    struct arena *arena = a->s.p->arena;

    return text_is(comparable(arena, key, now(a, key)), comparable(arena, key, get_text(a->wanted, key)));
}

static bool plan(struct call *c, void *args)
{
    struct update_args *a = args;
    json_t *changing = new_object(c->arena);
    struct words keys = {0};

    change_undo(&a->s, "update_guest", "plan_undo puts the earlier values back.");
    EACH_MEMBER (key, value, a->wanted) {
        if (is_as_wanted(a, key))
            continue;
        if (pve_is_disk_key(key) && *now(a, key) && !strstr(now(a, key), "media=cdrom"))
            plan_block(c, "%s holds a disk by now, which this would detach.", key);
        put_text(change_of(&a->s, "modify", now(a, key), json_string_value(value)), "key", key);
        plan_rests_on(c, arena_printf(c->arena, "config %s", key), now(a, key));
        put_text(plan_save(c), key, now(a, key));
        put(changing, key, value);
        words_add(c->arena, &keys, key);
    }
    a->wanted = changing;
    plan_describe(c, "Change %s of %s on %s.", words_join(c->arena, &keys, ", "), a->s.g.label, a->s.g.node);
    change_rests_on(&a->s);
    if (keys.count)
        change_needs_quorum(a->s.p);
    else
        plan_nothing_to_do(c, "%s has those values already.", a->s.g.label);
    return true;
}

static bool run(struct call *c, void *args)
{
    struct update_args *a = args;
    json_t *fields = new_object(c->arena);
    struct words removed = {0};

    EACH_MEMBER (key, value, a->wanted)
        if (json_string_length(value))
            put(fields, key, value);
        else
            words_add(c->arena, &removed, key);
    put_text(fields, "delete", removed.count ? words_join(c->arena, &removed, ",") : NULL);
    put_text(fields, "digest", get_text(a->s.g.config, "digest"));
    return change_guest(&a->s, guest_is_vm(&a->s.g) ? "POST" : "PUT", "/config", fields);
}

static bool verify(struct call *c, void *args)
{
    struct update_args *a = args;

    if (!guest_read(a->s.p, &a->s.g))
        return false;
    EACH_MEMBER (key, value, a->wanted) {
        if (!is_as_wanted(a, key))
            return change_unseen(c, "%s of %s is `%s`", key, a->s.g.label, now(a, key));
        push_text(put_array(c->result, "updated"), key);
    }
    guest_put(c, &a->s.g);
    bool pending = guest_put_pending(a->s.p, &a->s.g);
    say(c, "The config of %s is changed.%s%s", a->s.g.label,
        pending ? " What is under `pending` takes effect when it is restarted." : "",
        get(a->wanted, "ipconfig0") || get(a->wanted, "sshkeys")
            ? " Cloud-init applies its part at the next start."
            : "");
    return true;
}

static const char *syntax_tags(const char *text)
{
    return text_made_of(text, "_-+.,; ") ? NULL : "tags of letters, digits and _-+.";
}

static const char *syntax_iso(const char *text)
{
    return text_is(text, "none") ? NULL : syntax_pve_volume(text);
}

const struct tool tool_update_guest = {
    .name = "update_guest",
    .summary = "Change a Proxmox guest's settings.",
    .example = "{\"guest\":\"web\",\"memory_mb\":4096}",
    .tier = TIER_RED,
    .traits = TOOL_JOB,
    PARAMS(struct update_args, {SUBJECT_GUEST},
           {FIELD(struct update_args, name), .syntax = syntax_pve_name, .names = RESOURCE_GUEST,
            .help = "A new one."},
           {FIELD(struct update_args, cores), .min = 1, .max = 8192, .help = "CPUs."},
           {FIELD(struct update_args, memory_mb), .min = 16, .max = 67108864, .help = "MiB."},
           {FIELD(struct update_args, onboot), .help = "Start with the node."},
           {FIELD(struct update_args, tags), .free_text = true, .syntax = syntax_tags, .help = "Replaces all."},
           {FIELD(struct update_args, description), .free_text = true, .max_bytes = 8192, .help = "Its notes."},
           {FIELD(struct update_args, iso), .syntax = syntax_iso, .help = "A volid, or none."},
           {FIELD(struct update_args, boot_order), .help = "Such as scsi0, net0."},
           {FIELD(struct update_args, ip), .syntax = syntax_pve_address, .help = "dhcp or CIDR,gw=IP."},
           {FIELD(struct update_args, ssh_keys), .free_text = true, .syntax = syntax_pve_keys,
            .help = "Replaces all."},
           {SUBJECT_CLUSTER}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
