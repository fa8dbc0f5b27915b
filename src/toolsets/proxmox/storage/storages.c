#include "toolsets/proxmox/storage/storages.h"

#include "toolsets/proxmox/api/privileges.h"

#define CANDIDATES_SHOWN 10

static bool holds(struct arena *a, const json_t *row, const char *content)
{
    struct words kinds = pve_list(a, row, "content");

    return !content || !kinds.count || words_have(&kinds, content);
}

static bool is_usable(const struct pve *p, const json_t *row)
{
    return text_is(get_text(row, "status"), "available") && !node_is_offline(p, get_text(row, "node"));
}

/* The cluster's list leaves out a storage that is switched off. */
static bool is_disabled(struct pve *p, const char *storage)
{
    const json_t *configured = pve_get_list(p, "/storage");

    work_clear_error(p->w);
    EACH_ITEM (row, configured)
        if (text_is(get_text(row, "storage"), storage))
            return pve_flag(row, "disable");
    return false;
}

static bool fail_unknown(struct pve *p, const struct volume_query *query, struct words *known)
{
    if (is_disabled(p, query->storage))
        return fail(p->w, ERR_PRECONDITION_FAILED,
                    "The storage %s is disabled." NEXT "A person enables it under Datacenter, Storage.",
                    query->storage);
    const char *gap = privilege_gap(p, "storages", "/storage", "Datastore.Audit");

    words_sort(known);
    return fail(p->w, ERR_NOT_FOUND, "%s shows no storage %s%s%s.%s%s" NEXT "%s%s.",
                query->node ? query->node : "The cluster", query->storage, query->content ? " for " : "",
                query->content ? query->content : "", gap ? " " : "", gap ? gap : "",
                known->count ? "Use one of: " : "get_storage lists the storages",
                words_join(p->arena, known, ", "));
}

json_t *storages_find(struct pve *p, const struct volume_query *query)
{
    json_t *chosen = new_object(p->arena), *rows = new_array(p->arena), *down = new_object(p->arena);
    struct word_set known = {0};

    if (!pve_resources(p))
        return NULL;
    EACH_ITEM (row, p->resources) {
        const char *name = get_text(row, "storage"), *node = get_text(row, "node");

        if (!text_is(get_text(row, "type"), "storage") || !name || !node ||
            (query->node && !text_is(node, query->node)) || !holds(p->arena, row, query->content) ||
            node_is_hidden(p, node))
            continue;
        set_add(p->arena, &known, name);
        const char *key = pve_flag(row, "shared") ? name : arena_printf(p->arena, "%s %s", name, node);
        if ((!query->storage || text_is(name, query->storage)) &&
            (!get(chosen, key) || !is_usable(p, get(chosen, key))))
            put(chosen, key, row);
        if (!is_usable(p, row) && !node_is_offline(p, node))
            push_text(put_array(down, key), node);
    }
    EACH_MEMBER (key, row, chosen) {
        json_t *copy = keep(p->arena, json_copy(row));

        put(copy, "unavailable_on", is_usable(p, row) ? get(down, key) : NULL);
        json_array_append(rows, copy);
    }
    if (query->storage && !json_array_size(rows) && !fail_unknown(p, query, &known.words))
        return NULL;
    return pve_sorted(p->arena, pve_sorted(p->arena, rows, "node", false), "storage", false);
}

const json_t *storage_row(const struct pve *p, const char *node, const char *storage)
{
    EACH_ITEM (row, storage ? p->resources : NULL)
        if (text_is(get_text(row, "storage"), storage) && text_is(get_text(row, "node"), node))
            return row;
    return NULL;
}

bool backup_is_damaged(const json_t *volume)
{
    return text_is(get_text(get(volume, "verification"), "state"), "failed");
}

bool storage_check(struct pve *p, const char *node, const char *storage, const char *content)
{
    const json_t *rows = storages_find(p, &(struct volume_query){node, storage, content});

    return rows && (is_usable(p, json_array_get(rows, 0)) ||
                    fail(p->w, ERR_PRECONDITION_FAILED,
                         "The storage %s is not available on %s." NEXT "get_storage shows those that are.",
                         storage, node));
}

/* Each backup is checked against the privileges for making it, so an auditor sees none. */
static const char *backup_gap(struct pve *p, const char *storage, int64_t vmid)
{
    const char *path = arena_printf(p->arena, "/storage/%s", storage);
    const char *gap =
        privilege_gap(p, "backups", vmid ? arena_printf(p->arena, "/vms/%" PRId64, vmid) : "/vms", "VM.Backup");

    if (privilege_held(p->permissions, path, "Datastore.Allocate"))
        return NULL;
    return gap ? gap : privilege_gap(p, "backups", path, "Datastore.AllocateSpace");
}

static const char *disk_gap(struct pve *p, const struct volume_query *query, const json_t *storage)
{
    bool has_disks = query->content ? text_in(query->content, WORDS("images", "rootdir"))
                                    : holds(p->arena, storage, "images") || holds(p->arena, storage, "rootdir");
    const char *gap = has_disks ? privilege_gap(p, "the disks of guests", "/vms", "VM.Config.Disk") : NULL;

    return privilege_held(p->permissions, arena_printf(p->arena, "/storage/%s", get_text(storage, "storage")),
                          "Datastore.Allocate")
               ? NULL
               : gap;
}

static void list_one(struct pve *p, const struct volume_query *query, const json_t *storage,
                     struct volumes *ret)
{
    const char *name = get_text(storage, "storage"), *node = get_text(storage, "node"), *gap = NULL;
    json_t *filter = new_object(p->arena), *rows = NULL;

    put_text(filter, "content", query->content);
    if (query->vmid)
        put_int(filter, "vmid", query->vmid);
    if (!is_usable(p, storage))
        gap = arena_printf(p->arena, "The storage %s on %s is not available.", name, node);
    else if (!(rows = pve_get_list(p, "/nodes/%s/storage/%s/content?%s", rest_encode(p->arena, node),
                                   rest_encode(p->arena, name), rest_form(p->arena, filter))))
        gap = arena_printf(p->arena, "The storage %s on %s could not be read. %s", name, node,
                           work_clear_error(p->w));
    else if (text_is(query->content, "backup") || (!query->content && holds(p->arena, storage, "backup")))
        gap = backup_gap(p, name, query->vmid);
    ret->unread |= !rows;
    if (gap)
        words_add_once(p->arena, &ret->gaps, gap);
    if (rows && (gap = disk_gap(p, query, storage)))
        words_add_once(p->arena, &ret->gaps, gap);
    EACH_ITEM (row, rows) {
        put_text(row, "storage", name);
        put_text(row, "node", pve_flag(storage, "shared") ? NULL : node);
        if (get_text(row, "volid") && !vmid_is_hidden(p, pve_int(row, "vmid")))
            json_array_append(ret->rows, row);
    }
}

bool volumes_list(struct pve *p, const struct volume_query *query, struct volumes *ret)
{
    const json_t *storages = storages_find(p, query);

    *ret = (struct volumes){new_array(p->arena)};
    if (storages && !query->storage)
        words_add_all(p->arena, &ret->gaps, WORDS(privilege_gap(p, "storages", "/storage", "Datastore.Audit")));
    EACH_ITEM (storage, storages)
        list_one(p, query, storage, ret);
    ret->rows = pve_sorted(p->arena, pve_sorted(p->arena, ret->rows, "volid", false), "ctime", true);
    return storages != NULL;
}

const json_t *volume_find(struct pve *p, const char *node, const char *volid, const char *content)
{
    struct volume_query query = {node, arena_strndup(p->arena, volid, strcspn(volid, ":")), content};
    struct words others = {0}, places = {0};
    const json_t *found = NULL;
    struct volumes volumes;

    if (!volumes_list(p, &query, &volumes))
        return NULL;
    EACH_ITEM (row, volumes.rows)
        if (text_is(get_text(row, "volid"), volid)) {
            found = row;
            words_add_all(p->arena, &places, WORDS(get_text(row, "node")));
        } else if (others.count < CANDIDATES_SHOWN) {
            words_add_once(p->arena, &others, pve_text(p->arena, row, "volid"));
        }
    if (places.count > 1)
        work_fail(p->w, ERR_INVALID_ARGUMENT, NULL, "Each of %s has its own %s." NEXT "Give `node`.",
                  words_join(p->arena, &places, ", "), volid);
    else if (!found)
        work_fail(p->w, ERR_NOT_FOUND, NULL, "The storage %s shows no %s %s. %s" NEXT "%s%s.", query.storage,
                  content, volid, words_join(p->arena, &volumes.gaps, " "),
                  others.count ? "It has " : "get_storage_content lists what there is",
                  words_join(p->arena, &others, ", "));
    return places.count > 1 ? NULL : found;
}
