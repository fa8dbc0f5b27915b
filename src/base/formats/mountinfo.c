#include "base/formats/mountinfo.h"

#include "base/formats/octal.h"

struct mountinfo mountinfo_parse(struct arena *a, const char *text)
{
    struct words lines = text_split(a, text, "\n");
    struct mountinfo mounts = {0};

    EACH (line, &lines) {
        const char *rest = strstr(*line, " - ");
        struct words head = text_split(a, *line, " "), tail = text_split(a, rest ? rest + 3 : NULL, " \r");

        if (head.count < 6 || tail.count < 2)
            continue;
        struct words options = text_split(a, tail.count > 2 ? tail.items[2] : NULL, ",");
        EACH (option, &options)
            *option = octal_decode(a, *option);
        *PUSH(a, &mounts) = (struct mountinfo_line){.id = text_int(*line),
                                                    .device = head.items[2],
                                                    .root = octal_decode(a, head.items[3]),
                                                    .point = octal_decode(a, head.items[4]),
                                                    .type = tail.items[0],
                                                    .source = octal_decode(a, tail.items[1]),
                                                    .read_only = text_starts(head.items[5], "ro"),
                                                    .options = options};
    }
    return mounts;
}
