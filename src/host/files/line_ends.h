/* Line ends and byte order marks, which a model that retypes a file does not keep by itself. */
#pragma once

#include "base/text.h"

/* Every line that ends does so with CRLF, or with LF. */
const char *with_line_ends(struct arena *a, const char *text, bool crlf);
/* Whether the line at that offset ends with CRLF. A last line without an end goes by the one before. */
bool line_has_crlf(struct bytes text, size_t at);
/* `text` with the byte order mark and line ends of `model`. A line that is in both ends as it did there. */
const char *with_line_ends_of(struct arena *a, const char *text, const char *model);
