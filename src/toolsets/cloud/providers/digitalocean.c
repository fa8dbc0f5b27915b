#include "toolsets/cloud/providers/client.h"

/* The link only tells that there is more: its host never gets the token. */
static const char *next_page(struct arena *a, const json_t *reply, int64_t page)
{
    return json_string_length(get(get(get(reply, "links"), "pages"), "next")) ? query_for_page(a, page + 1)
                                                                              : NULL;
}

static struct complaint read_complaint(struct arena *a, const json_t *reply)
{
    const char *message = get_text(reply, "message");

    (void)a;
    return (struct complaint){get_text(reply, "id"), message, message && strcasestr(message, "pending event")};
}

static const char *job_of(struct arena *a, const json_t *reply)
{
    const json_t *action = get(reply, "action");

    return reply_id(a, get(action ? action : json_array_get(get(get(reply, "links"), "actions"), 0), "id"));
}

static struct region read_region(const json_t *item)
{
    return (struct region){get_text(item, "slug"),
                           json_is_false(get(item, "available")) ? "takes no new servers" : NULL};
}

static bool sizes(struct account *account, const char *region, struct sizes *ret)
{
    const json_t *items;
    double monthly;

    if (!client_list(account, &(struct ask){.path = "/sizes"}, "sizes", &items))
        return false;
    EACH_ITEM (item, items) {
        struct words regions = get_words(account->arena, item, "regions");

        if (words_have(&regions, region) && reply_number(get(item, "price_monthly"), &monthly))
            *PUSH(account->arena, ret) = (struct size){
                .id = get_text(item, "slug"),
                .name = get_text(item, "description"),
                .vcpu = get_int(item, "vcpus"),
                .ram_mb = get_int(item, "memory"),
                .disk_gb = get_int(item, "disk"),
                .price = {monthly, "USD"},
                .in_stock = get_bool(item, "available"),
            };
    }
    return true;
}

static const char *public_address(const json_t *item, const char *family)
{
    return get_text(reply_find(get(get(item, "networks"), family), "type", "public"), "ip_address");
}

static void read_machine(struct arena *a, const json_t *item, struct machine *ret)
{
    struct words features = get_words(a, item, "features");

    ret->name = get_text(item, "name");
    ret->region = get_text(get(item, "region"), "slug");
    ret->size = get_text(item, "size_slug");
    ret->ip = public_address(item, "v4");
    ret->ipv6 = public_address(item, "v6");
    ret->status = get_text(item, "status");
    ret->created_ms = reply_time(get_text(item, "created_at"));
    ret->state = text_is(ret->status, "active") ? MACHINE_UP
                 : text_is(ret->status, "off")  ? MACHINE_OFF
                                                : MACHINE_CHANGING;
    ret->busy = get_bool(item, "locked") || text_is(ret->status, "new");
    ret->disk_gb = get_int(item, "disk");
    ret->has_backups = words_have(&features, "backups") || json_array_size(get(item, "backup_ids")) > 0 ||
                       get_text(get(item, "next_backup_window"), "start");
    ret->tags = get_words(a, item, "tags");
}

static void narrow(struct arena *a, const char *tag, struct ask *listing)
{
    listing->path = arena_printf(a, "%s?tag_name=%s", listing->path, rest_encode(a, tag));
}

static void write_order(struct account *account, const struct order *order, json_t *body)
{
    (void)account;
    put_text(body, "name", order->name);
    put_text(body, "region", order->region);
    put_text(body, "size", order->size);
    put_text(body, "image", "ubuntu-24-04-x64");
    put_text(body, "user_data", order->user_data);
    json_array_append_new(put_array(body, "ssh_keys"), json_integer(text_int(order->key)));
    put_order_tags(body, order);
}

/* A snapshot is listed only once it is complete. */
static bool read_snapshot(struct arena *a, const json_t *item, struct cloud_snapshot *ret)
{
    ret->name = get_text(item, "name");
    ret->status = "available";
    ret->created_at = get_text(item, "created_at");
    ret->machine_id = reply_id(a, get(item, "resource_id"));
    ret->state = SNAPSHOT_READY;
    ret->size_gb = json_number_value(get(item, "size_gigabytes"));
    return text_is(get_text(item, "resource_type"), "droplet");
}

static bool ask_snapshot(struct account *account, const char *machine_id, const char *name, struct ask *ret)
{
    json_t *body = new_object(account->arena);

    put_text(body, "type", "snapshot");
    put_text(body, "name", name);
    *ret = (struct ask){"POST", arena_printf(account->arena, "/droplets/%s/actions", machine_id), body};
    return true;
}

static const struct driver driver = {
    .url = "https://api.digitalocean.com/v2",
    .id_letters = DIGITS,
    .page_size = "per_page=200",
    .next_page = next_page,
    .read_complaint = read_complaint,
    .job_of = job_of,
    .job_done = "completed",
    .job_failed = "errored",
    .regions = {"/regions", .many = "regions"},
    .read_region = read_region,
    .sizes = sizes,
    .keys = {"/account/keys", "ssh_key", "ssh_keys"},
    .key_member = "public_key",
    .machines = {"/droplets", "droplet", "droplets"},
    .read_machine = read_machine,
    .other_machines = "?type=gpus",
    .narrow = narrow,
    .write_order = write_order,
    .reboot_path = "/actions",
    .reboot_type = "reboot",
    .snapshots = {"/snapshots", "snapshot", "snapshots"},
    .snapshot_query = "?resource_type=droplet",
    .read_snapshot = read_snapshot,
    .ask_snapshot = ask_snapshot,
    .snapshot_dollars = 0.06,
};

const struct provider digitalocean_provider = {
    .name = "digitalocean",
    .title = "DigitalOcean",
    .variable = "DIGITALOCEAN_TOKEN",
    .region = "fra1",
    .starter = "s-2vcpu-2gb",
    .production = "s-2vcpu-4gb",
    .coolify_ram_mb = 2048,
    .coolify_vcpu = 2,
    .driver = &driver,
};
