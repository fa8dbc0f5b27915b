#include "toolsets/proxmox/guests/guests.h"

#include "gate/tool/protection.h"
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/protection.h"

#define UNNAMED_LIMIT 50
#define CANDIDATES_SHOWN 20

bool row_is_guest(const json_t *row)
{
    return text_in(get_text(row, "type"), WORDS("qemu", "lxc")) && pve_int(row, "vmid") > 0 &&
           get_text(row, "node");
}

bool guest_is_vm(const struct guest *g)
{
    return text_is(g->type, "qemu");
}

const char *guest_name_key(const struct guest *g)
{
    return guest_is_vm(g) ? "name" : "hostname";
}

const char *guest_disk_content(const struct guest *g)
{
    return guest_is_vm(g) ? "images" : "rootdir";
}

struct guest guest_at(struct arena *a, const char *type, const char *node, const char *id, const char *name)
{
    struct guest g = {id, name, type, node, arena_printf(a, "/nodes/%s/%s/%s", rest_encode(a, node), type, id)};

    g.label = arena_printf(a, "%s %s%s", guest_is_vm(&g) ? "VM" : "CT", id,
                           name ? arena_printf(a, " (%s)", name) : "");
    return g;
}

struct guest guest_of_row(struct arena *a, const json_t *row)
{
    struct guest g = guest_at(a, get_text(row, "type"), get_text(row, "node"),
                              arena_printf(a, "%" PRId64, pve_int(row, "vmid")), pve_text(a, row, "name"));

    g.row = row;
    return g;
}

static void index_guests(struct pve *p)
{
    EACH_ITEM (row, p->resources)
        if (row_is_guest(row))
            lookup_add(p->arena, &p->guests, arena_printf(p->arena, "%" PRId64, pve_int(row, "vmid")), row);
}

const json_t *guest_row(struct pve *p, int64_t vmid)
{
    if (!p->guests.places)
        index_guests(p);
    return lookup_find(&p->guests, arena_printf(p->arena, "%" PRId64, vmid));
}

/* For some seconds after a guest is made, the cluster's list has no name for it. */
static void fill_in_names(struct pve *p)
{
    size_t asked = 0;

    EACH_ITEM (row, p->resources) {
        if (!row_is_guest(row) || get(row, "name") || node_is_offline(p, get_text(row, "node")) ||
            asked++ >= UNNAMED_LIMIT)
            continue;
        struct guest g = guest_of_row(p->arena, row);
        put_text(row, "name", pve_text(p->arena, pve_get_object(p, "%s/config", g.path), guest_name_key(&g)));
        work_clear_error(p->w);
    }
}

static bool fail_unknown(struct pve *p, const char *name)
{
    const char *gap = privilege_gap(p, "guests", "/vms", "VM.Audit");
    struct words names = {0}, some = {0};
    bool unnamed = false;

    EACH_ITEM (row, p->resources) {
        if (!row_is_guest(row) || guest_is_hidden(p, row))
            continue;
        unnamed |= !get(row, "name");
        words_add_all(p->arena, &names, WORDS(pve_text(p->arena, row, "name")));
        if (some.count < CANDIDATES_SHOWN)
            words_add(p->arena, &some, guest_of_row(p->arena, row).label);
    }
    const char *nearest = text_nearest(name, &names);
    if (!gap && unnamed && !isdigit((unsigned char)*name))
        gap = "Guests on a node that is down go by VMID only.";
    const char *others =
        some.count ? arena_printf(p->arena, "Among its guests are %s. get_vms and get_containers list all.",
                                  words_join(p->arena, &some, ", "))
                   : "`opsgate doctor` shows what the token may do.";
    return fail(p->w, ERR_NOT_FOUND, "The cluster %s shows no guest %s.%s%s" NEXT "%s%s", p->name, name,
                gap ? " " : "", gap ? gap : "",
                nearest ? arena_printf(p->arena, "Did you mean %s? ", nearest) : "", others);
}

bool guest_find(struct pve *p, const char *name, struct guest *ret)
{
    struct words found = {0};
    int64_t vmid = text_is_digits(name) ? text_int(name) : 0;

    if (!pve_resources(p))
        return false;
    if (!vmid)
        fill_in_names(p);
    EACH_ITEM (row, p->resources) {
        const char *its_name = get_text(row, "name");

        if (row_is_guest(row) &&
            (vmid ? pve_int(row, "vmid") == vmid : its_name && strcasecmp(its_name, name) == 0)) {
            *ret = guest_of_row(p->arena, row);
            words_add(p->arena, &found,
                      guest_is_hidden(p, row) ? "a protected one"
                                              : arena_printf(p->arena, "%s on %s", ret->label, ret->node));
        }
    }
    words_sort(&found);
    if (found.count > 1)
        return fail(p->w, ERR_INVALID_ARGUMENT, "%zu guests are called %s: %s." NEXT "Give the VMID.",
                    found.count, name, words_join(p->arena, &found, ", "));
    return found.count || fail_unknown(p, name);
}

bool guest_read(struct pve *p, struct guest *g)
{
    json_t *status = pve_get_object(p, "%s/status/current", g->path),
           *config = status ? pve_get_object(p, "%s/config", g->path) : NULL;
    const json_t *row = g->row;
    const char *pool = g->pool;

    if (!config)
        return false;
    const char *name = pve_text(p->arena, config, guest_name_key(g));
    *g = guest_at(p->arena, g->type, g->node, g->id, name ? name : g->name);
    g->row = row;
    g->pool = pool;
    g->status = status;
    g->config = config;
    return true;
}

const char *guest_state(const json_t *status)
{
    const char *state = get_text(status, "status"), *machine = get_text(status, "qmpstatus");

    if (text_is(state, "running") && machine && *machine && text_made_of(machine, "-"))
        return machine;
    return text_in(state, WORDS("running", "stopped")) ? state : "unknown";
}

const char *guest_identity(struct arena *a, const struct guest *g)
{
    return pve_text(a, g->config, guest_is_vm(g) ? "smbios1" : "net0");
}

bool guest_has_ha(const struct guest *g)
{
    const json_t *ha = get(g->status, "ha");

    return pve_flag(ha, "managed") && !text_is(get_text(ha, "state"), "ignored");
}

struct words node_running_guests(struct pve *p, const char *node)
{
    const json_t *sorted = pve_sorted(p->arena, p->resources, "vmid", false);
    struct words running = {0};

    EACH_ITEM (row, sorted) {
        if (!row_is_guest(row) || !text_is(get_text(row, "node"), node) || pve_flag(row, "template"))
            continue;
        struct guest g = guest_of_row(p->arena, row);
        const json_t *now = pve_get_object(p, "%s/status/current", g.path);
        work_clear_error(p->w);
        if (!text_is(get_text(now ? now : row, "status"), "stopped"))
            words_add(p->arena, &running, g.label);
    }
    return running;
}

static void describe(struct pve *p, const struct guest *g, struct target *target)
{
    struct words fresh = pve_list(p->arena, g->config, "tags");

    words_add_all(p->arena, &target->aliases, WORDS(g->name));
    words_add_all(p->arena, &target->aliases, WORDS(pve_text(p->arena, g->row, "name")));
    target->tags = pve_list(p->arena, g->row, "tags");
    words_extend(p->arena, &target->tags, &fresh);
    words_add_all(p->arena, &target->pools, WORDS(pve_text(p->arena, g->row, "pool")));
    words_add_all(p->arena, &target->pools, WORDS(g->pool));
}

struct target *guest_target(struct pve *p, const struct guest *g)
{
    struct target *target = target_add(p->c, RESOURCE_GUEST, NULL, g->id), *node = node_target(p, g->node);

    describe(p, g, target);
    target->scope = node->scope;
    target->carrier = node->carrier;
    return target;
}

bool guest_is_protected(struct pve *p, const struct guest *g)
{
    struct target target = {RESOURCE_GUEST, NULL, g->id};

    describe(p, g, &target);
    return target_is_protected(p->c, &target);
}

bool guest_is_hidden(struct pve *p, const json_t *row)
{
    if (!protection_hides_reads(p->c))
        return false;
    struct guest g = guest_of_row(p->arena, row);
    return guest_is_protected(p, &g) || node_is_hidden(p, g.node);
}

bool vmid_is_hidden(struct pve *p, int64_t vmid)
{
    if (!protection_hides_reads(p->c) || vmid <= 0)
        return false;
    const json_t *row = guest_row(p, vmid);
    return row ? guest_is_hidden(p, row)
               : name_is_hidden(p->c, RESOURCE_GUEST, arena_printf(p->arena, "%" PRId64, vmid));
}

static bool find_subject(struct call *c, struct subject *s)
{
    struct pve_node node;

    if (!(s->p = pve_open(c, s->cluster)) || !guest_find(s->p, s->guest, &s->g) ||
        (s->node && !node_find(s->p, s->node, &node)))
        return false;
    return !s->node || text_is(node.name, s->g.node) ||
           fail(c->w, ERR_INVALID_ARGUMENT,
                "%s is on %s, not on %s." NEXT "Leave `node` out, or check that this is the guest you mean.",
                s->g.label, s->g.node, node.name);
}

bool subject_resolve(struct call *c, void *args)
{
    struct subject *s = args;

    return find_subject(c, s) && protection_allows_reads(s->p) &&
           (!protection_hides_reads(c) || guest_is_identifiable(s->p, &s->g)) && guest_target(s->p, &s->g);
}

bool subject_resolve_change(struct call *c, struct subject *s, const char *type)
{
    struct guest *g = &s->g;

    if (!find_subject(c, s) || !protection_is_visible(s->p))
        return false;
    /* The gate refuses it next, and that is the answer whatever else is wrong. */
    if (guest_is_protected(s->p, g))
        return guest_target(s->p, g) != NULL;
    if (type && !text_is(type, g->type))
        return fail(c->w, ERR_INVALID_ARGUMENT, "%s on %s is a %s." NEXT "Use the tool that ends in %s.",
                    g->label, g->node, guest_is_vm(g) ? "virtual machine" : "container",
                    guest_is_vm(g) ? "_vm" : "_container");
    if (!guest_read(s->p, g))
        return false;
    if (!text_is_digits(s->guest) && g->name && strcasecmp(g->name, s->guest) != 0)
        return fail(c->w, ERR_NOT_FOUND, "%s was called %s until a moment ago." NEXT "Give the VMID.", g->label,
                    s->guest);
    return guest_target(s->p, g) != NULL;
}

void guest_put(struct call *c, const struct guest *g)
{
    put_int(c->result, "vmid", text_int(g->id));
    put_text(c->result, "name", g->name);
    put_text(c->result, "type", g->type);
    put_text(c->result, "node", g->node);
}
