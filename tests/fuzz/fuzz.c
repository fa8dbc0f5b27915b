#include "fuzz.h"

#include "base/formats/path.h"
#include "base/system/fs.h"
#include "toolsets/builtin/builtin.h"
#include "toolsets/cloud/cloud.h"
#include "toolsets/linux/linux.h"
#include "toolsets/proxmox/proxmox.h"
#include "toolsets/roles/roles.h"
#include "toolsets/storage/storage.h"

#include <fcntl.h>
#include <sys/socket.h>

#define CANNOT_CONFINE 77

const struct toolset *const fuzz_toolsets[] = {
    &linux_toolset, &storage_toolset, &proxmox_toolset, &cloud_toolset, &roles_toolset, &builtin_toolset, NULL,
};

static const struct {
    const char *name;
    const struct parser *parsers;
} targets[] = {
    {"text", text_parsers},     {"command", command_parsers},   {"config", config_parsers},
    {"edited", edited_parsers}, {"protocol", protocol_parsers}, {"linux", host_parsers},
    {"storage", host_parsers},  {"api", api_parsers},
};

bool fuzz_traces;
static const struct parser *parsers;
static char home[4096];

void fuzz_broken(const char *property, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, property);
    abort();
}

void fuzz_move_home(const char *folder)
{
    snprintf(home, sizeof home, "%s/home.XXXXXX", folder);
    MUST(mkdtemp(home) && clearenv() == 0 && setenv("HOME", home, 1) == 0 && setenv("PATH", home, 1) == 0);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *folder = env_value("FUZZ_FOLDER");

    (void)argc, (void)argv;
    for (size_t i = 0; i < COUNT(targets); i++)
        if (text_is(targets[i].name, env_value("FUZZ_TARGET")))
            parsers = targets[i].parsers;
    if (!parsers || !folder || *folder != '/') {
        fputs("Set FUZZ_TARGET to a folder's name in tests/fuzz/seeds, and FUZZ_FOLDER to a path.\n", stderr);
        exit(2);
    }
    if (!confine(folder)) {
        perror("Nothing was run, since Landlock and seccomp could not confine it");
        exit(CANNOT_CONFINE);
    }
    MUST(socket(AF_UNIX, SOCK_STREAM, 0) < 0 && open("/dev/null", O_WRONLY) < 0);
    fuzz_traces = env_value("FUZZ_TRACE");
    fuzz_move_home(folder);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_done) struct arena a = {0};

    for (const struct parser *parser = parsers; size && parser->take; parser++)
        if (parser->selector == (char)*data)
            parser->take(&(struct work){&a},
                         (struct bytes){arena_strndup(&a, (const char *)data + 1, size - 1), size - 1});
    return 0;
}

const char *fuzz_file(struct arena *a, const char *name, struct bytes content)
{
    const char *path = path_join(a, home, name);

    MUST(fs_make_folders(a, path_parent(a, path), 0700) == 0);
    SCOPED(fd_done) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    /* Cut afterwards, since a file that was emptied first is flushed to the disk. */
    MUST(fs_write_fd(fd, content) == 0 && ftruncate(fd, (off_t)content.length) == 0);
    return path;
}

const char *fuzz_cut(struct arena *a, struct bytes *rest, const char *separator)
{
    const char *found = memmem(rest->data, rest->length, separator, strlen(separator));
    size_t length = found ? (size_t)(found - rest->data) : rest->length;
    const char *part = arena_strndup(a, rest->data, length);

    length += found ? strlen(separator) : 0;
    *rest = (struct bytes){rest->data + length, rest->length - length};
    return part;
}

struct bytes fuzz_as_windows(struct arena *a, struct bytes text)
{
    struct buf saved = {a};

    buf_add(&saved, "\xef\xbb\xbf");
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] == '\n')
            buf_char(&saved, '\r');
        buf_char(&saved, text.data[at]);
    }
    return buf_bytes(&saved);
}

void must_explain(const struct work *w)
{
    MUST(w->failure.code && w->failure.message && *w->failure.message && w->failure.hint && *w->failure.hint);
}

void must_be_json(struct arena *a, const json_t *value)
{
    const char *text = json_compact(a, value);

    MUST(text && strlen(text) == json_length(value));
    MUST(keep(a, json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)));
}
