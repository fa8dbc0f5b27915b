#include "toolsets/proxmox/api/rows.h"

void put_usage(json_t *to, const json_t *row)
{
    copy_int(to, "cpus", row, get(row, "maxcpu") ? "maxcpu" : "cpus");
    copy_scaled(to, "memory_mb", row, "maxmem", PVE_MIB);
    copy_scaled(to, "disk_gb", row, "maxdisk", PVE_GIB);
    if (!text_in(get_text(row, "status"), WORDS("running", "online")))
        return;
    copy_scaled(to, "cpu_percent", row, "cpu", 0.01);
    copy_share(to, "memory_percent", row, "mem", "maxmem");
    /* A VM's is always 0, since only the guest knows. */
    if (pve_int(row, "disk"))
        copy_share(to, "disk_percent", row, "disk", "maxdisk");
    copy_scaled(to, "uptime_hours", row, "uptime", 3600);
}

void put_guest_row(struct arena *a, json_t *to, const json_t *row)
{
    struct words tags = pve_list(a, row, "tags");

    copy_int(to, "vmid", row, "vmid");
    copy_texts(a, to, row, WORDS("name", "node", "status", "lock", "pool"));
    put_text(to, "ha", pve_text(a, row, "hastate"));
    if (pve_flag(row, "template"))
        put_bool(to, "template", true);
    if (tags.count)
        put_words(to, "tags", &tags);
    put_usage(to, row);
}

void put_node_row(struct arena *a, json_t *to, const json_t *row)
{
    copy_texts(a, to, row, WORDS("node", "status"));
    put_usage(to, row);
}

void put_storage_row(struct arena *a, json_t *to, const json_t *row)
{
    struct words content = pve_list(a, row, "content");

    copy_texts(a, to, row, WORDS("storage", "status", "plugintype"));
    if (pve_flag(row, "shared"))
        put_bool(to, "shared", true);
    else
        copy_texts(a, to, row, WORDS("node"));
    put(to, "unavailable_on", get(row, "unavailable_on"));
    words_sort(&content);
    put_words(to, "content", &content);
    if (!text_is(get_text(row, "status"), "available"))
        return;
    copy_scaled(to, "used_gb", row, "disk", PVE_GIB);
    copy_scaled(to, "total_gb", row, "maxdisk", PVE_GIB);
    copy_share(to, "used_percent", row, "disk", "maxdisk");
}
