/* get_guest. */
#include "toolsets/proxmox/guest_reads.h"

#include "toolsets/proxmox/proxmox.h"
#include "toolsets/proxmox/rows.h"

static void put_disk(struct arena *a, json_t *to, const char *key, const char *value)
{
    const char *volume = pve_property(a, value, NULL);
    int64_t bytes;

    put_text(to, "disk", key);
    put_text(to, "volume", volume ? volume : value);
    put_text(to, "media", pve_property(a, value, "media"));
    put_text(to, "mountpoint", pve_property(a, value, "mp"));
    if (pve_size(pve_property(a, value, "size"), &bytes))
        put_amount(to, "size_gb", (double)bytes / PVE_GIB);
    if (text_is(pve_property(a, value, "backup"), "0"))
        put_bool(to, "backed_up", false);
}

static void put_config(struct call *c, const json_t *config)
{
    json_t *disks = put_array(c->result, "disks"), *shown = put_object(c->result, "config");
    struct words keys = {0};

    EACH_MEMBER (key, value, config)
        words_add(c->arena, &keys, key);
    words_sort(&keys);
    EACH (key, &keys) {
        const char *value = pve_text(c->arena, config, *key);

        if (value && pve_is_disk_key(*key))
            put_disk(c->arena, push_object(disks), *key, value);
        else if (!text_in(*key,
                          WORDS("digest", "vmgenid", "smbios1", "meta", "name", "hostname", "tags", "sshkeys")))
            put_text(shown, *key, value);
    }
}

bool guest_put_pending(struct pve *p, const struct guest *g)
{
    const json_t *rows = pve_get_list(p, "%s/pending", g->path);

    if (!rows)
        pve_note(p, "Its pending changes could not be read. %s", work_forgive(p->w));
    EACH_ITEM (row, rows) {
        const char *key = get_text(row, "key");

        if (key && (get(row, "pending") || pve_flag(row, "delete")))
            put_text(put_object(p->c->result, "pending"), key,
                     get(row, "pending") ? pve_text(p->arena, row, "pending") : "(to be removed)");
    }
    return get(p->c->result, "pending") != NULL;
}

static bool run(struct call *c, void *args)
{
    struct subject *s = args;
    struct guest *g = &s->g;
    const json_t *status = pve_get(s->p, "%s/status/current", g->path);
    const json_t *config = status ? pve_get(s->p, "%s/config?current=1", g->path) : NULL;

    guest_put(c, g);
    if (!config)
        return false;
    struct words tags = pve_list(c->arena, config, "tags");
    put_text(c->result, "name", pve_text(c->arena, config, guest_is_vm(g) ? "name" : "hostname"));
    put_text(c->result, "status", guest_state(status));
    copy_texts(c->arena, c->result, status, WORDS("lock"));
    copy_texts(c->arena, c->result, g->row, WORDS("pool"));
    put_words(c->result, "tags", &tags);
    if (pve_flag(get(status, "ha"), "managed"))
        put_text(c->result, "ha",
                 get_text(get(status, "ha"), "state") ? pve_text(c->arena, get(status, "ha"), "state")
                                                      : "managed");
    if (pve_flag(config, "template"))
        put_bool(c->result, "template", true);
    if (guest_is_protected(s->p, g))
        put_bool(c->result, "protected", true);
    put_usage(c->result, status);
    put_config(c, config);
    bool pending = guest_put_pending(s->p, g);
    say(c, "%s on %s is %s%s.", g->label, g->node,
        pve_flag(config, "template") ? "a template" : guest_state(status),
        pending ? ", with changes that wait for a restart" : "");
    return true;
}

const struct tool tool_get_guest = {
    .name = "get_guest",
    .summary = "Show a Proxmox guest's state, config, disks, pending changes, lock and HA.",
    .example = "{\"guest\":\"web\"}",
    .tier = TIER_GREEN,
    PARAMS(struct subject, {SUBJECT_GUEST}, {SUBJECT_CLUSTER}),
    .resolve = subject_resolve,
    .run = run,
};
