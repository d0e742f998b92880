/* A buffer that grows as needed. It is reused, so that a normal interval
 * allocates no memory. */
#ifndef GPU_UTIL_BUFFER_H
#define GPU_UTIL_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct buffer {
  char *data; /* a NUL follows the last byte */
  size_t size, capacity;
};

/* Makes room for `more` bytes after the present ones, and for a NUL. */
bool buffer_reserve(struct buffer *buffer, size_t more);
bool buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_free(struct buffer *buffer);

/* Returns `items` with room for one more than `count`, or NULL, in which case
 * `items` is still valid. */
void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size);

#endif
