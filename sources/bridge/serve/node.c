#include "sources/bridge/serve/node.h"

#include "sources/bridge/serve/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#ifdef __GLIBC__
typedef unsigned long ioctl_request;
#else
typedef int ioctl_request; /* as in POSIX and musl */
#endif

const char *node_root(int argc, char **argv) { return argc > 3 ? argv[3] : ""; }

static void join(char full[PATH_MAX], const char *root, const char *path) {
  if (snprintf(full, PATH_MAX, "%s%s", root, path) >= PATH_MAX)
    serve_fail("%s: the root's name is too long", path);
}

bool node_exists(const char *root, const char *path) {
  char full[PATH_MAX];

  join(full, root, path);
  return access(full, F_OK) == 0 || errno != ENOENT;
}

static const char *cure_for(int error) {
  if (error == EACCES)
    return "; run collectd as root, or add its user to the node's group";
  if (error == EPERM)
    return "; a container or a service must be allowed to use this device";
  return "";
}

void node_open(struct node *node, const char *root, const char *path) {
  join(node->path, root, path);
  node->fd = open(node->path, O_RDWR | O_CLOEXEC | O_NOCTTY);
  if (node->fd < 0) {
    int error = errno;

    serve_fail("%s: %s%s", node->path, strerror(error), cure_for(error));
  }
}

void node_close(struct node *node) {
  close(node->fd);
  node->fd = -1;
}

int node_ioctl(const struct node *node, uint32_t request, void *argument) {
  while (ioctl(node->fd, (ioctl_request)request, argument) < 0)
    if (errno != EINTR)
      return errno;
  return 0;
}

void node_call(const struct node *node, uint32_t request, void *argument,
               const char *purpose) {
  int error = node_ioctl(node, request, argument);

  if (error)
    serve_fail("%s: cannot %s: %s", node->path, purpose, strerror(error));
}
