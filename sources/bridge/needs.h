/* What a bridge needs of the user, so that `collectd-gpu check` can judge that
 * without starting it. A family names the file that says so in
 * FAMILY_COMMAND_SOURCES, so it is not in gpu.so. */
#ifndef GPU_BRIDGE_NEEDS_H
#define GPU_BRIDGE_NEEDS_H

#include "sources/source.h"

enum privilege {
  PRIVILEGE_NONE,
  PRIVILEGE_PERFMON, /* CAP_PERFMON or CAP_SYS_ADMIN */
  PRIVILEGE_ADMIN,   /* CAP_SYS_ADMIN */
};

/* All but `bridge` are optional. A bridge may have several of these. */
struct bridge_needs {
  const char *bridge;

  /* A device node that it opens for reading and writing. If this ends with a
   * slash, the bridge's argument is the rest of the path. It is under Root if
   * the bridge sets `takes_root`. */
  const char *node;

  /* The option whose value, the bridge's argument, is a socket to be made. */
  const char *socket_option;

  enum privilege privilege;
  const char *privilege_cure;

  /* No privilege is needed if this file has the label, and then a 0. */
  const char *waiver_file, *waiver_label;
};

void bridge_needs_register(const struct bridge_needs *needs);

#define BRIDGE_NEEDS(id, ...) REGISTER(bridge_needs, id, __VA_ARGS__)

#endif
