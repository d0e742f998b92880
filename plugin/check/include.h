/* Reads a collectd.conf with all that it includes. */
#ifndef GPU_CHECK_INCLUDE_H
#define GPU_CHECK_INCLUDE_H

#include "plugin/check/parser.h"

struct config_files {
  struct items items; /* with each Include replaced by what it names */
  char **name;        /* of the files that were read; places point to these */
  size_t count, capacity;
};

/* The path may be a directory, as for `collectd -C`. */
void config_files_read(struct config_files *files, const char *path,
                       struct findings *findings);

#endif
