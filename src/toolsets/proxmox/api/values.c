#include "toolsets/proxmox/api/values.h"

#include "base/clock.h"
#include "base/formats/utf8.h"

#include <math.h>

#define LARGEST 9e18

json_t *pve_parse(struct arena *a, struct bytes text)
{
    text = utf8_repair(a, text);
    json_t *value = json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL);
    if (!value)
        value = json_loadb(text.data, text.length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    return value ? keep(a, value) : NULL;
}

bool pve_number(const json_t *value, double *ret)
{
    *ret = json_number_value(value);
    return (json_is_number(value) || text_to_real(json_string_value(value), ret)) && fabs(*ret) < LARGEST;
}

int64_t pve_int(const json_t *row, const char *key)
{
    double value;

    return pve_number(get(row, key), &value) ? (int64_t)value : 0;
}

bool pve_flag(const json_t *row, const char *key)
{
    return get_bool(row, key) || pve_int(row, key);
}

const char *pve_clean(struct arena *a, const char *text)
{
    if (!text || !utf8_has_hidden(text))
        return text;
    struct buf clean = {a};
    for (; *text; text++)
        if (!iscntrl((unsigned char)*text) || *text == '\n' || *text == '\t')
            buf_char(&clean, *text);
    return utf8_visible(a, buf_text(&clean), "\n\t");
}

const char *pve_text(struct arena *a, const json_t *row, const char *key)
{
    const json_t *value = get(row, key);
    double number = json_number_value(value);
    const char *text =
        json_is_number(value) ? arena_printf(a, "%.15g", number) : pve_clean(a, json_string_value(value));

    return text && *text ? text : NULL;
}

const char *pve_printed(struct arena *a, const json_t *row, const char *key)
{
    const char *text = get_text(row, key), *at = text;
    struct buf bytes = {a};

    if (!text || !*text)
        return pve_text(a, row, key);
    for (; *at && (unsigned char)*at <= 0xc3; at++)
        if ((unsigned char)*at < 0x80)
            buf_char(&bytes, *at);
        else if ((*at & 0xc0) == 0x80)
            buf_char(&bytes, (char)((at[-1] & 3) << 6 | (*at & 0x3f)));
    text = pve_clean(a, !*at && utf8_valid(buf_bytes(&bytes)) ? buf_text(&bytes) : text);
    return *text ? text : NULL;
}

struct words pve_list(struct arena *a, const json_t *row, const char *key)
{
    return text_split(a, pve_text(a, row, key), ",; ");
}

void copy_texts(struct arena *a, json_t *to, const json_t *row, const char *const keys[])
{
    for (; *keys; keys++)
        put_text(to, *keys, pve_text(a, row, *keys));
}

void put_amount(json_t *to, const char *name, double value)
{
    double whole = rint(value);

    if (fabs(value - whole) < 0.005 && fabs(value) < LARGEST)
        put_int(to, name, (int64_t)whole);
    else
        put_real(to, name, value);
}

void copy_scaled(json_t *to, const char *name, const json_t *row, const char *key, double unit)
{
    double value;

    if (pve_number(get(row, key), &value))
        put_amount(to, name, value / unit);
}

void copy_int(json_t *to, const char *name, const json_t *row, const char *key)
{
    copy_scaled(to, name, row, key, 1);
}

void copy_share(json_t *to, const char *name, const json_t *row, const char *part, const char *whole)
{
    if (pve_int(row, whole) > 0)
        copy_scaled(to, name, row, part, (double)pve_int(row, whole) / 100);
}

void copy_time(struct arena *a, json_t *to, const char *name, const json_t *row, const char *key)
{
    int64_t seconds = pve_int(row, key);

    if (seconds > 0 && seconds < INT64_C(1) << 36)
        put_text(to, name, clock_iso_seconds(a, seconds));
}

const char *pve_property(struct arena *a, const char *text, const char *key)
{
    struct words parts = text_split(a, text, ",");

    EACH (part, &parts) {
        const char *rest = key ? text_after(*part, key) : NULL;

        if (key ? rest && *rest == '=' : !strchr(*part, '='))
            return key ? rest + 1 : *part;
    }
    return NULL;
}

const char *pve_with_property(struct arena *a, const char *text, const char *key, const char *value)
{
    struct words parts = text_split(a, text, ","), kept = {0};
    const char *prefix = arena_printf(a, "%s=", key);

    EACH (part, &parts)
        if (!text_starts(*part, prefix))
            words_add(a, &kept, *part);
    if (value)
        words_addf(a, &kept, "%s%s", prefix, value);
    return words_join(a, &kept, ",");
}

bool pve_size(const char *text, int64_t *ret_bytes)
{
    static const char units[] = "KMGT";
    char digits[24] = "";
    size_t length = text ? strspn(text, DIGITS ".") : 0;
    double value;

    if (!length || length >= sizeof digits || !text_to_real(memcpy(digits, text, length), &value))
        return false;
    text += length + strspn(text + length, " ");
    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    if (*text && (!unit || (text[1] && strcasecmp(text + 1, "b") != 0 && strcasecmp(text + 1, "ib") != 0)))
        return false;
    value = ldexp(value, unit ? 10 * (int)(unit - units + 1) : 0);
    *ret_bytes = value < 1e18 ? (int64_t)value : 0;
    return value < 1e18;
}

bool pve_is_disk_key(const char *key)
{
    return text_is(key, "rootfs") ||
           text_matches_any(key, WORDS("scsi[0-9]*", "virtio[0-9]*", "sata[0-9]*", "ide[0-9]*", "mp[0-9]*",
                                       "efidisk[0-9]", "tpmstate[0-9]", "unused[0-9]*"));
}

bool pve_disk_is_nodes_own(struct arena *a, const char *value)
{
    const char *volume = pve_property(a, value, NULL);

    return volume && *volume == '/';
}

const char *pve_disk_storage(struct arena *a, const char *value)
{
    const char *volume = pve_property(a, value, NULL);

    return volume && *volume != '/' && strchr(volume, ':') ? arena_strndup(a, volume, strcspn(volume, ":"))
                                                           : NULL;
}

bool pve_disk_is_skipped(struct arena *a, const char *key, const char *value)
{
    const char *flag = pve_property(a, value, "backup");
    bool is_mount_point = text_matches(key, "mp[0-9]*"), wanted;

    /* A folder or a device of the node is never saved, and another mount point only when that is asked for. */
    if (is_mount_point && pve_disk_is_nodes_own(a, value))
        return true;
    return flag && text_to_bool(flag, &wanted) ? !wanted : is_mount_point;
}

const char *pve_age(struct arena *a, int64_t then_seconds)
{
    int64_t seconds = MAX(clock_now_ms() / 1000 - then_seconds, 0);
    int64_t unit = seconds >= 172800 ? 86400 : seconds >= 7200 ? 3600 : 60;

    return arena_printf(a, "%" PRId64 " %s%s", seconds / unit,
                        unit == 60     ? "minute"
                        : unit == 3600 ? "hour"
                                       : "day",
                        plural((size_t)(seconds / unit)));
}

bool pve_booted_since(const json_t *status, int64_t steady_ms)
{
    double uptime;

    return pve_number(get(status, "uptime"), &uptime) &&
           (int64_t)uptime <= (clock_steady_ms() - steady_ms) / 1000 + 2;
}

struct ranked {
    json_t *row;
    double number;
    const char *text;
    size_t at;
    int sign;
};

static int by_rank(const void *one, const void *other)
{
    const struct ranked *x = one, *y = other;
    int order = x->number != y->number ? (x->number < y->number ? -1 : 1) : strcmp(x->text, y->text);

    return order ? order * x->sign : x->at < y->at ? -1 : 1;
}

json_t *pve_sorted(struct arena *a, const json_t *rows, const char *key, bool descending)
{
    struct ranked *all = arena_alloc(a, (json_array_size(rows) + 1) * sizeof *all);
    json_t *sorted = new_array(a);
    size_t count = 0;

    EACH_ITEM (row, rows) {
        struct ranked one = {row, 0, "", row_at, descending ? -1 : 1};

        if (!pve_number(get(row, key), &one.number) && get_text(row, key))
            one.text = get_text(row, key);
        if (json_is_object(row))
            all[count++] = one;
    }
    qsort(all, count, sizeof *all, by_rank);
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, all[i].row);
    return sorted;
}
