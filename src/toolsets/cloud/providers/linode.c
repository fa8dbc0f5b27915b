#include "base/digest.h"
#include "redact/known_secrets.h"
#include "toolsets/cloud/providers/client.h"

#define HOURS_A_MONTH 730

static const char *next_page(struct arena *a, const json_t *reply, int64_t page)
{
    return page < get_int(reply, "pages") ? query_for_page(a, page + 1) : NULL;
}

static struct complaint read_complaint(struct arena *a, const json_t *reply)
{
    struct words reasons = {0};

    EACH_ITEM (error, get(reply, "errors")) {
        const char *field = get_text(error, "field"), *reason = get_text(error, "reason");

        if (reason)
            words_add(a, &reasons, field ? arena_printf(a, "%s (%s)", reason, field) : reason);
    }
    const char *message = reasons.count ? words_join(a, &reasons, "; ") : NULL;
    return (struct complaint){NULL, message, message && strcasestr(message, "Linode busy")};
}

static struct region read_region(const json_t *item)
{
    EACH_ITEM (capability, get(item, "capabilities"))
        if (text_is(json_string_value(capability), "Metadata"))
            return (struct region){get_text(item, "id")};
    return (struct region){get_text(item, "id"),
                           "lacks the Metadata service, which runs the first-boot script"};
}

static bool monthly_in(const json_t *type, const char *region, double *ret)
{
    const json_t *local = reply_find(get(type, "region_prices"), "id", region);
    const json_t *price = local ? local : get(type, "price");

    if (reply_number(get(price, "monthly"), ret))
        return true;
    /* Some plans have no monthly cap. */
    bool is_hourly = reply_number(get(price, "hourly"), ret);
    *ret *= HOURS_A_MONTH;
    return is_hourly;
}

/* With the account's `backups_enabled`, every new Linode gets paid backups, whatever its order says. */
static bool add_backups(struct account *account, const json_t *types, const char *region, struct sizes *sizes)
{
    const json_t *settings;

    if (!client_get(account, "/account/settings", NULL, &settings)) {
        if (account->status != 401 && account->status != 403)
            return false;
        work_clear_error(account->w);
        EACH (size, sizes)
            size->price_parts =
                "without the backups that the account may add, whose setting this token may not read";
        return true;
    }
    if (!get_bool(settings, "backups_enabled"))
        return true;
    EACH (size, sizes) {
        double backups;

        if (!monthly_in(get(get(reply_find(types, "id", size->id), "addons"), "backups"), region, &backups))
            continue;
        size->price_parts =
            arena_printf(account->arena, "server %.2f + backups %.2f, which the account adds to each",
                         size->price.monthly, backups);
        size->price.monthly += backups;
    }
    return true;
}

static bool sizes(struct account *account, const char *region, struct sizes *ret)
{
    struct arena *a = account->arena;
    const char *path = arena_printf(a, "/regions/%s/availability", rest_encode(a, region));
    const json_t *types, *stock;
    double monthly;

    if (!client_list(account, &(struct ask){.path = "/linode/types"}, "data", &types) ||
        !client_send(account, &(struct ask){.path = path}, &stock))
        return false;
    stock = json_is_array(stock) ? stock : get(stock, "data");
    EACH_ITEM (type, types)
        if (monthly_in(type, region, &monthly))
            *PUSH(a, ret) = (struct size){
                .id = get_text(type, "id"),
                .name = get_text(type, "label"),
                .vcpu = get_int(type, "vcpus"),
                .ram_mb = get_int(type, "memory"),
                .disk_gb = get_int(type, "disk") / 1024,
                .price = {monthly, "USD"},
                .in_stock = !json_is_false(get(reply_find(stock, "plan", get_text(type, "id")), "available")),
            };
    return add_backups(account, types, region, ret);
}

/* Its times are UTC and do not say so. */
static const char *created_at(struct arena *a, const json_t *item)
{
    const char *time = get_text(item, "created");

    return time && strlen(time) == strlen("2026-01-31T08:00:00") ? arena_printf(a, "%sZ", time) : time;
}

static void read_machine(struct arena *a, const json_t *item, struct machine *ret)
{
    struct words addresses = get_words(a, item, "ipv4");
    const char *ipv6 = get_text(item, "ipv6");

    EACH (address, &addresses)
        if (!ret->ip && !text_starts(*address, "192.168."))
            ret->ip = *address;
    ret->ipv6 = ipv6 ? arena_strndup(a, ipv6, strcspn(ipv6, "/")) : NULL;
    ret->name = get_text(item, "label");
    ret->region = get_text(item, "region");
    ret->size = get_text(item, "type");
    ret->status = get_text(item, "status");
    ret->created_ms = reply_time(created_at(a, item));
    ret->state = text_is(ret->status, "running")                                      ? MACHINE_UP
                 : text_is(ret->status, "offline") || text_is(ret->status, "stopped") ? MACHINE_OFF
                                                                                      : MACHINE_CHANGING;
    ret->busy = ret->state == MACHINE_CHANGING && !text_is(ret->status, "billing_suspension");
    ret->disk_gb = get_int(get(item, "specs"), "disk") / 1024;
    ret->has_backups = get_bool(get(item, "backups"), "enabled");
    ret->tags = get_words(a, item, "tags");
}

static void narrow(struct arena *a, const char *tag, struct ask *listing)
{
    json_t *filter = new_object(a);

    put_text(filter, "tags", tag);
    listing->header = arena_printf(a, "X-Filter: %s", json_compact(a, filter));
}

static void write_order(struct account *account, const struct order *order, json_t *body)
{
    struct arena *a = account->arena;
    /* Linode insists on one. Nobody is ever told it. */
    const char *password = arena_printf(a, "Q!%s", random_hex(a, 24));

    known_secrets_add(a, &account->secrets, password);
    put_text(body, "label", order->name);
    put_text(body, "region", order->region);
    put_text(body, "type", order->size);
    put_text(body, "image", "linode/ubuntu24.04");
    put_text(body, "root_pass", password);
    put_text(put_object(body, "metadata"), "user_data", base64_of(a, bytes_of(order->user_data)));
    push_text(put_array(body, "authorized_keys"), order->key);
    put_order_tags(body, order);
}

static bool read_snapshot(struct arena *a, const json_t *item, struct cloud_snapshot *ret)
{
    ret->name = get_text(item, "label");
    ret->status = get_text(item, "status");
    ret->created_at = created_at(a, item);
    ret->machine_id = snapshot_name_owner(a, get_text(item, "description"));
    ret->state = text_is(ret->status, "available") ? SNAPSHOT_READY : SNAPSHOT_PENDING;
    ret->size_gb = json_number_value(get(item, "size")) / 1024;
    return !get_bool(item, "is_public");
}

/* An image holds one disk: the largest that is not swap. */
static bool ask_snapshot(struct account *account, const char *machine_id, const char *name, struct ask *ret)
{
    const char *path = arena_printf(account->arena, "/linode/instances/%s/disks", machine_id);
    json_t *body = new_object(account->arena);
    const json_t *disks, *chosen = NULL;

    if (!client_list(account, &(struct ask){.path = path}, "data", &disks))
        return false;
    EACH_ITEM (disk, disks)
        if (!text_is(get_text(disk, "filesystem"), "swap") && get_int(disk, "size") > get_int(chosen, "size"))
            chosen = disk;
    if (!chosen)
        return fail(account->w, ERR_PRECONDITION_FAILED,
                    "Linode shows no disk of this server to take an image of." NEXT "Try again once it runs.");
    put(body, "disk_id", get(chosen, "id"));
    put_text(body, "label", name);
    put_text(body, "description", name);
    *ret = (struct ask){"POST", "/images", body};
    return true;
}

static const struct driver driver = {
    .url = "https://api.linode.com/v4",
    .id_letters = DIGITS,
    .page_size = "page_size=500",
    .next_page = next_page,
    .read_complaint = read_complaint,
    .has_stray_400 = true,
    .regions = {"/regions", .many = "data"},
    .read_region = read_region,
    .sizes = sizes,
    .machines = {"/linode/instances", .many = "data"},
    .read_machine = read_machine,
    .narrow = narrow,
    .not_in_names = "--",
    .write_order = write_order,
    .reboot_path = "/reboot",
    .snapshots = {"/images", .many = "data"},
    .snapshot_header = "X-Filter: {\"is_public\":false}",
    .snapshot_id_prefix = "private/",
    .read_snapshot = read_snapshot,
    .ask_snapshot = ask_snapshot,
    .snapshot_dollars = 0.10,
};

const struct provider linode_provider = {
    .name = "linode",
    .title = "Linode",
    .variable = "LINODE_TOKEN",
    .region = "us-east",
    .starter = "g6-standard-2",
    .production = "g6-standard-4",
    .coolify_ram_mb = 4096,
    .driver = &driver,
};
