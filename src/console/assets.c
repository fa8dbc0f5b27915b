#include "console/assets.h"

#include "base/text.h"

/* build.cmake writes this file: a macro that lists the files in web/. */
#include "console_files.h"

#define EMBED(symbol, name, path) \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" path "\"\n" #symbol \
            "_end:\n.byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden"))), \
        symbol##_end[] __attribute__((visibility("hidden")));
#define ENTRY(symbol, name, path) {"/" name, symbol, symbol##_end},

CONSOLE_FILES(EMBED)

static const struct {
    const char *path, *start, *end;
} files[] = {CONSOLE_FILES(ENTRY)};

static const char *type_of(const char *path)
{
    return text_ends(path, ".html")  ? "text/html; charset=utf-8"
           : text_ends(path, ".css") ? "text/css; charset=utf-8"
           : text_ends(path, ".svg") ? "image/svg+xml"
                                     : "text/javascript; charset=utf-8";
}

struct asset console_asset(const char *path)
{
    path = text_is(path, "/") ? "/index.html" : path;
    for (size_t i = 0; i < COUNT(files); i++)
        if (text_is(path, files[i].path))
            return (struct asset){type_of(path),
                                  {files[i].start, (uintptr_t)files[i].end - (uintptr_t)files[i].start}};
    return (struct asset){0};
}
