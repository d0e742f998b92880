/* The file that `capture` writes. The command often runs as root in a shared
 * directory such as /tmp, so it follows no other user's symbolic link. An old
 * file stays as it is until the new one is complete. Both functions exit with a
 * message if they fail. */
#ifndef GPU_OUTPUT_H
#define GPU_OUTPUT_H

#include "sources/util/path_walk.h"

#include <stddef.h>

struct output {
  const char *path;
  struct path_end end;
};

/* Finds the file's place and checks it. It changes nothing yet. */
void output_prepare(struct output *output, const char *path);

void output_write(struct output *output, const char *text, size_t size);

#endif
