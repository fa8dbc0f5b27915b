/* What can be ordered, and at what price. Nothing here is built in: no reply, no price. */
#include "toolsets/cloud/providers/client.h"

#define CHOICES_SHOWN 60

const char *price_text(struct arena *a, struct price price)
{
    if (text_in(price.currency, WORDS("EUR", "USD")))
        return arena_printf(a, "%s%.2f/mo", text_is(price.currency, "EUR") ? "€" : "$", price.monthly);
    return arena_printf(a, "%.2f %s/mo", price.monthly, price.currency);
}

bool size_fits_coolify(const struct provider *provider, const struct size *size)
{
    return size->ram_mb >= provider->coolify_ram_mb && size->vcpu >= provider->coolify_vcpu;
}

static const char *choices(struct arena *a, const char *typed, const struct words *all)
{
    const char *nearest = typed ? text_nearest(typed, all) : NULL;
    struct words first = {all->items, MIN(all->count, CHOICES_SHOWN)};

    return arena_printf(a, "%sThe choices: %s%s.", nearest ? arena_printf(a, "Did you mean %s? ", nearest) : "",
                        all->count ? words_join(a, &first, ", ") : "none",
                        first.count < all->count ? " and more" : "");
}

static bool check_region(struct account *account, const char *id)
{
    const struct driver *driver = account->driver;
    const char *title = account->provider->title, *unusable = NULL;
    struct words usable = {0};
    const json_t *items;

    if (!client_list(account, &(struct ask){.path = driver->regions.path}, driver->regions.many, &items))
        return false;
    EACH_ITEM (item, items) {
        struct region region = driver->read_region(item);

        if (region.id && !region.unusable)
            words_add(account->arena, &usable, region.id);
        else if (text_is(region.id, id))
            unusable = region.unusable;
    }
    if (id && words_have(&usable, id))
        return true;
    const char *hint = choices(account->arena, id, &usable);
    if (!id)
        return fail(account->w, ERR_INVALID_ARGUMENT, "Prices at %s depend on `region`." NEXT "%s", title,
                    hint);
    if (unusable)
        return fail(account->w, ERR_INVALID_ARGUMENT, "The region %s of %s %s." NEXT "%s", id, title, unusable,
                    hint);
    return fail(account->w, ERR_INVALID_ARGUMENT, "%s has no region %s." NEXT "%s", title, id, hint);
}

static int by_price(const void *left, const void *right)
{
    const struct size *a = left, *b = right;
    int order = (a->price.monthly > b->price.monthly) - (a->price.monthly < b->price.monthly);

    return order ? order : strcmp(a->id, b->id);
}

bool account_sizes(struct account *account, const char *region, struct sizes *ret)
{
    struct sizes read = {0};

    *ret = (struct sizes){0};
    if (!check_region(account, region) || !account->driver->sizes(account, region, &read))
        return false;
    EACH (size, &read) {
        size->name = size->name ? size->name : size->id;
        if (size->id)
            *PUSH(account->arena, ret) = *size;
    }
    SORT(ret, by_price);
    return true;
}

bool order_quote(struct account *account, const struct order *order, struct size *ret, struct sizes *ret_others)
{
    const char *title = account->provider->title, *forbidden = account->driver->not_in_names;
    const struct size *found = NULL;
    struct sizes all, others = {0};
    struct words ids = {0};

    if (ret_others)
        *ret_others = others;
    if (forbidden && strstr(order->name, forbidden))
        return fail(account->w, ERR_INVALID_ARGUMENT,
                    "%s takes no name that holds %s." NEXT "Pick another name.", title, forbidden);
    if (!account_sizes(account, order->region, &all))
        return false;
    EACH (size, &all) {
        found = text_is(size->id, order->size) ? size : found;
        if (size->in_stock) {
            *PUSH(account->arena, &others) = *size;
            words_add(account->arena, &ids, size->id);
        }
    }
    if (ret_others)
        *ret_others = others;
    if (!found)
        return fail(account->w, ERR_INVALID_ARGUMENT, "%s offers no size %s in %s." NEXT "%s", title,
                    order->size, order->region, choices(account->arena, order->size, &ids));
    if (!found->in_stock)
        return fail(account->w, ERR_PRECONDITION_FAILED, "%s has no %s to give in %s now." NEXT "%s", title,
                    order->size, order->region, choices(account->arena, NULL, &ids));
    *ret = *found;
    return true;
}
