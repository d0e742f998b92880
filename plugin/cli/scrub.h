/* Removes private data from a capture: serial numbers, the names of
 * processes and control groups, and the paths of their open files. */
#ifndef GPU_SCRUB_H
#define GPU_SCRUB_H

#include "sources/util/buffer.h"

/* One name always gets the same replacement, so that groups stay together. */
struct scrubber {
  bool short_of_memory;
  struct buffer names; /* the names seen so far, each ended by a NUL */
};

/* Rewrites a file's content, or a link's target. False if out of memory. */
bool scrub(struct scrubber *scrubber, const char *path, bool is_link,
           struct buffer *content);

#endif
