/* A file that only some releases have, found without being read.
 *
 * A device that is off has a clock and a load of 0, and its files must be left
 * alone. But a series that says 0 when off and nothing when on would mislead,
 * so the 0 is sent only where the file is known to be there. */
#ifndef GPU_TEGRA_PLACE_H
#define GPU_TEGRA_PLACE_H

#include "sources/core/file.h"

struct place {
  const char *file; /* NULL if there is none */
  char dir[PATH_SIZE];
  enum fault hidden; /* why it could not be looked for, if so */
};

/* Looks for `file` in a directory, unless an earlier try has found one. Start
 * with a place of zeros. */
bool place_try(struct probe *p, struct place *place, const char *file,
               const char *dir_format, ...) PRINTF_LIKE(4);

/* If not, the reason is put down for what is emitted next. */
bool place_is_there(struct probe *p, const struct place *place);

/* The file's number; or, without a read, 0 for a device that is off. */
double place_number(struct probe *p, const struct place *place, bool off);

#endif
