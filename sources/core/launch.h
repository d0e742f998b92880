/* What `collectd-gpu run` asks of the family that can trace programs. That
 * family names its file in FAMILY_COMMAND_SOURCES, so it is not in gpu.so. */
#ifndef GPU_CORE_LAUNCH_H
#define GPU_CORE_LAUNCH_H

#include "sources/core/context.h"

struct launch {
  const char *program;
  const char *root;
  const struct settings *settings;
  bool daemon_runs;
  char problem[MESSAGE_SIZE];
};

/* Sets this process's environment so that a program is traced. Returns false if
 * that cannot work. `problem` then has the cause and the cure. */
bool launch_prepare(struct launch *launch);

#endif
