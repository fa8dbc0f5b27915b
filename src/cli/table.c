/* A list of objects as columns. What does not fit a column goes on lines of its own, under its row. */
#include "base/formats/utf8.h"
#include "cli/render.h"

#include <sys/ioctl.h>

#define WIDE 48

struct column {
    const char *key;
    size_t width, rows;
    bool numeric, below;
};

struct columns {
    struct column *items;
    size_t count;
};

static const char *heading(struct arena *a, const char *key)
{
    char *text = arena_strdup(a, render_label(a, key));

    for (char *at = text; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return text;
}

static struct columns measure(struct arena *a, const json_t *rows)
{
    struct columns columns = {0};

    EACH_ITEM (row, rows)
        EACH_MEMBER (key, value, row) {
            struct column *column = NULL;

            if (json_is_null(value))
                continue;
            EACH (known, &columns)
                if (text_is(known->key, key))
                    column = known;
            if (!column)
                *(column = PUSH(a, &columns)) =
                    (struct column){key, strlen(heading(a, key)), .numeric = json_is_number(value)};
            column->width = MAX(column->width, utf8_count(render_cell(a, key, value)));
            column->rows++;
        }
    return columns;
}

/* One wide column goes last, where it can run on. Of several, only one that every row has stays. */
static void arrange(struct columns *columns, size_t rows, size_t screen)
{
    struct column *last = NULL;
    size_t wide = 0, used = 0;

    EACH (column, columns)
        wide += column->width > WIDE;
    EACH (column, columns) {
        if (column->width > WIDE && !last && (wide == 1 || column->rows == rows))
            last = column;
        column->below = column != last &&
                        (column->width > WIDE || (wide > 1 && column->rows < rows && column->width > WIDE / 3));
        used += column->below || column == last ? 0 : column->width + 2;
        column->below |= column != last && used > screen;
    }
    if (last) {
        struct column moved = *last;

        memmove(last, last + 1, (size_t)(columns->items + columns->count - last - 1) * sizeof *last);
        columns->items[columns->count - 1] = moved;
    }
}

/* The headings when `row` is NULL. */
static void render_row(struct arena *a, FILE *out, const struct columns *columns, const json_t *row)
{
    int gap = 0;

    EACH (column, columns) {
        const char *cell = row ? render_cell(a, column->key, get(row, column->key)) : heading(a, column->key);
        int padding = (int)(column->width - MIN(utf8_count(cell), column->width));

        if (column->below)
            continue;
        fprintf(out, "%*s", gap + (column->numeric ? padding : 0), "");
        render_text(a, out, row ? paint_for(cell) : PAINT_DIM, cell);
        gap = 2 + (column->numeric ? 0 : padding);
    }
    fputc('\n', out);
    EACH (column, columns)
        if (column->below && get(row, column->key)) {
            render_text(a, out, PAINT_DIM, arena_printf(a, "    %s: ", text_lower(a, heading(a, column->key))));
            fprintf(out, "%s\n", render_cell(a, column->key, get(row, column->key)));
        }
}

void render_table(struct arena *a, FILE *out, const json_t *rows)
{
    struct columns columns = measure(a, rows);
    struct winsize screen = {0};

    ioctl(fileno(out), TIOCGWINSZ, &screen);
    arrange(&columns, json_array_size(rows), screen.ws_col ? screen.ws_col : SIZE_MAX);
    render_row(a, out, &columns, NULL);
    EACH_ITEM (row, rows)
        render_row(a, out, &columns, row);
}
