#include "toolsets/linux/space/free_space.h"

#include "host/kernel.h"
#include "transport/shell/host.h"

#define SETTLE_LOOKS 6
#define FEW_INODES 1000

static int64_t bytes_in(const char *blocks, const char *block_size)
{
    return amount_in(blocks, 38) * amount_in(block_size, 20);
}

static struct space *look(struct call *c, const struct free_space *f)
{
    struct space *seen = arena_alloc(c->arena, (f->paths.count + 1) * sizeof *seen);
    struct output said;

    if (!host_must(
            c->w, f->host,
            &(struct command){words_argv(c->arena, &f->paths), "exec stat -f -c '%S %f %a %d' -- \"$@\""},
            &said))
        return NULL;
    struct words n = text_split(c->arena, said.out.data, " \n");
    if (n.count != 4 * f->paths.count) {
        work_fail(c->w, ERR_FAILED, NULL, "%s does not tell its free space." NEXT "Check its stat program.",
                  f->host->name);
        return NULL;
    }
    for (size_t i = 0; i < f->paths.count; i++) {
        const char **one = n.items + 4 * i;

        seen[i] = (struct space){bytes_in(one[1], one[0]), bytes_in(one[2], one[0]), text_int(one[3])};
    }
    return seen;
}

bool free_space_before(struct call *c, struct free_space *f)
{
    return (f->before = look(c, f)) != NULL;
}

static void put_filesystem(struct call *c, const char *path, struct space before, struct space after)
{
    json_t *row = push_object(put_array(c->result, "filesystems"));

    put_text(row, "path", path);
    put_int(row, "available_bytes_before", before.available);
    put_int(row, "available_bytes_after", after.available);
    if (before.inodes < FEW_INODES && after.inodes > before.inodes)
        note(c, "The free inodes on %s went from %" PRId64 " to %" PRId64 ".", path, before.inodes,
             after.inodes);
    if (!after.available && after.free)
        note(c, "The %s that are free on %s are kept for root, so other accounts still cannot write there.",
             text_size(c->arena, after.free), path);
}

bool free_space_after(struct call *c, const struct free_space *f, int64_t expected_bytes, int64_t *ret)
{
    const struct space *after;
    bool lags;
    int looks = 0;

    /* XFS, Btrfs and ZFS give space back in the background. */
    do {
        if (!(after = look(c, f)))
            return false;
        *ret = 0;
        for (size_t i = 0; i < f->paths.count; i++)
            *ret = MIN(*ret + MAX(after[i].free - f->before[i].free, 0), INT64_MAX / 2);
        lags = expected_bytes >= (int64_t)MIB && *ret < expected_bytes / 2;
    } while (lags && ++looks < SETTLE_LOOKS && work_sleep(c->w, 1000));
    for (size_t i = 0; i < f->paths.count; i++)
        put_filesystem(c, f->paths.items[i], f->before[i], after[i]);
    put_int(c->result, "freed_bytes", *ret);
    if (lags)
        note(c, "%s were expected. A snapshot may still hold them, or something is writing as fast.",
             text_size(c->arena, expected_bytes));
    return true;
}
