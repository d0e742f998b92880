/* A file that only some machines have, and that is found without reading it.
 *
 * A device that is off has a clock and a load of 0, and its files must not be
 * read. But a series that is 0 when the device is off and missing when it is on
 * would mislead. So the 0 is sent only if the file is known to exist. */
#ifndef GPU_CORE_OPTIONAL_FILE_H
#define GPU_CORE_OPTIONAL_FILE_H

#include "sources/core/file.h"

struct optional_file {
  const char *file; /* NULL if there is none */
  char dir[PATH_SIZE];
  enum fault hidden; /* why the directory could not be listed, if so */
};

/* Looks for `file` in a directory, unless an earlier call has found one. Start
 * with a struct of zeros. */
bool optional_file_find(struct reader_ctx *ctx, struct optional_file *optional,
                        const char *file, const char *dir_format, ...)
    PRINTF_LIKE(4);

/* If it does not, the reason becomes the cause of what is emitted next. */
bool optional_file_exists(struct reader_ctx *ctx,
                          const struct optional_file *optional);

/* The number in the file. If the device is off, returns 0 without a read. */
double optional_file_number(struct reader_ctx *ctx,
                            const struct optional_file *optional, bool off);

#endif
