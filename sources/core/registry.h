/* The drivers, readers and options that the families have registered. */
#ifndef GPU_CORE_REGISTRY_H
#define GPU_CORE_REGISTRY_H

#include "sources/source.h"

/* Each returns NULL past the last. The order never depends on the linker:
 * readers come by priority, the highest first, and otherwise by name. */
const struct driver *driver_at(size_t i);
const struct reader *reader_at(size_t i);
const struct family_option *family_option_at(size_t i);

bool reader_serves(const struct reader *reader, const struct driver *driver);

/* Can this reader lead to the metric being sent? That includes the metrics that
 * the collector works out from the reader's own. */
bool reader_sends(const struct reader *reader, enum metric metric);

/* Returns false if a registration is incomplete or conflicts with another.
 * `error_text` then names it and says what is wrong. */
bool registry_check(char error_text[MESSAGE_SIZE]);

#endif
