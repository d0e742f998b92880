/* Starts a bridge in a clean state, and ties its life to ours. */
#ifndef GPU_BRIDGE_SPAWN_H
#define GPU_BRIDGE_SPAWN_H

#include <sys/types.h>

struct bridge_child {
  pid_t pid;  /* also its process group; 0 when it is not running */
  int socket; /* its standard input and output */

  /* A pipe that nobody uses. When it is closed, the kernel kills the process
   * group. That happens even if collectd crashes or is killed. */
  int kill_pipe[2];
};

/* Runs argv[0]. Returns 0 or an errno. */
int bridge_spawn(struct bridge_child *child, const char *const *argv);

/* Kills the bridge and its children. The caller must still reap the bridge. */
void bridge_kill(const struct bridge_child *child);

#endif
