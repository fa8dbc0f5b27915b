#include "base/buf.h"

static void reserve(struct buf *b, size_t more)
{
    if (b->data && b->length + more < b->capacity)
        return;
    b->capacity = MAX(b->capacity * 2, b->length + more + 64);
    char *larger = arena_alloc(b->arena, b->capacity);
    b->data = b->data ? memcpy(larger, b->data, b->length) : larger;
}

void buf_append(struct buf *b, const void *data, size_t length)
{
    reserve(b, length);
    if (length)
        memcpy(b->data + b->length, data, length);
    b->length += length;
    b->data[b->length] = '\0';
}

void buf_add(struct buf *b, const char *text)
{
    buf_append(b, text, strlen(text));
}

void buf_char(struct buf *b, char byte)
{
    buf_append(b, &byte, 1);
}

void buf_printf(struct buf *b, const char *format, ...)
{
    buf_add(b, FORMATTED(b->arena, format));
}

void buf_truncate(struct buf *b, size_t length)
{
    if (length < b->length) {
        b->length = length;
        b->data[length] = '\0';
    }
}

ssize_t buf_read(struct buf *b, int fd)
{
    ssize_t got;

    reserve(b, 4 * KIB);
    do
        got = read(fd, b->data + b->length, b->capacity - b->length - 1);
    while (got < 0 && errno == EINTR);
    if (got > 0)
        b->length += (size_t)got;
    b->data[b->length] = '\0';
    return got;
}
