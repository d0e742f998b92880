/* Starts a bridge's process, talks to it, kills it and restarts it. */
#ifndef GPU_BRIDGE_PROCESS_H
#define GPU_BRIDGE_PROCESS_H

#include "sources/core/machine.h"

#include <sys/types.h>

enum {
  BRIDGE_HANG_SECONDS = 10, /* it is killed after this long with no answer */
};

struct bridge_command {

  const char *program;
  const char *address;
  const char *argument; /* or NULL */
  double wait_seconds;  /* how long to wait for this answer */
};

struct bridge_process {
  pid_t pid;      /* 0 when it is not running */
  pid_t unreaped; /* it was killed, but is stuck in the kernel */
  int socket;     /* its standard input and output */
  bool pending;   /* the request made at `asked` has no answer yet */
  double asked, started;
  struct buffer received; /* what has arrived of that answer */

  int failure; /* why it ended; this errno is returned until `retry` */
  double back_off, retry;
};

/* Returns 0, or ENOENT (no such program), EINPROGRESS (no answer yet),
 * ETIMEDOUT (hung), EPIPE (exited), EPROTO (it printed without a request),
 * EFBIG (it printed too much), or the errno of a failed start. */
int bridge_process_ask(struct bridge_process *process,
                       const struct bridge_command *command,
                       const char *request, struct buffer *answer);

void bridge_process_stop(struct bridge_process *process);

#endif
