#include "toolsets/cloud/providers/driver.h"

#include "base/clock.h"

#include <math.h>

const char *reply_id(struct arena *a, const json_t *value)
{
    return json_is_integer(value) ? json_compact(a, value) : json_string_value(value);
}

bool reply_number(const json_t *value, double *ret)
{
    *ret = json_number_value(value);
    return (json_is_number(value) || (json_is_string(value) && text_to_real(json_string_value(value), ret))) &&
           isfinite(*ret) && *ret >= 0 && *ret < 1e15;
}

int64_t reply_time(const char *text)
{
    int64_t ms;

    return text && text_matches(text, "2[0-9][0-9][0-9]-*") && clock_parse_moment(text, 0, &ms) ? ms : 0;
}

const json_t *reply_find(const json_t *list, const char *key, const char *value)
{
    EACH_ITEM (item, list)
        if (text_is(get_text(item, key), value))
            return item;
    return NULL;
}

const char *query_for_page(struct arena *a, int64_t page)
{
    return arena_printf(a, "page=%" PRId64, page);
}

void put_order_tags(json_t *body, const struct order *order)
{
    push_text(put_array(body, "tags"), OPSGATE_TAG);
    push_text(put_array(body, "tags"), order->tag);
}
