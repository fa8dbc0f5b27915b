#include "toolsets/storage/raid/replacement.h"

#include "toolsets/storage/backends/zfs.h"
#include "toolsets/storage/disks/usage.h"

static bool is_gone(const struct array *array, const struct member *member)
{
    if (array_is_pool(array))
        return !member->block && !member_works(member) && member_holds_data(member);
    return (!member->block || member->block->unlisted) &&
           (array->backend == &md_backend || !text_is(member->state, "online"));
}

/*
 * A pulled drive has no name any more. xiRAID and ZFS keep its slot; md drops it, once it has noticed. Returns
 * how many are gone, from the vdev of `beside` if that is given.
 */
static size_t find_gone(const struct array *array, const struct member *beside, struct member *ret)
{
    size_t count = 0;

    *ret = (struct member){NULL, -1, "missing"};
    EACH (member, &array->members)
        if (is_gone(array, member) && (!beside || member_is_beside(member, beside)) && !count++)
            *ret = *member;
    if (text_is(ret->state, "online"))
        ret->state = "absent";
    return count ? count : array->missing && array->backend == &md_backend;
}

static const struct member *member_named(const struct array *array, const char *name, const struct block *block)
{
    const struct member *found = NULL;

    /* A pool's failed drive may share its name with the disk that has it now. */
    EACH (member, &array->members)
        if ((text_is(member->name, name) || text_is(member->id, name)) &&
            (!found || (found->block && !member->block)))
            found = member;
    if (found)
        return found;
    /* A disk also stands for its partitions. */
    return FIND(member, &array->members,
                member->block && (member->block == block || block_whole(member->block) == block));
}

static bool find_leaving(struct layout *layout, const struct array *array, const char *old, struct member *ret)
{
    const struct block *named = blocks_find(layout->arena, &layout->blocks, old);
    bool missing = text_is(old, "missing");

    if (!named && !missing && !(named = layout_block(layout, old)) && layout->w->failure.code != ERR_NOT_FOUND)
        return false;
    work_clear_error(layout->w);
    const struct member *member = member_named(array, old, named);
    size_t gone = !member && missing ? find_gone(array, NULL, ret) : 0;
    if (member)
        *ret = *member;
    if (gone > 1 && array_is_pool(array))
        return fail(layout->w, ERR_INVALID_ARGUMENT,
                    "%zu drives of %s are gone." NEXT "Give one as old, by its name in raid_list.", gone,
                    array->name);
    return member || gone ||
           fail(layout->w, ERR_NOT_FOUND,
                "The array %s has no member %s." NEXT
                "raid_list shows its members. For a drive that is gone, give old: missing.",
                array->name, old);
}

/* The disk that somebody partitioned for this member, or NULL. */
static struct block *partitioned_disk(const struct array *array, const struct member *member)
{
    const struct block *block = member->block;

    return block && block->disk && block->disk->size_bytes && !(array_is_pool(array) && zfs_owns_disk(block))
               ? block->disk
               : NULL;
}

static struct block *find_twin(const struct replacement *r, const struct move *asked)
{
    EACH (member, &asked->array->members) {
        struct block *disk = partitioned_disk(asked->array, member);

        if (disk && disk != r->old_disk && member_works(member) && member_is_beside(member, &asked->leaving))
            return disk;
    }
    return NULL;
}

/* `block` may be NULL. */
static const struct member *membership(const struct block *block, const struct array **ret_array)
{
    if (block)
        EACH (in, &block->memberships)
            if (in->array->backend != &xiraid_backend) {
                *ret_array = in->array;
                return in->member;
            }
    return NULL;
}

static bool is_moved(const struct replacement *r, const struct array *array, const struct member *member)
{
    return ANY(move, &r->moves,
               move->array == array && move->leaving.block == member->block &&
                   text_is(move->leaving.id, member->id));
}

/* What the old disk had in the array that `twin`, a partition of a working disk, is in. */
static bool find_by_twin(const struct replacement *r, const struct move *asked, const struct block *twin,
                         struct move *ret)
{
    const struct member *beside = membership(twin, &ret->array);

    if (!beside)
        return false;
    if (ret->array == asked->array && member_is_beside(beside, &asked->leaving)) {
        ret->leaving = asked->leaving;
        return true;
    }
    EACH (member, &ret->array->members)
        if (r->old_disk && member->block && member->block->disk == r->old_disk &&
            member_is_beside(member, beside)) {
            ret->leaving = *member;
            return true;
        }
    return find_gone(ret->array, beside, &ret->leaving) > 0;
}

static bool can_move(const struct move *move)
{
    return !text_in(move->array->level, WORDS("0", "linear")) && member_holds_data(&move->leaving) &&
           !text_in(move->leaving.state, WORDS("spare", "journal"));
}

static void place_partition(struct replacement *r, const struct move *asked, const struct block *twin_disk,
                            struct partition *partition)
{
    struct arena *a = r->layout->arena;
    const struct block *own =
                           r->table.disk == r->old_disk ? partition_of(r->old_disk, partition->number) : NULL,
                       *twin = partition_of(twin_disk, partition->number);
    struct move move = {.partition = partition};
    const struct member *member = membership(own, &move.array);

    if (member)
        move.leaving = *member;
    bool found =
        member || (twin && twin->size_bytes == partition->size_bytes && find_by_twin(r, asked, twin, &move));
    if (found && !is_moved(r, move.array, &move.leaving) &&
        (can_move(&move) || (move.array == asked->array && move.leaving.block == asked->leaving.block))) {
        *PUSH(a, &r->moves) = move;
        partition->rebuilt = true;
    } else if (!partition_is_for_boot(partition) && !partition_is_extended(partition)) {
        words_addf(a, &r->left_behind, "%s stays empty: no array can rebuild it.",
                   partition_path(a, r->drive, partition->number));
    }
}

/* Whoever pulls the old disk must know what still depends on it. */
static void find_left_behind(struct replacement *r)
{
    struct arena *a = r->layout->arena;

    EACH (part, &r->old_disk->partitions) {
        const struct array *array;
        const struct member *member = membership(*part, &array);

        if (member && is_moved(r, array, member))
            continue;
        struct uses uses = uses_of(r->layout, *part);
        if (uses.count)
            words_addf(a, &r->left_behind, "%s That is not moved: see to it before the old disk is pulled.",
                       uses.items[0].what);
    }
}

/* The old disk's own table is the best guide. A dead disk has none to give, so its twin's stands in. */
static bool find_partitioned(struct replacement *r, const struct move *asked, struct block *twin)
{
    struct layout *layout = r->layout;

    if (!r->old_disk || !partition_table_read(layout, r->old_disk, &r->table)) {
        if (!twin)
            return false;
        work_clear_error(layout->w);
        if (!partition_table_read(layout, twin, &r->table))
            return false;
    }
    EACH (partition, &r->table.partitions)
        place_partition(r, asked, twin, partition);
    if (r->old_disk)
        find_left_behind(r);
    return is_moved(r, asked->array, &asked->leaving) ||
           fail(layout->w, ERR_PRECONDITION_FAILED,
                "The table on %s is not the one that the kernel uses." NEXT
                "Partition the new disk by hand, and give a partition as new.",
                r->table.disk->path);
}

bool replacement_find(struct layout *layout, const struct array *array, const char *old, const char *new,
                      struct replacement *ret)
{
    struct move asked = {array};

    *ret = (struct replacement){layout};
    if (!find_leaving(layout, array, old, &asked.leaving) || !(ret->drive = layout_block(layout, new)))
        return false;
    const struct block *leaving = asked.leaving.block;
    if (leaving && (ret->drive == leaving || ret->drive == leaving->disk))
        return fail(layout->w, ERR_INVALID_ARGUMENT,
                    "old and new are the same drive." NEXT "Give a blank drive as new.");
    ret->old_disk = partitioned_disk(array, &asked.leaving);
    struct block *twin =
        ret->old_disk || !leaving || leaving->unlisted || !leaving->size_bytes ? find_twin(ret, &asked) : NULL;
    if (array->backend != &xiraid_backend && block_is_disk(ret->drive) && (ret->old_disk || twin))
        return find_partitioned(ret, &asked, twin);
    *PUSH(layout->arena, &ret->moves) = asked;
    return true;
}
