#include "config/secret.h"

#include "base/fs.h"
#include "base/process.h"
#include "base/utf8.h"

static bool take(struct work *w, const char *text, const char *origin, const char **ret)
{
    const char *without_mark = text_after(text, "\xef\xbb\xbf");

    *ret = text_trim(w->arena, without_mark ? without_mark : text);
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
        return fail(w, ERR_INVALID_ARGUMENT, "Cannot read %s: %s." NEXT "Check its path and owner.", file,
                    strerror(-status));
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

bool secret_read(struct work *w, const json_t *map, const char *name, const char **ret)
{
    const char *variable = get_text(map, arena_printf(w->arena, "%s_env", name)),
               *file = get_text(map, arena_printf(w->arena, "%s_file", name)),
               *command = get_text(map, arena_printf(w->arena, "%s_command", name));

    *ret = NULL;
    if (variable)
        return take(w, env_value(variable) ? env_value(variable) : "",
                    arena_printf(w->arena, "The variable %s", variable), ret);
    if (file)
        return secret_read_file(w, file, ret);
    return !command || read_command(w, command, name, ret);
}
