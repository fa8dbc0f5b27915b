#include "base/clock.h"

#include "base/text.h"

#include <time.h>

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_now_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

int64_t clock_steady_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

void clock_sleep_ms(int64_t ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

static const char *calendar(struct arena *a, int64_t seconds, const char *fraction)
{
    time_t moment = seconds;
    struct tm t = {0};

    gmtime_r(&moment, &t);
    return arena_printf(a, "%04ld-%02d-%02dT%02d:%02d:%02d%sZ", t.tm_year + 1900L, t.tm_mon + 1, t.tm_mday,
                        t.tm_hour, t.tm_min, t.tm_sec, fraction);
}

const char *clock_iso(struct arena *a, int64_t ms)
{
    return calendar(a, ms / 1000, arena_printf(a, ".%03d", abs((int)(ms % 1000))));
}

const char *clock_iso_seconds(struct arena *a, int64_t seconds)
{
    return calendar(a, seconds, "");
}

static int64_t unit_ms(const char *unit, size_t length)
{
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"seconds", 1000},  {"secs", 1000},   {"minutes", 60000}, {"mins", 60000},      {"ms", 1},
                 {"hours", 3600000}, {"hrs", 3600000}, {"days", DAY_MS},   {"weeks", 7 * DAY_MS}};

    for (size_t i = 0; i < COUNT(units); i++)
        if (strncasecmp(units[i].name, unit, length) == 0)
            return units[i].ms;
    return 0;
}

/* Returns where the duration ends, or NULL when there is none. */
static const char *scan_duration(const char *text, int64_t *ret_ms)
{
    const char *at = text;

    for (*ret_ms = 0; isdigit((unsigned char)*at); at += strspn(at, " ")) {
        char *unit;
        long long count = strtoll(at, &unit, 10);
        size_t length = 0;

        unit += strspn(unit, " ");
        while (isalpha((unsigned char)unit[length]))
            length++;
        int64_t ms = unit_ms(unit, length);
        if (!ms || (!length && at != text) || count > (36500 * DAY_MS - *ret_ms) / ms)
            return NULL;
        *ret_ms += count * ms;
        at = unit + length;
    }
    return at == text ? NULL : at;
}

bool clock_parse_duration(const char *text, int64_t *ret_ms)
{
    const char *end = scan_duration(text, ret_ms);

    return end && !*end;
}

static bool scan_zone(const char *at, int64_t *ret_ms)
{
    struct tm zone = {0};

    *ret_ms = 0;
    at += strspn(at, " ");
    if (!*at || text_in(at, WORDS("Z", "z", "UTC")))
        return true;
    at = strptime(at, "%z", &zone);
    *ret_ms = (int64_t)zone.tm_gmtoff * 1000;
    return at && !*at;
}

static bool parse_iso(const char *text, int64_t *ret_ms)
{
    struct tm t = {0};
    const char *at = strptime(text, "%Y-%m-%d", &t);
    int64_t fraction_ms = 0, zone_ms;

    if (at && (*at == 'T' || *at == 't' || *at == ' '))
        at = strptime(at + 1, "%H:%M", &t);
    if (at && *at == ':')
        at = strptime(at + 1, "%S", &t);
    if (at && *at == '.')
        for (int64_t worth = 100; isdigit((unsigned char)*++at); worth /= 10)
            fraction_ms += (*at - '0') * worth;
    if (!at || !scan_zone(at, &zone_ms))
        return false;
    int day = t.tm_mday;
    *ret_ms = (int64_t)timegm(&t) * 1000 + fraction_ms - zone_ms;
    return t.tm_mday == day; /* timegm turns 31 February into March */
}

bool clock_parse_moment(const char *text, int64_t now_ms, int64_t *ret_ms)
{
    int64_t ago_ms;
    const char *end = scan_duration(text + (*text == '-'), &ago_ms);

    if (end && (!*end || text_is(end, "ago")))
        *ret_ms = now_ms - ago_ms;
    else if (text_is(text, "now"))
        *ret_ms = now_ms;
    else if (text_in(text, WORDS("today", "yesterday")))
        *ret_ms = now_ms - now_ms % DAY_MS - (*text == 'y' ? DAY_MS : 0);
    else
        return parse_iso(text, ret_ms);
    return true;
}
