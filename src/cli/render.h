/* Results for people. Nothing that a host or a model wrote reaches the terminal as anything but text. */
#pragma once

#include "base/json.h"

enum paint {
    PAINT_NONE = 0,
    PAINT_BOLD = 1,
    PAINT_DIM = 2,
    PAINT_RED = 31,
    PAINT_GREEN = 32,
    PAINT_YELLOW = 33,
    PAINT_CYAN = 36
};

/* In colour on a terminal, unless NO_COLOR is set. Control characters other than a newline and a tab are made
 * visible. */
void render_text(struct arena *a, FILE *out, enum paint paint, const char *text);
/* The colour of a word such as OK, failed or red. */
enum paint paint_for(const char *word);
void render_json(struct arena *a, const json_t *value);
void render_envelope(struct arena *a, const json_t *envelope);
void render_plan(struct arena *a, FILE *out, const json_t *view);
void render_table(struct arena *a, FILE *out, const json_t *rows);
/* A key as words, without the unit that its cells show. */
const char *render_label(struct arena *a, const char *key);
/* A value on one line. */
const char *render_cell(struct arena *a, const char *key, const json_t *value);
