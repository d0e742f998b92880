/* Where a GPU's receiver listens. message.h has the rule. */
#ifndef GPU_TRACE_SOCKET_NAME_H
#define GPU_TRACE_SOCKET_NAME_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* `address` is the GPU's, on its bus. False if the name does not fit. */
static inline bool trace_socket_name(struct sockaddr_un *name, const char *path,
                                     const char *address) {
  int pci = strchr(address, ':') ? (int)strcspn(address, ".") : 0;

  *name = (struct sockaddr_un){.sun_family = AF_UNIX};
  return snprintf(name->sun_path, sizeof name->sun_path, "%s%s%.*s", path,
                  pci ? "-" : "", pci, address) < (int)sizeof name->sun_path;
}

#endif
