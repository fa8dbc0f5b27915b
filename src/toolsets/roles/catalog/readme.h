/* A README's structure. It takes Markdown, and the underlined headings of reStructuredText. */
#pragma once

#include "base/text.h"

struct section {
    const char *title;
    int level;
    size_t start, end; /* in the text, with its heading and its subsections */
};

struct sections {
    struct section *items;
    size_t count;
};

/* Valid UTF-8, without a byte order mark and with plain line ends. The others take only this. */
const char *readme_clean(struct arena *a, struct bytes text);
struct sections readme_sections(struct arena *a, const char *text);
/* By its title in any letter case, else by a part of it. NULL when there is none. */
const struct section *readme_find(struct arena *a, const struct sections *sections, const char *title);
/* The first paragraph of prose, on one line. NULL when there is none. */
const char *readme_opening(struct arena *a, const char *text);
