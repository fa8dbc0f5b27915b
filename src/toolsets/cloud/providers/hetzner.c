#include "toolsets/cloud/providers/client.h"

#include "base/clock.h"

static const char *next_page(struct arena *a, const json_t *reply, int64_t page)
{
    return json_is_integer(get(get(get(reply, "meta"), "pagination"), "next_page"))
               ? query_for_page(a, page + 1)
               : NULL;
}

static struct complaint read_complaint(struct arena *a, const json_t *reply)
{
    const json_t *error = get(reply, "error");
    const char *code = get_text(error, "code"), *message = get_text(error, "message");
    struct buf text = {a};

    buf_add(&text, message ? message : "");
    EACH_ITEM (field, get(get(error, "details"), "fields")) {
        struct words messages = get_words(a, field, "messages");

        if (get_text(field, "name"))
            buf_printf(&text, " (%s: %s)", get_text(field, "name"), words_join(a, &messages, ", "));
    }
    return (struct complaint){code, text.length ? text.data : NULL,
                              text_is(code, "locked") || text_is(code, "conflict")};
}

static const char *job_of(struct arena *a, const json_t *reply)
{
    return reply_id(a, get(get(reply, "action"), "id"));
}

static struct region read_region(const json_t *item)
{
    return (struct region){get_text(item, "name")};
}

/* Gross, since that is what the account pays. */
static bool monthly_in(const json_t *priced, const char *region, double *ret)
{
    return reply_number(
        get(get(reply_find(get(priced, "prices"), "location", region), "price_monthly"), "gross"), ret);
}

static bool get_pricing(struct account *account, const json_t **ret)
{
    return client_get(account, "/pricing", "pricing", ret) &&
           (get_text(*ret, "currency") || client_fail_shape(account, "the currency"));
}

static bool is_on_sale(const json_t *location)
{
    const char *end = get_text(get(location, "deprecation"), "unavailable_after");
    int64_t now = clock_now_ms(), end_ms;

    return !json_is_false(get(location, "available")) &&
           !(end && clock_parse_moment(end, now, &end_ms) && end_ms < now);
}

static bool sizes(struct account *account, const char *region, struct sizes *ret)
{
    const json_t *types, *pricing;
    double address, monthly, memory, disk;

    if (!client_list(account, &(struct ask){.path = "/server_types"}, "server_types", &types) ||
        !get_pricing(account, &pricing))
        return false;
    if (!monthly_in(reply_find(get(pricing, "primary_ips"), "type", "ipv4"), region, &address))
        return client_fail_shape(account, "the price of an IPv4 address in that region");
    EACH_ITEM (type, types) {
        const json_t *location = reply_find(get(type, "locations"), "name", region);

        if (location && monthly_in(type, region, &monthly) && reply_number(get(type, "memory"), &memory) &&
            reply_number(get(type, "disk"), &disk))
            *PUSH(account->arena, ret) = (struct size){
                .id = get_text(type, "name"),
                .name = get_text(type, "description"),
                .vcpu = get_int(type, "cores"),
                .ram_mb = (int64_t)(memory * 1024),
                .disk_gb = (int64_t)disk,
                .price = {monthly + address, get_text(pricing, "currency")},
                .price_parts =
                    arena_printf(account->arena, "server %.2f + IPv4 address %.2f, with VAT", monthly, address),
                .in_stock = is_on_sale(location),
            };
    }
    return true;
}

static void read_machine(struct arena *a, const json_t *item, struct machine *ret)
{
    const char *network = get_text(get(get(item, "public_net"), "ipv6"), "ip");

    ret->name = get_text(item, "name");
    ret->region = get_text(get(item, "location"), "name");
    ret->size = get_text(get(item, "server_type"), "name");
    ret->ip = get_text(get(get(item, "public_net"), "ipv4"), "ip");
    /* It gets a /64, and its images take the first address of that. */
    if (network && text_ends(network, "::/64"))
        ret->ipv6 = arena_printf(a, "%.*s1", (int)strcspn(network, "/"), network);
    ret->status = get_text(item, "status");
    ret->created_ms = reply_time(get_text(item, "created"));
    ret->state = text_is(ret->status, "running") ? MACHINE_UP
                 : text_is(ret->status, "off")   ? MACHINE_OFF
                                                 : MACHINE_CHANGING;
    ret->busy = get_bool(item, "locked");
    ret->is_protected = get_bool(get(item, "protection"), "delete");
    ret->has_backups = get_text(item, "backup_window") != NULL;
    ret->disk_gb = get_int(item, "primary_disk_size");
    EACH_MEMBER (key, value, get(item, "labels"))
        words_add(a, &ret->tags,
                  json_string_length(value) ? arena_printf(a, "%s=%s", key, json_string_value(value)) : key);
}

static void narrow(struct arena *a, const char *tag, struct ask *listing)
{
    listing->path = arena_printf(a, "%s?label_selector=%s", listing->path, rest_encode(a, tag));
}

static void write_order(struct account *account, const struct order *order, json_t *body)
{
    (void)account;
    put_text(body, "name", order->name);
    put_text(body, "location", order->region);
    put_text(body, "server_type", order->size);
    put_text(body, "image", "ubuntu-24.04");
    put_text(body, "user_data", order->user_data);
    json_array_append_new(put_array(body, "ssh_keys"), json_integer(text_int(order->key)));
    put_text(put_object(body, "labels"), OPSGATE_TAG, "");
    put_text(put_object(body, "labels"), order->tag, "");
}

static bool read_snapshot(struct arena *a, const json_t *item, struct cloud_snapshot *ret)
{
    ret->name = get_text(item, "description");
    ret->status = get_text(item, "status");
    ret->created_at = get_text(item, "created");
    ret->machine_id = reply_id(a, get(get(item, "created_from"), "id"));
    ret->state = text_is(ret->status, "available")     ? SNAPSHOT_READY
                 : text_is(ret->status, "unavailable") ? SNAPSHOT_FAILED
                                                       : SNAPSHOT_PENDING;
    ret->size_gb = json_number_value(get(item, "image_size"));
    return text_is(get_text(item, "type"), "snapshot");
}

static bool ask_snapshot(struct account *account, const char *machine_id, const char *name, struct ask *ret)
{
    json_t *body = new_object(account->arena);

    put_text(body, "type", "snapshot");
    put_text(body, "description", name);
    put_text(put_object(body, "labels"), OPSGATE_TAG, "");
    *ret = (struct ask){"POST", arena_printf(account->arena, "/servers/%s/actions/create_image", machine_id),
                        body};
    return true;
}

static bool snapshot_price(struct account *account, struct price *ret)
{
    const json_t *pricing;

    if (!get_pricing(account, &pricing))
        return false;
    ret->currency = get_text(pricing, "currency");
    return reply_number(get(get(get(pricing, "image"), "price_per_gb_month"), "gross"), &ret->monthly) ||
           client_fail_shape(account, "the price of snapshots");
}

static const struct driver driver = {
    .url = "https://api.hetzner.cloud/v1",
    .id_letters = DIGITS,
    .page_size = "per_page=50",
    .next_page = next_page,
    .read_complaint = read_complaint,
    .job_of = job_of,
    .job_done = "success",
    .job_failed = "error",
    .regions = {"/locations", .many = "locations"},
    .read_region = read_region,
    .sizes = sizes,
    .keys = {"/ssh_keys", "ssh_key", "ssh_keys"},
    .key_member = "public_key",
    .machines = {"/servers", "server", "servers"},
    .read_machine = read_machine,
    .narrow = narrow,
    .write_order = write_order,
    .reboot_path = "/actions/reboot",
    .snapshots = {"/images", "image", "images"},
    .snapshot_query = "?type=snapshot",
    .read_snapshot = read_snapshot,
    .ask_snapshot = ask_snapshot,
    .snapshot_price = snapshot_price,
};

const struct provider hetzner_provider = {
    .name = "hetzner",
    .title = "Hetzner",
    .variable = "HETZNER_TOKEN",
    .region = "nbg1",
    .starter = "cax11",
    .production = "cx33",
    .coolify_ram_mb = 2048,
    .driver = &driver,
};
