/* The syntax of a collectd.conf: options, and blocks of them. */
#ifndef GPU_CHECK_PARSER_H
#define GPU_CHECK_PARSER_H

#include "plugin/check/findings.h"
#include "plugin/check/scanner.h"

/* An option, or the line that opens a block. */
struct item {
  struct place place;
  char *key;
  char **value;
  size_t values, capacity;
  enum token first_type; /* of value[0] */
  bool needs_quotes;     /* collectd has dropped characters among the values */
  size_t inner;          /* how many of the next items are inside this block */
};

/* In the order of the text, each block before its content. */
struct items {
  struct item *item;
  size_t count, capacity;
};

/* Appends the items of a file. Unlike collectd, it goes on after an error, so
 * that all errors are found. A NUL must follow the text's `size` bytes. */
void parse_config(const char *file, const char *text, size_t size,
                  struct items *items, struct findings *findings);

/* The item that follows this one and all that is inside it. */
static inline const struct item *item_after(const struct item *item) {
  return item + 1 + item->inner;
}

bool item_is(const struct item *item, const char *key);
bool item_begins_with_string(const struct item *item);
bool item_has_one_string(const struct item *item);

void items_add(struct items *items, const struct item *item);
void item_free(struct item *item);
void items_free(struct items *items);

#endif
