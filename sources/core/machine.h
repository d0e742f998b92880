/* Everything that a reader can learn from outside: files, channels and time.
 *
 * The plugin has one machine, the host. The command and the tests use the same
 * interface to replay boards and to record captures. */
#ifndef GPU_CORE_MACHINE_H
#define GPU_CORE_MACHINE_H

#include "sources/util/buffer.h"
#include "sources/util/clock.h"

enum {
  PATH_SIZE = 256,
  ROOT_SIZE = 1024,
  ATTRIBUTE_LIMIT = 4096, /* one page, which a single read() delivers whole */
  ANSWER_LIMIT = 64 << 10,
  FILE_LIMIT = 4 << 20,
};

/* Something that answers requests and is not a file, such as a bridge or a perf
 * event. It is the first member of a struct that holds the real state. */
struct channel {
  /* A board keeps the answer to a request in the file BOARD_DIR/REQUEST. */
  char board_dir[PATH_SIZE];

  /* Makes the request for real. Only the host calls it, with its root. */
  int (*exchange)(struct channel *channel, const char *root,
                  const char *request, struct buffer *answer);
};

/* A request that starts nothing, and only fails if the channel is not there. On
 * a board, the channel is there if its directory is. */
#define CHANNEL_EXISTS "exists"

/* Paths are absolute and do not include the root. Each call appends to an empty
 * buffer and returns 0 or an errno. Any thread may make a call. */
struct machine {
  /* Returns EFBIG if the file has more than `limit` bytes. */
  int (*read)(struct machine *m, const char *path, size_t limit,
              struct buffer *content);

  /* Gives the names in a directory, each followed by a NUL. */
  int (*list)(struct machine *m, const char *path, struct buffer *names);

  int (*read_link)(struct machine *m, const char *path, struct buffer *target);

  int (*ask)(struct machine *m, struct channel *channel, const char *request,
             struct buffer *answer);

  /* Seconds, on a clock that never jumps and that stops in system suspend. */
  double (*now)(struct machine *m);

  /* Set for a capture of release 0.1.0, which has no trace of the files that
   * were left unread because the GPU slept. */
  bool omits_unread_files;
};

struct host {
  struct machine machine;
  char root[ROOT_SIZE];
  size_t root_length;
};

/* `root` is put before every path. It is "" for this machine's own files. */
struct machine *host_init(struct host *host, const char *root);

#endif
