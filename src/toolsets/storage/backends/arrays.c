#include "toolsets/storage/backends/arrays.h"

#include "base/clock.h"

const struct level *level_named(const struct backend *backend, const char *name)
{
    for (const struct level *level = backend->levels; level->name; level++)
        if (text_is(level->name, name))
            return level;
    return NULL;
}

bool backend_honours_call(struct call *c, const struct backend *backend)
{
    static const struct backend *const all[] = {&md_backend, &xiraid_backend, &zfs_backend};

    for (size_t i = 0; i < COUNT(all); i++) {
        struct words given = {0};

        for (const char *const *name = all[i]->arguments; *name; name++)
            if (call_has(c, *name) && !text_in(*name, backend->arguments))
                words_add(c->arena, &given, *name);
        if (given.count)
            return fail(c->w, ERR_UNSUPPORTED,
                        "The %s back end has nothing like %s." NEXT "Leave that out; it is for %s.",
                        backend->name, words_join(c->arena, &given, ", "), all[i]->name);
    }
    return true;
}

const char *process_name(enum process process)
{
    static const char *const names[] = {"nothing", "initialisation", "rebuild", "scrub", "reshape"};

    return names[process];
}

bool array_is(const struct array *array, const char *state)
{
    return words_have(&array->states, state);
}

bool array_is_down(const struct array *array)
{
    return array_is(array, "offline") || array_is(array, "none");
}

static enum health state_health(const char *state)
{
    if (text_in(state, WORDS("online", "initialized", "need_resize", "sdc_scanning", "checking")))
        return HEALTH_OK;
    if (text_in(state, WORDS("initing", "restriping", "need_restripe", "degraded", "reconstructing",
                             "need_recon", "need_init", "frozen", "mismatched", "device_errors")))
        return HEALTH_WARN;
    if (text_in(state, WORDS("inconsistent", "unrecovered", "read_only", "offline", "none", "failed", "error",
                             "data_errors")))
        return HEALTH_CRIT;
    return HEALTH_UNKNOWN;
}

enum health array_health(const struct array *array)
{
    enum health worst = HEALTH_UNKNOWN;
    bool all_known = true;

    EACH (state, &array->states) {
        worst = MAX(worst, state_health(*state));
        all_known &= state_health(*state) != HEALTH_UNKNOWN;
    }
    return all_known || worst > HEALTH_OK ? worst : HEALTH_UNKNOWN;
}

const struct member *array_member(const struct array *array, const struct block *block)
{
    if (block)
        EACH (in, &block->memberships)
            if (in->array == array)
                return in->member;
    return NULL;
}

bool array_is_pool(const struct array *array)
{
    return array->backend == &zfs_backend;
}

bool array_refuse_pool(struct work *w, const struct array *array, const char *instead)
{
    return !array_is_pool(array) ||
           fail(w, ERR_UNSUPPORTED,
                "%s is a ZFS pool, and opsgate does not do that to pools." NEXT "Use `%s` on the host.",
                array->name, instead);
}

/* ZFS goes on reading a drive that it calls degraded, or that it repairs in place. */
bool member_works(const struct member *member)
{
    return text_is(member->state, "online") ||
           (member->vdev && text_in(member->state, WORDS("degraded", "resilvering")));
}

bool member_holds_data(const struct member *member)
{
    return !text_in(member->use, WORDS("cache", "spares"));
}

bool member_is_beside(const struct member *member, const struct member *other)
{
    return text_is(member->vdev, other->vdev) && text_is(member->use, other->use);
}

static void put_known(json_t *row, const char *key, int64_t value)
{
    if (value >= 0)
        put_int(row, key, value);
    else
        put_null(row, key);
}

static void put_pool(struct arena *a, json_t *row, const struct array *pool)
{
    const struct scan *scan = &pool->scan;
    const char *at = scan->at ? clock_iso_seconds(a, scan->at) : NULL;

    put_known(row, "used_bytes", pool->used_bytes);
    put_known(row, "used_pct",
              pool->used_bytes < 0 ? -1 : (int64_t)(100 * (double)pool->used_bytes / (double)pool->size_bytes));
    put_text_or_null(row, "last_scrub", pool->check_cut_short ? NULL : at);
    json_t *last = put_object(row, "scan");
    put_text(last, "state", scan->state);
    if (!scan->process)
        return;
    put_text(last, "kind",
             scan->errors_only                ? "error scrub"
             : scan->process == PROCESS_CHECK ? "scrub"
                                              : "resilver");
    put_text_or_null(last, "at", at);
    put_known(last, "errors", scan->errors);
    put_known(last, "repaired_bytes", scan->repaired_bytes);
}

static void put_member(json_t *row, const struct member *member)
{
    if (member->slot >= 0)
        put_int(row, "slot", member->slot);
    put_text_or_null(row, "path", member->block ? member->block->path : NULL);
    put_text(row, "serial", member->block ? member->block->serial : NULL);
    put_text(row, "state", member->state);
    if (member->has_errors)
        put_bool(row, "has_errors", true);
    if (!member->vdev)
        return;
    put_text(row, "name", member->name);
    put_text(row, "vdev", text_is(member->vdev, member->name) ? NULL : member->vdev);
    put_text(row, "use", text_is(member->use, "data") ? NULL : member->use);
    json_t *errors = put_object(row, "errors");
    put_known(errors, "read", member->counts.read);
    put_known(errors, "write", member->counts.write);
    put_known(errors, "checksum", member->counts.checksum);
}

void put_array_row(struct arena *a, json_t *row, const struct array *array, bool extended)
{
    put_text(row, "name", array->name);
    put_text(row, "backend", array->backend->name);
    put_text_or_null(row, "device", array_is_pool(array) ? NULL : array->block->path);
    put_text_or_null(row, "uuid", array->uuid);
    put_text_or_null(row, "level", array->level);
    put_words(row, "state", &array->states);
    put_text(row, "health", health_name(array_health(array)));
    put_bool(row, "degraded", array->missing > 0 || array_is(array, "degraded"));
    put(row, "size_bytes", array->size_bytes ? keep(a, json_integer(array->size_bytes)) : json_null());
    if (array->strip_kib)
        put_int(row, "strip_size", array->strip_kib);
    if (array->running && array->percent >= 0)
        put_int(row, "progress_pct", array->percent);
    if (array_is_pool(array))
        put_pool(a, row, array);
    json_t *members = put_array(row, "members");
    EACH (member, &array->members)
        put_member(push_object(members), member);
    if (!extended)
        return;
    json_object_update_missing(row, array->tuning);
    json_object_update_missing(row, array->details);
}
