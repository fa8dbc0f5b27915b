#include "base/formats/utf8.h"

#include "base/text.h"

#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#include <wctype.h>

/* The length of the character at `at`, or 0 when it is not a valid one. */
static size_t decode(const char *at, size_t left, uint32_t *ret)
{
    static const uint32_t least[] = {0, 1, 0x80, 0x800, 0x10000};
    const unsigned char *p = (const unsigned char *)at;
    size_t length = *p < 0x80 ? 1 : *p < 0xc0 ? 0 : *p < 0xe0 ? 2 : *p < 0xf0 ? 3 : *p < 0xf8 ? 4 : 0;

    if (!length || length > left)
        return 0;
    uint32_t point = length == 1 ? *p : *p & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (p[i] & 0x3f);
    }
    *ret = point;
    return point < least[length] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff) ? 0 : length;
}

bool utf8_valid(struct bytes text)
{
    uint32_t point;

    for (size_t at = 0, length = 1; at < text.length; at += length)
        if (!(length = (signed char)text.data[at] > 0 ? 1 : decode(text.data + at, text.length - at, &point)))
            return false;
    return true;
}

struct bytes utf8_repair(struct arena *a, struct bytes text)
{
    struct buf repaired = {a};
    uint32_t point;

    if (utf8_valid(text))
        return text;
    for (size_t at = 0, length; at < text.length; at += MAX(length, 1))
        if ((length = decode(text.data + at, text.length - at, &point)))
            buf_append(&repaired, text.data + at, length);
        else
            buf_add(&repaired, "\xef\xbf\xbd");
    return buf_bytes(&repaired);
}

size_t utf8_count(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static locale_t unicode;

static void load_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

const char *utf8_lower(struct arena *a, const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct bytes valid = utf8_repair(a, bytes_of(text));
    struct buf lower = {a};
    char character[MB_LEN_MAX];
    uint32_t point = 0;

    pthread_once(&once, load_unicode);
    if (!unicode || utf8_count(valid.data) == valid.length)
        return text_lower(a, valid.data);
    locale_t before = uselocale(unicode);
    for (size_t at = 0; at < valid.length;) {
        at += decode(valid.data + at, valid.length - at, &point);
        buf_append(&lower, character, wcrtomb(character, (wchar_t)towlower(point), &(mbstate_t){0}));
    }
    uselocale(before);
    return buf_text(&lower);
}

size_t utf8_fit(struct bytes text, size_t limit)
{
    if (text.length <= limit)
        return text.length;
    for (int back = 0; back < 3 && limit && (text.data[limit] & 0xc0) == 0x80; back++)
        limit--;
    return limit;
}

static bool is_hidden(uint32_t point)
{
    static const uint32_t ranges[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0xad, 0xad},       {0x61c, 0x61c},
        {0x180e, 0x180e}, {0x200b, 0x200f}, {0x2028, 0x202e},   {0x2060, 0x206f},
        {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe0fff},
    };

    for (size_t i = 0; i < COUNT(ranges) && point >= ranges[i][0]; i++)
        if (point <= ranges[i][1])
            return true;
    return false;
}

bool utf8_has_hidden(const char *text)
{
    uint32_t point;

    for (size_t left = strlen(text), length; left; left -= length, text += length)
        if (!(length = decode(text, left, &point)) || is_hidden(point))
            return true;
    return false;
}

const char *utf8_visible(struct arena *a, const char *text, const char *keep)
{
    struct buf shown = {a};

    for (size_t left = strlen(text), length; left; left -= length, text += length) {
        uint32_t point = 0;

        length = decode(text, left, &point);
        if (length && (!is_hidden(point) || (length == 1 && strchr(keep, *text)))) {
            buf_append(&shown, text, length);
        } else if (length > 1) {
            buf_printf(&shown, "\\u%04x", point);
        } else {
            buf_printf(&shown, "\\x%02x", (unsigned char)*text);
            length = 1;
        }
    }
    return buf_text(&shown);
}
