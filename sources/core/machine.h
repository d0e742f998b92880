/* All that the sources can learn from outside: files, bridges and the time.
 *
 * The plugin has one machine, the host. The command and the tests also replay
 * boards and record captures through this interface. */
#ifndef GPU_MACHINE_H
#define GPU_MACHINE_H

#include "sources/util/buffer.h"
#include "sources/util/clock.h"

enum {
  PATH_SIZE = 256,
  ROOT_SIZE = 1024,
  ATTRIBUTE_LIMIT = 4096, /* one page, which a single read() delivers whole */
  FILE_LIMIT = 4 << 20,
};

struct bridge;
struct machine;

/* Paths are absolute and without the root. Each call appends to an empty
 * buffer and returns 0 or an errno, and any thread may make it. */
struct machine {
  /* EFBIG past `limit` bytes. */
  int (*read)(struct machine *m, const char *path, size_t limit,
              struct buffer *content);

  /* The names in a directory, each followed by a NUL. */
  int (*list)(struct machine *m, const char *path, struct buffer *names);

  int (*read_link)(struct machine *m, const char *path, struct buffer *target);

  /* One exchange with a bridge: see bridge.h. */
  int (*ask)(struct machine *m, struct bridge *bridge, const char *request,
             struct buffer *answer);

  /* Seconds, on a clock that never steps and stops in system suspend. */
  double (*now)(struct machine *m);
};

struct host {
  struct machine machine;
  char root[ROOT_SIZE];
  size_t root_length;
};

/* `root` is put before every path: "" for this machine's own files. */
struct machine *host_init(struct host *host, const char *root);

#endif
