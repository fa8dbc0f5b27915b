#include "toolsets/storage/storage.h"
#include "toolsets/storage/targets.h"

struct list_args {
    const struct host *host;
    bool extended;
    int64_t offset;
};

static bool list_run(struct call *c, void *args)
{
    const struct list_args *a = args;
    struct layout *layout = layout_load_arrays(c->w, a->host, LAYOUT_ARRAYS);
    json_t *rows = new_array(c->arena);
    size_t unwell = 0;

    if (!layout)
        return false;
    if (layout->backend == &md_backend && !survey_has(layout->survey, "/sys/block") &&
        !survey_has(layout->survey, "/proc/mdstat"))
        return fail(c->w, ERR_UNSUPPORTED,
                    "%s shows neither /sys/block nor /proc/mdstat." NEXT "Make the host's /sys visible.",
                    a->host->name);
    EACH (array, &layout->arrays)
        if (!array_is_hidden(c, array)) {
            put_array_row(c->arena, push_object(rows), array, a->extended);
            unwell += array_health(array) != HEALTH_OK;
        }
    if (layout->zfs_failure.code)
        note(c, "%s %s", layout->zfs_failure.message, layout->zfs_failure.hint);
    say(c, "%zu array%s on %s%s%s.", json_array_size(rows), plural(json_array_size(rows)), a->host->name,
        unwell ? arena_printf(c->arena, ", %zu not healthy", unwell) : "",
        layout->zfs_failure.code ? "; its ZFS pools could not be read" : "");
    result_page(c, "arrays", rows, a->offset, 0);
    return true;
}

const struct tool tool_raid_list = {
    .name = "raid_list",
    .summary = "List RAID arrays and ZFS pools with state, members and progress.",
    .example = "{\"host\":\"local\"}",
    .tier = TIER_GREEN,
    PARAMS(struct list_args, {HOST_FIELD(struct list_args)},
           {FIELD(struct list_args, extended), .preset = "true", .help = "With tuning."},
           {OFFSET_FIELD(struct list_args)}),
    .run = list_run,
};
