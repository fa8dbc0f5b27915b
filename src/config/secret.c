#include "config/secret.h"

#include "base/formats/utf8.h"
#include "base/system/fs.h"
#include "base/system/process.h"

static bool take(struct work *w, const char *text, const char *origin, const char **ret)
{
    *ret = text_trim(w->arena, text_after_bom(text));
    return (**ret && !utf8_has_hidden(*ret)) ||
           fail(w, ERR_INVALID_ARGUMENT,
                "%s holds %s." NEXT "It must hold the secret alone, on one line of UTF-8 text.", origin,
                **ret ? "several lines or a control character" : "nothing");
}

bool secret_read_file(struct work *w, const char *file, const char **ret)
{
    struct bytes text;
    int status = fs_read(w->arena, file, 64 * KIB, &text);

    if (status < 0)
        return fail(w, ERR_INVALID_ARGUMENT, "Cannot read %s: %s." NEXT "%s", file, strerror(-status),
                    status == -EFBIG ? "A secret's file holds at most 64 KiB." : "Check its path and owner.");
    return take(w, memchr(text.data, 0, text.length) ? "\1" : text.data, file, ret);
}

static bool read_command(struct work *w, const char *command, const char *name, const char **ret)
{
    struct finished done;

    if (!process_run(w, &(struct launch){WORDS("/bin/sh", "-c", command)}, bytes_of(""), 30000, &done))
        return false;
    if (done.timed_out || done.status != 0)
        return fail(w, ERR_UNAVAILABLE, "%s_command %s." NEXT "Run it by hand to see why.", name,
                    done.timed_out ? "did not end within 30 s" : "failed");
    return take(w, done.output.data, arena_printf(w->arena, "The output of %s_command", name), ret);
}

static const char *source(struct arena *a, const json_t *map, const char *name, const char *kind)
{
    return get_text(map, arena_printf(a, "%s_%s", name, kind));
}

int secret_sources(struct arena *a, const json_t *map, const char *name)
{
    return !!source(a, map, name, "env") + !!source(a, map, name, "file") + !!source(a, map, name, "command");
}

bool secret_read(struct work *w, const json_t *map, const char *name, const char **ret)
{
    const char *variable = source(w->arena, map, name, "env"), *file = source(w->arena, map, name, "file"),
               *command = source(w->arena, map, name, "command");

    *ret = NULL;
    if (variable)
        return take(w, env_value(variable) ? env_value(variable) : "",
                    arena_printf(w->arena, "The variable %s", variable), ret);
    if (file)
        return secret_read_file(w, file, ret);
    return !command || read_command(w, command, name, ret);
}
