/* The statements of a capture, kept in memory until it ends.
 *
 * To find a GPU's sensors, readers look at the name of every hwmon chip and
 * thermal zone. Only at the end is it known which of those were used. The
 * others are left out: one may be a Bluetooth mouse, with its address in its
 * name. */
#ifndef GPU_RECORDING_H
#define GPU_RECORDING_H

#include "sources/core/machine.h"

#include <stdio.h>

struct recording {
  struct recorded_statement *statement;
  size_t count, capacity;
  void *paths; /* a search tree of struct path_use */
  bool short_of_memory;
};

/* Takes over `text`, which came from malloc(). The statement is left out if
 * `path` served only to identify an unused device. With NULL, it always stays.
 */
void recording_add(struct recording *recording, const char *path, char *text);

/* Notes an access to `path`. `device` is NULL, or the device that the access
 * only helped to identify. A device counts as used once its own path is noted
 * with NULL. */
void recording_note(struct recording *recording, const char *path,
                    const char *device);

/* Writes the statements that are needed. False if any is missing. */
bool recording_write(struct recording *recording, FILE *out);

#endif
