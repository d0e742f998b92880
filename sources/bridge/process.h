/* The life of a bridge's process: start, exchange, kill, restart. */
#ifndef GPU_BRIDGE_PROCESS_H
#define GPU_BRIDGE_PROCESS_H

#include "sources/util/buffer.h"

#include <sys/types.h>

enum {
  BRIDGE_ANSWER_LIMIT = 64 << 10,
  BRIDGE_HANG_SECONDS = 10, /* without an answer, before it is killed */
};

struct bridge_command {
  const char *name;
  const char *program;
  const char *address;
  const char *argument; /* or NULL */
  double patience;      /* seconds to wait for this answer */
};

struct bridge_process {
  pid_t pid;   /* 0 when it is not running */
  pid_t dying; /* killed, but the kernel has not let it go */
  int socket;  /* its standard input and output */
  bool owes;   /* the answer to a request, made at `asked` */
  double asked, started;
  struct buffer heard; /* of that answer so far */

  int failure; /* the errno that ended it, repeated until `retry` */
  double back_off, retry;
};

/* Returns 0, or ENOENT (no such program), EINPROGRESS (no answer yet),
 * ETIMEDOUT (hung), EPIPE (exited), EPROTO or EFBIG (spoke out of turn, or too
 * much), or the errno of a failed start. */
int bridge_process_ask(struct bridge_process *process,
                       const struct bridge_command *command,
                       const char *request, struct buffer *answer);

void bridge_process_stop(struct bridge_process *process);

#endif
