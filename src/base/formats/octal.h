/* The mount tables and exports(5) write an odd byte as a backslash and three octal digits. */
#pragma once

#include "base/buf.h"

const char *octal_decode(struct arena *a, const char *text);
const char *octal_encode(struct arena *a, const char *text);
