/*
 * A list of objects as columns. A long text goes on a line of its own, under its row. A terminal gets the
 * columns that fit, by their weight, and a pipe gets all of them in their own order.
 */
#include "base/formats/utf8.h"
#include "cli/render.h"

#include <sys/ioctl.h>

#define WIDE 48
#define LEAST_CUT 16

enum place { IN_ROW, BELOW, LEFT_OUT };
enum weight { WEIGHT_NAME, WEIGHT_VERDICT, WEIGHT_USUAL, WEIGHT_WIDE, WEIGHT_MINOR, WEIGHT_PROSE };

static const char *const verdicts[] = {"status", "state",     "health", "severity",   "outcome",
                                       "active", "operstate", "role",   "*progress*", NULL};
static const char *const minor_keys[] = {"check_id",     "section",    "expected",    "impact", "ppid",
                                         "threads",      "mac",        "is_rdma",     "uuid",   "backend",
                                         "*_block_size", "rotational", "strip_size*", NULL};
/* These are never cut or left out. */
static const char *const prose_keys[] = {"message",  "description", "evidence", "recommended_action",
                                         "fix_hint", "hint",        "detail",   "error",
                                         "reason",   "rule",        "uses",     NULL};

struct column {
    const char *key;
    size_t width, rows;
    bool numeric;
    enum place place;
    enum weight weight;
    size_t order;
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
static void arrange_for_pipe(struct columns *columns, size_t rows)
{
    struct column *last = NULL;
    size_t wide = 0;

    EACH (column, columns)
        wide += column->width > WIDE;
    EACH (column, columns) {
        if (column->width > WIDE && !last && (wide == 1 || column->rows == rows))
            last = column;
        if (column != last &&
            (column->width > WIDE || (wide > 1 && column->rows < rows && column->width > WIDE / 3)))
            column->place = BELOW;
    }
    if (last) {
        struct column moved = *last;

        memmove(last, last + 1, (size_t)(columns->items + columns->count - last - 1) * sizeof *last);
        columns->items[columns->count - 1] = moved;
    }
}

static int by_weight(const void *one, const void *other)
{
    const struct column *a = one, *b = other;

    return a->weight != b->weight ? (int)a->weight - (int)b->weight : (int)a->order - (int)b->order;
}

static void weigh(struct columns *columns)
{
    bool has_name = false;

    EACH (column, columns) {
        column->order = (size_t)(column - columns->items);
        column->weight = text_in(column->key, prose_keys)            ? WEIGHT_PROSE
                         : text_matches_any(column->key, minor_keys) ? WEIGHT_MINOR
                         : !has_name                                 ? WEIGHT_NAME
                         : column->width > WIDE                      ? WEIGHT_WIDE
                         : text_matches_any(column->key, verdicts)   ? WEIGHT_VERDICT
                                                                     : WEIGHT_USUAL;
        has_name |= column->weight == WEIGHT_NAME;
    }
    SORT(columns, by_weight);
}

/* A text that every row has, and no other beside it, runs on at the row's end, as a log's message does. */
static void arrange_for_terminal(struct columns *columns, size_t rows, size_t screen)
{
    size_t used = 0, texts = 0;

    weigh(columns);
    bool has_wide = ANY(column, columns, column->weight == WEIGHT_WIDE);
    EACH (column, columns)
        texts += column->weight == WEIGHT_PROSE;
    EACH (column, columns) {
        size_t kept_free = column->weight < WEIGHT_WIDE && has_wide       ? LEAST_CUT + 2
                           : column->weight == WEIGHT_MINOR && texts == 1 ? WIDE
                                                                          : 0;
        size_t room = screen - MIN(screen, used + kept_free);

        if (column->weight == WEIGHT_PROSE && column->width > room)
            column->place = texts == 1 && column->rows == rows ? IN_ROW : BELOW;
        else if (column->width > room && column->weight != WEIGHT_NAME && room < LEAST_CUT)
            column->place = LEFT_OUT;
        else if (column->width > room && column->weight != WEIGHT_NAME)
            column->width = room;
        used += column->place == IN_ROW ? column->width + 2 : 0;
    }
}

static const char *cut_to(struct arena *a, const char *cell, size_t width)
{
    size_t length = 0;

    if (utf8_count(cell) <= width)
        return cell;
    for (size_t count = 0; count < width - 3 || (cell[length] & 0xc0) == 0x80; length++)
        count += (cell[length] & 0xc0) != 0x80;
    return arena_printf(a, "%.*s...", (int)length, cell);
}

/* The headings when `row` is NULL. */
static void render_row(struct arena *a, FILE *out, const struct columns *columns, const json_t *row)
{
    int gap = 0;

    EACH (column, columns) {
        const char *cell =
            cut_to(a, row ? render_cell(a, column->key, get(row, column->key)) : heading(a, column->key),
                   column->width);
        int padding = (int)(column->width - MIN(utf8_count(cell), column->width));

        if (column->place != IN_ROW)
            continue;
        fprintf(out, "%*s", gap + (column->numeric ? padding : 0), "");
        render_text(a, out, row ? paint_for(cell) : PAINT_DIM, cell);
        gap = 2 + (column->numeric ? 0 : padding);
    }
    fputc('\n', out);
    EACH (column, columns)
        if (column->place == BELOW && get(row, column->key)) {
            render_text(a, out, PAINT_DIM, arena_printf(a, "    %s: ", text_lower(a, heading(a, column->key))));
            fprintf(out, "%s\n", render_cell(a, column->key, get(row, column->key)));
        }
}

void render_table(struct arena *a, FILE *out, const json_t *rows)
{
    struct columns columns = measure(a, rows);
    struct winsize screen = {0};
    size_t left_out = 0;

    ioctl(fileno(out), TIOCGWINSZ, &screen);
    if (screen.ws_col)
        arrange_for_terminal(&columns, json_array_size(rows), screen.ws_col);
    else
        arrange_for_pipe(&columns, json_array_size(rows));
    render_row(a, out, &columns, NULL);
    EACH_ITEM (row, rows)
        render_row(a, out, &columns, row);
    EACH (column, &columns)
        left_out += column->place == LEFT_OUT;
    if (left_out)
        render_text(a, out, PAINT_DIM,
                    arena_printf(a, "%zu more column%s. A wider terminal, a pipe or --json shows all.\n",
                                 left_out, plural(left_out)));
}
