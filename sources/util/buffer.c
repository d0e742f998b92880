#include "sources/util/buffer.h"

#include <stdlib.h>
#include <string.h>

bool buffer_reserve(struct buffer *buffer, size_t more) {
  size_t needed = buffer->size + more + 1;

  if (needed <= buffer->capacity)
    return true;
  if (needed < 2 * buffer->capacity)
    needed = 2 * buffer->capacity;

  char *data = realloc(buffer->data, needed);

  if (!data)
    return false;
  buffer->data = data;
  buffer->capacity = needed;
  return true;
}

bool buffer_append(struct buffer *buffer, const void *data, size_t size) {
  if (!buffer_reserve(buffer, size))
    return false;
  if (size)
    memcpy(buffer->data + buffer->size, data, size);
  buffer->size += size;
  buffer->data[buffer->size] = '\0';
  return true;
}

void buffer_free(struct buffer *buffer) {
  free(buffer->data);
  *buffer = (struct buffer){0};
}

void *array_grow(void *items, size_t count, size_t *capacity,
                 size_t item_size) {
  if (count < *capacity)
    return items;

  size_t larger = count ? 2 * count : 8;

  items = realloc(items, larger * item_size);
  if (items)
    *capacity = larger;
  return items;
}
