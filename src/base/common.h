/* What every file starts from: the C library, a few macros, and the functions we never call. */
#pragma once

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define SCOPED(release) __attribute__((cleanup(release)))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
/* For a safety check: to ignore its answer does not compile. */
#define MUST_CHECK __attribute__((warn_unused_result))
/* For a struct with many fields of one type, which are easily swapped: each must be set by its name. */
#if __has_attribute(designated_init)
#define DESIGNATED __attribute__((designated_init))
#else
#define DESIGNATED
#endif
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

/* A list of strings that ends in NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#undef strcpy
#undef strcat
#undef sprintf
#pragma GCC poison system popen strcpy strcat sprintf strtok gets

static inline void fd_done(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
