#include "base/digest.h"
#include "toolsets/cloud/providers/client.h"

#define UBUNTU_24_04 2284

static const char *next_page(struct arena *a, const json_t *reply, int64_t page)
{
    const char *cursor = get_text(get(get(reply, "meta"), "links"), "next");

    (void)page;
    return cursor && *cursor ? arena_printf(a, "cursor=%s", rest_encode(a, cursor)) : NULL;
}

static struct complaint read_complaint(struct arena *a, const json_t *reply)
{
    const char *message = get_text(reply, "error");

    (void)a;
    return (struct complaint){NULL, message, message && strcasestr(message, "currently locked")};
}

static struct region read_region(const json_t *item)
{
    return (struct region){get_text(item, "id")};
}

static bool sizes(struct account *account, const char *region, struct sizes *ret)
{
    struct arena *a = account->arena;
    const json_t *plans, *stock;
    double monthly;

    if (!client_list(account, &(struct ask){.path = "/plans"}, "plans", &plans) ||
        !client_get(account, arena_printf(a, "/regions/%s/availability", rest_encode(a, region)), NULL, &stock))
        return false;
    if (!json_is_array(get(stock, "available_plans")))
        return client_fail_shape(account, "the list of what is in stock");
    struct words in_stock = get_words(a, stock, "available_plans");
    EACH_ITEM (plan, plans) {
        struct words regions = get_words(a, plan, "locations");
        const json_t *local = get(get(plan, "location_cost"), region);
        const char *id = get_text(plan, "id");

        if (words_have(&regions, region) && reply_number(get(local ? local : plan, "monthly_cost"), &monthly))
            *PUSH(a, ret) = (struct size){
                .id = id,
                .vcpu = get_int(plan, "vcpu_count"),
                .ram_mb = get_int(plan, "ram"),
                .disk_gb = get_int(plan, "disk"),
                .price = {monthly, "USD"},
                .in_stock = words_have(&in_stock, id),
            };
    }
    return true;
}

/* `power_status` is `running` from the first reply, so it takes three fields to tell. */
static void read_state(const json_t *item, struct machine *ret)
{
    const char *status = get_text(item, "status"), *power = get_text(item, "power_status"),
               *server = get_text(item, "server_status");

    ret->busy = text_is(status, "pending") || text_is(status, "resizing") || text_is(server, "locked") ||
                text_is(server, "installingbooting");
    if (!text_is(status, "active")) {
        ret->status = status;
    } else if (!text_is(power, "running")) {
        ret->status = power;
        ret->state = text_is(power, "stopped") && !ret->busy ? MACHINE_OFF : MACHINE_CHANGING;
    } else {
        ret->status = text_is(server, "none") ? "provisioning" : server;
        ret->state = text_is(server, "ok") ? MACHINE_UP : MACHINE_CHANGING;
    }
}

static void read_machine(struct arena *a, const json_t *item, struct machine *ret)
{
    struct words features = get_words(a, item, "features");

    ret->name = get_text(item, "label");
    ret->region = get_text(item, "region");
    ret->size = get_text(item, "plan");
    ret->ip = get_text(item, "main_ip");
    ret->ipv6 = get_text(item, "v6_main_ip");
    ret->created_ms = reply_time(get_text(item, "date_created"));
    ret->disk_gb = get_int(item, "disk");
    ret->has_backups = words_have(&features, "auto_backups");
    ret->tags = get_words(a, item, "tags");
    read_state(item, ret);
}

static void write_order(struct account *account, const struct order *order, json_t *body)
{
    put_text(body, "label", order->name);
    put_text(body, "hostname", order->name);
    put_text(body, "region", order->region);
    put_text(body, "plan", order->size);
    put_int(body, "os_id", UBUNTU_24_04);
    /* They would add a fifth to the price that the plan showed. */
    put_text(body, "backups", "disabled");
    put_text(body, "user_data", base64_of(account->arena, bytes_of(order->user_data)));
    push_text(put_array(body, "sshkey_id"), order->key);
    put_order_tags(body, order);
}

static bool read_snapshot(struct arena *a, const json_t *item, struct cloud_snapshot *ret)
{
    ret->name = get_text(item, "description");
    ret->status = get_text(item, "status");
    ret->created_at = get_text(item, "date_created");
    ret->machine_id = snapshot_name_owner(a, ret->name);
    ret->state = text_is(ret->status, "complete")  ? SNAPSHOT_READY
                 : text_is(ret->status, "deleted") ? SNAPSHOT_FAILED
                                                   : SNAPSHOT_PENDING;
    ret->size_gb = json_number_value(get(item, "size")) / (1024.0 * 1024 * 1024);
    return true;
}

static bool ask_snapshot(struct account *account, const char *machine_id, const char *name, struct ask *ret)
{
    json_t *body = new_object(account->arena);

    put_text(body, "instance_id", machine_id);
    put_text(body, "description", name);
    *ret = (struct ask){"POST", "/snapshots", body};
    return true;
}

static const struct driver driver = {
    .url = "https://api.vultr.com/v2",
    .id_letters = "0123456789abcdef-",
    .page_size = "per_page=500",
    .next_page = next_page,
    .read_complaint = read_complaint,
    .regions = {"/regions", .many = "regions"},
    .read_region = read_region,
    .sizes = sizes,
    .keys = {"/ssh-keys", "ssh_key", "ssh_keys"},
    .key_member = "ssh_key",
    .machines = {"/instances", "instance", "instances"},
    .read_machine = read_machine,
    .write_order = write_order,
    .reboot_path = "/reboot",
    .snapshots = {"/snapshots", "snapshot", "snapshots"},
    .read_snapshot = read_snapshot,
    .ask_snapshot = ask_snapshot,
    .snapshot_dollars = 0.05,
};

const struct provider vultr_provider = {
    .name = "vultr",
    .title = "Vultr",
    .variable = "VULTR_TOKEN",
    .region = "ewr",
    .starter = "vc2-1c-2gb",
    .production = "vc2-2c-4gb",
    .coolify_ram_mb = 2048,
    .reboots_hard = true,
    .may_keep_backups = true,
    .driver = &driver,
};
