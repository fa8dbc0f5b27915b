#include "toolsets/linux/files/listing.h"

static int64_t weight(const struct entry *entry, enum order order)
{
    return order == BY_SIZE       ? entry->size - entry->hollow
           : order == BY_INODES   ? entry->inodes
           : order == BY_MODIFIED ? entry->modified
                                  : 0;
}

static int compare(const struct listing *l, const struct entry *a, const struct entry *b)
{
    int64_t first = weight(a, l->order), second = weight(b, l->order);

    return first == second ? strcmp(a->name, b->name) : (first < second) - (first > second);
}

/* An entry that drops out leaves its memory to the next, so the arena does not grow with the folder. */
static struct entry *copy_into(struct arena *a, struct entry *spare, const struct entry *entry)
{
    size_t needed = strlen(entry->name) + 1, room = spare ? spare->name_room : 0;

    if (!spare || needed > room) {
        room = MAX(needed, 2 * room);
        spare = arena_alloc(a, sizeof *spare + room);
    }
    *spare = *entry;
    spare->name = memcpy(spare + 1, entry->name, needed);
    spare->name_room = (uint32_t)room;
    return spare;
}

/* Puts `entry` in the place of the top of a heap of `count`, and lets it sink. */
static void replace_top(struct listing *l, size_t count, struct entry *entry)
{
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && compare(l, l->items[child + 1], l->items[child]) > 0;
        if (compare(l, l->items[child], entry) <= 0)
            break;
        l->items[at] = l->items[child];
    }
    l->items[at] = entry;
}

void listing_offer(struct listing *l, const struct entry *entry)
{
    l->offered++;
    if (l->count < l->room) {
        size_t at = l->count;

        *PUSH(l->arena, l) = NULL;
        for (; at && compare(l, l->items[(at - 1) / 2], entry) < 0; at = (at - 1) / 2)
            l->items[at] = l->items[(at - 1) / 2];
        l->items[at] = copy_into(l->arena, NULL, entry);
    } else if (l->count && compare(l, entry, l->items[0]) < 0) {
        replace_top(l, l->count, copy_into(l->arena, l->items[0], entry));
    }
}

void listing_sort(struct listing *l)
{
    for (size_t left = l->count; left > 1; left--) {
        struct entry *last = l->items[0];

        replace_top(l, left - 1, l->items[left - 1]);
        l->items[left - 1] = last;
    }
}
