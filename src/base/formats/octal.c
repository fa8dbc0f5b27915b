#include "base/formats/octal.h"

const char *octal_decode(struct arena *a, const char *text)
{
    struct buf plain = {a};

    for (; *text; text++) {
        bool coded = *text == '\\' && strspn(text + 1, "01234567") >= 3 && text[1] < '4';

        buf_char(&plain, (char)(coded ? (text[1] - '0') * 64 + (text[2] - '0') * 8 + text[3] - '0' : *text));
        text += coded ? 3 : 0;
    }
    return buf_text(&plain);
}

const char *octal_encode(struct arena *a, const char *text)
{
    struct buf coded = {a};

    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at <= ' ' || *at == 0x7f || strchr("\\\"'#", *at))
            buf_printf(&coded, "\\%03o", *at);
        else
            buf_char(&coded, (char)*at);
    return buf_text(&coded);
}
