#include "toolsets/storage/raid/sync.h"

#include "toolsets/storage/follow.h"

/* md starts a process, and takes a rebuilt drive in, a moment after it is due. */
#define QUIET_LOOKS 6

const struct array *sync_reload(struct work *w, const struct sync *sync, struct layout **ret_layout)
{
    *ret_layout = layout_load_arrays(w, sync->host, LAYOUT_ARRAYS);
    if (*ret_layout && array_is_pool(sync->array)) {
        EACH (array, &(*ret_layout)->arrays)
            if (array_is_pool(array) && text_is(array->name, sync->array->name) &&
                (!array->uuid || !sync->array->uuid || text_is(array->uuid, sync->array->uuid)))
                return array;
        if ((w->failure = (*ret_layout)->zfs_failure).code)
            *ret_layout = NULL;
    }
    return *ret_layout ? layout_array(*ret_layout, sync->array->uuid ? sync->array->uuid : sync->array->name)
                       : NULL;
}

static bool newcomer_is_in(struct arena *a, const struct sync *sync, const struct array *array)
{
    EACH (member, &array->members) {
        /* ZFS partitions a whole disk that it is given. */
        const struct block *block =
            member->block && member->block->disk && !sync->newcomer->disk ? member->block->disk : member->block;

        if (!block || !text_is(block_identity(a, block), block_identity(a, sync->newcomer)))
            continue;
        /* Where a spare took the failed drive's place, the new one is the next spare. */
        return text_is(member->state, "online") ||
               (text_is(member->state, "spare") && !array->missing && sync->quiet_looks >= QUIET_LOOKS);
    }
    return false;
}

static bool is_done(struct arena *a, const struct sync *sync, const struct array *array)
{
    if (array->running == sync->process || array_is_down(array) || array_is(array, "unrecovered") ||
        array_health(array) == HEALTH_UNKNOWN)
        return false;
    if (sync->process == PROCESS_INIT)
        return !array_is(array, "need_init");
    if (sync->process == PROCESS_CHECK)
        return !array->check_cut_short && !array->frozen;
    if (array_is(array, "need_recon"))
        return false;
    return sync->newcomer
               ? newcomer_is_in(a, sync, array)
               : !array_is(array, "degraded") || array->missing < sync->array->missing ||
                     (array_is_pool(array) && sync->array->running && text_is(array->scan.state, "finished"));
}

static enum work_state look(struct call *c, struct work *w, void *context)
{
    struct sync *sync = context;
    struct layout *layout;
    const struct array *array = sync_reload(w, sync, &layout);

    if (!layout)
        return WORK_UNSEEN;
    if (array && is_done(w->arena, sync, array))
        return WORK_ENDED;
    if (!array || !array->running)
        return ++sync->quiet_looks > QUIET_LOOKS ? WORK_ENDED : WORK_RUNNING;
    sync->quiet_looks = 0;
    progress(c, array->percent, "The %s of %s is running", process_name(array->running), array->name);
    return WORK_RUNNING;
}

bool sync_stop(struct work *w, const struct sync *sync)
{
    struct layout *layout;
    const struct array *array = sync_reload(w, sync, &layout);

    if (!array || (array->running == sync->process && !array->backend->stop(layout, array, sync->process) &&
                   w->failure.code != ERR_OUTCOME_UNKNOWN))
        return false;
    work_clear_error(w);
    for (int looks = 0; (array = sync_reload(w, sync, &layout)) && array->running == sync->process; looks++)
        if (looks == QUIET_LOOKS || !work_sleep(w, 1000))
            return fail(w, ERR_FAILED, "The %s of %s goes on." NEXT "Look at it with raid_list.",
                        process_name(sync->process), array->name);
    return array != NULL;
}

static bool abort_process(struct call *c, struct work *w, void *context)
{
    (void)c;
    return sync_stop(w, context);
}

bool sync_follow(struct call *c, struct sync *sync)
{
    const char *what = arena_printf(c->arena, "The %s of %s", process_name(sync->process), sync->array->name);
    struct layout *layout;

    if (!watch_until_end(c, &(struct watch){what, look, abort_process, sync}))
        return false;
    const struct array *array = sync_reload(c->w, sync, &layout);
    if (!array)
        return fail(c->w, layout ? ERR_FAILED : ERR_OUTCOME_UNKNOWN,
                    "%s was not seen to end. %s" NEXT "Look at it with raid_list.", what,
                    c->w->failure.message);
    put_array_row(c->arena, put_object(c->result, "array"), array, false);
    if (!is_done(c->arena, sync, array))
        return fail(c->w, ERR_FAILED,
                    "%s stopped before its end; the array is %s." NEXT
                    "It was stopped, or a drive failed. See raid_list and the kernel's log.",
                    what, words_join(c->arena, &array->states, ", "));
    say(c, "%s has ended; the array is %s.", what, words_join(c->arena, &array->states, ", "));
    if (sync->process == PROCESS_CHECK && !array_is_pool(array))
        put_int(c->result, "mismatch_cnt", array->mismatches);
    return true;
}
