/* update_guest: a fixed set of config keys. */
#include "toolsets/proxmox/guests/change.h"
#include "toolsets/proxmox/guests/options.h"
#include "toolsets/proxmox/guests/reads.h"
#include "toolsets/proxmox/guests/template.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct update_args {
    struct subject s;
    const char *name, *description, *iso, *ip, *ssh_keys, *bridge, *search_domain, *ci_user, *cpu_type;
    int64_t cores, memory_mb, vlan;
    bool onboot, nesting, template;
    struct words tags, boot_order, dns;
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
static void want_property(struct update_args *a, const char *key, const char *property, const char *value)
{
    const char *so_far = get(a->wanted, key) ? get_text(a->wanted, key) : now(a, key);

    put_text(a->wanted, key, pve_with_property(a->s.p->arena, so_far, property, value));
}

static void want_address(struct update_args *a, const char *key)
{
    want_property(a, key, "gw", NULL);
    want_property(a, key, "ip", a->ip);
}

static bool want_card(struct call *c, struct update_args *a)
{
    if (!a->bridge && !call_has(c, "vlan"))
        return true;
    if (!*now(a, "net0"))
        return fail(c->w, ERR_PRECONDITION_FAILED, "%s has no network card net0." NEXT "A person must add one.",
                    a->s.g.label);
    if (a->bridge)
        want_property(a, "net0", "bridge", a->bridge);
    if (call_has(c, "vlan"))
        want_property(a, "net0", "tag", a->vlan ? arena_printf(c->arena, "%" PRId64, a->vlan) : NULL);
    return !a->bridge || options_check_bridge(a->s.p, a->s.g.node, a->bridge);
}

/* Its flags stay. */
static void want_cpu(struct call *c, struct update_args *a)
{
    struct words parts = text_split(c->arena, now(a, "cpu"), ","),
                 kept = words_of(c->arena, WORDS(a->cpu_type));

    EACH (part, &parts)
        if (strchr(*part, '=') && !text_starts(*part, "cputype="))
            words_add(c->arena, &kept, *part);
    put_text(a->wanted, "cpu", words_join(c->arena, &kept, ","));
}

static bool want_devices(struct call *c, struct update_args *a)
{
    const struct guest *g = &a->s.g;

    if (!guest_is_vm(g) && (a->iso || a->ssh_keys))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "%s is a container, which takes no ISO, and keys only when it is made." NEXT
                    "Leave iso and ssh_keys out.",
                    g->label);
    bool for_cloud_init = a->ip || a->ssh_keys || a->ci_user || a->dns.count || a->search_domain;
    if (guest_is_vm(g) ? for_cloud_init && !drive_with(a, true) : a->ip && !*now(a, "net0"))
        return fail(c->w, ERR_PRECONDITION_FAILED,
                    "%s has no %s, so that would have no effect." NEXT
                    "A person must add one, or set this inside the guest.",
                    g->label, guest_is_vm(g) ? "cloud-init drive" : "network card net0");
    if (a->ip)
        want_address(a, guest_is_vm(g) ? "ipconfig0" : "net0");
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
    if (call_has(c, "dns"))
        put_text(a->wanted, "nameserver", words_join(c->arena, &a->dns, " "));
    put_text(a->wanted, "searchdomain", a->search_domain);
    put_text(a->wanted, "ciuser", a->ci_user);
    if (a->cpu_type)
        want_cpu(c, a);
    if (call_has(c, "nesting") && !guest_is_vm(&a->s.g))
        want_property(a, "features", "nesting", a->nesting ? "1" : NULL);
    return options_fit_type(c, &a->s.g) && want_card(c, a) && want_devices(c, a) &&
           (!call_has(c, "boot_order") || want_boot_order(c, a)) &&
           (json_object_size(a->wanted) || a->iso || a->template ||
            fail(c->w, ERR_INVALID_ARGUMENT,
                 "Nothing to change is named." NEXT "Give any of name, cores, memory_mb, onboot, tags, "
                 "description, iso, boot_order, ip, ssh_keys, bridge, vlan, dns, search_domain, ci_user, "
                 "cpu_type, nesting and template."));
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
    if (a->template && json_object_size(a->wanted))
        return fail(c->w, ERR_INVALID_ARGUMENT,
                    "Becoming a template is a change by itself, and is never reversed." NEXT
                    "Give template: true alone.");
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

static void judge_changes(struct call *c, const struct update_args *a)
{
    const struct guest *g = &a->s.g;

    if (get(a->wanted, "features") && !pve_flag(g->config, "unprivileged"))
        plan_block(c, "%s is privileged, so only root@pam may change its features, and no token.", g->label);
    if (get(a->wanted, "memory") && a->memory_mb && a->memory_mb < pve_int(g->config, "balloon"))
        plan_block(c, "%s has a minimum of %" PRId64 " MiB (balloon), which a person must lower first.",
                   g->label, pve_int(g->config, "balloon"));
    if (get(a->wanted, "net0") && !text_is(guest_state(g->status), "stopped"))
        plan_warn(c, "Its network changes at once, so its connections may break.");
    if (text_is(pve_property(c->arena, get_text(a->wanted, "cpu"), NULL), "host"))
        plan_warn(c, "With the CPU type host, it migrates live only between nodes with the same processor.");
}

static bool plan(struct call *c, void *args)
{
    struct update_args *a = args;
    json_t *changing = new_object(c->arena);
    struct words keys = {0};

    if (a->template)
        return template_plan(&a->s);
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
    judge_changes(c, a);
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

    if (a->template)
        return template_run(&a->s);
    EACH_MEMBER (key, value, a->wanted)
        if (json_string_length(value))
            put(fields, key, value);
        else
            words_add(c->arena, &removed, key);
    put_text(fields, "delete", removed.count ? words_join(c->arena, &removed, ",") : NULL);
    put_text(fields, "digest", get_text(a->s.g.config, "digest"));
    if (change_guest(&a->s, guest_is_vm(&a->s.g) ? "POST" : "PUT", "/config", fields))
        return true;
    /* What a running VM did not take stays in its config, and comes with the next start. */
    struct failure failure = c->w->failure;
    if (get(c->result, "exitstatus") && work_clear_error(c->w) && guest_put_pending(a->s.p, &a->s.g))
        note(c, "What is under `pending` takes effect all the same when it is restarted.");
    c->w->failure = failure;
    return false;
}

static bool verify(struct call *c, void *args)
{
    struct update_args *a = args;

    if (a->template)
        return template_verify(&a->s);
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
        guest_is_vm(&a->s.g) &&
                (get(a->wanted, "ipconfig0") || get(a->wanted, "sshkeys") || get(a->wanted, "ciuser") ||
                 get(a->wanted, "nameserver") || get(a->wanted, "searchdomain"))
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
           {FIELD(struct update_args, bridge), .syntax = syntax_pve_bridge, .help = "Of net0."},
           OPTION_PARAMS(struct update_args),
           {FIELD(struct update_args, template), .help = "Make it one, for good."}, {SUBJECT_CLUSTER}),
    .resolve = resolve,
    .plan = plan,
    .run = run,
    .verify = verify,
};
