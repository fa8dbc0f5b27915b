#include "toolsets/cloud/provision/sizes.h"

#include "toolsets/cloud/providers/provider.h"

#define ROOM_FOR_THE_REST 1000

static json_t *size_row(struct arena *a, const struct size *size)
{
    json_t *row = new_object(a);

    put_text(row, "id", size->id);
    put_text(row, "name", size->name);
    put_int(row, "vcpu", size->vcpu);
    put_printf(row, "ram", "%.4gGB", (double)size->ram_mb / 1024);
    put_printf(row, "disk", "%" PRId64 "GB", size->disk_gb);
    put_text(row, "price", price_text(a, size->price));
    put_text(row, "priceParts", size->price_parts);
    return row;
}

static void put_sizes(struct call *c, const struct sizes *sizes)
{
    json_t *rows = put_array(c->result, "sizes");
    size_t room = result_room(c), used = ROOM_FOR_THE_REST;

    put_int(c->result, "total", (int64_t)sizes->count);
    EACH (size, sizes) {
        json_t *row = size_row(c->arena, size);

        used += json_length(row) + 1;
        if (used > room) {
            put_bool(c->result, "truncated", true);
            note(c, "Only the %zu cheapest fit. server_provision with dry_run prices any other.",
                 json_array_size(rows));
            return;
        }
        json_array_append(rows, row);
    }
}

bool sizes_run(struct call *c, const char *provider, const char *region, const char *mode)
{
    struct words providers = words_of(c->arena, provider_names), sold_out = {0};
    struct sizes all, shown = {0};
    bool is_bare = text_is(mode, "bare");

    if (!provider)
        return fail(c->w, ERR_INVALID_ARGUMENT, "sizes needs `provider`." NEXT "Give one of %s.",
                    words_join(c->arena, &providers, ", "));
    struct account *account = account_open(c->w, c->config, provider);
    if (!account || !account_sizes(account, region, &all))
        return false;
    EACH (size, &all) {
        if (!is_bare && !size_fits_coolify(account_provider(account), size))
            continue;
        if (size->in_stock)
            *PUSH(c->arena, &shown) = *size;
        else
            words_add(c->arena, &sold_out, size->id);
    }
    put_text(c->result, "provider", provider);
    put_text(c->result, "region", region);
    put_text(c->result, "mode", is_bare ? "bare" : "coolify");
    if (sold_out.count)
        note(c, "Not to be had there now: %s.", words_join(c->arena, &sold_out, ", "));
    put_sizes(c, &shown);
    say(c, "%s offers %zu size%s in %s%s, at live prices.", account_provider(account)->title, shown.count,
        plural(shown.count), region, is_bare ? "" : " with room for Coolify");
    if (shown.count)
        suggest(c, "See the plan for the cheapest", "server_provision",
                WORDS("provider", provider, "name", "my-server", "region", region, "size", shown.items[0].id,
                      "mode", is_bare ? "bare" : "coolify", "dry_run", "true"));
    return true;
}
