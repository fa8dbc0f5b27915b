#include "host/kernel.h"

#include "base/digest.h"

#include <arpa/inet.h>

int64_t amount_in(const char *text, int bits)
{
    return MIN(MAX(text_int(text), 0), INT64_C(1) << bits);
}

static int64_t amount(const char *text)
{
    return amount_in(text, 48);
}

bool parse_loadavg(struct arena *a, const char *text, double ret[3])
{
    struct words fields = text_split(a, text, " ");

    return fields.count >= 3 && text_to_real(fields.items[0], &ret[0]) &&
           text_to_real(fields.items[1], &ret[1]) && text_to_real(fields.items[2], &ret[2]);
}

double parse_uptime(const char *text)
{
    return text ? strtod(text, NULL) : 0;
}

int count_cpus(const char *stat)
{
    int count = 0;

    for (; stat && (stat = strstr(stat, "\ncpu")); stat++)
        count++;
    return count;
}

const char *os_release_value(struct arena *a, const char *text, const char *key)
{
    const char *value = text_value(a, text, key, '=');

    return value && strlen(value) >= 2 && strchr("\"'", *value) ? arena_strndup(a, value + 1, strlen(value) - 2)
                                                                : value;
}

bool parse_process_stat(struct arena *a, const char *text, struct process_stat *ret)
{
    /* The name may hold anything, brackets too. */
    const char *open = text ? strchr(text, '(') : NULL, *close = open ? strrchr(open, ')') : NULL;
    struct words fields = text_split(a, close ? close + 1 : NULL, " ");

    if (!close || fields.count < 20)
        return false;
    *ret = (struct process_stat){text_int(text),
                                 text_int(fields.items[1]),
                                 amount(fields.items[11]) + amount(fields.items[12]),
                                 text_int(fields.items[17]),
                                 amount(fields.items[19]),
                                 arena_strndup(a, open + 1, (size_t)(close - open - 1)),
                                 *fields.items[0]};
    return true;
}

struct words parse_cgroup_services(struct arena *a, const char *text)
{
    struct words groups = text_split(a, text, "/\n"), services = {0};

    EACH (group, &groups)
        if (text_ends(*group, ".service"))
            words_add(a, &services, *group);
    return services;
}

const char *parse_proc_address(struct arena *a, const char *hex, size_t length, bool big_endian)
{
    char raw[16], text[INET6_ADDRSTRLEN];

    if ((length != 8 && length != 32) || strspn(hex, "0123456789abcdefABCDEF") < length)
        return NULL;
    struct bytes words = hex_decode(a, arena_strndup(a, hex, length));
    for (size_t i = 0; i < words.length; i++)
        raw[i] = words.data[big_endian ? i : i ^ 3];
    return arena_strdup(a, inet_ntop(length == 8 ? AF_INET : AF_INET6, raw, text, sizeof text));
}

const char *process_label(struct arena *a, const char *name, int64_t pid, const char *unit)
{
    return arena_printf(a, "%s (pid %" PRId64 "%s%s)", name ? name : "a process", pid, unit ? ", " : "",
                        unit ? unit : "");
}
