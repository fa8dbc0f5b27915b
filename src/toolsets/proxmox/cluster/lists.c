/* The lists that rest on the cluster's own index: its nodes, storages and guests. */
#include "toolsets/proxmox/api/privileges.h"
#include "toolsets/proxmox/api/rows.h"
#include "toolsets/proxmox/protection.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/storage/storages.h"

struct list_args {
    const char *cluster, *node, *status, *tag, *name, *type;
    int64_t offset, limit;
    struct pve *p;
};

static bool list_resolve(struct call *c, void *args)
{
    struct list_args *a = args;
    struct pve_node node = {0};

    if (!(a->p = pve_open(c, a->cluster)) || (a->node && !node_resolve(a->p, a->node, &node)))
        return false;
    a->node = node.name;
    return protection_allows_reads(a->p);
}

static bool has_tag(struct arena *a, const json_t *row, const char *wanted)
{
    struct words tags = pve_list(a, row, "tags");

    return ANY(tag, &tags, strcasecmp(*tag, wanted) == 0);
}

static bool name_fits(struct arena *a, const char *name, const char *wanted)
{
    if (!name)
        return false;
    name = text_lower(a, name);
    wanted = text_lower(a, wanted);
    return strpbrk(wanted, "*?[") ? text_matches(name, wanted) : strstr(name, wanted) != NULL;
}

static bool is_wanted(struct arena *arena, const struct list_args *a, const json_t *row)
{
    const char *status = pve_flag(row, "template") ? "template" : get_text(row, "status");

    return (!a->node || text_is(get_text(row, "node"), a->node)) &&
           (!a->status || text_is(status, a->status)) && (!a->tag || has_tag(arena, row, a->tag)) &&
           (!a->name || name_fits(arena, get_text(row, "name"), a->name));
}

/* The server repeats a dead node's last figures for some minutes. */
static void distrust_dead_nodes(struct pve *p)
{
    struct word_set dead = {0};

    EACH_ITEM (row, p->nodes)
        if (text_is(get_text(row, "status"), "offline"))
            set_add(p->arena, &dead, node_name(row));
    EACH_ITEM (row, p->resources)
        if (row_is_guest(row) && set_has(&dead, get_text(row, "node")))
            put_text(row, "status", "unknown");
}

/* `type` is NULL for both, and the rows then say which each is. Returns whether the token sees any guest. */
static bool add_guests(const struct list_args *a, const char *type, json_t *rows)
{
    struct pve *p = a->p;
    const json_t *sorted = pve_sorted(p->arena, p->resources, "vmid", false);
    bool any = false;

    distrust_dead_nodes(p);
    EACH_ITEM (row, sorted) {
        any |= row_is_guest(row);
        if (!row_is_guest(row) || (type && !text_is(get_text(row, "type"), type)) ||
            !is_wanted(p->arena, a, row) || guest_is_hidden(p, row))
            continue;
        json_t *to = push_object(rows);
        put_text(to, "type", type ? NULL : get_text(row, "type"));
        put_guest_row(p->arena, to, row);
    }
    return any;
}

static bool list_guests(struct call *c, const struct list_args *a, const char *type, const char *thing)
{
    json_t *rows = new_array(c->arena);

    if (!pve_resources(a->p))
        return false;
    add_guests(a, type, rows);
    nodes_note_offline(a->p, a->node, "the state of its guests is not known");
    say_listed(c, json_array_size(rows), thing,
               json_array_size(rows) ? NULL : privilege_gap(a->p, "guests", "/vms", "VM.Audit"));
    result_page(c, "guests", rows, a->offset, a->limit);
    return true;
}

static bool vms_run(struct call *c, void *args)
{
    return list_guests(c, args, "qemu", "VM");
}

static bool containers_run(struct call *c, void *args)
{
    return list_guests(c, args, "lxc", "container");
}

#define GUEST_FILTERS \
    PARAMS(struct list_args, {NODE_FIELD(struct list_args), .help = "Only there."}, \
           {FIELD(struct list_args, status), .aliases = WORDS("state"), \
            .choices = WORDS("running", "stopped", "paused", "template", "unknown"), .help = "Only these."}, \
           {FIELD(struct list_args, tag), .help = "Only with it."}, \
           {FIELD(struct list_args, name), .help = "A part or a glob."}, \
           {FIELD(struct list_args, limit), .min = 1, .help = "Rows."}, {OFFSET_FIELD(struct list_args)}, \
           {CLUSTER_FIELD(struct list_args)})

const struct tool tool_get_vms = {
    .name = "get_vms",
    .summary = "List Proxmox VMs with state and load.",
    .example = "{\"status\":\"running\"}",
    .tier = TIER_GREEN,
    GUEST_FILTERS,
    .resolve = list_resolve,
    .run = vms_run,
};

const struct tool tool_get_containers = {
    .name = "get_containers",
    .summary = "List Proxmox LXC containers with state and load.",
    .example = "{\"tag\":\"web\"}",
    .tier = TIER_GREEN,
    GUEST_FILTERS,
    .resolve = list_resolve,
    .run = containers_run,
};

static void add_nodes(struct pve *p, json_t *rows)
{
    const json_t *sorted = pve_sorted(p->arena, p->nodes, "node", false);

    EACH_ITEM (row, sorted)
        if (!node_is_hidden(p, node_name(row))) {
            json_t *to = push_object(rows);

            put_text(to, "type", "node");
            put_node_row(p->arena, to, row);
        }
}

static bool add_storages(const struct list_args *a, const char *type, json_t *rows)
{
    const json_t *storages = storages_find(a->p, &(struct volume_query){a->node});

    EACH_ITEM (row, storages) {
        json_t *to = push_object(rows);

        put_text(to, "type", type);
        put_storage_row(a->p->arena, to, row);
    }
    return json_array_size(storages);
}

static bool resources_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    json_t *rows = new_array(c->arena);
    struct words gaps = {0};

    if (!pve_resources(a->p))
        return false;
    if (!a->type || text_is(a->type, "node"))
        add_nodes(a->p, rows);
    if ((!a->type || text_is(a->type, "storage")) && !add_storages(a, "storage", rows))
        words_add_all(c->arena, &gaps, WORDS(privilege_gap(a->p, "storages", "/storage", "Datastore.Audit")));
    if ((!a->type || text_is(a->type, "vm")) && !add_guests(a, NULL, rows))
        words_add_all(c->arena, &gaps, WORDS(privilege_gap(a->p, "guests", "/vms", "VM.Audit")));
    nodes_note_offline(a->p, NULL, "the state of what it holds is not known");
    say_listed(c, json_array_size(rows), "resource", gaps.count ? words_join(c->arena, &gaps, " ") : NULL);
    result_page(c, "resources", rows, a->offset, 0);
    return true;
}

const struct tool tool_get_cluster_resources = {
    .name = "get_cluster_resources",
    .summary = "List a Proxmox cluster's nodes, storages and guests.",
    .example = "{\"type\":\"node\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args,
           {FIELD(struct list_args, type), .choices = WORDS("vm", "storage", "node"), .help = "Only these."},
           {OFFSET_FIELD(struct list_args)}, {CLUSTER_FIELD(struct list_args)}),
    .resolve = list_resolve,
    .run = resources_run,
};

static bool storage_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    json_t *rows = new_array(c->arena);

    if (!pve_resources(a->p))
        return false;
    bool any = add_storages(a, NULL, rows);
    nodes_note_offline(a->p, a->node, "the state of its own storages is not known");
    say_listed(c, json_array_size(rows), "storage",
               any ? NULL : privilege_gap(a->p, "storages", "/storage", "Datastore.Audit"));
    result_page(c, "storages", rows, a->offset, 0);
    return true;
}

const struct tool tool_get_storage = {
    .name = "get_storage",
    .summary = "List Proxmox storages and how full they are.",
    .example = "{}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {NODE_FIELD(struct list_args), .help = "Only there."},
           {OFFSET_FIELD(struct list_args)}, {CLUSTER_FIELD(struct list_args)}),
    .resolve = list_resolve,
    .run = storage_run,
};
