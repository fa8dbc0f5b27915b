#include "base/formats/diff.h"

#define CONTEXT 3

/* Past this many edits the search stops, and the rest shows as removed and added: longer, and still right. */
#define EDIT_LIMIT 1000

struct lines {
    struct bytes *items;
    size_t count;
};

struct side {
    struct lines text, shown;
    bool *edited;
};

static struct lines split(struct arena *a, struct bytes text)
{
    struct lines lines = {0};

    for (size_t at = 0, length; at < text.length; at += length) {
        const char *newline = memchr(text.data + at, '\n', text.length - at);

        length = newline ? (size_t)(newline + 1 - text.data) - at : text.length - at;
        *PUSH(a, &lines) = (struct bytes){text.data + at, length};
    }
    return lines;
}

static struct side side_of(struct arena *a, struct diff_side given)
{
    struct side side = {split(a, given.text)};

    side.shown = given.shown.data ? split(a, given.shown) : side.text;
    side.edited = arena_alloc(a, side.text.count + 1);
    return side;
}

/* On diagonal k after d edits, whether the best path came by an insertion. Rows are indexed by (k + d) / 2. */
static bool came_by_insertion(const long *previous, long slot, long d)
{
    return slot == 0 || (slot < d && previous[slot - 1] < previous[slot]);
}

/* Myers' greedy search for the shortest edit of lines [from, from + n) into [from, from + m). */
static bool mark_shortest(struct arena *a, struct side *old, struct side *new, long from, long n, long m)
{
    long **reach = arena_alloc(a, (EDIT_LIMIT + 1) * sizeof *reach);

    for (long d = 0; d <= EDIT_LIMIT; d++) {
        reach[d] = arena_alloc(a, (size_t)(d + 1) * sizeof(long));
        for (long slot = 0; slot <= d; slot++) {
            long x = !d                                         ? 0
                     : came_by_insertion(reach[d - 1], slot, d) ? reach[d - 1][slot]
                                                                : reach[d - 1][slot - 1] + 1;
            long y = x - (2 * slot - d);

            for (; x < n && y < m && bytes_equal(old->text.items[from + x], new->text.items[from + y]); y++)
                x++;
            reach[d][slot] = x;
            if (x != n || y != m)
                continue;
            for (; d > 0; d--)
                if (came_by_insertion(reach[d - 1], slot, d))
                    new->edited[from + reach[d - 1][slot] - (2 * slot - (d - 1))] = true;
                else
                    old->edited[from + reach[d - 1][--slot]] = true;
            return true;
        }
    }
    return false;
}

static void mark_edits(struct arena *a, struct side *old, struct side *new)
{
    size_t from = 0, n = old->text.count, m = new->text.count;

    while (from < n && from < m && bytes_equal(old->text.items[from], new->text.items[from]))
        from++;
    for (; n > from && m > from && bytes_equal(old->text.items[n - 1], new->text.items[m - 1]); m--)
        n--;
    if (n > from && m > from && mark_shortest(a, old, new, (long)from, (long)(n - from), (long)(m - from)))
        return;
    memset(old->edited + from, true, n - from);
    memset(new->edited + from, true, m - from);
}

static void print_line(struct buf *out, char sign, const struct side *side, size_t at)
{
    struct bytes line = at < side->shown.count ? side->shown.items[at] : bytes_of("\n");

    buf_char(out, sign);
    buf_append(out, line.data, line.length);
    if (line.data[line.length - 1] != '\n')
        buf_add(out, "\n\\ No newline at end of file\n");
}

static size_t unchanged_run(const struct side *old, const struct side *new, size_t x, size_t y)
{
    size_t run = 0;

    while (x + run < old->text.count && y + run < new->text.count && !old->edited[x + run] &&
           !new->edited[y + run])
        run++;
    return run;
}

/* Prints the hunk whose first edit is at (*x, *y), and moves both past its last edit. */
static void print_hunk(struct buf *out, const struct side *old, const struct side *new, size_t *x, size_t *y)
{
    struct buf body = {out->arena};
    size_t lead = MIN(*x, CONTEXT), old_from = *x - lead, new_from = *y - lead, run;

    for (size_t at = old_from; at < *x; at++)
        print_line(&body, ' ', old, at);
    for (;; *x += run, *y += run) {
        while (old->edited[*x])
            print_line(&body, '-', old, (*x)++);
        while (new->edited[*y])
            print_line(&body, '+', new, (*y)++);
        run = unchanged_run(old, new, *x, *y);
        bool last = run > CONTEXT + CONTEXT || (!old->edited[*x + run] && !new->edited[*y + run]);
        if (last)
            run = MIN(run, CONTEXT);
        for (size_t i = 0; i < run; i++)
            print_line(&body, ' ', old, *x + i);
        if (last)
            break;
    }
    size_t old_count = *x + run - old_from, new_count = *y + run - new_from;
    buf_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n", old_from + !!old_count, old_count, new_from + !!new_count,
               new_count);
    buf_append(out, body.data, body.length);
}

const char *diff_unified(struct arena *a, struct diff_side before, struct diff_side after)
{
    struct buf out = {a};

    if (bytes_equal(before.text, after.text))
        return "";
    struct side old = side_of(a, before), new = side_of(a, after);
    mark_edits(a, &old, &new);
    buf_printf(&out, "--- %s\n+++ %s\n", before.label, after.label);
    for (size_t x = 0, y = 0;;) {
        size_t run = unchanged_run(&old, &new, x, y);

        x += run;
        y += run;
        if (!old.edited[x] && !new.edited[y])
            return out.data;
        print_hunk(&out, &old, &new, &x, &y);
    }
}
