/* How a bridge talks to a driver through a device node.
 *
 * The node is looked for under the plugin's Root, like every file. So a
 * container reaches its host's nodes, and a copy of another machine's files
 * never leads to this machine's GPU. The reader's bridge_type sets
 * `takes_root`.
 *
 *   const char *root = node_root(argc, argv);
 *   struct node node;
 *
 *   node_open(&node, root, "/dev/acme");
 *   node_call(&node, ACME_GET_LOAD, &load, "read the load");
 *
 * tests/ioctl/standin.h describes how to test such a bridge. */
#ifndef GPU_BRIDGE_SERVE_NODE_H
#define GPU_BRIDGE_SERVE_NODE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct node {
  int fd;
  char path[PATH_MAX]; /* with the root */
};

/* The ROOT of the bridge's command line, or "" if there is none. */
const char *node_root(int argc, char **argv);

/* Opens nothing, and so wakes nothing. */
bool node_exists(const char *root, const char *path);

/* Opens a node for reading and writing, or else calls serve_fail(). The kernel
 * closes it when the bridge ends, however that happens. */
void node_open(struct node *node, const char *root, const char *path);

void node_close(struct node *node);

/* Makes an ioctl. Returns 0 or an errno. */
int node_ioctl(const struct node *node, uint32_t request, void *argument);

/* Makes an ioctl, or else calls serve_fail(). `purpose` completes the message
 * "cannot ...". */
void node_call(const struct node *node, uint32_t request, void *argument,
               const char *purpose);

/* Drivers take a pointer as 64 bits, from a 32-bit program too. */
static inline uint64_t node_pointer(void *pointer) {
  return (uintptr_t)pointer;
}

#endif
