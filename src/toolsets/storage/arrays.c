#include "toolsets/storage/arrays.h"

const struct level *level_named(const struct backend *backend, const char *name)
{
    for (const struct level *level = backend->levels; level->name; level++)
        if (text_is(level->name, name))
            return level;
    return NULL;
}

bool backend_honours_call(struct call *c, const struct backend *backend)
{
    const struct backend *other = backend == &md_backend ? &xiraid_backend : &md_backend;
    struct words given = {0};

    for (const char *const *name = other->arguments; *name; name++)
        if (call_has(c, *name))
            words_add(c->arena, &given, *name);
    return !given.count || fail(c->w, ERR_UNSUPPORTED,
                                "The %s back end has nothing like %s." NEXT "Leave that out; it is for %s.",
                                backend->name, words_join(c->arena, &given, ", "), other->name);
}

const char *process_name(enum process process)
{
    static const char *const names[] = {"nothing", "initialisation", "rebuild", "scrub", "reshape"};

    return names[process];
}

const char *status_name(enum health status)
{
    static const char *const names[] = {"UNKNOWN", "OK", "WARN", "CRIT"};

    return names[status];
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
                             "need_recon", "need_init", "frozen", "mismatched")))
        return HEALTH_WARN;
    if (text_in(state, WORDS("inconsistent", "unrecovered", "read_only", "offline", "none", "failed", "error")))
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
    EACH (member, &array->members)
        if (block && member->block == block)
            return member;
    return NULL;
}

static void put_member(json_t *row, const struct member *member)
{
    if (member->slot >= 0)
        put_int(row, "slot", member->slot);
    put_text_or_null(row, "path", member->block ? member->block->path : NULL);
    put_text(row, "serial", member->block ? member->block->serial : NULL);
    put_text(row, "state", member->state);
}

void put_array_row(struct arena *a, json_t *row, const struct array *array, bool extended)
{
    put_text(row, "name", array->name);
    put_text(row, "backend", array->backend->name);
    put_text(row, "device", array->block->path);
    put_text_or_null(row, "uuid", array->uuid);
    put_text_or_null(row, "level", array->level);
    put_words(row, "state", &array->states);
    put_text(row, "health", status_name(array_health(array)));
    put_bool(row, "degraded", array->missing > 0 || array_is(array, "degraded"));
    put(row, "size_bytes", array->size_bytes ? keep(a, json_integer(array->size_bytes)) : json_null());
    if (array->strip_kib)
        put_int(row, "strip_size", array->strip_kib);
    if (array->running && array->percent >= 0)
        put_int(row, "progress_pct", array->percent);
    json_t *members = put_array(row, "members");
    EACH (member, &array->members)
        put_member(push_object(members), member);
    if (!extended)
        return;
    json_object_update_missing(row, array->tuning);
    json_object_update_missing(row, array->details);
}
