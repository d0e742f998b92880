/* What a bridge or a perf event needs of the user, judged without starting it.
 */
#ifndef GPU_CHECK_RIGHTS_H
#define GPU_CHECK_RIGHTS_H

#include "sources/bridge/process.h"
#include "sources/core/log.h"

/* Why a value cannot be had. `problem` is empty if nothing is in the way. */
struct obstacle {
  char problem[MESSAGE_SIZE];
  char cure[MESSAGE_SIZE];
};

#define RUN_AS_ROOT "run collectd as root, or with CAP_DAC_READ_SEARCH"
#define MOUNT_DEBUGFS "mount -t debugfs none /sys/kernel/debug"

/* Returns false, and fills in the obstacle, if the bridge is missing, would not
 * be run, or would lack a right. */
bool may_run_bridge(const struct bridge_command *command,
                    struct obstacle *obstacle);

bool may_open_perf_events(void);

/* 0 if this user may read the file, or else an errno. It reads nothing. */
int test_read_access(const char *path);

#endif
