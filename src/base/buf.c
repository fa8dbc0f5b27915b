#include "base/buf.h"

#include "base/memory.h"

#define LARGE (64 * KIB)

static void reserve(struct buf *b, size_t more)
{
    if (b->data && b->length + more < b->capacity)
        return;
    size_t capacity = MAX(b->capacity * 2, b->length + more + 64);
    char *larger = arena_alloc(b->arena, capacity);
    b->data = b->data ? memcpy(larger, b->data, b->length) : larger;
    b->capacity = capacity;
}

bool buf_make_room(struct buf *b, size_t more)
{
    if (b->length + more < MAX(b->capacity, LARGE)) {
        reserve(b, more);
        return true;
    }
    size_t capacity = MAX(b->capacity + b->capacity / 2, b->length + more + 64);
    char *larger = memory_claim(b->arena, capacity - b->capacity)
                       ? arena_enlarge(b->arena, b->data, b->capacity, capacity)
                       : NULL;
    if (larger)
        *b = (struct buf){b->arena, larger, b->length, capacity};
    return larger != NULL;
}

void buf_append(struct buf *b, const void *data, size_t length)
{
    if (b->length + length >= b->capacity)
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

    if (!buf_make_room(b, 4 * KIB)) {
        errno = ENOMEM;
        return -1;
    }
    do
        got = read(fd, b->data + b->length, b->capacity - b->length - 1);
    while (got < 0 && errno == EINTR);
    if (got > 0)
        b->length += (size_t)got;
    b->data[b->length] = '\0';
    return got;
}
