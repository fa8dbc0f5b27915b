#include "toolsets/storage/snapshots/datasets.h"

#include "toolsets/storage/backends/zfs.h"

#include <time.h>

#define LIST_LIMIT (64 * MIB)

enum column { NAME, USED, REFERENCED, CREATION, GUID, HOLDS, ORIGIN, BY_SNAPSHOTS, MOUNTPOINT, COLUMNS };

/* Without -p it is a date, in UTC. */
static int64_t seconds_of(const char *text)
{
    struct tm date = {0};

    if (text_is_digits(text))
        return text_int(text);
    return strptime(text, "%a %b %d %H:%M %Y", &date) ? timegm(&date) : 0;
}

static struct dataset dataset_of(struct arena *a, const char *const f[])
{
    const char *at = strchr(f[NAME], '@');

    return (struct dataset){
        .name = f[NAME],
        .owner = at ? arena_strndup(a, f[NAME], (size_t)(at - f[NAME])) : f[NAME],
        .snapshot = at ? at + 1 : NULL,
        .identity = arena_printf(a, "%s %s", f[GUID], f[CREATION]),
        .origin = text_is(f[ORIGIN], "-") ? NULL : f[ORIGIN],
        .mountpoint = *f[MOUNTPOINT] == '/' ? f[MOUNTPOINT] : NULL,
        .used_bytes = zfs_number(f[USED]),
        .referenced_bytes = zfs_number(f[REFERENCED]),
        .snapshot_bytes = zfs_number(f[BY_SNAPSHOTS]),
        .holds = zfs_number(f[HOLDS]),
        .created = seconds_of(f[CREATION]),
    };
}

bool datasets_list(struct work *w, const struct host *host, const char *top, struct datasets *ret)
{
    struct command list = {WORDS(top), zfs_snapshots_sh, .timeout_ms = 120000, .limit = LIST_LIMIT};
    struct output said;

    *ret = (struct datasets){0};
    if (!host_run(w, host, &list, &said))
        return false;
    if (said.status == 1 && strstr(said.err.data, "does not exist"))
        return fail(w, ERR_NOT_FOUND, "%s has no dataset %s." NEXT "The action list shows its datasets.",
                    host->name, top);
    if (said.status != 0 || said.truncated)
        return host_fail(w, host, "zfs list", &said);
    if (!said.out.length)
        return fail(w, ERR_UNSUPPORTED, "ZFS does not run on %s." NEXT "raid_list shows what it has.",
                    host->name);
    struct words lines = text_split(w->arena, text_after(said.out.data, "running\n"), "\n");
    EACH (line, &lines) {
        struct words fields = text_split(w->arena, *line, "\t");

        if (fields.count >= COLUMNS)
            *PUSH(w->arena, ret) = dataset_of(w->arena, fields.items);
        else if (!text_is(*line, "no datasets available"))
            return fail(w, ERR_FAILED, "What zfs list prints on %s was not understood." NEXT "Run it by hand.",
                        host->name);
    }
    return true;
}
