/* Starts a bridge's process, talks to it, kills it and restarts it. */
#ifndef GPU_BRIDGE_PROCESS_H
#define GPU_BRIDGE_PROCESS_H

#include "sources/bridge/spawn.h"
#include "sources/core/machine.h"

/* A bridge that has answered before is killed after this long with no answer.
 */
enum { BRIDGE_HANG_SECONDS = 10 };

struct bridge_command {
  const char *program;
  const char *address;
  const char *argument; /* or NULL */
  double wait_seconds;  /* how long to wait for this answer */
  const char *root;     /* or NULL */
};

struct bridge_process {
  struct bridge_child child;
  pid_t unreaped;       /* it was killed, but is stuck in the kernel */
  bool has_answered;    /* since it was last started */
  unsigned slow_starts; /* how many were killed before their first answer */
  bool pending;         /* the request made at `asked` has no answer yet */
  double asked, started;
  struct buffer received; /* what has arrived of that answer */

  int failure; /* why it ended; this errno is returned until `retry` */
  double back_off, retry;
  char trust_problem[PATH_SIZE]; /* the reason for an EPERM */
};

/* Returns 0, or ENOENT (no such program), EINPROGRESS (no answer yet),
 * ETIMEDOUT (hung), EPIPE (exited), EPROTO (it printed without a request),
 * EFBIG (it printed too much), EPERM (see trust.h), or the errno of a failed
 * start. */
int bridge_process_ask(struct bridge_process *process,
                       const struct bridge_command *command,
                       const char *request, struct buffer *answer);

/* Is it running, with no answer yet? */
bool bridge_process_is_starting(const struct bridge_process *process);

void bridge_process_stop(struct bridge_process *process);

#endif
