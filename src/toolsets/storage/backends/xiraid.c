/* What xiRAID's replies mean. */
#include "toolsets/storage/backends/xiraid.h"

#include "toolsets/storage/lenient_json.h"

/* "894 GiB", "894G" or "894": the units asked for are GiB. */
static int64_t size_of(const json_t *value)
{
    static const char units[] = "KMGTP";
    char *unit = NULL;
    double size = json_is_string(value) ? strtod(json_string_value(value), &unit) : json_number_value(value);
    int letter = unit ? toupper((unsigned char)unit[strspn(unit, " ")]) : 0;
    const char *known = strchr(units, letter ? letter : 'G');

    size *= known ? (double)(INT64_C(1024) << 10 * (known - units)) : 0;
    return size > 0 && size < 9e18 ? (int64_t)size : 0;
}

static struct words states_of(struct arena *a, const json_t *value)
{
    struct words states = text_split(a, json_string_value(value), ", ");

    EACH_ITEM (word, value)
        words_add(a, &states, json_as_text(a, word));
    return states;
}

/* Each is [slot, path, [states]]. False when a drive that is not offline has no path to be read. */
static bool read_members(struct layout *layout, struct array *array, const json_t *devices)
{
    bool understood = json_is_array(devices);

    EACH_ITEM (device, devices) {
        const char *path = json_string_value(json_array_get(device, 1));
        struct words states = states_of(layout->arena, json_array_get(device, 2));
        struct member member = {text_starts(path, "/dev/") ? blocks_ensure(layout->arena, &layout->blocks, path)
                                                           : blocks_find(layout->arena, &layout->blocks, path),
                                lenient_int_or(json_array_get(device, 0), -1),
                                states.count ? words_join(layout->arena, &states, ",") : "unknown"};

        understood &= path || words_have(&states, "offline");
        array->slots++;
        array->missing += words_have(&states, "offline");
        *PUSH(layout->arena, &array->members) = member;
    }
    return understood;
}

static void read_geometry(struct array *array, const json_t *shown)
{
    const struct level *level = level_named(&xiraid_backend, array->level);
    int64_t group = level && level->min_group ? lenient_int_or(get(shown, "group_size"), 0) : array->slots;

    array->size_bytes = size_of(get(shown, "size"));
    array->strip_kib = lenient_int_or(get(shown, "strip_size"), 0);
    if (!level || group <= 0 || text_is(array->level, "1"))
        return;
    int64_t parity = text_is(array->level, "N+M") ? lenient_int_or(get(shown, "synd_cnt"), 0) : level->parity;
    array->data_drives = text_is(array->level, "10")
                             ? array->slots / 2
                             : array->slots - array->slots / group * MIN(MAX(parity, 0), 64);
}

static void read_tuning(struct array *array, const json_t *shown)
{
    int64_t value;

    for (const char *const *name = WORDS("sched_enabled", "merge_read_enabled", "merge_write_enabled"); *name;
         name++)
        if (lenient_int(get(shown, *name), &value))
            put_int(array->tuning, *name, value);
    if (lenient_int(get(shown, "memory_limit_mb"), &value))
        put_int(array->tuning, "memory_limit", value);
}

static void add_gap(struct layout *layout, const char *name)
{
    words_addf(layout->arena, &layout->gaps, "xiRAID does not list the drives of %s.", name);
}

static void read_array(struct layout *layout, const char *name, json_t *shown)
{
    struct arena *a = layout->arena;
    struct array *array = PUSH(a, &layout->arrays);
    const json_t *level = get(shown, "level");

    *array = (struct array){&xiraid_backend,
                            name,
                            get_text(shown, "uuid"),
                            json_is_integer(level) ? json_compact(a, level) : json_string_value(level),
                            blocks_ensure(a, &layout->blocks, arena_printf(a, "/dev/xi_%s", name)),
                            states_of(a, get(shown, "state")),
                            .tuning = new_object(a),
                            .details = shown};
    if (text_in(array->level, WORDS("nm", "n+m")))
        array->level = "N+M";
    array->running = array_is(array, "initing")          ? PROCESS_INIT
                     : array_is(array, "reconstructing") ? PROCESS_RECON
                     : array_is(array, "restriping")     ? PROCESS_RESHAPE
                     : array_is(array, "sdc_scanning")   ? PROCESS_CHECK
                                                         : PROCESS_NONE;
    int64_t percent =
        lenient_int_or(get(shown, array->running == PROCESS_INIT ? "init_progress" : "recon_progress"), -1);
    array->percent = percent >= 0 && percent <= 100 ? (int)percent : -1;
    if (!read_members(layout, array, get(shown, "devices")))
        add_gap(layout, name);
    read_geometry(array, shown);
    read_tuning(array, shown);
}

/* The daemon fails when no units are asked for. */
bool xiraid_read_arrays(struct layout *layout)
{
    json_t *shown = xiraid_show(layout->w, layout->host, "raid_show",
                                keep(layout->arena, json_pack("{sssb}", "units", "g", "extended", true)));

    EACH_MEMBER (name, array, shown)
        read_array(layout, name, array);
    return shown != NULL;
}

json_t *xiraid_pools(struct work *w, const struct host *host)
{
    json_t *pools = xiraid_show(w, host, "pool_show", keep(w->arena, json_pack("{ss}", "units", "g")));

    /* Without pools it sends one flat object of empty texts. */
    return text_is(get_text(pools, "name"), "") ? new_object(w->arena) : pools;
}

bool xiraid_read_pools(struct layout *layout)
{
    const json_t *pools = xiraid_pools(layout->w, layout->host);

    EACH_MEMBER (name, pool, pools) {
        struct array spares = {0};

        if (!read_members(layout, &spares, get(pool, "devices")))
            add_gap(layout, name);
        EACH (spare, &spares.members)
            if (spare->block)
                lookup_add(layout->arena, &layout->pooled, spare->block->path, name);
    }
    return pools != NULL;
}

void xiraid_find_metadata(struct layout *layout, const struct block_list *drives)
{
    struct arena *a = layout->arena;
    struct block_list asked = {0};

    EACH (drive, drives)
        if (!(*drive)->array)
            *PUSH(a, &asked) = *drive;
    if (!asked.count)
        return;
    const json_t *found =
        xiraid_ask(layout->w, layout->host, "raid_import_show", xiraid_drives_request(a, &asked));
    bool has_none = layout->w->failure.code == ERR_NOT_FOUND || layout->w->failure.code == ERR_UNSUPPORTED;
    const char *trouble = found ? NULL : work_clear_error(layout->w);
    /* The reply's shape is not known, so a path counts wherever it stands. */
    struct words texts = text_split(a, found ? json_compact(a, found) : NULL, "\"");
    struct word_set named = set_of(a, &texts);
    EACH (drive, &asked) {
        if (trouble && !has_none)
            (*drive)->unreadable = trouble;
        if (set_has(&named, (*drive)->path))
            *PUSH(a, &(*drive)->signatures) = (struct signature){XIRAID_SIGNATURE};
    }
}
