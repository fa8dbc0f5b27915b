#include "base/log.h"

#include "base/formats/utf8.h"

void log_line(const char *format, ...)
{
    SCOPED(arena_done) struct arena scratch = {0};

    fprintf(stderr, "opsgate: %s\n", utf8_visible(&scratch, FORMATTED(&scratch, format), ""));
}
