#include "toolsets/linux/logs/log_time.h"

#include "base/clock.h"

#include <time.h>

#define STAMP_WITHIN 200 /* bytes of a line's start */
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const struct format {
    const char *pattern;
    bool year_follows; /* after the zone, if there is one */
} formats[] = {
    {"%Y-%m-%dT%H:%M:%S"},       {"%Y-%m-%d %H:%M:%S"}, {"%Y/%m/%d %H:%M:%S"}, /* nginx's errors, Go, Samba */
    {"%d/%b/%Y:%H:%M:%S"},                                                     /* access logs */
    {"%d-%b-%Y %H:%M:%S"},                                                     /* PHP, BIND, Tomcat */
    {"%b %d %H:%M:%S"},                                                        /* syslog */
    {"%a %b %d %H:%M:%S", true},                                               /* date, Apache's errors */
    {"%a %Y-%m-%d %H:%M:%S"},                                                  /* systemd */
};

/* What a stamp follows when it does not start the line. */
static const char *const leads[] = {"[", "time=", "ts=", "time\":", "timestamp\":", "\"ts\":", NULL};

/* The names that the time zone database uses, with their minutes ahead of UTC. */
static const struct zone {
    const char *names;
    int least, most;
} zones[] = {
    {" UTC GMT WET ", 0, 0},
    {" CET WEST BST WAT ", 60, 60},
    {" CEST EET CAT SAST ", 120, 120},
    {" EEST MSK EAT IDT ", 180, 180},
    {" PKT ", 300, 300},
    {" WIB ", 420, 420},
    {" HKT AWST WITA ", 480, 480},
    {" JST KST WIT ", 540, 540},
    {" ACST ", 570, 570},
    {" AEST ", 600, 600},
    {" ACDT ", 630, 630},
    {" AEDT ", 660, 660},
    {" NZST ", 720, 720},
    {" NZDT ", 780, 780},
    {" NDT ", -150, -150},
    {" ADT ", -180, -180},
    {" NST ", -210, -210},
    {" EDT AST ", -240, -240},
    {" EST CDT ", -300, -300},
    {" MDT ", -360, -360},
    {" MST PDT ", -420, -420},
    {" PST AKDT ", -480, -480},
    {" AKST HDT ", -540, -540},
    {" HST ", -600, -600},
    {" CST ", -360, 480},
    {" IST ", 60, 330},
};

struct offsets {
    int64_t least_ms, most_ms;
};

/* Gives what follows the zone. A word that is no zone's name, such as INFO, is left unread. */
static const char *read_zone(const char *text, struct log_zone local, struct offsets *ret)
{
    size_t letters = strspn(text, CAPITALS);
    const char *numeric = text + (text_starts(text, "UTC") || text_starts(text, "GMT") ? 3 : 0), *rest;
    struct tm offset = {0};
    char word[8];

    *ret = (struct offsets){local.ahead_ms, local.ahead_ms};
    if (*numeric && strchr("+-Z", *numeric) && (rest = strptime(numeric, "%z", &offset)) &&
        !isalpha((unsigned char)*rest)) {
        ret->least_ms = ret->most_ms = (int64_t)offset.tm_gmtoff * 1000;
        return rest;
    }
    if (letters < 3 || letters > 4 || isalnum((unsigned char)text[letters]))
        return text;
    if (local.name && strlen(local.name) == letters && text_starts(text, local.name))
        return text + letters;
    snprintf(word, sizeof word, " %.*s ", (int)letters, text);
    for (size_t i = 0; i < COUNT(zones); i++)
        if (strstr(zones[i].names, word)) {
            *ret = (struct offsets){zones[i].least * MINUTE_MS, zones[i].most * MINUTE_MS};
            return text + letters;
        }
    return text;
}

static struct log_time stamp_at(const char *start, struct log_zone local, time_t now)
{
    for (size_t i = 0; i < COUNT(formats); i++) {
        const char *pattern = formats[i].pattern;
        bool is_syslog = pattern[1] == 'b', starts_with_word = is_syslog || pattern[1] == 'a';
        struct tm stamp = {0}, today;
        struct offsets ahead = {local.ahead_ms, local.ahead_ms};

        start += strspn(start, " \"");
        if (starts_with_word != (isalpha((unsigned char)*start) != 0))
            continue;
        const char *rest = strptime(start, pattern, &stamp);
        if (!rest)
            continue;
        rest += strspn(rest, ".," DIGITS);
        rest += *rest == ' ';
        /* In syslog the host's name comes next, and that may be WEST. */
        if (!is_syslog || !isalpha((unsigned char)*rest) ||
            text_matches_any(rest, WORDS("[A-Z][SDM]T[ :]*", "UTC[ :]*")))
            rest = read_zone(rest, local, &ahead);
        if (formats[i].year_follows && strspn(rest += *rest == ' ', DIGITS) == 4) {
            stamp.tm_year = (int)text_int(rest) - 1900;
        } else if (!strstr(pattern, "%Y") && gmtime_r(&now, &today)) {
            struct tm this_year = stamp;

            this_year.tm_year = today.tm_year;
            stamp.tm_year = today.tm_year - (timegm(&this_year) > now + 86400);
        }
        int64_t written_ms = (int64_t)timegm(&stamp) * 1000;
        return (struct log_time){written_ms - ahead.most_ms, written_ms - ahead.least_ms};
    }
    return (struct log_time){0};
}

struct log_time log_line_time(const char *line, struct log_zone local, int64_t now_ms)
{
    struct log_time time = stamp_at(line = text_after_bom(line), local, now_ms / 1000);
    size_t within = strnlen(line, STAMP_WITHIN);

    for (const char *const *lead = leads; *lead && !time.latest_ms; lead++) {
        const char *found = memmem(line, within, *lead, strlen(*lead));

        if (found)
            time = stamp_at(found + strlen(*lead), local, now_ms / 1000);
    }
    return time;
}
