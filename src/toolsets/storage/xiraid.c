/* What xiRAID's replies mean. */
#include "toolsets/storage/xiraid.h"

#include "toolsets/storage/loose.h"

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
static bool read_members(struct site *site, struct array *array, const json_t *devices)
{
    bool understood = json_is_array(devices);

    EACH_ITEM (device, devices) {
        const char *path = json_string_value(json_array_get(device, 1));
        struct words states = states_of(site->arena, json_array_get(device, 2));
        struct member member = {text_starts(path, "/dev/") ? blocks_ensure(site->arena, &site->blocks, path)
                                                           : blocks_find(site->arena, &site->blocks, path),
                                loose_int_or(json_array_get(device, 0), -1),
                                states.count ? words_join(site->arena, &states, ",") : "unknown"};

        understood &= path || words_have(&states, "offline");
        array->slots++;
        array->missing += words_have(&states, "offline");
        *PUSH(site->arena, &array->members) = member;
    }
    return understood;
}

static void read_geometry(struct array *array, const json_t *shown)
{
    const struct level *level = level_named(&xiraid_backend, array->level);
    int64_t group = level && level->min_group ? loose_int_or(get(shown, "group_size"), 0) : array->slots;

    array->size_bytes = size_of(get(shown, "size"));
    array->strip_kib = loose_int_or(get(shown, "strip_size"), 0);
    if (!level || group <= 0 || text_is(array->level, "1"))
        return;
    int64_t parity = text_is(array->level, "N+M") ? loose_int_or(get(shown, "synd_cnt"), 0) : level->parity;
    array->data_drives = text_is(array->level, "10")
                             ? array->slots / 2
                             : array->slots - array->slots / group * MIN(MAX(parity, 0), 64);
}

static void read_tuning(struct array *array, const json_t *shown)
{
    int64_t value;

    for (const char *const *name = WORDS("sched_enabled", "merge_read_enabled", "merge_write_enabled"); *name;
         name++)
        if (loose_int(get(shown, *name), &value))
            put_int(array->tuning, *name, value);
    if (loose_int(get(shown, "memory_limit_mb"), &value))
        put_int(array->tuning, "memory_limit", value);
}

static void add_gap(struct site *site, const char *name)
{
    words_add(site->arena, &site->gaps,
              arena_printf(site->arena, "xiRAID does not list the drives of %s.", name));
}

static void read_array(struct site *site, const char *name, json_t *shown)
{
    struct arena *a = site->arena;
    struct array *array = PUSH(a, &site->arrays);
    const json_t *level = get(shown, "level");

    *array = (struct array){&xiraid_backend,
                            name,
                            get_text(shown, "uuid"),
                            json_is_integer(level) ? json_compact(a, level) : json_string_value(level),
                            blocks_ensure(a, &site->blocks, arena_printf(a, "/dev/xi_%s", name)),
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
        loose_int_or(get(shown, array->running == PROCESS_INIT ? "init_progress" : "recon_progress"), -1);
    array->percent = percent >= 0 && percent <= 100 ? (int)percent : -1;
    if (!read_members(site, array, get(shown, "devices")))
        add_gap(site, name);
    read_geometry(array, shown);
    read_tuning(array, shown);
}

/* The daemon fails when no units are asked for. */
bool xiraid_read_arrays(struct site *site)
{
    json_t *shown = xiraid_show(site->w, site->host, "raid_show",
                                keep(site->arena, json_pack("{sssb}", "units", "g", "extended", true)));

    EACH_MEMBER (name, array, shown)
        read_array(site, name, array);
    return shown != NULL;
}

json_t *xiraid_pools(struct work *w, const struct host *host)
{
    json_t *pools = xiraid_show(w, host, "pool_show", keep(w->arena, json_pack("{ss}", "units", "g")));

    /* Without pools it sends one flat object of empty texts. */
    return text_is(get_text(pools, "name"), "") ? new_object(w->arena) : pools;
}

bool xiraid_read_pools(struct site *site)
{
    const json_t *pools = xiraid_pools(site->w, site->host);

    EACH_MEMBER (name, pool, pools) {
        struct array spares = {0};

        if (!read_members(site, &spares, get(pool, "devices")))
            add_gap(site, name);
        EACH (spare, &spares.members)
            if (spare->block)
                lookup_add(site->arena, &site->pooled, spare->block->path, name);
    }
    return pools != NULL;
}

void xiraid_find_metadata(struct site *site, const struct block_list *drives)
{
    struct arena *a = site->arena;
    struct block_list asked = {0};

    EACH (drive, drives)
        if (!(*drive)->array)
            *PUSH(a, &asked) = *drive;
    if (!asked.count)
        return;
    const json_t *found = xiraid_ask(site->w, site->host, "raid_import_show", xiraid_drives_request(a, &asked));
    bool has_none = site->w->failure.code == ERR_NOT_FOUND || site->w->failure.code == ERR_UNSUPPORTED;
    const char *trouble = found ? NULL : work_forgive(site->w);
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
