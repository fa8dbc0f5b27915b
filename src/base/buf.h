/* Bytes, and a growing string in an arena. Both always have a NUL after their last byte. */
#pragma once

#include "base/arena.h"

struct bytes {
    const char *data;
    size_t length;
};

struct buf {
    struct arena *arena;
    char *data;
    size_t length, capacity;
};

void buf_append(struct buf *b, const void *data, size_t length);
void buf_add(struct buf *b, const char *text);
void buf_char(struct buf *b, char byte);
void buf_printf(struct buf *b, const char *format, ...) PRINTF(2);
void buf_truncate(struct buf *b, size_t length);
/* Before data from outside is appended. False when the call may not have that memory. The text may move. */
bool buf_make_room(struct buf *b, size_t more);
/* One read(2) onto the end, with its result; or ENOMEM, as buf_make_room() decides. */
ssize_t buf_read(struct buf *b, int fd);

static inline const char *buf_text(const struct buf *b)
{
    return b->data ? b->data : "";
}

static inline struct bytes buf_bytes(const struct buf *b)
{
    return (struct bytes){buf_text(b), b->length};
}

static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}
